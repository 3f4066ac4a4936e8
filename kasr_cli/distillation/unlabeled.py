"""Choosing the unlabeled words that look most like the training words."""

import math
from collections import Counter
from collections.abc import Iterable

_ORDERS = (1, 2, 3)


def _grams(word: str, order: int) -> list[str]:
    """Spaces mark the word's ends."""
    text = word if order == 1 else f" {word} "
    return [text[at : at + order] for at in range(len(text) - order + 1)]


def most_alike(candidates: Iterable[str], known: Iterable[str], count: int) -> list[str]:
    """By the mean log probability of a word's 1-, 2- and 3-grams among the known words'."""
    known = list(known)
    counts = [Counter(gram for word in known for gram in _grams(word, n)) for n in _ORDERS]

    def likeness(word: str) -> float:
        # An order's total is the same for every word, so counts rank as probabilities do.
        total = 0.0
        for order, seen in zip(_ORDERS, counts, strict=True):
            grams = _grams(word, order)
            total += sum(math.log1p(seen[gram]) for gram in grams) / len(grams)
        return total

    return sorted(candidates, key=lambda word: (-likeness(word), word))[:count]
