"""Segmenting a recording of any length at its pauses, in bounded memory."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from kasr_cli.audio.features import FRAME_SHIFT, HOP, SpectrumStream, compute_features, features_of
from kasr_cli.audio.kinds import FeatureKind
from kasr_cli.audio.silence import SilenceDetector

# All in frames. A silence of _PAUSE is left out, but for a margin at either end.
_PAUSE, _MARGIN = round(1 / FRAME_SHIFT), round(0.3 / FRAME_SHIFT)
# Without such a silence, the cut is made where a _DIP is quietest.
_SHORTEST, _LONGEST, _DIP = (round(seconds / FRAME_SHIFT) for seconds in (5, 20, 0.24))
_BLOCK = round(1 / FRAME_SHIFT)


class Piece(NamedTuple):
    start: int  # in frames
    features: np.ndarray


class _Window:
    """The frames that are not yet given out or dropped."""

    def __init__(self, kind: FeatureKind) -> None:
        self._kind = kind
        self._detector = SilenceDetector()
        self._start = 0
        self._features = np.zeros((0, kind.size), np.float32)
        self._levels = np.zeros(0)
        self._loud = np.zeros(0, bool)

    def __len__(self) -> int:
        return len(self._loud)

    def add(self, spectra: np.ndarray) -> None:
        levels = np.log(self._detector.accept(spectra)).mean(axis=1)
        self._features = np.concatenate([self._features, features_of(spectra, self._kind)])
        self._levels = np.append(self._levels, levels)
        self._loud = np.append(self._loud, np.zeros(len(spectra), bool))
        self._loud[self._detector.sounds(since=self._start) - self._start] = True

    def cut(self) -> Iterator[Piece]:
        """Take off the silence at the start, or else an utterance."""
        sounds = self._loud.nonzero()[0]
        if not len(sounds):
            self._take(len(self) - _MARGIN if len(self) > _LONGEST else len(self))
        elif sounds[0] >= _PAUSE:
            self._take(sounds[0] - _MARGIN)
        else:
            yield self._take(self._end(sounds))

    def _end(self, sounds: np.ndarray) -> int:
        before_pauses = sounds[np.diff(sounds, append=len(self)) >= _PAUSE]
        if len(before_pauses) and before_pauses[0] + _MARGIN <= _LONGEST:
            return int(before_pauses[0] + _MARGIN)
        if len(self) <= _LONGEST:
            return len(self)
        # What is left must not be too short either.
        levels = self._levels[_SHORTEST : min(_LONGEST, len(self) - _PAUSE)]
        return _SHORTEST + int(np.convolve(levels, np.ones(_DIP), "valid").argmin()) + _DIP // 2

    def _take(self, frames: int) -> Piece:
        piece = Piece(self._start, self._features[:frames])
        self._start += int(frames)
        self._features, self._levels = self._features[frames:], self._levels[frames:]
        self._loud = self._loud[frames:]
        return piece


def cut_at_pauses(blocks: Iterable[np.ndarray], kind: FeatureKind) -> Iterator[Piece]:
    """A short recording with no long silence stays whole, as it does in `decode`."""
    return _cut_for_whisper(blocks) if kind is FeatureKind.WHISPER else _cut(blocks, kind)


def _cut_for_whisper(blocks: Iterable[np.ndarray]) -> Iterator[Piece]:
    """Its features are scaled by the utterance's peak, so they are made after the cut."""
    recent, dropped = np.zeros(0, np.float32), 0

    def remembered() -> Iterator[np.ndarray]:
        nonlocal recent, dropped
        for block in blocks:
            excess = max(0, len(recent) - HOP * (_LONGEST + _PAUSE + 2 * _BLOCK))
            recent, dropped = np.concatenate([recent[excess:], block]), dropped + excess
            yield block

    for start, fbank in _cut(remembered(), FeatureKind.FBANK):
        samples = recent[HOP * start - dropped :][: HOP * len(fbank) + HOP // 2 - 1]
        yield Piece(start, compute_features(samples, FeatureKind.WHISPER))


def _cut(blocks: Iterable[np.ndarray], kind: FeatureKind) -> Iterator[Piece]:
    stream, window = SpectrumStream(_BLOCK), _Window(kind)
    for samples in blocks:
        for spectra in stream.accept(samples):
            window.add(spectra)
            while len(window) > _LONGEST + _PAUSE:
                yield from window.cut()
    for spectra in stream.finish():
        window.add(spectra)
    while len(window):
        yield from window.cut()
