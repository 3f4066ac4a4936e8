"""A variation's runs as means and intervals, and whether early epochs rank as the last does."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from statistics import fmean, stdev
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from kasr_cli.lang.kinds import UnitKind
from kasr_cli.models.description import TrainingSummary
from kasr_cli.scoring.intervals import interval
from kasr_cli.scoring.rates import Tally
from kasr_cli.sweeps.spec import Variation

FRAME_ACCURACY = "frame accuracy"


class Outcome(NamedTuple):
    """Of one run."""

    parameters: int
    trained: TrainingSummary
    tallies: dict[str, dict[str, Tally]]  # by test set and measure


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Result:
    variation: Variation
    outcomes: Sequence[Outcome]

    @property
    def dev_measure(self) -> str:
        if self.outcomes[0].trained.dev_frame_accuracy is not None:
            return FRAME_ACCURACY
        return "CER as spoken" if self.variation.config.recipe.units is UnitKind.PHONE else "CER"

    @property
    def curves(self) -> np.ndarray:
        """That measure as [seeds, epochs], as far as every seed has come."""
        curves = [outcome.trained.dev_by_epoch for outcome in self.outcomes]
        return np.array([curve[: min(map(len, curves))] for curve in curves])

    def dev_at(self, epoch: int) -> float | None:
        curves = self.curves
        return float(curves[:, epoch - 1].mean()) if epoch <= curves.shape[1] else None

    def rates(self, test: str, measure: str = "cer") -> list[float]:
        return [outcome.tallies[test][measure].sum().rate for outcome in self.outcomes]

    def spread(self, test: str) -> float | None:
        """The CER's standard deviation over the seeds."""
        return stdev(self.rates(test)) if len(self.outcomes) > 1 else None

    def mean_tally(self, test: str) -> Tally:
        tallies = [outcome.tallies[test]["cer"] for outcome in self.outcomes]
        return Tally(np.mean([one.errors for one in tallies], axis=0), tallies[0].totals)


def estimate(
    result: Result, everyone: Sequence[Result], test: str, less: Result | None = None
) -> Estimate:
    """The mean CER, or its difference from another's, with a 95% interval.

    Two doubts add up, as squares: of the utterances, by the bootstrap, and of the seeds, by
    Student's t. A few seeds tell little of their spread, so it is pooled over the sweep.
    """
    tally, value = result.mean_tally(test), fmean(result.rates(test))
    if less:
        tally = Tally(tally.errors - less.mean_tally(test).errors, tally.totals)
        value -= fmean(less.rates(test))
    of_seeds = 0.0
    if freedom := sum(len(one.outcomes) - 1 for one in everyone):
        squares = sum((len(one.outcomes) - 1) * (one.spread(test) or 0) ** 2 for one in everyone)
        share = sum(1 / len(one.outcomes) for one in (result, less) if one)
        of_seeds = stdtrit(freedom, 0.975) * math.sqrt(squares / freedom * share)
    below, above = (math.hypot(bound - value, of_seeds) for bound in interval(tally))
    return Estimate(value, value - below if less else max(0, value - below), value + above)


def ranking_changes(results: Sequence[Result], epochs: Sequence[int]) -> Iterator[str]:
    """For each early epoch at which dev ranks some pair the other way than at their last."""
    for epoch in epochs:
        swaps = []
        for pair in combinations(results, 2):
            if len({one.dev_measure for one in pair}) > 1 or any(
                one.dev_at(epoch) is None for one in pair
            ):
                continue
            sign = -1 if pair[0].dev_measure == FRAME_ACCURACY else 1
            first, second = (sign * one.curves.mean(axis=0)[[epoch - 1, -1]] for one in pair)
            early, last = first - second
            if early * last < 0:
                leader, winner = pair if early < 0 else pair[::-1]
                swaps.append((abs(last), leader.variation.name, winner.variation.name))
        if swaps:
            gap, leading, winning = max(swaps)
            others = f" {len(swaps)} pairs change places in all." * (len(swaps) > 1)
            yield (
                f"The ranking at epoch {epoch} is not the last one: {leading} is ahead of "
                f"{winning} there, and ends {gap:.2f} points behind.{others}"
            )
