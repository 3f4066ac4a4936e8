"""Several n-gram models as one back-off model."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from kasr_cli.lang.ngram_model import END, NEVER, ROOT, NgramModel, Ngrams, join_orders

_ROUNDS = 50
_MIN_WEIGHT = 0.01  # so that a small dev set shuts no text out
_TINY = 1e-9


def best_weights(models: Sequence[NgramModel], dev: Sequence[Sequence[str]]) -> np.ndarray:
    """The mix under which these sentences of tokens are likeliest, by EM."""
    tokens = [token for sentence in dev for token in (*sentence, END)]
    probabilities = np.array(
        [
            np.exp([score for sentence in dev for score in model.token_scores(sentence)])
            * [token in model.vocabulary for token in tokens]
            for model in models
        ]
    )
    probabilities = probabilities[:, probabilities.any(axis=0)]
    weights = np.full(len(models), 1 / len(models))
    for _ in range(_ROUNDS):
        shares = weights[:, None] * probabilities
        weights = (shares / shares.sum(axis=0)).mean(axis=1).clip(min=_MIN_WEIGHT)
    return np.asarray(weights / weights.sum())


def _union(models: Sequence[Ngrams]) -> tuple[Ngrams, list[np.ndarray]]:
    """All their n-grams, with no scores yet, and where each model's entries lie among them."""
    symbols = list(dict.fromkeys(symbol for model in models for symbol in model.symbols))
    ids = {symbol: at for at, symbol in enumerate(symbols)}
    renamed = [np.array([ids[symbol] for symbol in x.symbols])[x.token] for x in models]
    places = [np.zeros(len(model.token), np.int64) for model in models]
    arrays, below, start = [], ROOT, 1
    for length in range(max(len(model.lengths) for model in models)):
        spans = [[*model.lengths[length:], slice(0)][0] for model in models]
        keys = [
            own[model.context[span]] * len(symbols) + tokens[span]
            for model, own, tokens, span in zip(models, places, renamed, spans, strict=True)
        ]
        joined = np.unique(np.concatenate(keys))
        for own, span, own_keys in zip(places, spans, keys, strict=True):
            own[span] = start + np.searchsorted(joined, own_keys)
        contexts, tokens = np.divmod(joined, len(symbols))
        arrays.append((contexts - below, tokens, *np.zeros((2, len(joined)))))
        below, start = start, start + len(joined)
    return join_orders(symbols, *arrays), places


def with_probabilities(ngrams: Ngrams, probability: np.ndarray) -> Ngrams:
    """With the back-off weights under which each context's probabilities sum to 1."""
    longer, size = slice(ngrams.lengths[0].stop, None), len(probability)
    own, lower = (
        np.bincount(ngrams.context[longer], x[longer], size)
        for x in (probability, probability[ngrams.shorter])
    )
    backoff = np.log((1 - own).clip(min=_TINY) / (1 - lower).clip(min=_TINY))
    return replace(ngrams, log_prob=np.log(probability.clip(min=np.exp(NEVER))), backoff=backoff)


def normalized(ngrams: Ngrams) -> Ngrams:
    """A file's scores are rounded, which would swamp the little that is left for backing off."""
    probability, backoff = (np.exp(x, dtype=np.float64) for x in (ngrams.log_prob, ngrams.backoff))
    probability[ngrams.lengths[0]] /= probability[ngrams.lengths[0]].sum()
    for contexts, span in pairwise(ngrams.lengths):
        context, size = ngrams.context[span] - contexts.start, contexts.stop - contexts.start
        own, lower = (
            np.bincount(context, x, size)
            for x in (probability[span], probability[ngrams.shorter[span]])
        )
        totals = own + backoff[contexts] * (1 - lower).clip(min=_TINY)
        probability[span] /= totals[context]
        backoff[contexts] /= totals
    return replace(ngrams, log_prob=np.log(probability), backoff=np.log(backoff))


def interpolate(models: Sequence[Ngrams], weights: Sequence[float]) -> Ngrams:
    """Static interpolation, as SRILM's: exact for an n-gram that any of them lists.

    Each model must have both parts of its n-grams, as those that kasr estimates do.
    """
    union, places = _union(models)
    total = np.zeros(len(union.token))
    for model, own, weight in zip(map(normalized, models), places, weights, strict=True):
        probability, backoff = np.zeros(len(total)), np.ones(len(total))
        probability[own], backoff[own] = np.exp(model.log_prob), np.exp(model.backoff)
        for span in union.lengths[1:]:
            backed_off = backoff[union.context[span]] * probability[union.shorter[span]]
            probability[span] = np.where(probability[span] > 0, probability[span], backed_off)
        total += weight * probability
    return with_probabilities(replace(union, credit="".join(x.credit for x in models)), total)
