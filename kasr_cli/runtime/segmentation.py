"""Segmenting a recording of any length at its pauses, in bounded memory."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from kasr_cli.audio.features import HOP
from kasr_cli.audio.kinds import SAMPLE_RATE
from kasr_cli.audio.levels import normalize_level, quietest_point
from kasr_cli.audio.vad import VAD_HOP, Activity, SpeechDetector
from kasr_cli.runtime.transcript import Segment, Transcript

_MARGIN_SECONDS = 0.3
_DIP = round(0.24 * SAMPLE_RATE)
_BLOCK = 64 * VAD_HOP


class Limits(NamedTuple):
    """In seconds."""

    pause: float
    """A pause this long ends a piece, and is left out but for a margin at either end."""
    longest: float
    """Without such a pause, the cut is made where it is quietest, after a quarter of this."""


PASSAGES, UTTERANCES = Limits(1, 20), Limits(0.5, 15)


class Piece(NamedTuple):
    start: int  # in samples
    samples: np.ndarray
    """At a usual level, as a manifest's utterances are."""

    def seconds(self, offset: float = 0) -> float:
        """The recording's time, for one within the piece or the nearest that is."""
        within = min(max(0, offset), len(self.samples) / SAMPLE_RATE)
        return round(float(self.start / SAMPLE_RATE + within), 2)


class _Window:
    """The audio that is not yet given out or dropped. Lengths are in the detector's frames."""

    def __init__(self, limits: Limits) -> None:
        seconds = *limits, min(_MARGIN_SECONDS, limits.pause / 2)
        self._pause, self._longest, self._margin = (
            round(one * SAMPLE_RATE / VAD_HOP) for one in seconds
        )
        self._start, self._samples = 0, np.zeros(0, np.float32)
        self._activity: list[Activity] = []

    def add(self, samples: np.ndarray, activity: list[Activity], *, last: bool) -> Iterator[Piece]:
        self._samples = np.concatenate([self._samples, samples], dtype=np.float32)
        self._activity += activity
        while len(self._activity) > (0 if last else self._longest + self._pause):
            frames = self._next_cut(self._activity[: self._longest + self._pause + 1])
            taken, self._samples = np.split(self._samples, [frames * VAD_HOP])
            if Activity.SURE in self._activity[:frames] and len(taken) >= HOP:
                yield Piece(self._start, normalize_level(taken))
            self._start += len(taken)
            del self._activity[:frames]

    def _next_cut(self, activity: list[Activity]) -> int:
        """The end of the pause at the start, or else of an utterance."""
        speech, length = np.flatnonzero(activity), len(activity)
        if not len(speech):
            return length - self._pause if length > self._longest else length
        if speech[0] >= self._pause:
            return int(speech[0]) - self._margin
        before_pauses = speech[np.diff(speech, append=length) > self._pause]
        if len(before_pauses) and (end := before_pauses[0] + 1 + self._margin) <= self._longest:
            return int(end)
        if length <= self._longest:
            return length
        # What is left must not be too short either.
        first, last = self._longest // 4, min(self._longest, length - self._pause)
        dip = quietest_point(self._samples[first * VAD_HOP : last * VAD_HOP], _DIP)
        return first + round(dip / VAD_HOP)


def cut_at_pauses(blocks: Iterable[np.ndarray], limits: Limits = PASSAGES) -> Iterator[Piece]:
    """The stretches that have speech. A short recording with no long pause stays whole."""
    detector, window = SpeechDetector(), _Window(limits)
    for block in blocks:
        for samples in np.split(block, range(_BLOCK, len(block), _BLOCK)):
            yield from window.add(samples, detector.accept(samples), last=False)
    yield from window.add(np.zeros(0, np.float32), detector.finish(), last=True)


def transcribe_in_pieces(
    blocks: Iterable[np.ndarray],
    limits: Limits,
    recognize: Callable[[Iterable[Piece]], Iterable[Segment]],
) -> Transcript:
    samples = 0

    def counted() -> Iterator[np.ndarray]:
        nonlocal samples
        for block in blocks:
            samples += len(block)
            yield block

    segments = [one for one in recognize(cut_at_pauses(counted(), limits)) if one.text]
    return Transcript(round(samples / SAMPLE_RATE, 3), segments)
