import math

import pytest
import torch

from kasr_cli.models.ctc import consistency_loss


def test_disagreement_is_both_divergences_over_the_frames_that_are_no_padding():
    first = [[0.5, 0.5], [0.3, 0.7], [0.9, 0.1]]
    second = [[0.25, 0.75], [0.3, 0.7], [0.1, 0.9]]
    expected = (0.5 - 0.25) * math.log(0.5 / 0.25) + (0.5 - 0.75) * math.log(0.5 / 0.75)
    log_probs = torch.tensor([first, second]).log()
    assert consistency_loss(log_probs, torch.tensor([2, 2])).item() == pytest.approx(expected)
