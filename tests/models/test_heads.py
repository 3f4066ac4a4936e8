import sys

import pytest
import torch

from kasr_cli.audio.kinds import FeatureKind
from kasr_cli.models.config import ModelConfig
from kasr_cli.models.ctc import Targets
from kasr_cli.models.model import SpeechModel
from kasr_cli.models.transducer import StatelessPredictor
from tests.helpers import write

HEADS = [
    {"type": "ctc"},
    {"type": "transducer"},
    {"type": "transducer", "ctc_weight": 0, "alignments": "standard"},
    {"type": "transducer", "joint": "concatenate", "predictor": {"type": "lstm"}},
    {"type": "attention"},
    {"type": "attention", "ctc_weight": 0, "label_smoothing": 0},
]
LENGTHS, COUNTS = torch.tensor([12, 7, 3]), torch.tensor([3, 4, 0])
LABELS = torch.tensor([[2, 2, 5, 9], [1, 2, 3, 4], [9, 9, 9, 9]])


def build(**head):
    torch.manual_seed(0)
    config = ModelConfig(encoder={"width": 8, "layers": 1}, head=head)
    return SpeechModel(config, FeatureKind.FBANK, units=10).head.eval()


@pytest.mark.parametrize("config", HEADS, ids=str)
def test_a_batchs_loss_is_the_sum_of_its_utterances(config):
    head, frames = build(**config), torch.randn(3, 14, 8)
    alone = [
        head.loss(frames[[n], :length], length[None], Targets(LABELS[[n], :most], count[None]))
        for n, (length, count, most) in enumerate(zip(LENGTHS, COUNTS, [3, 4, 1], strict=True))
    ]
    torch.testing.assert_close(head.loss(frames, LENGTHS, Targets(LABELS, COUNTS)), sum(alone))


@pytest.mark.parametrize("config", HEADS, ids=str)
def test_bfloat16_gives_about_the_same_loss_and_every_weight_a_gradient(config):
    head, inputs = build(**config), (torch.randn(3, 14, 8), LENGTHS, Targets(LABELS, COUNTS))
    with torch.autocast("cpu", torch.bfloat16):
        loss = head.loss(*inputs)
    assert loss.item() == pytest.approx(head.loss(*inputs).item(), rel=0.01)
    loss.backward()
    assert [name for name, weight in head.named_parameters() if not weight.grad.any()] == []


@pytest.mark.parametrize("kind", ["transducer", "attention"])
def test_ctc_takes_its_share_of_the_loss(kind):
    head = build(type=kind, ctc_weight=0.2)
    inputs = (torch.randn(3, 14, 8), LENGTHS, Targets(LABELS, COUNTS))
    expected = 0.8 * head.own_loss(*inputs) + 0.2 * head.ctc.loss(*inputs)
    torch.testing.assert_close(head.loss(*inputs), expected)


def test_the_stateless_predictor_sees_its_context_and_no_more():
    predictor = StatelessPredictor(units=10, width=16, context=2)
    texts = torch.tensor([[1, 2, 3], [9, 2, 3], [1, 9, 3]])
    last = predictor(texts, predictor.initial_state(3))[0][:, -1]
    assert torch.allclose(last[0], last[1])
    assert not torch.allclose(last[0], last[2])


def test_the_pruned_loss_says_how_to_install_k2(kasr, train_command, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "k2", None)
    message = kasr.refuses(*train_command(tmp_path, "model.head={type: transducer, loss: pruned}"))
    assert "k2-fsa.github.io" in message
    assert list(tmp_path.iterdir()) == []


def test_a_torchaudio_that_does_not_load_is_explained(kasr, train_command, tmp_path, monkeypatch):
    write(tmp_path / "torchaudio.py", "raise OSError('Could not load this library')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "torchaudio", raising=False)
    command = train_command(tmp_path / "exp", "model.head.type=transducer")
    assert "CPU-only torch" in kasr.refuses(*command)
