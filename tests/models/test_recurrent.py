import numpy as np
import pytest
import torch
from scipy.special import expit

from kasr_cli.audio.kinds import FeatureKind
from kasr_cli.models.config import ModelConfig
from kasr_cli.models.ctc import Targets
from kasr_cli.models.model import SpeechModel
from kasr_cli.models.recurrent import Layer

ONE_WAY = [
    {"type": "lstm", "width": 12},
    {"type": "lstm", "width": 12, "layers": 3, "residual": True},
    {"type": "lstmp", "width": 8, "cells": 12},
    {"type": "lstmp", "width": 8, "cells": 12, "peepholes": False},
    {"type": "dnn", "width": 8, "hidden": 12, "window": 4},
    {"type": "dnn", "width": 8, "hidden": 12, "window": 1},
]
BOTH_WAYS = {"type": "lstm", "width": 6, "bidirectional": True, "residual": True}
FRONTENDS = [{"channels": [4, 4]}, {"channels": []}, {"channels": [], "subsampling": 1}]


def shaken(module):
    for parameter in module.parameters():
        parameter.data += 0.2 * torch.randn_like(parameter)
    return module.eval()


def build(encoder, frontend=FRONTENDS[0], head="ctc"):
    torch.manual_seed(0)
    config = ModelConfig(frontend=frontend, encoder=encoder, head={"type": head})
    return shaken(SpeechModel(config, FeatureKind.FBANK, units=10))


def by_the_equations(layer, inputs):
    """Sak, Senior and Beaufays's, in float64."""
    given = {name: one.detach().double().numpy() for name, one in layer.lstm.named_parameters()}
    w_ix, w_fx, w_cx, w_ox = np.split(given["weight_ih_l0"], 4)
    w_ir, w_fr, w_cr, w_or = np.split(given["weight_hh_l0"], 4)
    b_i, b_f, b_c, b_o = np.split(given["bias_ih_l0"] + given["bias_hh_l0"], 4)
    w_ic, w_fc, w_oc = (0, 0, 0) if layer.peepholes is None else layer.peepholes.detach().numpy()
    r, c, outputs = np.zeros(w_ir.shape[1]), np.zeros(len(w_ir)), []
    for x in inputs.double().numpy():
        i = expit(w_ix @ x + w_ir @ r + w_ic * c + b_i)
        f = expit(w_fx @ x + w_fr @ r + w_fc * c + b_f)
        c = f * c + i * np.tanh(w_cx @ x + w_cr @ r + b_c)
        o = expit(w_ox @ x + w_or @ r + w_oc * c + b_o)
        r = given["weight_hr_l0"] @ (o * np.tanh(c))
        outputs.append(r)
    return np.array(outputs), c


@pytest.mark.parametrize("peepholes", [True, False])
def test_the_cell_follows_the_papers_equations(peepholes):
    torch.manual_seed(0)
    layer = shaken(Layer(inputs=5, cells=7, projection=3, peepholes=peepholes))
    inputs = torch.randn(2, 20, 5)
    with torch.no_grad():
        outputs, state = layer(inputs, layer.initial_state(2))
    for row in range(2):
        expected, cells = by_the_equations(layer, inputs[row])
        np.testing.assert_allclose(outputs[row], expected, atol=1e-5)
        np.testing.assert_allclose(state.cells[row], cells, atol=1e-5)


@pytest.mark.parametrize(("i", "c", "r"), [(5, 7, 3), (40, 800, 512)])
def test_a_layer_has_the_papers_number_of_weights(i, c, r):
    layer = Layer(inputs=i, cells=c, projection=r, peepholes=True)
    weights = sum(one.numel() for name, one in layer.named_parameters() if "bias" not in name)
    assert weights == 4 * c * i + 4 * c * r + c * r + 3 * c


@pytest.mark.parametrize("peepholes", [True, False])
def test_torchs_own_lstm_runs_just_when_there_are_no_peepholes(peepholes):
    layer, calls = Layer(inputs=5, cells=7, projection=3, peepholes=peepholes), []
    layer.lstm.register_forward_hook(lambda *_: calls.append(1))
    layer(torch.randn(1, 4, 5), layer.initial_state(1))
    assert len(calls) == (not peepholes)


@pytest.mark.parametrize("encoder", [*ONE_WAY, BOTH_WAYS], ids=str)
@pytest.mark.parametrize("frontend", FRONTENDS, ids=str)
def test_a_padded_batch_gives_each_utterance_its_own_output(encoder, frontend):
    model, lengths = build(encoder, frontend), torch.tensor([61, 30, 8])
    features = torch.randn(3, 64, 80)
    together, _ = model.encode(features, lengths)
    for row, length in enumerate(lengths):
        (alone, _), _ = model.encode(features[row : row + 1, :length], length[None])
        assert alone.shape[1] == together.lengths[row]
        torch.testing.assert_close(
            together.frames[row, : alone.shape[1]], alone[0], atol=1e-4, rtol=0
        )


@pytest.mark.parametrize("encoder", [*ONE_WAY, BOTH_WAYS], ids=str)
@pytest.mark.parametrize("frontend", FRONTENDS, ids=str)
def test_chunks_equal_the_whole_unless_streaming_is_refused(encoder, frontend):
    model, state, pieces = build(encoder, frontend), None, []
    features = torch.randn(2, 48, 80)
    (whole, _), _ = model.encode(features, torch.tensor([48, 48]))
    for chunk in features.split(8, dim=1):
        (piece, _), state = model.encode(chunk, torch.tensor([8, 8]), state)
        pieces.append(piece)
    are_equal = torch.allclose(torch.cat(pieces, dim=1), whole, atol=1e-4)
    assert are_equal == (not model.config.encoder_needs_future) == (encoder is not BOTH_WAYS)


@pytest.mark.parametrize("encoder", [*ONE_WAY[::2], BOTH_WAYS], ids=str)
@pytest.mark.parametrize("head", ["ctc", "transducer", "attention", "hybrid"])
def test_every_head_teaches_every_weight(encoder, head):
    model = build(encoder, head=head)
    encoded, _ = model.encode(torch.randn(2, 40, 80), torch.tensor([40, 32]))
    model.head.loss(
        *encoded, Targets(torch.randint(2, 10, (2, 4)), torch.tensor([4, 3]))
    ).backward()
    assert [name for name, one in model.encoder.named_parameters() if not one.grad.any()] == []


def test_the_dnn_sees_its_window_and_no_more():
    model = build({"type": "dnn", "width": 8, "hidden": 32, "window": 3}, {"channels": []})
    features = torch.randn(1, 40, 80, requires_grad=True)
    model.encode(features, torch.tensor([40]))[0].frames[0, 6].sum().backward()
    assert features.grad[0].any(dim=1).nonzero().flatten().tolist() == list(range(4 * 4, 4 * 7))
