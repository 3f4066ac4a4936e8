"""From a file's or an array's channels and scale to mono samples at a normal level."""

from collections.abc import Iterable

import numpy as np

from kasr_cli.utils.errors import UserError

# Levels are peaks of 10 ms, with 1 for full scale. Speech that is quieter gives other words.
QUIET = 0.04
_USUAL, _OVERDRIVEN = 0.3, 2
# Floats may pass 1 a little. Far beyond, they are 16-bit values that were never scaled.
UNSCALED = 16
_FRAME = 160
# A click is no level: so many frames must reach it, or a fiftieth of a recording.
_MIN_FRAMES, _MAX_FRAMES, _SHARE = 10, 300, 50
# Speech rises far above its pauses. Hiss and dither do not, and stay as faint as they are.
_RISE, _PAUSE_PERCENTILE, _FAINTEST = 3, 10, 1e-7
_OPPOSED = -0.5  # a correlation

_MAX_CHANNELS = 64


def mix_down(channels: np.ndarray) -> np.ndarray:
    """The mean of [frames, channels]. One of opposite phase is turned over, or it would cancel."""
    if channels.shape[1] > 1:
        centred = channels - channels.sum(axis=0) / max(1, len(channels))
        products = centred.T @ centred
        sizes = np.sqrt(products.diagonal())
        first = int((sizes >= sizes.max() / 2).argmax())
        if (opposed := products[first] < _OPPOSED * sizes[first] * sizes).any():
            channels = np.where(opposed, -channels, channels)
    return np.asarray(channels.mean(axis=1))


def _without_offset(samples: np.ndarray) -> np.ndarray:
    return np.asarray(samples - samples.sum() / max(1, len(samples)))


def _frames_for_level(frames: int) -> int:
    return min(_MAX_FRAMES, max(_MIN_FRAMES, frames // _SHARE))


def gain_for(
    blocks: Iterable[np.ndarray],
    quiet: float = QUIET,
    length: int | None = None,
    *,
    whole: bool = False,
) -> float:
    """What brings mono samples to a usual level; 1 for most.

    Unless `whole`, it stops once they prove loud enough, which is sooner if `length` is given.
    """
    needed = _frames_for_level(length // _FRAME) if length else _MAX_FRAMES
    parts, loud = [np.zeros(0)], 0
    for block in blocks:
        frames = _without_offset(block)[: len(block) // _FRAME * _FRAME].reshape(-1, _FRAME)
        parts.append(np.abs(frames).max(axis=1))
        loud += int((parts[-1] >= quiet).sum())
        whole = whole or parts[-1].max(initial=0) > _OVERDRIVEN
        if loud >= needed and not whole:
            return 1
    peaks = np.sort(np.concatenate(parts))
    if not len(sounding := peaks[peaks > _FAINTEST]):
        return 1
    level = float(sounding[-min(len(sounding), _frames_for_level(len(peaks)))])
    gain = 2**-15 if level >= UNSCALED else 1
    is_steady = level < _RISE * np.percentile(sounding, _PAUSE_PERCENTILE)
    is_unusual = level * gain > _OVERDRIVEN or (level * gain < quiet and not is_steady)
    return _USUAL / level if is_unusual else gain


def amplify(samples: np.ndarray, gain: float) -> np.ndarray:
    return samples if gain == 1 else (_without_offset(samples) * np.float32(gain)).clip(-1, 1)


def normalize_level(samples: np.ndarray) -> np.ndarray:
    return amplify(samples, gain_for([samples], length=len(samples)))


def quietest_point(samples: np.ndarray, width: int) -> int:
    """The middle of the `width` samples whose level is lowest."""
    frames = samples[: len(samples) // _FRAME * _FRAME].reshape(-1, _FRAME)
    if not len(frames):
        return len(samples) // 2
    span = min(len(frames), width // _FRAME)
    levels = np.convolve(np.log(frames.var(axis=1) + _FAINTEST**2), np.ones(span), "valid")
    return (2 * int(levels.argmin()) + span) * _FRAME // 2


def as_samples(audio: np.ndarray) -> np.ndarray:
    """Mono float32, from floats or int16 as [frames] or [frames, channels]."""
    is_int16 = isinstance(audio, np.ndarray) and audio.dtype == np.int16
    if not (is_int16 or (isinstance(audio, np.ndarray) and audio.dtype.kind == "f")):
        found = getattr(audio, "dtype", type(audio).__name__)
        raise UserError(f"Samples are a NumPy array of floats or of int16, not of {found}.")
    if audio.ndim != 1 and not (audio.ndim == 2 and 0 < audio.shape[1] <= _MAX_CHANNELS):
        raise UserError(f"Samples are [frames] or [frames, channels], not {list(audio.shape)}.")
    samples = audio / np.float32(32768) if is_int16 else audio.astype(np.float32, copy=False)
    if not np.isfinite(peak := np.abs(samples).max(initial=0)):
        raise UserError("Some samples are not numbers.")
    if peak >= UNSCALED:
        raise UserError("Float samples lie between -1 and 1. Divide 16-bit values by 32768.")
    return samples if samples.ndim == 1 else mix_down(samples)
