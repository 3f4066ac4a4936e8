import itertools

import numpy as np
from scipy.special import log_softmax


def collapse(path):
    return tuple(unit for unit, _ in itertools.groupby(path) if unit)


def random_log_probs(random, frames, units):
    scores = random.normal(size=(frames, units))
    return log_softmax(scores, axis=1) if frames else scores


def ctc_texts(log_probs):
    """Every text's log-probability, by summing over all paths."""
    texts = {}
    frames, units = log_probs.shape
    for path in itertools.product(range(units), repeat=frames):
        score = sum(log_probs[frame, unit] for frame, unit in enumerate(path))
        texts[collapse(path)] = np.logaddexp(texts.get(collapse(path), -np.inf), score)
    return texts


def search_in_pieces(search, frames, random):
    """Some of the pieces are empty."""
    for piece in np.split(frames, np.sort(random.integers(0, len(frames) + 1, size=3))):
        search.advance(piece)
    return search.hypotheses()
