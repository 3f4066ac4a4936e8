"""Audio files to 16 kHz mono samples."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile
import soxr

from kasr_cli.audio.headers import has_unread_audio, is_cut_off
from kasr_cli.errors import UserError

SAMPLE_RATE = 16_000
# Attention takes memory with the square of the length.
MAX_UTTERANCE_SECONDS = 120
# A recording is converted whole, in memory.
MAX_RECORDING_HOURS = 4
AUDIO_ENDINGS = (".wav", ".flac", ".opus", ".ogg", ".mp3")
# KsponSpeech's audio has no header: 16 kHz, mono, s16le. An odd last byte is no sample.
_HEADERLESS = {"format": "RAW", "subtype": "PCM_16", "endian": "LITTLE", "channels": 1}
_UNKNOWN_FRAMES = 2**62
# In seconds. An MP3 file's length may be estimated from its size.
_MP3_LENGTH_ERROR = 0.5
BLOCK_FRAMES = 1 << 14


class AudioError(UserError):
    def __init__(
        self, path: Path | str, reason: str, mend: str = "Replace the file, or leave it out."
    ) -> None:
        super().__init__(path, reason, mend)
        self.path, self.reason, self.mend = path, reason, mend

    def __str__(self) -> str:
        return f"{self.path}: {self.reason}. {self.mend}"


class UnsupportedAudioError(AudioError):
    """libsndfile cannot read it, though FFmpeg may."""


@dataclass(frozen=True)
class AudioInfo:
    rate: int
    channels: int
    frames: int
    seekable: bool
    """False for MP3, where neither positions nor the header's length are exact."""

    @property
    def duration(self) -> float:
        return self.frames / self.rate


def is_headerless(path: Path) -> bool:
    return path.suffix.lower() == ".pcm"


def _check_is_file(path: Path) -> None:
    if not path.is_file():
        raise AudioError(path, "this is no file" if path.exists() else "the audio file is missing")
    if path.stat().st_size == 0:
        raise AudioError(path, "the audio file is empty")


def _check_is_readable(path: Path) -> None:
    """libsndfile hides the reason for a failed open, so Python's own open names it."""
    try:
        path.open("rb").close()
    except OSError as denied:
        raise AudioError(path, f"the audio file cannot be read ({denied.strerror})") from None


@contextmanager
def _open(path: Path) -> Iterator[soundfile.SoundFile]:
    _check_is_file(path)
    layout = {**_HEADERLESS, "samplerate": SAMPLE_RATE} if is_headerless(path) else {}
    try:
        file = soundfile.SoundFile(os.fsencode(path), **layout)
    except (soundfile.LibsndfileError, TypeError) as error:
        _check_is_readable(path)
        reason = "this is not readable as WAV, FLAC, Opus, Vorbis or MP3"
        raise UnsupportedAudioError(path, reason) from error
    with file:
        if is_cut_off(file.extra_info):
            raise AudioError(path, "the audio is cut off")
        if has_unread_audio(file.extra_info):
            raise UnsupportedAudioError(path, "the file goes on past the length that it states")
        try:
            yield file
        except soundfile.LibsndfileError as error:
            raise AudioError(path, "the audio is damaged or cut off") from error


def _info(file: soundfile.SoundFile) -> AudioInfo:
    return AudioInfo(file.samplerate, file.channels, file.frames, "MPEG" not in file.subtype)


def has_exact_length(path: Path) -> bool:
    """Whether libsndfile knows the format and the length. A broken file is refused."""
    if path.suffix.lower() == ".mp3":
        # Its MP3 decoder would print warnings of its own.
        _check_is_file(path)
        _check_is_readable(path)
        return False
    try:
        with _open(path) as file:
            return _info(file).seekable and file.frames < _UNKNOWN_FRAMES
    except UnsupportedAudioError:
        return False


def probe(path: Path) -> AudioInfo:
    """Read a file's header and its last sample, which is what a cut-off file lacks."""
    with _open(path) as file:
        info = _info(file)
        if info.frames and info.seekable:
            file.seek(file.frames - 1)
            if len(file.read(1)) == 0:
                raise AudioError(path, "the audio is cut off")
        return info


def read_channels(
    path: Path, start: float = 0, duration: float | None = None
) -> tuple[np.ndarray, AudioInfo]:
    """Samples as [frames, channels], at the file's own rate."""
    with _open(path) as file:
        info = _info(file)
        first = min(round(start * info.rate), info.frames)
        frames = min(info.frames - first, round((duration or info.duration) * info.rate))
        if first:
            file.seek(first)
        samples = file.read(frames, dtype="float32", always_2d=True)
        _check_complete(path, info, missing=frames - len(samples))
        return finite(path, samples), info


def _check_complete(path: Path, info: AudioInfo, missing: int) -> None:
    """Decoders pass over damage without a word, and the audio only comes out shorter."""
    if missing > (0 if info.seekable else _MP3_LENGTH_ERROR * info.rate):
        raise AudioError(path, "the audio is damaged or cut off")


def finite(path: Path, samples: np.ndarray) -> np.ndarray:
    if not np.isfinite(samples).all():
        raise AudioError(path, "the audio holds samples that are not numbers")
    return samples


def load_audio(path: Path, start: float = 0, duration: float | None = None) -> np.ndarray:
    """Float32 samples from -1 to 1, at 16 kHz, with the channels averaged."""
    samples, info = read_channels(path, start, duration)
    return resample(samples.mean(axis=1), info.rate)


def read_blocks(path: Path) -> Iterator[np.ndarray]:
    """What `load_audio` gives, a block at a time, for a file that `has_exact_length`."""

    def blocks(file: soundfile.SoundFile) -> Iterator[np.ndarray]:
        missing = file.frames
        while len(block := file.read(BLOCK_FRAMES, dtype="float32", always_2d=True)):
            missing -= len(block)
            yield finite(path, block).mean(axis=1)
        _check_complete(path, _info(file), missing)

    with _open(path) as file:
        yield from resample_blocks(blocks(file), file.samplerate)


def resample_blocks(blocks: Iterable[np.ndarray], rate: float) -> Iterator[np.ndarray]:
    """Float32 blocks to 16 kHz."""
    if rate == SAMPLE_RATE:
        yield from blocks
        return
    resampler = soxr.ResampleStream(rate, SAMPLE_RATE, 1)
    yield from map(resampler.resample_chunk, blocks)
    yield resampler.resample_chunk(np.zeros(0, np.float32), last=True)


def resample(samples: np.ndarray, rate: float, target: float = SAMPLE_RATE) -> np.ndarray:
    return samples if rate == target else np.asarray(soxr.resample(samples, rate, target))


def write_flac(path: Path, samples: np.ndarray) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        soundfile.write(os.fsencode(path), samples.clip(-1, 1), SAMPLE_RATE, format="FLAC")
    except soundfile.LibsndfileError as error:
        raise UserError(f"{path} could not be written. Is the disk full?") from error


def check_length(what: Path | str, duration: float) -> None:
    if duration > MAX_UTTERANCE_SECONDS:
        raise UserError(
            f"{what} lasts {duration:.0f} s, over the limit of {MAX_UTTERANCE_SECONDS} s. "
            "Cut it into utterances."
        )
