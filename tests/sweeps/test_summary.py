import numpy as np
import pytest

from kasr_cli.models.description import TrainingSummary
from kasr_cli.scoring.rates import Tally
from kasr_cli.sweeps.spec import Variation
from kasr_cli.sweeps.summary import Outcome, Result, estimate, ranking_changes
from kasr_cli.training.config import Config


def result(name, errors=(10,), curve=(50,), **final):
    """Each utterance of a seed has as many errors, so only the seeds are in doubt."""
    trained = TrainingSummary(epochs=1, steps=1, minutes=1, averaged=1, dev_by_epoch=curve, **final)
    tallies = [{"test": {"cer": Tally(np.full(20, n), np.full(20, 100))}} for n in errors]
    return Result(Variation(name, Config(), None, ""), [Outcome(1, trained, x) for x in tallies])


def test_the_seeds_doubt_is_students_with_the_pooled_spread():
    first, second = both = result("a", [30, 32, 34]), result("b", [21, 25, 29])
    pooled, t = np.sqrt((4 + 16) / 2), 2.776  # with 4 degrees of freedom
    half = t * pooled / np.sqrt(3)
    assert estimate(first, both, "test") == pytest.approx((32, 32 - half, 32 + half), abs=0.01)
    half *= np.sqrt(2)
    assert estimate(second, both, "test", first) == pytest.approx(
        (-7, -7 - half, -7 + half), abs=0.01
    )
    alone = result("c")
    assert estimate(alone, [alone], "test") == pytest.approx((10, 10, 10))


def test_a_warning_comes_just_for_the_epochs_that_rank_otherwise():
    narrow, wide = result("narrow", curve=[60, 40, 30]), result("wide", curve=[70, 39, 25])
    (warning,) = ranking_changes([wide, narrow], [1, 2])
    assert "epoch 1" in warning
    assert "narrow is ahead of wide there, and ends 5.00 points behind" in warning
    accurate = [result(n, curve=c, dev_frame_accuracy=1) for n, c in [("a", [5, 6]), ("b", [4, 7])]]
    (warning,) = ranking_changes([*accurate, narrow], [1, 9])
    assert "a is ahead of b" in warning
