"""Estimating a pruned n-gram model with interpolated, modified Kneser-Ney smoothing.

The smoothing is Chen and Goodman's (1998). A pruned n-gram hands its count down to the order
below, as in Siivola et al. (2007): otherwise that order, which counts only contexts, is left to
predict what it was not estimated for.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from kasr_cli.lang.ngram_model import NEVER, Ngrams, join_orders

START_ID, END_ID, UNKNOWN_ID = 0, 1, 2
# For counts of 0, 1, 2 and more, where a text is too small or too regular to estimate them.
_DEFAULT_DISCOUNTS = np.array([0, 0.5, 1, 1.5])


@dataclass
class Order:
    """The n-grams of one length. Each points to two that are a token shorter."""

    token: np.ndarray  # its last
    context: np.ndarray  # it without its last token
    shorter: np.ndarray  # it without its first token
    count: np.ndarray
    is_kept: np.ndarray


@dataclass
class Estimate:
    probability: np.ndarray
    backoff: np.ndarray  # for each of the contexts, which are of the order below


def count_ngrams(tokens: np.ndarray, vocabulary: int, longest: int) -> list[Order]:
    """`tokens` holds sentences end to end, each from START_ID to END_ID."""
    counts = np.bincount(tokens, minlength=vocabulary)
    root = np.zeros(vocabulary, dtype=np.int32)
    orders = [Order(np.arange(vocabulary), root, root, counts, np.ones(vocabulary, dtype=bool))]
    # The n-gram that ends at each place, or -1 where the sentence has too few tokens so far.
    ending = tokens.astype(np.int32)
    while len(orders) < longest:
        places = np.flatnonzero((ending[:-1] >= 0) & (tokens[1:] != START_ID)) + 1
        if not len(places):
            break
        keys = ending[places - 1].astype(np.int64) * vocabulary + tokens[places]
        keys, ids, counts = np.unique(keys, return_inverse=True, return_counts=True)
        shorter = np.empty(len(keys), dtype=np.int32)
        shorter[ids] = ending[places]
        context, token = (part.astype(np.int32) for part in np.divmod(keys, vocabulary))
        orders.append(Order(token, context, shorter, counts, np.ones(len(keys), dtype=bool)))
        ending = np.full(len(tokens), -1, dtype=np.int32)
        ending[places] = ids
    return orders


def _adjusted_counts(orders: Sequence[Order]) -> list[np.ndarray]:
    """Below the top order, an n-gram counts once for each token that was seen before it."""
    adjusted = [orders[-1].count]
    for lower, higher in reversed(list(pairwise(orders))):
        handed_down = np.where(higher.is_kept, 1, adjusted[0])
        counts = np.bincount(higher.shorter, handed_down, len(lower.count)).astype(np.int64)
        # Nothing comes before a sentence's start.
        adjusted.insert(0, np.where(counts > 0, counts, lower.count))
    adjusted[0] = np.where(orders[0].token == START_ID, 0, adjusted[0])
    return adjusted


def _discounts(counts: np.ndarray) -> np.ndarray:
    having = np.bincount(counts.clip(max=5), minlength=6)[1:5]
    if not having.all():
        return _DEFAULT_DISCOUNTS
    times = np.arange(1, 4)
    found = times - (times + 1) * having[0] / (having[0] + 2 * having[1]) * having[1:] / having[:-1]
    return np.append(0, found) if (found > 0).all() else _DEFAULT_DISCOUNTS


def estimate(orders: Sequence[Order]) -> list[Estimate]:
    """Every n-gram's probability. That of a pruned one is what backing off gives it."""
    lower = np.array([1 / (len(orders[0].token) - 1)])
    estimates = []
    for order, counts in zip(orders, _adjusted_counts(orders), strict=True):
        totals = np.bincount(order.context, counts, len(lower))
        discounted = counts - _discounts(counts)[counts.clip(max=3)]
        own = order.is_kept * discounted / totals[order.context]
        backoff = 1 - np.bincount(order.context, own, len(lower))
        lower = own + backoff[order.context] * lower[order.shorter]
        estimates.append(Estimate(lower, backoff))
    return estimates


def prune(orders: Sequence[Order], most: int) -> None:
    """Keep the n-grams that add most to the text's likelihood, and every unigram."""
    room = most - len(orders[0].token)
    if len(orders) == 1 or sum(len(order.token) for order in orders[1:]) <= room:
        return
    worth = [
        order.count
        * np.log(found.probability / below.probability[order.shorter])
        # An n-gram that was seen once tells little about new text.
        * (1 - 0.9 / order.count)
        for order, (below, found) in zip(orders[1:], pairwise(estimate(orders)), strict=True)
    ]
    # An ARPA file needs both parts of each n-gram.
    for at in range(len(worth) - 1, 0, -1):
        for part in (orders[at + 1].context, orders[at + 1].shorter):
            np.maximum.at(worth[at - 1], part, worth[at])
    bar = -np.partition(-np.concatenate(worth), max(room, 0))[max(room, 0)]
    for order, values in zip(orders[1:], worth, strict=True):
        order.is_kept = values > bar


def as_trie(symbols: Sequence[str], orders: Sequence[Order]) -> Ngrams:
    """The estimate of the n-grams that are kept."""
    estimates, arrays, places = estimate(orders), [], np.zeros(1, int)
    backoffs = [*(above.backoff for above in estimates[1:]), np.ones(len(orders[-1].token))]
    for order, found, backoff in zip(orders, estimates, backoffs, strict=True):
        kept = order.is_kept
        scores = np.log(found.probability[kept]), np.log(backoff[kept])
        arrays.append((places[order.context[kept]], order.token[kept], *scores))
        places = kept.cumsum() - 1
    arrays[0][2][START_ID] = NEVER
    return join_orders(symbols, *arrays)
