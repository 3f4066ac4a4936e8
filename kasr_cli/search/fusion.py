"""Shallow fusion: what a beam search adds to a hypothesis's score for each unit."""

from collections.abc import Hashable, Sequence
from typing import Any, Protocol

from kasr_cli.lang.units import BLANK_ID, UNKNOWN_ID, Units
from kasr_cli.text.hangul import decompose

_MAX_REMEMBERED = 200_000
_CHOICES_A_PLACE = 3


class Scorer(Protocol):
    """Scores a hypothesis unit by unit. Its state is all the history that still matters."""

    start: Any
    max_gain: float
    """The most that it adds for a jamo."""

    def step(self, state: Any, unit: int) -> tuple[float, Any]: ...

    def finish(self, state: Any) -> float:
        """For ending the text there."""
        ...


def spellings(units: Units) -> list[str]:
    """Each unit in jamo, so that one weight suits every kind of unit."""
    return [
        "" if unit in (BLANK_ID, UNKNOWN_ID) else decompose(symbol)
        for unit, symbol in enumerate(units.symbols)
    ]


class Fusion:
    """The weighted sum of some scorers, and a bonus for each jamo. With none, it adds nothing."""

    def __init__(
        self,
        scorers: Sequence[tuple[float, Scorer]] = (),
        bonus: float = 0,
        spelled: Sequence[str] = (),
    ) -> None:
        self._scorers = [(weight, scorer) for weight, scorer in scorers if weight]
        self._bonuses = {unit: bonus * len(jamo) for unit, jamo in enumerate(spelled)}
        self._known: dict[tuple[Hashable, int], tuple[float, Hashable]] = {}
        self.start: Hashable = tuple(scorer.start for _, scorer in self._scorers)
        most = max(bonus, 0) + sum(weight * scorer.max_gain for weight, scorer in self._scorers)
        self.max_gain = most * max(map(len, spelled), default=0)
        """The most that a unit can gain. A hypothesis that is further behind needs no scoring."""

    def choices(self, beam: int) -> int:
        """How many of the network's best to consider, since a scorer may prefer the later ones."""
        return beam * _CHOICES_A_PLACE if self._scorers else beam

    def score(self, state: Any, unit: int) -> tuple[float, Hashable]:
        """The unit's gain, and the state after it."""
        total = self._bonuses.get(unit, 0.0)
        after: list[Hashable] = []
        for weight, scorer in self._scorers:
            gain, own = scorer.step(state[len(after)], unit)
            total += weight * gain
            after.append(own)
        return total, tuple(after)

    def step(self, state: Any, unit: int) -> tuple[float, Hashable]:
        """`score`, remembered, for a search that asks the same on frame after frame."""
        if (found := self._known.get((state, unit))) is None:
            if len(self._known) >= _MAX_REMEMBERED:
                self._known.clear()
            found = self._known[state, unit] = self.score(state, unit)
        return found

    def finish(self, state: Any) -> float:
        pairs = zip(self._scorers, state, strict=True)
        return sum(weight * scorer.finish(own) for (weight, scorer), own in pairs)
