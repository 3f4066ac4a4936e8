"""CTC greedy search and prefix beam search."""

import heapq
import math
from collections.abc import Hashable
from itertools import pairwise

import numpy as np

from kasr_cli.lang.units import BLANK_ID
from kasr_cli.search.fusion import Fusion
from kasr_cli.search.interface import Ctc, Hypothesis, Labels

# A unit that is this much less likely than a frame's best, in log-probability, is pruned.
_PRUNE_THRESHOLD = 10
_MAX_EXPONENT = 300  # well inside a float


# Its parent, its last label, the factor by which fusion multiplies its paths there, and fusion's
# state. A named tuple is slower to make.
_Prefix = tuple[int, int, float, Hashable]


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
    """Prefix beam search (Hannun et al., 2014): a prefix's score is the sum over its paths.

    With `recombine` it finds only the best text. Of prefixes that fusion cannot tell apart it keeps
    one, so the beam is not spent on differences that are long past. `margin` also drops those that
    are so far below the best, in log-probability.
    """

    def __init__(
        self,
        ctc: Ctc,
        beam: int,
        fusion: Fusion | None = None,
        *,
        recombine: bool = False,
        margin: float = math.inf,
    ) -> None:
        self._ctc, self._beam, self._fusion = ctc, beam, fusion or Fusion()
        self._recombine, self._least = recombine, math.exp(-margin)
        self._least_unit = math.exp(-min(_PRUNE_THRESHOLD, margin + 1))
        self._max_gain = math.exp(min(self._fusion.max_gain, _MAX_EXPONENT))
        # Prefixes are numbered as they are met, so that a step's work does not grow with the text.
        self._prefixes: list[_Prefix] = [(-1, BLANK_ID, 1, self._fusion.start)]
        self._prefix_ids: dict[tuple[int, int], int] = {}
        # Each prefix's paths that end in a blank, and those that end in its last label. They are
        # plain probabilities, which are quicker to add, divided by e to the power of the scale.
        self._paths: dict[int, tuple[float, float]] = {0: (1, 0)}
        self._scale = 0.0

    def advance(self, frames: np.ndarray) -> None:
        probs = np.exp(self._ctc(frames).astype(np.float64))
        starting = probs * (probs > probs.max(axis=1, keepdims=True) * self._least_unit)
        starting[:, BLANK_ID] = 0
        count = min(self._fusion.choices(self._beam), probs.shape[1])
        units = np.argpartition(-starting, count - 1, axis=1)[:, :count]
        values = np.take_along_axis(starting, units, axis=1)
        order = np.argsort(-values, axis=1, kind="stable")
        units, counts = np.take_along_axis(units, order, axis=1), np.count_nonzero(values, axis=1)
        for row, best, count_kept in zip(probs, units.tolist(), counts.tolist(), strict=True):
            self._step(row, {unit: row.item(unit) for unit in best[:count_kept]})

    def _step(self, probs: np.ndarray, starts: dict[int, float]) -> None:
        """`starts` has the units that may be a new label, the likeliest first."""
        prefixes, paths, prob_of, beam = self._prefixes, self._paths, probs.item, self._beam
        blank, ranked = prob_of(BLANK_ID), []
        for number, (p_blank, p_nonblank) in paths.items():
            parent, last, factor, _ = prefixes[number]
            p_blank, p_nonblank = (p_blank + p_nonblank) * blank, p_nonblank * prob_of(last)
            if last in starts and (before := paths.get(parent)):
                ready = before[0] if prefixes[parent][1] == last else before[0] + before[1]
                p_nonblank += ready * starts[last] * factor
            ranked.append((p_blank + p_nonblank, number, p_blank, p_nonblank))
        # A heap whose first is the worst: a new prefix must beat it, once the beam is full.
        heapq.heapify(ranked)
        floor = max(max(ranked)[0] * self._least, ranked[0][0] if len(ranked) == beam else 0)
        known, least, max_gain = self._prefix_ids.get, self._least, self._max_gain
        for number, (p_blank, p_nonblank) in paths.items() if starts else ():
            both, last = p_blank + p_nonblank, prefixes[number][1]
            for unit, prob in starts.items():
                if both * prob * max_gain <= floor:
                    break
                longer = known((number, unit)) or self._extend(number, unit)
                score = (p_blank if unit == last else both) * prob * prefixes[longer][2]
                if score > floor and longer not in paths:
                    add = heapq.heapreplace if len(ranked) == beam else heapq.heappush
                    add(ranked, (score, longer, 0, score))
                    floor = max(floor, score * least, ranked[0][0] if len(ranked) == beam else 0)
        ranked.sort(reverse=True)
        self._keep(ranked)

    def _keep(self, ranked: list[tuple[float, int, float, float]]) -> None:
        best, prefixes, seen = ranked[0][0], self._prefixes, set()
        floor, self._paths = best * self._least, {}
        for total, number, p_blank, p_nonblank in ranked:
            if total <= floor:
                break
            if self._recombine:
                if (ending := prefixes[number][1::2]) in seen:
                    continue
                seen.add(ending)
            self._paths[number] = p_blank / best, p_nonblank / best
        self._scale += math.log(best)

    def _extend(self, parent: int, unit: int) -> int:
        gain, state = self._fusion.score(self._prefixes[parent][3], unit)
        self._prefix_ids[parent, unit] = number = len(self._prefixes)
        self._prefixes.append((parent, unit, math.exp(min(gain, _MAX_EXPONENT)), state))
        return number

    def _labels(self, number: int) -> Labels:
        labels = []
        while number:
            number, last, _, _ = self._prefixes[number]
            labels.append(last)
        return tuple(reversed(labels))

    def hypotheses(self) -> list[Hypothesis]:
        scores = {
            number: math.log(sum(paths)) + self._fusion.finish(self._prefixes[number][3])
            for number, paths in self._paths.items()
        }
        ranked = sorted(scores, key=lambda number: -scores[number])
        kept = ranked[:1] if self._recombine else ranked
        return [Hypothesis(self._labels(number), self._scale + scores[number]) for number in kept]
