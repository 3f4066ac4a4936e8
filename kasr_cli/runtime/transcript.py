"""A recording's text, with its times in seconds."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass

from kasr_cli.lang.units import WORD_START, Units
from kasr_cli.search.interface import Labels, TokenSpan

_LOOP, _SHORTEST_LOOP = re.compile(r"(\D.{0,40}?)\1{3,}"), 12


@dataclass(frozen=True, slots=True)
class Word:
    text: str
    start: float
    end: float
    confidence: float
    """The geometric mean of its units' probabilities."""


@dataclass(frozen=True, slots=True)
class Segment:
    """The audio between two pauses."""

    text: str
    start: float
    end: float
    words: list[Word]


@dataclass(frozen=True, slots=True)
class Transcript:
    duration: float
    segments: list[Segment]

    @property
    def text(self) -> str:
        return " ".join(segment.text for segment in self.segments)


def has_loop(text: str) -> bool:
    """네 네 네 네 is speech, and 100000 a number."""
    return any(len(found[0]) >= _SHORTEST_LOOP for found in _LOOP.finditer(text.replace(" ", "")))


def words_of(
    units: Units, labels: Labels, spans: tuple[TokenSpan, ...], start: float, frame_seconds: float
) -> Iterator[Word]:
    """The words of `units.decode(labels)`. The spans' frames count from the time `start`."""
    groups: list[list[tuple[int, TokenSpan]]] = [[]]
    for label, span in zip(labels, spans, strict=True):
        if units.symbols[label].startswith(WORD_START):
            groups.append([])
        if units.symbols[label] != WORD_START:
            groups[-1].append((label, span))
    for group in groups:
        if text := units.decode(label for label, _ in group):
            frames = group[0][1].start, group[-1][1].end
            first, last = (round(start + frame * frame_seconds, 2) for frame in frames)
            confidence = math.exp(sum(span.score for _, span in group) / len(group))
            yield Word(text, first, last, round(confidence, 3))
