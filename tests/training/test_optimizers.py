import pytest
import torch

from kasr_cli.training.config import TrainingConfig
from kasr_cli.training.optimizers import Muon, learning_rate


@pytest.mark.parametrize(
    ("schedule", "rates"),
    [("transformer", [0.5, 1, 0.5]), ("linear", [0.5, 1, 0.25]), ("constant", [0.5, 1, 1])],
)
def test_schedules(schedule, rates):
    config = TrainingConfig(schedule=schedule, learning_rate=1, warmup_steps=100)
    assert [learning_rate(config, step, 500) for step in (50, 100, 400)] == pytest.approx(rates)
    assert learning_rate(config, 600, 500) > 0


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_muon_moves_weights_as_torchs_own_does(dtype):
    torch.manual_seed(0)
    start = [torch.randn(shape) for shape in [(8, 24), (24, 8), (8, 24)]]
    ours, theirs = ([weight.clone().requires_grad_() for weight in start] for _ in range(2))
    muon = Muon(ours, 0.1, dtype)
    muon.param_groups[0]["lr"] = 0.01
    reference = torch.optim.Muon(theirs, 0.01, weight_decay=0.1, adjust_lr_fn="match_rms_adamw")
    for _ in range(5):
        for our, their in zip(ours, theirs, strict=True):
            our.grad = torch.randn_like(our)
            their.grad = our.grad.clone()
        muon.step()
        reference.step()
    for our, their, first in zip(ours, theirs, start, strict=True):
        assert (our - their).norm() < 0.05 * (their - first).norm()
