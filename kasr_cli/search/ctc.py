"""Searches over CTC output."""

import heapq
import math
from collections import defaultdict
from itertools import pairwise

import numpy as np

from kasr_cli.lang.units import BLANK_ID
from kasr_cli.search.interface import Ctc, Hypothesis, Labels

# A unit that is this much less likely than a frame's best, in log-probability, starts nothing.
_HOPELESS = 10


class CtcGreedySearch:
    """The best unit of each frame, with repeats merged and blanks dropped."""

    def __init__(self, ctc: Ctc) -> None:
        self._ctc = ctc
        self._best = Hypothesis((), 0)
        self._last = BLANK_ID

    def advance(self, frames: np.ndarray) -> None:
        log_probs = self._ctc(frames)
        path = [self._last, *log_probs.argmax(axis=1).tolist()]
        labels = [unit for last, unit in pairwise(path) if unit not in (last, BLANK_ID)]
        score = sum(map(log_probs.item, enumerate(path[1:])))
        self._best = Hypothesis((*self._best.labels, *labels), self._best.score + score)
        self._last = path[-1]

    def hypotheses(self) -> list[Hypothesis]:
        return [self._best]


class CtcBeamSearch:
    """Prefix beam search (Hannun et al., 2014): a text's score is the sum over its paths."""

    def __init__(self, ctc: Ctc, beam: int) -> None:
        self._ctc, self._beam = ctc, beam
        # Each prefix's paths that end in a blank, and those that end in its last label. They are
        # plain probabilities, which are quicker to add, divided by e to the power of the scale.
        self._prefixes: dict[Labels, tuple[float, float]] = {(): (1, 0)}
        self._scale = 0.0

    def advance(self, frames: np.ndarray) -> None:
        log_probs = self._ctc(frames).astype(np.float64)
        hopeful = log_probs > log_probs.max(axis=1, keepdims=True) - _HOPELESS
        hopeful[:, BLANK_ID] = False
        for probs, wanted in zip(np.exp(log_probs), hopeful, strict=True):
            units = wanted.nonzero()[0]
            if len(units) > self._beam:
                units = units[np.argsort(-probs[units], kind="stable")[: self._beam]]
            self._step(probs, units.tolist())

    def _step(self, probs: np.ndarray, units: list[int]) -> None:
        grown: dict[Labels, list[float]] = defaultdict(lambda: [0, 0])
        blank, starts = probs.item(BLANK_ID), [(unit, probs.item(unit)) for unit in units]
        for prefix, (closed, sounding) in self._prefixes.items():
            last, both = prefix[-1] if prefix else BLANK_ID, closed + sounding
            same = grown[prefix]
            same[0] += both * blank
            same[1] += sounding * probs.item(last)
            for unit, prob in starts:
                grown[(*prefix, unit)][1] += (closed if unit == last else both) * prob
        kept = heapq.nlargest(self._beam, grown.items(), key=lambda item: item[1][0] + item[1][1])
        best = sum(kept[0][1])
        self._prefixes = {prefix: (a / best, b / best) for prefix, (a, b) in kept if a + b > 0}
        self._scale += math.log(best)

    def hypotheses(self) -> list[Hypothesis]:
        return [
            Hypothesis(prefix, self._scale + math.log(sum(paths)))
            for prefix, paths in self._prefixes.items()
        ]
