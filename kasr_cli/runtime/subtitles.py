"""A transcript as SubRip or WebVTT."""

import html
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from kasr_cli.runtime.transcript import Segment, Transcript

# Two lines of Korean subtitles, which players wrap themselves.
_MAX_CHARACTERS, _MAX_SECONDS = 32, 7
# A word's times are those of its units' peaks, which begin late and end early.
_LEAD_SECONDS, _LINGER_SECONDS = 0.2, 0.6
_SENTENCE_ENDS = (".", "?", "!")
_COMMA_SECONDS = 0.3  # A comma is as good a place to break as a gap this long.


class Cue(NamedTuple):
    text: str
    start: float
    end: float


def _split(words: list[Cue]) -> Iterator[Cue]:
    """Halve until each part fits, preferring a comma or a long gap to an even split."""
    text, start, end = " ".join(word.text for word in words), words[0].start, words[-1].end
    if len(words) == 1 or (len(text) <= _MAX_CHARACTERS and end - start <= _MAX_SECONDS):
        yield Cue(text, start, end)
        return
    merits = [
        after.start
        - before.end
        + _COMMA_SECONDS * before.text.endswith(",")
        - abs(at / len(words) - 0.5)
        for at, (before, after) in enumerate(pairwise(words), start=1)
    ]
    at = merits.index(max(merits)) + 1
    yield from _split(words[:at])
    yield from _split(words[at:])


def _cues_of(segment: Segment) -> Iterator[Cue]:
    words = [Cue(word.text, word.start, word.end) for word in segment.words]
    words = words or [Cue(segment.text, segment.start, segment.end)]
    ends = (at for at, word in enumerate(words[:-1], start=1) if word.text.endswith(_SENTENCE_ENDS))
    for start, end in pairwise([0, *ends, len(words)]):
        yield from _split(words[start:end])


def cues(transcript: Transcript) -> Iterator[Cue]:
    """In order, and never overlapping."""
    spoken = [cue for segment in transcript.segments for cue in _cues_of(segment)]
    ends = [0, *(cue.end for cue in spoken)]
    starts = [max(end, cue.start - _LEAD_SECONDS) for end, cue in zip(ends, spoken, strict=False)]
    for cue, (start, limit) in zip(spoken, pairwise([*starts, transcript.duration]), strict=True):
        yield Cue(cue.text, start, min(cue.end + _LINGER_SECONDS, limit))


def _span(cue: Cue, comma: str) -> str:
    return " --> ".join(
        f"{ms // 3_600_000:02}:{ms // 60_000 % 60:02}:{ms // 1000 % 60:02}{comma}{ms % 1000:03}"
        for ms in (round(1000 * cue.start), round(1000 * cue.end))
    )


def as_srt(transcript: Transcript) -> str:
    numbered = enumerate(cues(transcript), start=1)
    return "".join(f"{number}\n{_span(cue, ',')}\n{cue.text}\n\n" for number, cue in numbered)


def as_vtt(transcript: Transcript) -> str:
    return "WEBVTT\n\n" + "".join(
        f"{_span(cue, '.')}\n{html.escape(cue.text, quote=False)}\n\n" for cue in cues(transcript)
    )
