"""Augmentation of features, [frames, bins]. It costs far less than augmentation of audio."""

import numpy as np
from scipy.signal import lfilter

from kasr_cli.audio.features import HOP, compute_features
from kasr_cli.audio.kinds import FeatureKind
from kasr_cli.training.config import SpecAugmentConfig

# The warp's knots, and how far each moves together with the others and by itself, as shares of
# the axis. A longer or shorter vocal tract moves all formants; a voice moves each a little.
_KNOTS = np.array([0, 0.1, 0.38, 0.7, 1])
_SHARED_SHIFT = np.array([0, 0.22, 0.38, 0.44, 0])
_OWN_SHIFT = np.array([0, 0.15, 0.15, 0.15, 0])
_LARGEST_TIME_MASK_SHARE = 0.2
_SILENCE_DECIBELS = (-90, -35)
_EQUALIZER_KNOTS = 4


def stretch(features: np.ndarray, frames: int) -> np.ndarray:
    """Change the tempo and keep the pitch, by dropping or repeating frames."""
    return np.asarray(features[np.linspace(0, len(features) - 1, frames).round().astype(int)])


def silence(frames: int, kind: FeatureKind, random: np.random.Generator) -> np.ndarray:
    """What may follow speech in a stream: hiss or rumble, and then the zeros of a flush."""
    if not frames:
        return np.zeros((0, kind.size), np.float32)
    noise = lfilter([1], [1, -(random.random() ** 0.3)], random.normal(size=frames * HOP))
    noise *= 10 ** (random.uniform(*_SILENCE_DECIBELS) / 20) / noise.std()
    noise[max(0, round(random.uniform(-0.5, 1.5) * len(noise))) :] = 0
    return compute_features(noise, kind)


def warp_frequencies(features: np.ndarray, most: float, random: np.random.Generator) -> np.ndarray:
    """Bend the frequency axis, as another voice would."""
    top = features.shape[1] - 1
    shifts = random.uniform(-1, 1) * _SHARED_SHIFT + random.uniform(-1, 1, len(_KNOTS)) * _OWN_SHIFT
    moved = np.sort(np.clip(_KNOTS + most * shifts, 0, 1))
    source = np.interp(np.arange(top + 1), _KNOTS * top, moved * top)
    below = np.minimum(source.astype(int), top - 1)
    share = (source - below).astype(np.float32)
    return np.asarray(features[:, below] * (1 - share) + features[:, below + 1] * share)


def equalize(fbank: np.ndarray, most_db: float, random: np.random.Generator) -> np.ndarray:
    """A random frequency response, as of another microphone and room (Nam et al., 2022)."""
    bins = fbank.shape[1]
    knots = np.sort([0, *random.uniform(0, bins - 1, _EQUALIZER_KNOTS), bins - 1])
    decibels = np.interp(np.arange(bins), knots, random.uniform(-most_db, most_db, len(knots)))
    return np.asarray(fbank + (decibels * np.log(10) / 10).astype(np.float32))


def spec_augment_mask(
    shape: tuple[int, ...], config: SpecAugmentConfig, random: np.random.Generator
) -> np.ndarray:
    """True where SpecAugment hides a value."""
    frames, bins = shape
    mask = np.zeros(shape, dtype=bool)

    def span(size: int, widest: int) -> slice:
        width = random.integers(min(size, widest) + 1)
        start = random.integers(size - width + 1)
        return slice(start, start + width)

    for _ in range(config.frequency_masks):
        mask[:, span(bins, config.frequency_width)] = True
    # Rounded at random, so that short utterances get their share too.
    for _ in range(int(config.time_masks_per_second * frames / 100 + random.random())):
        mask[span(frames, min(config.time_width, int(frames * _LARGEST_TIME_MASK_SHARE)))] = True
    return mask
