"""Voice activity detection in a stream, with Silero's model."""

import math
from enum import IntEnum
from functools import cache
from pathlib import Path

import numpy as np
from onnxruntime import InferenceSession

from kasr_cli.audio.features import windows
from kasr_cli.utils.onnx import open_graph

# In samples: the model's frame, and what it sees of the one before.
VAD_HOP, _CONTEXT = 512, 64
# The model misses quiet speech, so each frame is raised by the peak of the last two seconds.
_PEAK_FRAMES, _PEAK, _MAX_GAIN = 62, 0.2, 100
_POSSIBLE = 0.15  # a probability
# A run's summed log-odds. A word of 0.3 s has about 25, and most chimes and clicks under 6.
_SURE = 7
_WARM_UP_FRAMES = 31


class Activity(IntEnum):
    NONE = 0
    POSSIBLE = 1
    """It counts as speech only next to some that is sure."""
    SURE = 2


@cache
def _model() -> tuple[InferenceSession, list[np.ndarray]]:
    """With its state after some silence. From zeros, it takes any first sound for speech."""
    session = open_graph(Path(__file__).with_name("silero") / "vad.onnx", 1, "pip install")
    zeros = np.zeros((1, 1, 128), np.float32)
    silence = np.zeros((_WARM_UP_FRAMES, _CONTEXT + VAD_HOP), np.float32)
    return session, session.run(["hn", "cn"], {"input": silence, "h": zeros, "c": zeros})


class SpeechDetector:
    def __init__(self) -> None:
        self._session, self._state = _model()
        self._samples = np.zeros(_CONTEXT, np.float32)
        self._peaks = np.zeros(_PEAK_FRAMES - 1, np.float32)
        self._log_odds = 0.0

    def accept(self, samples: np.ndarray) -> list[Activity]:
        """For each frame that these 16 kHz samples complete."""
        waiting = np.concatenate([self._samples, samples], dtype=np.float32)
        count = (len(waiting) - _CONTEXT) // VAD_HOP
        self._samples = waiting[count * VAD_HOP :]
        if not count:
            return []
        frames = windows(waiting, count, _CONTEXT + VAD_HOP, VAD_HOP)
        inputs = {"input": self._amplified(frames), "h": self._state[0], "c": self._state[1]}
        probabilities, *self._state = self._session.run(None, inputs)
        return list(map(self._activity, probabilities.tolist()))

    def finish(self) -> list[Activity]:
        """For the last frame, if it is incomplete."""
        return self.accept(np.zeros((_CONTEXT - len(self._samples)) % VAD_HOP, np.float32))

    def _amplified(self, frames: np.ndarray) -> np.ndarray:
        frames = frames - frames.sum(axis=1, keepdims=True) / frames.shape[1]
        peaks = np.concatenate([self._peaks, np.abs(frames).max(axis=1)])
        self._peaks = peaks[len(frames) :]
        recent = windows(peaks, len(frames), _PEAK_FRAMES, 1).max(axis=1, keepdims=True)
        frames *= _PEAK / np.minimum(_PEAK, np.maximum(recent, _PEAK / _MAX_GAIN))
        return frames

    def _activity(self, probability: float) -> Activity:
        if probability < _POSSIBLE:
            self._log_odds = 0
            return Activity.NONE
        self._log_odds += max(0, math.log(probability / max(1e-4, 1 - probability)))
        return Activity.SURE if self._log_odds >= _SURE else Activity.POSSIBLE
