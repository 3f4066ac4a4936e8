"""Audio files to 16 kHz mono samples."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile
import soxr

from kasr_cli.audio.headers import Length, length_of
from kasr_cli.audio.kinds import SAMPLE_RATE
from kasr_cli.audio.levels import mix_down
from kasr_cli.utils.errors import UserError

# Attention takes memory with the square of the length.
MAX_UTTERANCE_SECONDS = 120
# Where an utterance is there in several formats, the first wins.
AUDIO_ENDINGS = (
    *(".flac", ".opus", ".wav", ".ogg", ".mp3", ".pcm", ".aif", ".aiff", ".aifc", ".au", ".caf"),
    *(".sph", ".w64", ".rf64", ".wave", ".ape", ".wv", ".m4a", ".m4b", ".aac", ".oga", ".mka"),
    *(".weba", ".wma", ".mp2", ".mpga", ".ac3", ".amr", ".awb", ".3ga", ".spx", ".mp4", ".m4v"),
    *(".mov", ".mkv", ".webm", ".avi", ".wmv", ".asf", ".flv", ".3gp", ".mpg", ".mpeg", ".mts"),
    *(".m2ts", ".ts", ".ogv"),
)
SIGNATURES = {
    **{b"RIFF": "WAV", b"RF64": "WAV", b"fLaC": "FLAC", b"OggS": "Ogg", b"FORM": "AIFF"},
    **{b"NIST": "SPHERE", b"ID3\3": "MP3", b"ID3\4": "MP3"},
}
# KsponSpeech's audio has no header: 16 kHz, mono, s16le. An odd last byte is no sample.
_HEADERLESS = {"format": "RAW", "subtype": "PCM_16", "endian": "LITTLE", "channels": 1}
_UNKNOWN_FRAMES = 2**62
# In seconds. An MP3 file's length may be estimated from its size.
_MP3_LENGTH_ERROR = 0.5
BLOCK_FRAMES = 1 << 14


class AudioError(UserError):
    def __init__(
        self, path: Path | str, reason: str, hint: str = "Replace the file, or leave it out."
    ) -> None:
        super().__init__(path, reason, hint)
        self.path, self.reason, self.hint = path, reason, hint

    def __str__(self) -> str:
        return f"{self.path}: {self.reason}. {self.hint}"


class UnsupportedAudioError(AudioError):
    """libsndfile cannot read it, though FFmpeg may."""


@dataclass(frozen=True)
class AudioInfo:
    rate: int
    channels: int
    frames: int
    seekable: bool
    """False for MP3, where neither positions nor the header's length are exact."""
    is_float: bool
    """Only such samples can be far past full scale."""

    @property
    def duration(self) -> float:
        return self.frames / self.rate


def is_headerless(path: Path) -> bool:
    if path.suffix.lower() != ".pcm":
        return False
    try:
        with path.open("rb") as file:
            start = file.read(8)
    except OSError:
        return True
    return start[:4] not in SIGNATURES and start[4:] != b"ftyp"


def check_is_file(path: Path) -> None:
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
    check_is_file(path)
    layout = {**_HEADERLESS, "samplerate": SAMPLE_RATE} if is_headerless(path) else {}
    try:
        file = soundfile.SoundFile(os.fsencode(path), **layout)
    except (soundfile.LibsndfileError, TypeError) as error:
        _check_is_readable(path)
        reason = "this is not readable as WAV, FLAC, Opus, Vorbis or MP3"
        raise UnsupportedAudioError(path, reason) from error
    with file:
        length = Length.AS_STATED if layout else length_of(path)
        if length is Length.CUT_OFF:
            raise AudioError(path, "the audio is cut off")
        if length is Length.LONGER:
            raise UnsupportedAudioError(path, "the file goes on past the length that it states")
        try:
            yield file
        except soundfile.LibsndfileError as error:
            raise AudioError(path, "the audio is damaged or cut off") from error


def _info(file: soundfile.SoundFile) -> AudioInfo:
    seekable, is_float = "MPEG" not in file.subtype, file.subtype in ("FLOAT", "DOUBLE")
    return AudioInfo(file.samplerate, file.channels, file.frames, seekable, is_float)


def exact_info(path: Path) -> AudioInfo | None:
    """None unless libsndfile knows the format and the length. A broken file is refused."""
    if path.suffix.lower() == ".mp3":
        # Its MP3 decoder would print warnings of its own.
        check_is_file(path)
        _check_is_readable(path)
        return None
    try:
        with _open(path) as file:
            info = _info(file)
    except UnsupportedAudioError:
        return None
    return info if info.seekable and info.frames < _UNKNOWN_FRAMES else None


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
    """Float32 samples from -1 to 1, at 16 kHz, with the channels mixed."""
    samples, info = read_channels(path, start, duration)
    return resample(mix_down(samples), info.rate)


def one_channel(path: Path, channels: np.ndarray, channel: int | None) -> np.ndarray:
    """That channel of [frames, channels], or else their mix."""
    if channel is None:
        return mix_down(finite(path, channels))
    if channel >= channels.shape[1]:
        raise AudioError(path, f"it has no channel {channel}, counted from 0")
    return np.ascontiguousarray(finite(path, channels)[:, channel])


def read_blocks(path: Path, channel: int | None = None) -> Iterator[np.ndarray]:
    """What `load_audio` gives, a block at a time, for a file that has `exact_info`."""

    def blocks(file: soundfile.SoundFile) -> Iterator[np.ndarray]:
        missing = file.frames
        while len(block := file.read(BLOCK_FRAMES, dtype="float32", always_2d=True)):
            missing -= len(block)
            yield one_channel(path, block, channel)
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
    write_flac_blocks(path, [samples])


def write_flac_blocks(path: Path, blocks: Iterable[np.ndarray]) -> int:
    """Returns the number of samples."""
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with soundfile.SoundFile(os.fsencode(path), "w", SAMPLE_RATE, 1, format="FLAC") as file:
            for block in blocks:
                file.write(block.clip(-1, 1))
            return int(file.frames)
    except soundfile.LibsndfileError as error:
        raise UserError(f"{path} could not be written. Is the disk full?") from error


def check_length(what: Path | str, duration: float) -> None:
    if duration > MAX_UTTERANCE_SECONDS:
        raise UserError(
            f"{what} lasts {duration:.0f} s, over the limit of {MAX_UTTERANCE_SECONDS} s. "
            "Cut it into utterances."
        )
