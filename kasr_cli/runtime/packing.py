"""Packing pieces into Whisper's windows, since its encoder takes as long for a short one."""

from bisect import bisect
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, islice

import numpy as np

from kasr_cli.audio.kinds import SAMPLE_RATE
from kasr_cli.runtime.segmentation import Piece
from kasr_cli.runtime.transcript import Segment, Word

# In samples: what Whisper hears at a time, and the silence that parts the pieces in it.
WINDOW, GAP = 30 * SAMPLE_RATE, SAMPLE_RATE // 4
_LATE = 0.05  # seconds: a word that ends this soon after a gap was said before it


def pack(pieces: Iterable[Piece], choices: int = 1) -> Iterator[list[Piece]]:
    """Each window takes the first that fits of the next `choices` pieces, until none does."""
    source = iter(pieces)
    waiting = list(islice(source, choices))
    while waiting:
        packed, room = [], WINDOW
        while fitting := [at for at, piece in enumerate(waiting) if len(piece.samples) <= room]:
            packed.append(waiting.pop(fitting[0]))
            room -= len(packed[-1].samples) + GAP
            waiting += islice(source, 1)
        yield packed


def unpack(pieces: Sequence[Piece], words: Iterable[Word]) -> list[Segment]:
    """Give each piece its words, by their ends in the window: those are the more exact times."""
    lengths = ((len(piece.samples) + GAP) / SAMPLE_RATE for piece in pieces[:-1])
    starts = list(accumulate(lengths, initial=0.0))
    own: list[list[Word]] = [[] for _ in pieces]
    for word in words:
        at = bisect(starts, word.end - _LATE, lo=1) - 1
        start, end = (pieces[at].seconds(time - starts[at]) for time in (word.start, word.end))
        own[at].append(Word(word.text, start, end, word.confidence))
    return [
        Segment(" ".join(x.text for x in found), piece.seconds(), piece.seconds(np.inf), found)
        for piece, found in zip(pieces, own, strict=True)
    ]
