"""A transcript as people write it: with digits and punctuation, and its words' times kept."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import accumulate, islice, pairwise

import numpy as np

from kasr_cli.runtime.transcript import Segment, Transcript, Word
from kasr_cli.text.numerals import sino
from kasr_cli.text.punctuation import shipped_punctuator
from kasr_cli.text.written import write_numbers


def written_transcript(transcript: Transcript) -> Transcript:
    return replace(transcript, segments=written_segments(transcript.segments))


def written_segments(segments: Sequence[Segment], last_pause: float = math.inf) -> list[Segment]:
    """A sentence may go on over a pause, so the segments are punctuated together."""
    segments = list(map(_with_digits, segments))
    words = [word for segment in segments for word in segment.text.split()]
    marks = iter(shipped_punctuator().marks(words, _pauses(segments, last_pause)))
    punctuated = []
    for segment in segments:
        own = segment.text.split()
        texts = list(map("".join, zip(own, islice(marks, len(own)), strict=True)))
        timed = [replace(word, text=text) for word, text in zip(segment.words, texts, strict=False)]
        punctuated.append(replace(segment, text=" ".join(texts), words=timed))
    return punctuated


def _pauses(segments: Sequence[Segment], last: float) -> list[float]:
    """After each word. NaN where a model gives no times."""
    spans = []
    for segment in segments:
        own = [[word.start, word.end] for word in segment.words]
        if not own:
            own = [[math.nan, math.nan] for _ in segment.text.split()]
            own[0][0], own[-1][1] = segment.start, segment.end
        spans += own
    return [*(after[0] - before[1] for before, after in pairwise(spans)), last]


def _with_digits(segment: Segment) -> Segment:
    if (text := write_numbers(segment.text)) == segment.text:
        return segment
    spoken, written, words = segment.words, text.split(), list[Word]()
    edits = SequenceMatcher(None, [word.text for word in spoken], written, autojunk=False)
    for kind, start, end, written_start, written_end in edits.get_opcodes() if spoken else ():
        before, after = spoken[start:end], written[written_start:written_end]
        if not (before and after):  # A new word was taken for an old one that is spelled the same.
            return replace(segment, text=text, words=list(_retimed(spoken, written)))
        words += before if kind == "equal" else _retimed(before, after)
    return replace(segment, text=text, words=words)


def _syllables(word: str) -> int:
    """About as many as it is read with. `read_aloud` would add a tenth to the start-up."""
    spoken = re.sub(r"\d{1,16}", lambda digits: sino(int(digits[0])), word.replace(",", ""))
    return len(spoken.replace(" ", ""))


def _retimed(spoken: Sequence[Word], written: Sequence[str]) -> Iterator[Word]:
    """Each written word takes the time of the syllables that it is read with."""
    ends = list(accumulate(len(word.text) for word in spoken))
    starts = [0, *ends[:-1]]
    sizes = [0, *accumulate(map(_syllables, written))]
    cuts = np.interp(sizes, [0, sizes[-1]], [0, ends[-1]]).round()

    def time(word: int, syllable: float) -> float:
        span = spoken[word].start, spoken[word].end
        return round(float(np.interp(syllable, (starts[word], ends[word]), span)), 2)

    for text, (start, end) in zip(written, pairwise(cuts), strict=True):
        last = int(np.searchsorted(ends, end))
        first = min(last, int(np.searchsorted(ends, start, side="right")))
        confidence = min(word.confidence for word in spoken[first : last + 1])
        yield Word(text, time(first, start), time(last, end), confidence)
