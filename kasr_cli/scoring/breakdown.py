"""Where the errors lie: by speaker, by duration, and by character."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from kasr_cli.scoring.rates import Tally

_BOUNDS = (2, 4, 8, 16)  # seconds
_SPANS = [f"under {_BOUNDS[0]} s", *(f"{a} to {b} s" for a, b in pairwise(_BOUNDS))]
_SPANS += [f"{_BOUNDS[-1]} s or more"]
_CONFUSIONS_SHOWN = 15


class Group(NamedTuple):
    name: str
    utterances: int
    cer: float
    wer: float


def _groups(names: Sequence[str | None], tallies: dict[str, Tally]) -> list[Group]:
    """One with no reference text has no rate, and is left out."""
    members = defaultdict(list)
    for at, name in enumerate(names):
        members["unknown" if name is None else name].append(at)
    sums = {
        name: [tallies[x].of(own).sum() for x in ("cer", "wer")] for name, own in members.items()
    }
    return [
        Group(name, len(members[name]), cer.rate, wer.rate)
        for name, (cer, wer) in sums.items()
        if cer.total and any(names)
    ]


def by_speaker(speakers: Sequence[str | None], tallies: dict[str, Tally]) -> list[Group]:
    """The worst first."""
    return sorted(_groups(speakers, tallies), key=lambda group: (-group.cer, group.name))


def by_duration(durations: Sequence[float | None], tallies: dict[str, Tally]) -> list[Group]:
    spans = [None if one is None else _SPANS[bisect_right(_BOUNDS, one)] for one in durations]
    return sorted(_groups(spans, tallies), key=lambda group: [*_SPANS, "unknown"].index(group.name))


class Piece(NamedTuple):
    """Characters that were recognised right, or one error."""

    kind: str  # equal, replace, delete or insert
    ref: str
    hyp: str


def aligned_words(reference: str, hypothesis: str) -> Iterator[list[Piece]]:
    """CER's alignment, a word of the reference at a time."""
    ref, hyp = reference.replace(" ", ""), hypothesis.replace(" ", "")
    begins = [at == 0 for word in reference.split() for at in range(len(word))]
    word: list[Piece] = []
    for run in Levenshtein.opcodes(ref, hyp):
        kind, start, hyp_start = run.tag, run.src_start, run.dest_start
        for step in range(max(run.src_end - start, run.dest_end - hyp_start)):
            wanted = "" if kind == "insert" else ref[start + step]
            if wanted and begins[start + step] and word:
                yield word
                word = []
            piece = Piece(kind, wanted, "" if kind == "delete" else hyp[hyp_start + step])
            if kind == "equal" and word and word[-1].kind == kind:
                right = word.pop().ref + wanted
                piece = Piece(kind, right, right)
            word.append(piece)
    if word:
        yield word


class Confusion(NamedTuple):
    ref: str  # empty for an insertion
    hyp: str  # empty for a deletion
    times: int


def confusions(references: Sequence[str], hypotheses: Sequence[str]) -> dict[str, list[Confusion]]:
    """The commonest errors of each kind."""
    counts: dict[str, Counter[tuple[str, str]]] = defaultdict(Counter)
    for reference, hypothesis in zip(references, hypotheses, strict=True):
        ref, hyp = reference.replace(" ", ""), hypothesis.replace(" ", "")
        for error in Levenshtein.editops(ref, hyp):
            kind, at, hyp_at = error.tag, error.src_pos, error.dest_pos
            pair = "" if kind == "insert" else ref[at], "" if kind == "delete" else hyp[hyp_at]
            counts[kind][pair] += 1
    return {
        name: [Confusion(*pair, n) for pair, n in counts[kind].most_common(_CONFUSIONS_SHOWN)]
        for kind, name in [
            ("replace", "substitutions"),
            ("delete", "deletions"),
            ("insert", "insertions"),
        ]
    }
