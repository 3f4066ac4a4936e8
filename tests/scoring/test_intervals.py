from itertools import product

import numpy as np
import pytest
from scipy.stats import bootstrap

from kasr_cli.scoring.intervals import compare, interval
from kasr_cli.scoring.rates import Tally


def draw(random, utterances, rate=0.2):
    """Errors come in clusters, as real ones do."""
    totals = random.integers(1, 40, utterances)
    return Tally(random.binomial(totals, random.beta(2, 2 / rate - 2, utterances)), totals)


def test_the_interval_is_scipys_and_does_not_depend_on_the_order():
    tally = draw(np.random.default_rng(0), 300)
    theirs = bootstrap(
        tally,
        lambda errors, totals, axis: 100 * errors.sum(axis) / totals.sum(axis),
        paired=True,
        method="percentile",
        random_state=0,
    )
    assert interval(tally) == pytest.approx(tuple(theirs.confidence_interval), abs=0.15)
    assert interval(tally) == interval(tally.of(range(299, -1, -1)))


def test_a_large_sets_interval_is_as_wide_as_theory_says():
    errors, totals = tally = draw(np.random.default_rng(0), 50_000)
    residuals = errors - tally.sum().rate / 100 * totals
    low, high = interval(tally)
    assert high - low == pytest.approx(392 * np.linalg.norm(residuals) / totals.sum(), rel=0.06)


def test_about_95_intervals_in_100_hold_the_true_rate():
    random = np.random.default_rng(1)
    bounds = [interval(draw(random, 100)) for _ in range(150)]
    assert 0.89 <= np.mean([low <= 20 <= high for low, high in bounds]) <= 0.99


def test_one_utterance_and_empty_references():
    assert interval(Tally(np.array([1]), np.array([4]))) == (25, 25)
    assert interval(Tally(np.array([1, 2]), np.array([4, 0]))) == (25, 75)


def test_p_is_the_share_of_all_swaps_with_as_large_a_gap():
    gaps, totals = np.array([3, 1, 1, 0, -1, 2, 2, 4, -2, 1]), np.full(10, 9)
    exact = np.mean([abs(gaps @ signs) >= gaps.sum() for signs in product([1, -1], repeat=10)])
    found = compare(Tally(4 + gaps, totals), Tally(np.full(10, 4), totals))
    assert found.p == pytest.approx(exact, abs=0.025)
    assert found.difference == pytest.approx(100 * 11 / 90)


def test_pairing_shows_a_gain_that_the_two_intervals_hide():
    random = np.random.default_rng(2)
    better = draw(random, 200)
    worse = Tally(better.errors + (random.random(200) < 0.1), better.totals)
    assert interval(better)[1] > interval(worse)[0]
    assert compare(better, worse).interval[1] < 0
    assert compare(better, worse).p < 0.01
    assert compare(better, better)[1:] == (0, (0, 0), 1)
