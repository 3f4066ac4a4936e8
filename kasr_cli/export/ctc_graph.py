"""A language model as the graph that sherpa-onnx decodes a streaming CTC model with.

It is the model's back-off FST, with self-loops for the blank and for the last unit, so it needs no
second copy of each state. In return, a unit that comes twice in a row is scored once.
sherpa-onnx takes the text from the input labels, which are ids plus 1.
"""

from pathlib import Path

import kaldifst
import numpy as np
from numpy.typing import ArrayLike

from kasr_cli.lang.fst import EPSILON, write_fst
from kasr_cli.lang.ngram_model import END, ROOT, START, Ngrams
from kasr_cli.lang.pruning import pruned
from kasr_cli.lang.units import BLANK_ID, UNKNOWN, UNKNOWN_ID, Units
from kasr_cli.search.fusion import spellings

MAX_NGRAMS = 500_000


def write_ctc_graph(ngrams: Ngrams, units: Units, weight: float, bonus: float, path: Path) -> None:
    """The model's tokens are the units. The weights are built in: sherpa-onnx has no scale."""
    ngrams = pruned(ngrams, MAX_NGRAMS)
    start, end, unknown = (ngrams.symbols.index(x) for x in (START, END, UNKNOWN))
    unit = np.array([units.ids.get(x, UNKNOWN_ID) for x in ngrams.symbols])[ngrams.token]
    is_written = (unit > UNKNOWN_ID) & (np.arange(len(unit)) != ROOT)
    bonuses = bonus * np.array([len(jamo) for jamo in spellings(units)])

    # A unigram needs a state for its self-loop. A longer n-gram with no followers needs none.
    state = np.arange(len(unit))
    for span in ngrams.lengths[1:]:
        state[span] = np.where(ngrams.followers[span], state[span], state[ngrams.shorter[span]])
    states = np.flatnonzero(state == np.arange(len(unit)))
    inner, held, written = states[1:], states[is_written[states]], np.flatnonzero(is_written)
    new = np.setdiff1d(np.arange(UNKNOWN_ID + 1, len(units)), unit[written])
    costs = -weight * ngrams.log_prob
    arcs: list[tuple[ArrayLike, ...]] = [
        (start + 1, start + 1, BLANK_ID + 1, 0),  # The text format starts at its first line.
        (states, states, BLANK_ID + 1, 0),
        (held, held, unit[held] + 1, 0),
        (inner, state[ngrams.shorter[inner]], EPSILON, -weight * ngrams.backoff[inner]),
        (
            ngrams.context[written],
            state[written],
            unit[written] + 1,
            (costs - bonuses[unit])[written],
        ),
        (ROOT, ROOT, new + 1, costs[unknown + 1] - bonuses[new]),
    ]
    lines = [
        f"{source} {target} {label} {EPSILON} {cost:.3f}"
        for columns in arcs
        for source, target, label, cost in np.broadcast(*columns)
    ]
    ends = np.flatnonzero(ngrams.token[1:] == end) + 1
    lines += [f"{ngrams.context[at]} {costs[at]:.3f}" for at in ends]
    graph = kaldifst.compile("\n".join(lines))
    kaldifst.connect(graph)
    write_fst(graph, path)
