import pytest
import torch

from kasr_cli.models.folder import load_model

SAME_ENCODER = "model.encoder={width: 64, layers: 2, kernel: 9, dropout: 0, lstm: {width: 32}}"
STILL = ["training.epochs=1", "training.learning_rate=1e-12"]


@pytest.mark.parametrize("head", ["ctc", "transducer", "attention"])
def test_a_model_starts_from_another_with_other_units(
    kasr, small, model, train_command, tmp_path, head
):
    kasr("lexicon", small.cuts, tmp_path / "lang", "--units=syllable")
    overrides = [SAME_ENCODER, *STILL, f"model.head.type={head}"]
    command = train_command(tmp_path / "exp", *overrides, lang=tmp_path / "lang")
    kasr(*command, "--init", model)
    (old, old_units), (new, units) = load_model(model), load_model(tmp_path / "exp/model")
    for part in ("frontend", "encoder"):
        torch.testing.assert_close(getattr(new, part).state_dict(), getattr(old, part).state_dict())
    shared = len({*units.symbols} & {*old_units.symbols})
    assert 3 <= shared < len(units)
    before, after = old.ctc.projection.weight, new.ctc.projection.weight
    assert (torch.cdist(after, before, p=1) < 1e-5).sum() == shared
    torch.testing.assert_close(after[:3], before[:3])
    assert "up to date" in kasr(*command, "--init", model).err
    assert "--init differs" in kasr.refuses(*command)


def test_with_the_same_units_it_starts_as_good(kasr, model, train_command, tmp_path):
    kasr(*train_command(tmp_path, SAME_ENCODER, *STILL), "--init", model)
    cers = [kasr("info", one, "--get=trained.dev_cer").out for one in (model, tmp_path / "model")]
    assert cers[0] == cers[1]


def test_another_encoder_is_refused(kasr, model, train_command, tmp_path):
    command = train_command(tmp_path / "exp")
    assert "another front end or encoder" in kasr.refuses(*command, "--init", model)
    other = ["--set", SAME_ENCODER, "--set=model.frontend.normalization=none", "--init", model]
    assert "normalization is global" in kasr.refuses(*command, *other)
    assert "Its model is" in kasr.refuses(*command, "--init", model.parent)
    assert not (tmp_path / "exp").exists()
