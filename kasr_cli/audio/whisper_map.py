"""Whisper's log-mel features from Kaldi's fbank, which every runtime computes on a stream.

Each of Whisper's bins is interpolated between the two of Kaldi's that lie around it, after the
gains of both are taken out: the window's, the filter's and that of Kaldi's pre-emphasis.
"""

import numpy as np

from kasr_cli.audio import features, whisper
from kasr_cli.audio.kinds import SAMPLE_RATE

# Whisper's own lies 8 powers of ten below the peak, which a stream cannot know. This is its usual.
FLOOR = -0.75


def _centres_and_gains(
    filters: np.ndarray, window: np.ndarray, pre_emphasis: float = 0
) -> tuple[np.ndarray, np.ndarray]:
    """For each mel bin: its frequency, and its log-energy for white noise."""
    hertz = np.linspace(0, SAMPLE_RATE / 2, len(filters))
    response = np.abs(1 - pre_emphasis * np.exp(2j * np.pi * hertz / SAMPLE_RATE)) ** 2
    gains = response @ filters * np.square(window).sum()
    return hertz @ filters / filters.sum(axis=0), np.log(gains)


def fbank_map(bins: int) -> np.ndarray:
    """[fbank's bins + 1, Whisper's]: the weights, and in the last row the bias."""
    kaldi_centres, kaldi_gains = _centres_and_gains(
        features.mel_matrix(), features.POVEY_WINDOW, features.PRE_EMPHASIS
    )
    centres, gains = _centres_and_gains(whisper.mel_matrix(bins), whisper.HANN)
    weights = np.stack([np.interp(centres, kaldi_centres, x) for x in np.eye(len(kaldi_centres))])
    # Whisper takes (log10 + 4) / 4.
    scaled = np.vstack([weights, gains - kaldi_gains @ weights]) / (4 * np.log(10))
    scaled[-1] += 1
    return np.asarray(scaled, dtype=np.float32)
