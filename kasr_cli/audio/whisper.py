"""The log-mel features that Whisper was trained on, for a whole utterance."""

from functools import cache

import numpy as np

BINS = 80
_WINDOW, _HOP, _NYQUIST = 400, 160, 8000
HANN = np.hanning(_WINDOW + 1)[:-1].astype(np.float32)
# Slaney's scale is linear up to 1 kHz, which is 15 mels, and logarithmic above.
_KNEE_HERTZ, _KNEE_MELS, _LOG_STEP = 1000, 15, np.log(6.4) / 27
_RANGE = 8  # powers of ten below the utterance's peak


@cache
def mel_matrix(bins: int = BINS) -> np.ndarray:
    """[FFT bins, mel bins]: triangles of equal area."""
    mels = np.linspace(0, _KNEE_MELS + np.log(_NYQUIST / _KNEE_HERTZ) / _LOG_STEP, bins + 2)
    above = np.exp((mels - _KNEE_MELS) * _LOG_STEP)
    corners = _KNEE_HERTZ * np.where(mels < _KNEE_MELS, mels / _KNEE_MELS, above)
    hertz = np.linspace(0, _NYQUIST, _WINDOW // 2 + 1)
    triangles = [
        np.interp(hertz, corners[at : at + 3], [0, 2 / (corners[at + 2] - corners[at]), 0])
        for at in range(bins)
    ]
    return np.stack(triangles, axis=1).astype(np.float32)


def whisper_features(samples: np.ndarray, count: int) -> np.ndarray:
    """[count, BINS]. Each frame is centred on the start of its hop."""
    padded = np.pad(samples.astype(np.float32), _WINDOW // 2, "reflect")
    frames = np.lib.stride_tricks.sliding_window_view(padded, _WINDOW)[::_HOP][:count]
    spectrum = np.fft.rfft(frames * HANN)
    levels = np.log10(np.maximum((spectrum.real**2 + spectrum.imag**2) @ mel_matrix(), 1e-10))
    return np.asarray((np.maximum(levels, levels.max() - _RANGE) + 4) / 4)
