"""A cut's audio and features."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from lhotse import AudioSource, MonoCut, Recording
from lhotse.audio.utils import AudioLoadingError, DurationMismatchError

from kasr_cli.audio.features import compute_features
from kasr_cli.audio.kinds import FeatureKind
from kasr_cli.audio.loading import (
    SAMPLE_RATE,
    AudioError,
    check_length,
    is_headerless,
    read_channels,
    resample,
)
from kasr_cli.corpora.manifest import Row
from kasr_cli.corpora.pcm import pcm_command, pcm_path
from kasr_cli.errors import UserError
from kasr_cli.stamps import file_version

# Manifests from other tools round their times.
_TOLERATED_SHORTFALL = SAMPLE_RATE // 40


def as_cut(row: Row) -> MonoCut:
    fields = row.fields()
    del fields["type"]
    try:
        return MonoCut.from_dict(fields)
    except (TypeError, KeyError, ValueError, AssertionError) as error:
        raise UserError(f"lhotse cannot read the cut {row.id}: {error}") from None


def mono_recording(name: str, path: Path, samples: int) -> Recording:
    """The manifest's entry for a 16 kHz mono file."""
    if is_headerless(path):
        source = AudioSource("command", [0], pcm_command(path, samples))
    else:
        source = AudioSource("file", [0], str(path))
    return Recording(name, [source], SAMPLE_RATE, samples, samples / SAMPLE_RATE)


def audio_files(cut: MonoCut) -> list[Path]:
    """Where a cut's audio is. A manifest is data: its commands and URLs are never followed."""
    if not cut.has_recording:
        raise UserError(f"The cut {cut.id} has no audio. Give the manifest that stage 1 made.")
    paths = []
    for source in cut.recording.sources:
        if source.type == "command":
            path = pcm_path(source.source, cut.recording.num_samples)
        else:
            path = Path(source.source) if source.type == "file" else None
        if path is None:
            raise UserError(
                f"The audio of the cut {cut.id} is a {source.type} source, and kasr reads files. "
                "lhotse's save_audios() writes them."
            )
        paths.append(path)
    return paths


def load_samples(cut: MonoCut) -> np.ndarray:
    """A cut's audio at 16 kHz, exactly as long as the manifest says."""
    check_length(f"The cut {cut.id}", cut.duration)
    path, *others = audio_files(cut)
    if others or cut.recording.transforms:
        try:
            samples = resample(cut.load_audio()[0], cut.sampling_rate)
        except (AudioLoadingError, DurationMismatchError, OSError, RuntimeError) as error:
            cause = str(error).partition("\n")[0]
            raise AudioError(path, f"lhotse cannot load it for {cut.id} ({cause})") from error
    else:
        channels, rate = read_channels(path, cut.start, cut.duration)
        if (rate, channels.shape[1]) != (cut.sampling_rate, len(cut.recording.sources[0].channels)):
            raise AudioError(path, "its rate or channels are not those in the manifest")
        column = cut.recording.sources[0].channels.index(cut.channel)
        samples = resample(np.ascontiguousarray(channels[:, column]), rate)
    expected = round(cut.duration * SAMPLE_RATE)
    if expected - len(samples) > _TOLERATED_SHORTFALL:
        raise AudioError(path, "the audio is shorter than the manifest says")
    return np.pad(samples[:expected], (0, max(0, expected - len(samples))))


def load_features(row: Row, kind: FeatureKind) -> np.ndarray:
    """A cut's stored features if they are of this kind, and otherwise its audio's."""
    check_length(f"The cut {row.id}", row.duration)
    cut = as_cut(row)
    if row.features is not kind:
        return compute_features(load_samples(cut), kind)
    try:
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
        yield from map(file_version, audio_files(as_cut(row)))


def feature_sources(rows: Iterable[Row], kind: FeatureKind) -> Iterator[object]:
    """For a stamp: all that `load_features` reads for these cuts."""
    for row in rows:
        if row.features is kind:
            yield row.line, file_version(Path(row.fields()["features"]["storage_path"]))
        else:
            yield from audio_sources([row])
