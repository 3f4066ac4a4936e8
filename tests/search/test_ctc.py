import itertools

import numpy as np

from kasr_cli.models.ctc import frames_needed
from kasr_cli.search.ctc import greedy_search


def collapse(path):
    return [unit for unit, _ in itertools.groupby(path) if unit]


def test_greedy_search_collapses_the_best_path():
    random = np.random.default_rng(0)
    for _ in range(300):
        scores = random.normal(size=(random.integers(0, 12), 3))
        assert greedy_search(scores) == collapse(scores.argmax(axis=1).tolist())


def test_frames_needed_is_the_length_of_the_shortest_path():
    shortest = {}
    for length in range(1, 8):
        for path in itertools.product(range(3), repeat=length):
            shortest.setdefault(tuple(collapse(path)), length)
    for labels, length in shortest.items():
        assert frames_needed(np.array(labels)) == length
