import pytest
import torch

from kasr_cli.models import exact_loss
from kasr_cli.models.exact_loss import ExactLoss
from kasr_cli.models.transducer import Joint
from tests.k2.alignments import brute_force_loss, gradients, tiny_batch

SHAPES = [[(1, 0)], [(1, 1)], [(3, 3)], [(4, 0), (2, 0)], [(5, 2), (3, 3), (6, 0), (1, 1), (4, 3)]]


@pytest.mark.parametrize("monotonic", [False, True])
@pytest.mark.parametrize("piece_values", [1, 35, 2**20])
@pytest.mark.parametrize("shapes", SHAPES, ids=str)
def test_loss_and_gradients_are_those_of_the_sum_over_alignments(
    shapes, piece_values, monotonic, monkeypatch
):
    monkeypatch.setitem(exact_loss._PIECE_VALUES, "cpu", piece_values)
    batch = tiny_batch(shapes, width=4, units=5)
    joint = Joint(width=4, units=5, concatenate=False)
    loss = ExactLoss(width=4, units=5, monotonic=monotonic)(joint, *batch)
    expected = brute_force_loss(joint, *batch, monotonic)
    torch.testing.assert_close(loss, expected)
    inputs = [*batch[:2], *joint.parameters()]
    torch.testing.assert_close(gradients(loss, inputs), gradients(expected, inputs))


def test_the_standard_lattice_takes_more_labels_than_frames():
    batch = tiny_batch([(2, 4)], width=4, units=5)
    joint = Joint(width=4, units=5, concatenate=True)
    loss = ExactLoss(width=4, units=5, monotonic=False)(joint, *batch)
    torch.testing.assert_close(loss, brute_force_loss(joint, *batch, monotonic=False))


def test_with_2000_units_no_large_tensor_is_made_or_kept_for_the_gradient():
    batch = tiny_batch([(200, 40), (150, 50)], width=8, units=2000)
    joint, made, kept = Joint(width=8, units=2000, concatenate=False), [], []
    joint.register_forward_hook(lambda _, __, scores: made.append(scores.numel()))

    def keep(tensor):
        kept.append(tensor.numel())
        return tensor

    with torch.autograd.graph.saved_tensors_hooks(keep, lambda tensor: tensor):
        loss = ExactLoss(width=8, units=2000, monotonic=False)(joint, *batch)
    assert sum(made) == (200 * 41 + 150 * 51) * 2000
    loss.backward()
    assert max(made) <= 2**20
    assert sum(kept) < 2**20
    assert joint.output.weight.grad.any()
