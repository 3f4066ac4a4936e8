"""The commands that use k2, wherever it imports. tests/k2 has its parts, under Python 3.9."""

import pytest

from kasr_cli.models.description import read_description

pytest.importorskip("k2", reason="needs a build of k2 for this torch")
pytestmark = pytest.mark.slow


def test_a_causal_transducer_learns_with_the_pruned_loss(learn):
    head = (
        "model.head={type: transducer, loss: pruned, width: 48, predictor: {width: 32, context: 4}}"
    )
    model = learn("model.encoder.causal=true", head, "training.epochs=30")
    assert read_description(model).trained.dev_cer <= 5


def test_k2_decodes_a_graph_as_kaldi_does(kasr, phones, small, tmp_path):
    kasr("graph", phones.lang, phones.lm, tmp_path / "graph")
    for backend in ("kaldi", "k2"):
        search = "--graph", tmp_path / "graph", "--backend", backend
        kasr("decode", phones.model, small.features, tmp_path / backend, *search)
    ours, theirs = ((tmp_path / name).read_text("utf-8") for name in ("kaldi", "k2"))
    assert ours == theirs
    assert "주세요" in theirs
