"""Against the real k2, under Python 3.9: make test-k2."""

import random

import pytest
import torch

from kasr_cli.models.pruned_loss import PrunedLoss
from tests.k2.alignments import brute_force_loss, gradients, tiny_batch

WIDTH, UNITS = 4, 5
SHAPES = [[(1, 0)], [(1, 1)], [(3, 3)], [(4, 0), (2, 0)], [(5, 2), (3, 3), (6, 0), (1, 1), (4, 3)]]
both_lattices = pytest.mark.parametrize("monotonic", [False, True])


class Joint(torch.nn.Linear):
    def forward(self, heard, predicted):
        return super().forward((heard + predicted).tanh())


def parts(monotonic, band, width=WIDTH):
    return PrunedLoss(width=width, units=UNITS, monotonic=monotonic, band=band), Joint(width, UNITS)


@both_lattices
@pytest.mark.parametrize("warmup_fraction", [0, 1])
@pytest.mark.parametrize("shapes", SHAPES, ids=str)
def test_with_a_band_over_everything_it_is_the_sum_over_alignments(
    shapes, warmup_fraction, monotonic
):
    batch = tiny_batch(shapes, WIDTH, UNITS)
    criterion, joint = parts(monotonic, band=4)

    def simple_joint(heard, predicted):
        return criterion.heard_output(heard) + criterion.predicted_output(predicted)

    simple = brute_force_loss(simple_joint, *batch, monotonic)
    full = brute_force_loss(joint, *batch, monotonic)
    expected = 0.5 * simple + full if warmup_fraction else simple + 0.1 * full
    loss = criterion(joint, *batch, warmup_fraction)
    torch.testing.assert_close(loss, expected, atol=1e-4, rtol=0)
    inputs = [*batch[:2], *joint.parameters(), *criterion.parameters()]
    ours, theirs = gradients(loss, inputs), gradients(expected, inputs)
    torch.testing.assert_close(ours, theirs, atol=1e-4, rtol=0)


@both_lattices
def test_a_narrow_band_has_the_gradient_of_the_alignments_that_it_keeps(monotonic):
    heard, *rest = tiny_batch([(9, 5), (7, 4)], WIDTH, UNITS)
    criterion, joint = parts(monotonic, band=2)
    _, pruned = criterion.both(joint, heard, *rest)
    assert pruned > brute_force_loss(joint, heard, *rest, monotonic) + 0.1
    (gradient,) = gradients(pruned, [joint.weight])
    direction, losses = torch.randn_like(gradient), []
    for step in (0.01, -0.02):
        joint.weight.data += step * direction
        losses.append(criterion.both(joint, heard, *rest)[1].item())
    slope = (losses[0] - losses[1]) / 0.02
    assert (gradient * direction).sum().item() == pytest.approx(slope, rel=0.02)


@both_lattices
def test_any_batch_that_ctc_allows_has_a_path_in_its_band(monotonic):
    chance = random.Random(0)
    for _ in range(100):
        lengths = [chance.randint(1, 30) for _ in range(chance.randint(1, 4))]
        shapes = [(n, chance.choice([0, n, chance.randint(0, n)])) for n in lengths]
        batch = tiny_batch(shapes, WIDTH, UNITS)
        criterion, joint = parts(monotonic, band=chance.randint(2, 5))
        loss = criterion(joint, *batch, 0.5)
        assert loss.isfinite(), shapes
        assert all(gradient.isfinite().all() for gradient in gradients(loss, batch[:2]))


@both_lattices
@pytest.mark.parametrize("bfloat16", [False, True])
def test_training_on_it_makes_the_exact_loss_small(monotonic, bfloat16):
    batch = tiny_batch([(8, 4), (7, 5)], 16, UNITS)
    criterion, joint = parts(monotonic, band=2, width=16)
    optimizer = torch.optim.Adam([*batch[:2], *joint.parameters(), *criterion.parameters()], 0.05)
    assert brute_force_loss(joint, *batch, monotonic) > 10
    for step in range(100):
        optimizer.zero_grad()
        with torch.autocast("cpu", torch.bfloat16, enabled=bfloat16):
            loss = criterion(joint, *batch, min(1, step / 20))
        loss.backward()
        optimizer.step()
    assert brute_force_loss(joint, *batch, monotonic) < 0.2
