import pytest
import torch

from kasr_cli.lang.kinds import UnitKind
from kasr_cli.lang.units import learn_units
from kasr_cli.models.ctc import Targets
from kasr_cli.models.folder import load_weights
from kasr_cli.training.intermediate_ctc import IntermediateCtc

TEXTS = ["한국어 음성 3개", "아이", "", "값어치 OK"]


def targets_of(units, texts):
    labels = [torch.tensor(units.encode(text), dtype=torch.int64) for text in texts]
    padded = torch.nn.utils.rnn.pad_sequence(labels, batch_first=True, padding_value=3)
    return Targets(padded, torch.tensor(list(map(len, labels))))


@pytest.mark.parametrize("kind", [UnitKind.JAMO, UnitKind.SYLLABLE, UnitKind.BPE])
def test_any_units_are_spelled_in_jamo(kind):
    units, jamo = learn_units(kind, TEXTS, 30), learn_units(UnitKind.JAMO, TEXTS, 0)
    labels, lengths, *_ = IntermediateCtc(units, 8).spelled(targets_of(units, TEXTS))
    pairs = set()
    for text, row, length in zip(TEXTS, labels.tolist(), lengths, strict=True):
        first_word_mark = ["▁"] * (kind is UnitKind.BPE and bool(text))
        pairs |= set(zip(first_word_mark + jamo.split(text), row[:length], strict=True))
    assert len(pairs) == len(dict(pairs)) == len(set(dict(pairs).values()) - {0})


def test_speech_too_fast_for_its_jamo_adds_no_loss():
    units = learn_units(UnitKind.SYLLABLE, TEXTS, 0)
    loss, frames = IntermediateCtc(units, 8).loss, torch.randn(2, 4, 8)
    both = loss(frames, torch.tensor([4, 4]), targets_of(units, ["아이", "한국어"]))
    assert both == loss(frames[:1], torch.tensor([4]), targets_of(units, ["아이"])) > 0


@pytest.mark.slow
def test_it_trains_resumes_and_is_not_in_the_model(kasr, train_command, tmp_path):
    steady = ["training.schedule=constant", "model.encoder.layers=2"]
    with_it = [*steady, "training.intermediate_ctc=0.3"]
    kasr(*train_command(tmp_path / "whole", *with_it))
    kasr(*train_command(tmp_path / "resumed", *with_it, "training.epochs=1"))
    kasr(*train_command(tmp_path / "resumed", *with_it))
    kasr(*train_command(tmp_path / "without", *steady))
    whole, resumed, without = (
        load_weights(tmp_path / name / "model/model.safetensors")
        for name in ("whole", "resumed", "without")
    )
    torch.testing.assert_close(resumed, whole, atol=0, rtol=0)
    assert whole.keys() == without.keys()
    assert not whole["frontend.projection.weight"].equal(without["frontend.projection.weight"])
