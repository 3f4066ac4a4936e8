"""Single effects on 16 kHz samples. None of them draws anything at random."""

import io

import numpy as np
import soundfile
from scipy.signal import oaconvolve

from kasr_cli.audio.loading import SAMPLE_RATE, resample

_TELEPHONE_RATE = 8000
_UNCLIPPED_SHARE = 0.999


def power(samples: np.ndarray) -> float:
    return float(np.mean(np.square(samples, dtype=np.float64)))


def change_speed(samples: np.ndarray, factor: float) -> np.ndarray:
    """Faster and higher above 1, as with a tape."""
    return resample(samples, SAMPLE_RATE * factor)


def reverberate(samples: np.ndarray, response: np.ndarray) -> np.ndarray:
    """Convolve with a room, keeping the speech's timing, length and power."""
    delay = int(np.abs(response).argmax())
    wet = oaconvolve(samples, response)[delay : delay + len(samples)]
    wet_power = power(wet)
    return np.asarray(wet * (power(samples) / wet_power) ** 0.5) if wet_power else samples


def add_noise(samples: np.ndarray, noise: np.ndarray, snr: float) -> np.ndarray:
    """The SNR is in dB, between the mean powers of the two, pauses included."""
    return np.asarray(samples + noise * (power(samples) / power(noise) / 10 ** (snr / 10)) ** 0.5)


def change_gain(samples: np.ndarray, decibels: float) -> np.ndarray:
    return np.asarray(samples * 10 ** (decibels / 20))


def fit_full_scale(samples: np.ndarray) -> np.ndarray:
    """Clip stray peaks, as a recorder would. If there would be many, turn the sound down first."""
    magnitudes = np.abs(samples)
    if magnitudes.max() <= 1:
        return samples
    level = max(1, float(np.quantile(magnitudes, _UNCLIPPED_SHARE)))
    return np.asarray(np.clip(samples / level, -1, 1))


def telephone_channel(samples: np.ndarray) -> np.ndarray:
    """Down to 8 kHz, through G.711 μ-law, and back."""
    narrow = np.clip(resample(samples, SAMPLE_RATE, _TELEPHONE_RATE), -1, 1)
    line = io.BytesIO()
    soundfile.write(line, narrow, _TELEPHONE_RATE, "ULAW", format="AU")
    line.seek(0)
    heard, _ = soundfile.read(line, dtype="float32")
    return np.clip(resample(heard, _TELEPHONE_RATE)[: len(samples)], -1, 1)
