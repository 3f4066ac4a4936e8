"""`hangul.fst`: the rule by which sherpa-onnx makes of jamo the text that `Units.decode` does.

Its labels are UTF-8 bytes. sherpa-onnx takes the cheapest path, and each syllable, dropped jamo or
copied byte costs 1, so the longest match wins.
"""

from functools import cache
from pathlib import Path

import kaldifst

from kasr_cli.lang.fst import EPSILON, FstBuilder, write_fst
from kasr_cli.lang.units import UNKNOWN
from kasr_cli.text.hangul import CODAS, ONSETS, decompose

_SPACE = ord(" ")


def write_hangul_fst(path: Path) -> None:
    fst = FstBuilder()
    empty, in_word, after_space, writing = 0, fst.state(), fst.state(), fst.state()

    # Spellings share their beginnings, which keeps the search quick.
    @cache
    def having_read(spelled: bytes, start: int) -> int:
        if not spelled:
            return start
        fst.path(having_read(spelled[:-1], start), state := fst.state(), spelled[-1:], EPSILON)
        return state

    # Syllables share their endings, which keeps the file small.
    @cache
    def yet_to_write(rest: bytes) -> int:
        if not rest:
            return in_word
        fst.path(state := fst.state(), yet_to_write(rest[1:]), [], rest[0])
        return state

    for syllable in map(chr, range(ord("가"), ord("힣") + 1)):
        spelled, written = decompose(syllable).encode(), syllable.encode()
        start, end = having_read(spelled[:-1], writing), yet_to_write(written[1:])
        fst.path(start, end, spelled[-1:], written[0], 1)
    for byte in set(range(1, 256)) - {_SPACE}:
        fst.path(writing, in_word, [byte], byte, 1)
    # A space is written only once the next word begins.
    for state in (empty, in_word, after_space):
        fst.path(state, writing, [], _SPACE if state == after_space else EPSILON)
        fst.path(state, empty if state == empty else after_space, [_SPACE], EPSILON)
        for dropped in (UNKNOWN, *ONSETS, *CODAS):
            spelled = dropped.encode()
            fst.path(having_read(spelled[:-1], state), state, spelled[-1:], EPSILON, 1)
    rule = fst.finish([empty, in_word, after_space])
    kaldifst.arcsort(rule, "ilabel")
    write_fst(rule, path)
