"""Samples as a program hands them over."""

import numpy as np

from kasr_cli.audio.levels import UNSCALED, mix_down
from kasr_cli.errors import UserError

_MOST_CHANNELS = 64


def as_samples(audio: np.ndarray) -> np.ndarray:
    """Mono float32, from floats or int16 as [frames] or [frames, channels]."""
    is_int16 = isinstance(audio, np.ndarray) and audio.dtype == np.int16
    if not (is_int16 or (isinstance(audio, np.ndarray) and audio.dtype.kind == "f")):
        found = getattr(audio, "dtype", type(audio).__name__)
        raise UserError(f"Samples are a NumPy array of floats or of int16, not of {found}.")
    if audio.ndim != 1 and not (audio.ndim == 2 and 0 < audio.shape[1] <= _MOST_CHANNELS):
        raise UserError(f"Samples are [frames] or [frames, channels], not {list(audio.shape)}.")
    samples = audio / np.float32(32768) if is_int16 else audio.astype(np.float32, copy=False)
    if not np.isfinite(peak := np.abs(samples).max(initial=0)):
        raise UserError("Some samples are not numbers.")
    if peak >= UNSCALED:
        raise UserError("Float samples lie between -1 and 1. Divide 16-bit values by 32768.")
    return samples if samples.ndim == 1 else mix_down(samples)
