"""A cut's audio and features. lhotse loads torch, so it is left to the cuts that need it."""

from collections.abc import Iterable, Iterator
from itertools import accumulate, pairwise
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from kasr_cli.audio.features import compute_features, count_frames
from kasr_cli.audio.kinds import FeatureKind
from kasr_cli.audio.levels import normalize_level
from kasr_cli.audio.loading import (
    SAMPLE_RATE,
    AudioError,
    check_is_file,
    check_length,
    read_channels,
    resample,
)
from kasr_cli.manifests.manifest import CutRecord, Fields
from kasr_cli.manifests.storage import array_file, audio_of, files_in
from kasr_cli.utils.errors import UserError, first_line
from kasr_cli.utils.stamps import file_version

if TYPE_CHECKING:
    from lhotse import MonoCut

# Manifests from other tools round their times.
_TOLERATED_SECONDS = 0.025


def as_cut(row: CutRecord) -> "MonoCut":
    from lhotse import MonoCut

    fields = row.fields()
    del fields["type"]
    try:
        return MonoCut.from_dict(fields)
    except (TypeError, KeyError, ValueError, AssertionError) as error:
        raise UserError(f"lhotse cannot read the cut {row.id}: {error}") from None


def audio_files(row: CutRecord, fields: Fields | None = None) -> list[Path]:
    try:
        first, *others = audio_of((fields or row.fields())["recording"])
    except (KeyError, TypeError, ValueError):
        as_cut(row)
        raise UserError(
            f"The cut {row.id} has no audio. Give the manifest that stage 1 made."
        ) from None
    return list(map(Path, [first, *others]))


def load_samples(row: CutRecord, fields: Fields | None = None) -> np.ndarray:
    """A cut's audio at 16 kHz, exactly as long as the manifest says. `fields` spares a parse."""
    check_length(f"The cut {row.id}", row.duration)
    cut = fields or row.fields()
    (path, *others), expected = audio_files(row, cut), round(row.duration * SAMPLE_RATE)
    try:
        is_plain = not (others or cut["recording"].get("transforms"))
        samples = _read_directly(cut, path) if is_plain else _read_with_lhotse(as_cut(row), path)
        samples = resample(samples, cut["recording"]["sampling_rate"])[:expected]
        if expected - len(samples) > _TOLERATED_SECONDS * SAMPLE_RATE:
            raise AudioError(path, f"the audio ends before the cut {row.id} does")
    except AudioError as error:
        hint = "Fix or remove the file, and run stage 1 (kasr prepare) again."
        raise AudioError(path, error.reason, hint) from error
    except (KeyError, TypeError, ValueError) as error:
        as_cut(row)
        raise UserError(f"The cut {row.id} does not fit its recording: {error}.") from None
    return np.pad(normalize_level(samples), (0, expected - len(samples)))


def _read_directly(cut: Fields, path: Path) -> np.ndarray:
    channels, info = read_channels(path, cut["start"], cut["duration"])
    recording = cut["recording"]
    listed = recording["sources"][0]["channels"]
    if (info.rate, info.channels) != (recording["sampling_rate"], len(listed)) or (
        abs(info.duration - recording["duration"]) > _TOLERATED_SECONDS
    ):
        raise AudioError(path, "its length, rate or channels are not those in the manifest")
    return np.ascontiguousarray(channels[:, listed.index(cut["channel"])])


def _read_with_lhotse(cut: "MonoCut", path: Path) -> np.ndarray:
    from lhotse.audio.backend import LibsndfileBackend, audio_backend
    from lhotse.audio.utils import AudioLoadingError, DurationMismatchError

    for file in files_in(cut.recording.to_dict()):
        check_is_file(Path(file))
    try:
        # Its other back ends would follow a playlist to other files and URLs.
        with audio_backend(LibsndfileBackend()):
            return np.asarray(cut.load_audio()[0])
    except (AudioLoadingError, DurationMismatchError, OSError, RuntimeError) as error:
        cause = first_line(error)
        raise AudioError(path, f"lhotse cannot load it for {cut.id} ({cause})") from error


def load_features(row: CutRecord, kind: FeatureKind) -> np.ndarray:
    """A cut's stored features if they are of this kind, and otherwise its audio's."""
    check_length(f"The cut {row.id}", row.duration)
    if row.features is not kind:
        return compute_features(load_samples(row), kind)
    cut = row.fields()
    stored, frames = cut["features"], count_frames(round(row.duration * SAMPLE_RATE))
    as_stage_2 = {"storage_type": "lilcom_chunky", "start": cut.get("start"), "num_frames": frames}
    try:
        if not Path(array_file(stored)).is_file():
            raise FileNotFoundError
        is_own = stored.items() >= as_stage_2.items()
        return np.asarray(
            _read_archive(stored) if is_own else as_cut(row).load_features(), np.float32
        )
    except (OSError, ValueError, RuntimeError, LookupError) as error:
        raise UserError(
            f"The features of {row.id} in {stored['storage_path']} are missing or damaged. "
            "Run stage 2 (kasr features) again, and stage 3 if you use it."
        ) from error


def _read_archive(stored: Fields) -> np.ndarray:
    """lhotse's `lilcom_chunky`: the key is the first chunk's offset, then each chunk's size."""
    import lilcom

    offsets = list(accumulate(map(int, stored["storage_key"].split(","))))
    with Path(stored["storage_path"]).open("rb") as file:
        file.seek(offsets[0])
        chunks = [lilcom.decompress(file.read(end - start)) for start, end in pairwise(offsets)]
    return np.concatenate(chunks)


def audio_sources(rows: Iterable[CutRecord]) -> Iterator[object]:
    """For a stamp: all that `load_samples` reads for these cuts."""
    for row in rows:
        yield row.line
        yield from map(file_version, audio_files(row))


def feature_sources(rows: Iterable[CutRecord], kind: FeatureKind) -> Iterator[object]:
    """For a stamp: all that `load_features` reads for these cuts."""
    for row in rows:
        if row.features is kind:
            yield row.line, file_version(Path(row.fields()["features"]["storage_path"]))
        else:
            yield from audio_sources([row])
