import itertools

import numpy as np
import pytest

from kasr_cli.models.ctc import frames_needed
from kasr_cli.search.ctc import CtcBeamSearch, CtcGreedySearch
from tests.search.helpers import collapse, ctc_texts, random_log_probs, search_in_pieces


def same(frames):
    return frames


def test_greedy_search_collapses_the_best_path_however_it_is_cut():
    random = np.random.default_rng(0)
    for _ in range(300):
        scores = random_log_probs(random, random.integers(0, 12), 3)
        ((labels, score),) = search_in_pieces(CtcGreedySearch(same), scores, random)
        assert labels == collapse(scores.argmax(axis=1).tolist())
        assert score == pytest.approx(scores.max(axis=1).sum())


def test_a_wide_beam_gives_every_text_the_sum_of_its_paths():
    random = np.random.default_rng(0)
    for _ in range(60):
        scores = random_log_probs(random, random.integers(0, 6), 3)
        found = search_in_pieces(CtcBeamSearch(same, 1000), scores, random)
        assert dict(found) == pytest.approx(ctc_texts(scores))
        assert found == sorted(found, key=lambda hypothesis: -hypothesis.score)


def test_a_narrow_beam_keeps_its_size_and_ignores_the_cuts():
    random = np.random.default_rng(0)
    for _ in range(30):
        scores = random_log_probs(random, 40, 12)
        first, second = (search_in_pieces(CtcBeamSearch(same, 3), scores, random) for _ in range(2))
        assert first == second
        assert len(first) == 3


def test_the_beam_finds_a_text_whose_best_path_is_not_the_best():
    scores, random = np.log([[0.6, 0.4], [0.6, 0.4]]), np.random.default_rng(0)
    assert search_in_pieces(CtcGreedySearch(same), scores, random)[0].labels == ()
    assert search_in_pieces(CtcBeamSearch(same, 2), scores, random)[0].labels == (1,)


def test_a_long_utterance_does_not_underflow():
    random = np.random.default_rng(0)
    best, _ = search_in_pieces(CtcBeamSearch(same, 2), random_log_probs(random, 2000, 30), random)
    assert -np.inf < best.score < -2000


def test_frames_needed_is_the_length_of_the_shortest_path():
    shortest = {}
    for length in range(1, 8):
        for path in itertools.product(range(3), repeat=length):
            shortest.setdefault(collapse(path), length)
    for labels, length in shortest.items():
        assert frames_needed(np.array(labels)) == length
