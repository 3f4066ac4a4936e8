"""From a file's channels and scale to the mono samples, at a usual level, that a model knows."""

from collections.abc import Iterable

import numpy as np

# Levels are peaks of 10 ms, with 1 for full scale. Speech that is quieter gives other words.
QUIET = 0.04
_USUAL, _OVERDRIVEN = 0.3, 2
# Floats may pass 1 a little. Far beyond, they are 16-bit values that were never scaled.
UNSCALED = 16
_FRAME = 160
# A click is no level: so many frames must reach it, or a fiftieth of a recording.
_FEWEST_FRAMES, _MOST_FRAMES, _SHARE = 10, 300, 50
# Speech rises far above its pauses. Hiss and dither do not, and stay as faint as they are.
_RISE, _PAUSE_PERCENTILE, _FAINTEST = 3, 10, 1e-7
_OPPOSED = -0.5  # a correlation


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
    return min(_MOST_FRAMES, max(_FEWEST_FRAMES, frames // _SHARE))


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
    needed = _frames_for_level(length // _FRAME) if length else _MOST_FRAMES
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


def at_usual_level(samples: np.ndarray) -> np.ndarray:
    return amplify(samples, gain_for([samples], length=len(samples)))
