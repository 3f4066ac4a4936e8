"""Finding a transcript's sentences among the words that the teacher heard.

Rare runs of syllables that both have are anchors, and the longest chain of them in order tells
about where each sentence is. There it is compared with the teacher's words by edit distance. So a
missing or extra passage does not disturb its neighbours, and the time grows with the length alone.
"""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, chain, pairwise
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from kasr_cli.runtime.transcript import Word
from kasr_cli.text.hangul import decompose
from kasr_cli.text.read_aloud import read_aloud

# An anchor's syllables, and how often it may occur on either side.
_ANCHOR, _MOST_TIMES = 4, 4
# In syllables: the longest sentence that is not split, and how far an end may be from its estimate.
_LONGEST, _SLACK = 70, 8
_NEAR = 20  # words: a sentence without anchors is looked for so far from its neighbours
_NAME_WORDS = (1, 2, 3)
# In jamo: the share that may differ, and the surplus of errors that makes a wrong word.
_MAX_ERROR_RATE, _WRONG_WORD, _AT_AN_END = 0.25, 7, 2


class Match(NamedTuple):
    text: str
    words: range | None
    """The teacher's, if it was said as written."""


class _Spoken:
    """Words as they are said and without spaces, so that 3개 is 세 개."""

    def __init__(self, words: Iterable[str]) -> None:
        said = [read_aloud(word).replace(" ", "").casefold() for word in words]
        self.syllables = "".join(said)
        self.starts = list(accumulate(map(len, said), initial=0))
        self._jamo = list(map(decompose, said))

    def jamo(self, words: range) -> str:
        return "".join(self._jamo[words.start : words.stop])

    def words_near(self, syllable: int) -> range:
        first, last = syllable - _SLACK, syllable + _SLACK
        return range(bisect_left(self.starts, first), bisect_right(self.starts, last))

    def rare_runs(self) -> dict[str, list[int]]:
        places = defaultdict(list)
        for at in range(len(self.syllables) - _ANCHOR + 1):
            places[self.syllables[at : at + _ANCHOR]].append(at)
        return {run: found for run, found in places.items() if len(found) <= _MOST_TIMES}


def _anchors(written: _Spoken, heard: _Spoken) -> dict[int, int]:
    """From places in the one to places in the other: their longest increasing subsequence."""
    ours, theirs = written.rare_runs(), heard.rare_runs()
    pairs = [(a, b) for run in ours.keys() & theirs.keys() for a in ours[run] for b in theirs[run]]
    pairs.sort(key=lambda pair: (pair[0], -pair[1]))
    tails: list[int] = []
    lengths = []
    for _, place in pairs:
        lengths.append(at := bisect_left(tails, place))
        tails[at : at + 1] = [place]
    chosen: list[tuple[int, int]] = []
    for pair, length in zip(reversed(pairs), reversed(lengths), strict=True):
        if length == len(tails) - len(chosen) - 1:
            chosen.append(pair)
    return dict(reversed(chosen))


def _is_as_written(written: str, heard: str) -> bool:
    """A teacher's mistakes are scattered. A word that was changed, added or left out is not."""
    errors, surplus, worst = 0, float(_AT_AN_END), 0.0
    steps = Levenshtein.opcodes(written, heard).as_list()
    # A short word at an end, of which nothing was heard, would lie outside the cut.
    if any(tag == "delete" and b - a > _AT_AN_END for tag, a, b, *_ in (steps[0], steps[-1])):
        return False
    for tag, start, end, heard_start, heard_end in steps:
        size = max(end - start, heard_end - heard_start)
        if tag == "equal":
            surplus = max(0, surplus - size)
        else:
            errors, surplus = errors + size, surplus + size
            worst = max(worst, surplus)
    worst = max(worst, surplus + _AT_AN_END)
    return errors <= _MAX_ERROR_RATE * len(written) and worst < _WRONG_WORD


class _Matcher:
    def __init__(self, words: Sequence[str], heard: Sequence[Word]) -> None:
        self._written, self._heard = _Spoken(words), _Spoken(word.text for word in heard)
        self._anchors = _anchors(self._written, self._heard)
        self._anchored = list(self._anchors)
        self._pauses = {
            start: after.start - before.end
            for start, (before, after) in zip(self._heard.starts[1:], pairwise(heard), strict=False)
        }
        self._free = 0  # the teacher's first word that no sentence has taken

    def split(self, words: range) -> Iterator[range]:
        """A long sentence, or text without any marks, at the speaker's longest pauses."""
        starts = self._written.starts
        if starts[words.stop] - starts[words.start] <= _LONGEST or len(words) < 4:
            yield words
            return
        middle = words[len(words) // 4 : len(words) - len(words) // 4]
        at = max(middle, key=lambda at: self._pauses.get(self._anchors.get(starts[at], -1), -1))
        yield from self.split(range(words.start, at))
        yield from self.split(range(at, words.stop))

    def _candidates(self, words: range) -> Iterator[range]:
        heard, (first, last) = (
            self._heard,
            (self._written.starts[x] for x in (words.start, words.stop)),
        )
        begin, end = (bisect_left(self._anchored, at) for at in (first, last))
        if shifts := [self._anchors[at] - at for at in self._anchored[begin:end]]:
            near = sorted({x for by in {*shifts} for x in heard.words_near(first + by)})
        else:
            following = self._anchors[self._anchored[end]] if end < len(self._anchored) else None
            limit = bisect_right(
                heard.starts, len(heard.syllables) if following is None else following
            )
            between = range(self._free, limit)
            near = sorted({*between[:_NEAR], *between[-_NEAR:]})
        for start in near:
            if start >= self._free:
                ends = heard.words_near(heard.starts[start] + last - first)
                yield from (range(start, stop) for stop in ends if stop > start)

    def find(self, words: range) -> range | None:
        """Sentences are asked for in their order."""
        jamo, heard = self._written.jamo(words), self._heard.jamo
        best = min(
            self._candidates(words),
            # Of equals the longer, since a word at an end may be wholly misheard.
            key=lambda found: (Levenshtein.distance(jamo, heard(found)), found.start, -found.stop),
            default=None,
        )
        if not (best and jamo and _is_as_written(jamo, heard(best))):
            return None
        self._free = best.stop
        return best


def match_sentences(sentences: Sequence[str], heard: Sequence[Word]) -> Iterator[Match]:
    """For each sentence, or each part of a long one."""
    split = [sentence.split() for sentence in sentences]
    matcher = _Matcher(words := list(chain.from_iterable(split)), heard)
    beginnings = Counter(tuple(one[:size]) for one in split for size in _NAME_WORDS)

    def readings(part: range) -> Iterator[range]:
        """Minutes put a speaker's title and name before many sentences, without any mark."""
        yield part
        for size in _NAME_WORDS:
            if len(part) > size + 1 and beginnings[tuple(words[part.start : part[size]])] > 1:
                yield part[size:]

    for first, last in pairwise(accumulate(map(len, split), initial=0)):
        for part in matcher.split(range(first, last)):
            found = ((own, place) for own in readings(part) if (place := matcher.find(own)))
            own, place = next(found, (part, None))
            yield Match(" ".join(words[own.start : own.stop]), place)
