"""Telling sound from silence in a stream.

Silence is a steady level, however high: speech rises far above the dips between its syllables, and
a room's hiss or hum does not. So no threshold depends on the microphone's gain.
"""

from functools import reduce

import numpy as np

from kasr_cli.audio.features import FRAME_SHIFT

# Bands of 250 Hz, from 125 Hz up. Each has its own floor, so noise in one hides no other.
_FIRST_BIN, _BANDS, _BAND_BINS = 4, 16, 8
_SMOOTHED_FRAMES = 5
_FLOOR_FRAMES = round(2 / FRAME_SHIFT)
# Power over its floor, averaged over the bands. Steady noise stays under about 3.
_RISE = 3.5
# A band's power for noise that moves 16-bit samples by about one step.
_FAINTEST = 1e-6


class SilenceDetector:
    """Frames count from the start of the stream."""

    def __init__(self) -> None:
        self._powers = np.zeros((0, _BANDS))
        self._loud = np.zeros(0, int)
        self.frames = 0
        self.sound_end = 0
        """The frame after the latest sound."""

    def accept(self, spectra: np.ndarray) -> np.ndarray:
        """Take the next power spectra, [frames, FFT bins], and give them as [frames, bands]."""
        bins = spectra[:, _FIRST_BIN : _FIRST_BIN + _BANDS * _BAND_BINS]
        fresh = bins.reshape(-1, _BANDS, _BAND_BINS).sum(axis=2) + _FAINTEST
        self._powers = np.concatenate([self._powers[-_FLOOR_FRAMES:], fresh])
        self.frames += len(fresh)
        if len(self._powers) >= _SMOOTHED_FRAMES:
            self._judge()
        return np.asarray(fresh)

    def _judge(self) -> None:
        count = len(self._powers) - _SMOOTHED_FRAMES + 1
        levels = reduce(np.add, (self._powers[at : at + count] for at in range(_SMOOTHED_FRAMES)))
        # Earlier frames are judged again: speech at a stream's very start shows only at a dip.
        rises = levels @ (1 / _BANDS / levels.min(axis=0))
        self._loud = (rises > _RISE).nonzero()[0] + self.frames - len(levels)
        if len(self._loud):
            self.sound_end = max(self.sound_end, int(self._loud[-1]) + 1)

    def sounds(self, since: int) -> np.ndarray:
        """The frames of sound from that one on, among those of the last two seconds."""
        return self._loud[self._loud >= since]

    def first_sound(self, since: int) -> int | None:
        later = self.sounds(since)
        return max(since, int(later[0]) - _SMOOTHED_FRAMES // 2) if len(later) else None
