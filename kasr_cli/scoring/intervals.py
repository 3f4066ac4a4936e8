"""How far a rate may be from that of other such utterances (Bisani and Ney, 2004).

The draws are seeded, and do not depend on the utterances' order.
"""

from typing import NamedTuple

import numpy as np

from kasr_cli.scoring.rates import Tally

_DRAWS, _MAX_GROUPS, _TAIL_PERCENT = 2000, 3000, 2.5


def _resampled_rates(tally: Tally) -> np.ndarray:
    """A large set is dealt at random into groups, and those are drawn. Their sums vary as much."""
    random, size = np.random.default_rng(0), min(len(tally.errors), _MAX_GROUPS)
    order = random.permutation(np.lexsort(tally))
    groups, drawn = np.arange(len(order)) % size, random.integers(size, size=(_DRAWS, size))
    errors, totals = (np.bincount(groups, counts[order])[drawn].sum(axis=1) for counts in tally)
    return np.asarray(100 * errors[totals > 0] / totals[totals > 0])


def interval(tally: Tally) -> tuple[float, float]:
    """The rate's 95% bootstrap interval, in percent."""
    low, high = np.percentile(_resampled_rates(tally), [_TAIL_PERCENT, 100 - _TAIL_PERCENT])
    return float(low), float(high)


class Comparison(NamedTuple):
    rate: float  # the other system's
    difference: float  # in points: below 0, this one is better
    interval: tuple[float, float]
    p: float


def compare(own: Tally, other: Tally) -> Comparison:
    """On the same utterances. p is the chance of such a gap if each one's two outputs were dealt
    to the systems at random.
    """
    gaps = Tally(own.errors - other.errors, own.totals)
    sizes, counts = np.unique(np.abs(gaps.errors), return_counts=True)
    swapped = np.random.default_rng(0).binomial(counts, 0.5, (_DRAWS, len(counts)))
    as_large = np.abs(((counts - 2 * swapped) * sizes).sum(axis=1)) >= abs(gaps.errors.sum())
    p = (1 + int(as_large.sum())) / (1 + _DRAWS)
    return Comparison(other.sum().rate, gaps.sum().rate, interval(gaps), p)
