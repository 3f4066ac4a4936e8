"""Words for the teachers to label: those most like the table's, and new ones made from them."""

import math
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Sequence
from random import Random

from kasr_cli.g2p.spelling import MAX_LETTERS

_ORDERS = (1, 2, 3)
_SHARED_LETTERS = 3
_DRAWS_A_WORD = 20  # A small table has few splices.


def _grams(word: str, order: int) -> list[str]:
    """Spaces mark the word's ends."""
    text = word if order == 1 else f" {word} "
    return [text[at : at + order] for at in range(len(text) - order + 1)]


def most_similar(candidates: Iterable[str], known: Iterable[str], count: int) -> list[str]:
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


def spliced(words: Sequence[str], count: int, taken: Container[str], random: Random) -> list[str]:
    """A word's start and another's end, joined at shared letters: martin, cartoon, martoon."""
    long_enough, ends = [word for word in words if len(word) >= _SHARED_LETTERS], defaultdict(list)
    for word in long_enough:
        for at in range(_SHARED_LETTERS, len(word) + 1):
            ends[word[at - _SHARED_LETTERS : at]].append(word[at:])
    made: dict[str, None] = {}
    for _ in range(count * _DRAWS_A_WORD if long_enough else 0):
        first = random.choice(long_enough)
        start = first[: random.randint(_SHARED_LETTERS, len(first))]
        word = start + random.choice(ends[start[-_SHARED_LETTERS:]])
        # Without a limit they are two letters longer than real words, on average.
        if word not in taken and len(word) <= min(len(first) + 1, MAX_LETTERS):
            made[word] = None
            if len(made) == count:
                break
    return list(made)
