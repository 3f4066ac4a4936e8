"""Making a back-off model smaller, without the text that it came from.

Kneser-Ney's lower orders are made to be backed off to, and predict badly once the orders above are
gone (Chelba et al., 2010). So they are estimated again, from the counts that the model expects.
"""

from dataclasses import replace

import numpy as np

from kasr_cli.lang.interpolation import normalized, with_probabilities
from kasr_cli.lang.ngram_model import END, ROOT, START, Ngrams

_COUNTING_ROUNDS, _FITTING_ROUNDS = 15, 8
_TINY = 1e-30


def _hand_down(ngrams: Ngrams, counts: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Each entry's count, with those shares of the counts of all that back off to it."""
    counts = counts.copy()
    for span in reversed(ngrams.lengths):
        counts[: span.start] += np.bincount(
            ngrams.shorter[span], counts[span] * shares[span], span.start
        )
    return counts


def _trials(ngrams: Ngrams, counts: np.ndarray) -> np.ndarray:
    """In text whose longest matches have these counts: how often each n-gram is the one asked."""
    start, end = (ngrams.symbols.index(marker) for marker in (START, END))
    is_end, backoff = ngrams.token == end, np.exp(ngrams.backoff)
    contexts = np.where(is_end, 0, counts)
    contexts[ROOT], contexts[start + 1] = 0, counts[1:][is_end[1:]].sum()
    reached = _hand_down(ngrams, contexts, backoff)
    # What backed off from a context that lists the token never asks the order below for it.
    longer = slice(ngrams.lengths[0].stop, None)
    answered = np.bincount(
        ngrams.shorter[longer], (reached * backoff)[ngrams.context[longer]], len(counts)
    )
    return np.asarray((reached[ngrams.context] - answered).clip(min=_TINY))


def pruned(ngrams: Ngrams, most: int) -> Ngrams:
    """Every unigram, and the n-grams that add most to the likelihood of the model's own text."""
    unigrams = ngrams.lengths[0].stop
    if len(ngrams) <= max(most, unigrams - 1):
        return ngrams
    ngrams = normalized(ngrams)
    context, shorter, probability = ngrams.context, ngrams.shorter, np.exp(ngrams.log_prob)
    probability[ROOT] = 0
    counts = probability * (np.arange(len(probability)) < unigrams)
    for _ in range(_COUNTING_ROUNDS):
        counts = probability * _trials(ngrams, counts)
    totals = _hand_down(ngrams, counts, np.ones(len(counts))).clip(min=_TINY)
    totals[ngrams.symbols.index(START) + 1] = totals[ngrams.symbols.index(END) + 1]
    marginal = np.log(totals / totals[context])
    gain = marginal - marginal[shorter]
    worth = totals * (gain + np.expm1(-gain.clip(min=-20)))
    for span in reversed(ngrams.lengths[1:]):  # A kept n-gram needs both its parts.
        for part in (context, shorter):
            np.maximum.at(worth, part[span], worth[span])
    room = max(0, most - unigrams + 1)
    is_kept = worth > -np.partition(-worth[unigrams:], room)[room]
    is_kept[:unigrams] = True

    followers = np.bincount(context[1:][is_kept[1:]], minlength=len(is_kept))[is_kept]
    smaller = replace(ngrams, token=ngrams.token[is_kept], followers=followers)
    smaller = with_probabilities(smaller, probability[is_kept])
    counts = _hand_down(ngrams, counts, ~is_kept)[is_kept]
    for _ in range(_FITTING_ROUNDS):
        trials = _trials(smaller, counts)
        # Half a step, in logs. A whole one overshoots, since the back-off weights move too.
        log_prob = (smaller.log_prob + np.log((counts / trials).clip(_TINY, 1))) / 2
        smaller = normalized(replace(smaller, log_prob=log_prob))
    return smaller
