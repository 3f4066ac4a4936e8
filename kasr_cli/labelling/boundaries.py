"""From the sentences that were found to their cuts, and to the speech that is left over."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path

from kasr_cli.audio.kinds import SAMPLE_RATE
from kasr_cli.audio.levels import quietest_point
from kasr_cli.audio.loading import load_audio
from kasr_cli.labelling.cuts import MAX_SECONDS, Label
from kasr_cli.labelling.matching import Match
from kasr_cli.runtime.transcript import Segment

# In seconds. Words' times are rough, so the quietest moment near them parts two words.
_BEFORE, _AFTER, _DIP = 0.08, 0.12, 0.06
_SECONDS_A_CHARACTER = 0.1
# What a cut may take beyond its words.
_MARGIN = 0.8
_SHORTEST_REST = 0.3


def cuts_of(matches: Iterable[Match], segments: Sequence[Segment], audio: Path) -> Iterator[Label]:
    """The matches count the segments' words from the first one's."""
    words = [(word, segment) for segment in segments for word in segment.words]

    @cache
    def boundary(at: int) -> float | None:
        """Before that word, unless it is its segment's first."""
        if not 0 < at < len(words) or words[at - 1][1] is not words[at][1]:
            return None
        (before, segment), (after, _) = words[at - 1 : at + 1]
        first = max(segment.start, min(before.end, after.start) - _BEFORE)
        # Whisper counts a pause as a part of the word after it.
        last = max(after.start + _AFTER, after.end - _SECONDS_A_CHARACTER * len(after.text))
        samples = load_audio(audio, first, min(segment.end, last) - first)
        # The longer the pause, the more of it is weighed, so that the cut falls near its middle.
        width = max(_DIP, last - first - _BEFORE - _AFTER)
        return first + quietest_point(samples, round(width * SAMPLE_RATE)) / SAMPLE_RATE

    done = 0.0
    for text, found in matches:
        if found:
            (first, opening), (last, closing) = words[found[0]], words[found[-1]]
            start = max(done, boundary(found.start) or opening.start, first.start - _MARGIN)
            end = min(boundary(found.stop) or closing.end, last.end + _MARGIN)
            if end - start > _DIP + _AFTER:
                why = f"the sentence lasts over {MAX_SECONDS} s" * (end - start > MAX_SECONDS)
                yield Label(start, done := end, text, why)


def rest_of(segments: Iterable[Segment], cuts: Sequence[Label]) -> Iterator[Label]:
    """The speech outside the cuts, with the teacher's words for it."""
    ends = [cut.end for cut in cuts]
    for segment in segments:
        edges = [segment.start]
        for at in range(bisect_right(ends, segment.start), len(cuts)):
            if cuts[at].start >= segment.end:
                break
            edges += cuts[at].start, cuts[at].end
        for start, end in zip(edges[::2], [*edges[1::2], segment.end], strict=True):
            if end - start >= _SHORTEST_REST:
                text = " ".join(x.text for x in segment.words if start < x.end <= end)
                yield Label(start, end, text, "the transcript does not have it as it was said")
