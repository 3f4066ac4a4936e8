"""A cut's audio and features."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from lhotse import MonoCut
from lhotse.audio.backend import LibsndfileBackend, audio_backend
from lhotse.audio.utils import AudioLoadingError, DurationMismatchError

from kasr_cli.audio.features import compute_features
from kasr_cli.audio.kinds import FeatureKind
from kasr_cli.audio.levels import at_usual_level
from kasr_cli.audio.loading import (
    SAMPLE_RATE,
    AudioError,
    check_is_file,
    check_length,
    read_channels,
    resample,
)
from kasr_cli.corpora.manifest import Row
from kasr_cli.corpora.storage import array_file, audio_of, files_in
from kasr_cli.errors import UserError
from kasr_cli.stamps import file_version

# Manifests from other tools round their times.
_TOLERATED_SECONDS = 0.025


def as_cut(row: Row) -> MonoCut:
    fields = row.fields()
    del fields["type"]
    try:
        return MonoCut.from_dict(fields)
    except (TypeError, KeyError, ValueError, AssertionError) as error:
        raise UserError(f"lhotse cannot read the cut {row.id}: {error}") from None


def audio_files(row: Row) -> list[Path]:
    try:
        return list(map(Path, audio_of(row.fields()["recording"])))
    except (KeyError, TypeError):
        as_cut(row)
        raise UserError(
            f"The cut {row.id} has no audio. Give the manifest that stage 1 made."
        ) from None


def load_samples(row: Row) -> np.ndarray:
    """A cut's audio at 16 kHz, exactly as long as the manifest says."""
    check_length(f"The cut {row.id}", row.duration)
    cut, (path, *others) = as_cut(row), audio_files(row)
    expected = round(cut.duration * SAMPLE_RATE)
    try:
        read = _read_with_lhotse if others or cut.recording.transforms else _read_directly
        samples = resample(read(cut, path), cut.sampling_rate)[:expected]
        if expected - len(samples) > _TOLERATED_SECONDS * SAMPLE_RATE:
            raise AudioError(path, f"the audio ends before the cut {cut.id} does")
    except AudioError as error:
        mend = "Mend or remove the file, and run stage 1 (kasr prepare) again."
        raise AudioError(path, error.reason, mend) from error
    return np.pad(at_usual_level(samples), (0, expected - len(samples)))


def _read_directly(cut: MonoCut, path: Path) -> np.ndarray:
    channels, info = read_channels(path, cut.start, cut.duration)
    listed = cut.recording.sources[0].channels
    if (info.rate, info.channels) != (cut.sampling_rate, len(listed)) or (
        abs(info.duration - cut.recording.duration) > _TOLERATED_SECONDS
    ):
        raise AudioError(path, "its length, rate or channels are not those in the manifest")
    return np.ascontiguousarray(channels[:, listed.index(cut.channel)])


def _read_with_lhotse(cut: MonoCut, path: Path) -> np.ndarray:
    for file in files_in(cut.recording.to_dict()):
        check_is_file(Path(file))
    try:
        # Its other back ends would follow a playlist to other files and URLs.
        with audio_backend(LibsndfileBackend()):
            return np.asarray(cut.load_audio()[0])
    except (AudioLoadingError, DurationMismatchError, OSError, RuntimeError) as error:
        cause = str(error).partition("\n")[0]
        raise AudioError(path, f"lhotse cannot load it for {cut.id} ({cause})") from error


def load_features(row: Row, kind: FeatureKind) -> np.ndarray:
    """A cut's stored features if they are of this kind, and otherwise its audio's."""
    check_length(f"The cut {row.id}", row.duration)
    if row.features is not kind:
        return compute_features(load_samples(row), kind)
    cut = as_cut(row)
    try:
        if not Path(array_file(vars(cut.features))).is_file():
            raise FileNotFoundError
        return np.asarray(cut.load_features(), dtype=np.float32)
    except (OSError, ValueError, RuntimeError, IndexError) as error:
        raise UserError(
            f"The features of {row.id} in {cut.features.storage_path} are missing or damaged. "
            "Run stage 2 (kasr features) again, and stage 3 if you use it."
        ) from error


def audio_sources(rows: Iterable[Row]) -> Iterator[object]:
    """For a stamp: all that `load_samples` reads for these cuts."""
    for row in rows:
        yield row.line
        yield from map(file_version, audio_files(row))


def feature_sources(rows: Iterable[Row], kind: FeatureKind) -> Iterator[object]:
    """For a stamp: all that `load_features` reads for these cuts."""
    for row in rows:
        if row.features is kind:
            yield row.line, file_version(Path(row.fields()["features"]["storage_path"]))
        else:
            yield from audio_sources([row])
