"""Kaldi-style features with lhotse's default settings, computed without torch."""

from collections.abc import Iterator
from functools import cache

import numpy as np

from kasr_cli.audio.kinds import FRAME_MS, FeatureKind
from kasr_cli.audio.loading import SAMPLE_RATE
from kasr_cli.audio.whisper import whisper_features

WINDOW, HOP, FFT_SIZE = 400, SAMPLE_RATE * FRAME_MS // 1000, 512
FRAME_SHIFT = HOP / SAMPLE_RATE
# Frames are centred on their hop, and the signal is mirrored at both ends.
_OVERHANG = (WINDOW - HOP) // 2
PRE_EMPHASIS = 0.97
_LOWEST_HZ, _HIGHEST_HZ = 20, 7600
POVEY_WINDOW = (np.hanning(WINDOW) ** 0.85).astype(np.float32)


def _mel(hertz: np.ndarray | float) -> np.ndarray:
    return np.asarray(1127 * np.log1p(np.asarray(hertz) / 700))


@cache
def mel_matrix() -> np.ndarray:
    """[FFT bins, mel bins]: triangles that are evenly spaced in mels."""
    corners = np.linspace(_mel(_LOWEST_HZ), _mel(_HIGHEST_HZ), FeatureKind.FBANK.size + 2)
    bins = _mel(np.fft.rfftfreq(FFT_SIZE, 1 / SAMPLE_RATE))
    distance = np.abs(bins[:, None] - corners[None, 1:-1]) / (corners[1] - corners[0])
    return np.asarray(np.maximum(0, 1 - distance), dtype=np.float32)


@cache
def dct_matrix() -> np.ndarray:
    """[mel bins, cepstra]: the orthonormal DCT-II. MFCC is fbank times this, with no lifter."""
    bins = FeatureKind.FBANK.size
    angles = np.outer(np.arange(bins) + 0.5, np.arange(FeatureKind.MFCC.size)) * np.pi / bins
    matrix = np.cos(angles) * np.sqrt(2 / bins)
    matrix[:, 0] /= np.sqrt(2)
    return np.asarray(matrix, dtype=np.float32)


def count_frames(samples: int) -> int:
    return (samples + HOP // 2) // HOP


def windows(signal: np.ndarray, count: int, size: int, hop: int) -> np.ndarray:
    """A view of float32 as [count, size]. NumPy's own helper takes longer than a chunk's sums."""
    return np.ndarray((count, size), np.float32, signal, strides=(4 * hop, 4))


def _power_spectra(padded: np.ndarray, count: int) -> np.ndarray:
    """The window starts at 0, so a frame's first sample counts only in its mean, and the signal
    can be pre-emphasised once for all frames.
    """
    used = padded[: (count - 1) * HOP + WINDOW]
    sums = windows(used, count, WINDOW - 1, HOP).sum(axis=1) + used[WINDOW - 1 :: HOP]
    emphasised = windows(used[1:] - PRE_EMPHASIS * used[:-1], count, WINDOW - 1, HOP)
    # NumPy transforms several rows at once only if it need not pad them itself.
    frames = np.zeros((count, FFT_SIZE), np.float32)
    inner = frames[:, 1:WINDOW]
    np.subtract(emphasised, sums[:, None] * ((1 - PRE_EMPHASIS) / WINDOW), out=inner)
    inner *= POVEY_WINDOW[1:]
    # With its default norm, it would work in float64, eight times more slowly.
    parts = np.fft.rfft(frames, norm="forward").view(np.float32)
    parts *= FFT_SIZE
    parts *= parts
    return np.asarray(parts[:, ::2] + parts[:, 1::2])


def features_of(power: np.ndarray, kind: FeatureKind) -> np.ndarray:
    """Power spectra, [frames, FFT bins], to [frames, kind.size]."""
    if kind is FeatureKind.WHISPER:
        raise ValueError("Whisper's features have another window, and need the whole utterance")
    if kind is FeatureKind.SPECTROGRAM:
        return np.asarray(np.log(power + 1e-15))
    fbank = np.log(np.maximum(power @ mel_matrix(), np.finfo(np.float32).eps))
    return np.asarray(fbank @ dct_matrix() if kind is FeatureKind.MFCC else fbank)


def compute_features(samples: np.ndarray, kind: FeatureKind) -> np.ndarray:
    """[frames, kind.size], one frame every 10 ms."""
    if (count := count_frames(len(samples))) == 0:
        return np.zeros((0, kind.size), dtype=np.float32)
    if kind is FeatureKind.WHISPER:
        return whisper_features(samples, count)
    padded = np.pad(samples.astype(np.float32), (_OVERHANG, WINDOW), "symmetric")
    return features_of(_power_spectra(padded, count), kind)


class SpectrumStream:
    """The whole signal's power spectra, in chunks of one size however the samples arrive."""

    def __init__(self, chunk_frames: int) -> None:
        self._size = chunk_frames
        self._samples = np.zeros(0, np.float32)
        self._missing_overhang = _OVERHANG

    def accept(self, samples: np.ndarray) -> Iterator[np.ndarray]:
        self._samples = np.concatenate([self._samples, samples], dtype=np.float32)
        while self._missing_overhang + len(self._samples) >= self._size * HOP + 2 * _OVERHANG:
            if self._missing_overhang:
                self._samples = np.pad(self._samples, (self._missing_overhang, 0), "symmetric")
                self._missing_overhang = 0
            padded, self._samples = self._samples, self._samples[self._size * HOP :]
            yield _power_spectra(padded, self._size)

    def finish(self) -> Iterator[np.ndarray]:
        """What is left, which may be a chunk and a frame."""
        count = count_frames(self._missing_overhang + len(self._samples) - _OVERHANG)
        if count > 0:
            padded = np.pad(self._samples, (self._missing_overhang, WINDOW), "symmetric")
            yield _power_spectra(padded, count)
