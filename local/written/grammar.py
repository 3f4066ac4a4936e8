"""Compile the grammar from spoken forms to written ones, kasr_cli/text/written.fst.

Usage: python -m local.written.grammar

Its labels are UTF-8 bytes, as sherpa-onnx's `rule_fsts` wants. The cheapest path wins: a copied
byte costs 1, and a number with its counter less than that, so the longest match is taken.
"""

import math
import sys
from itertools import pairwise
from pathlib import Path

from pynini import Arc, Fst, cross, union
from pynini.lib.pynutil import add_weight

from kasr_cli.text.written import GRAMMAR
from local.written.parts import BOUNDARIES, REST_OF_WORD
from local.written.rules import RULES, kept

_NUMBER_COST = 0.5


def compile_grammar() -> Fst:
    number = cross("마이너스 ", "-").ques + union(*(rule().optimize() for rule in RULES))
    text = (add_weight(number, _NUMBER_COST) | kept() | REST_OF_WORD).optimize()
    # A boundary leads back to the start. `word + (boundary + word).star` is twice the size.
    ends = [(state, text.final(state)) for state in text.states()]
    after_word = text.add_state()
    for state, cost in ends:
        if float(cost) < math.inf:
            text.add_arc(state, Arc(0, 0, cost, after_word))
    for mark in map(str.encode, BOUNDARIES):
        states = [after_word, *(text.add_state() for _ in mark[1:]), text.start()]
        for label, (start, end) in zip(mark, pairwise(states), strict=True):
            text.add_arc(start, Arc(label, label, 0, end))
    return text.arcsort("ilabel")


if __name__ == "__main__":
    compile_grammar().write(str(path := Path(sys.argv[1]) if sys.argv[1:] else GRAMMAR))
    print(f"{path}: {path.stat().st_size:,} bytes")
