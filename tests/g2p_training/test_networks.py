from random import Random

import numpy as np
import pytest
import torch

from kasr_cli.g2p.consonants import Juncture
from kasr_cli.g2p.description import NetworkConfig, Summary
from kasr_cli.g2p.exported import exported_network
from kasr_cli.g2p.kinds import NetworkKind, Target
from kasr_cli.g2p_training.config import G2pTrainingConfig
from kasr_cli.g2p_training.examples import find_symbols, make_examples
from kasr_cli.g2p_training.export import export_model
from kasr_cli.g2p_training.folder import as_network, save_model
from kasr_cli.g2p_training.inflections import inflections
from kasr_cli.g2p_training.model import G2pModel
from kasr_cli.g2p_training.task import G2pTask, collate, token_losses
from kasr_cli.g2p_training.unlabeled import most_similar, spliced

TABLES = {
    Target.PHONES: {"abcd": [tuple("WXYZ"), tuple("WX")], "dcba": [tuple("ZYXWW")]},
    Target.JUNCTURES: {"물고기밥": [("물꼬기밥",)], "검열하다": [("검녈하다",), ("거멸하다",)]},
}


def lessons_of(target):
    symbols = find_symbols(TABLES[target], target, None)
    return symbols, list(make_examples(TABLES[target], symbols))


@pytest.mark.parametrize("target", Target)
@pytest.mark.parametrize("kind", NetworkKind)
def test_step_by_step_equals_teacher_forcing_in_torch_and_in_onnx(kind, target, tmp_path):
    torch.manual_seed(0)
    symbols, examples = lessons_of(target)
    config = NetworkConfig(type=kind, width=32, encoder_layers=2, decoder_layers=2)
    model = G2pModel(config, symbols).eval()
    batch = collate(examples, "cpu")
    expected = model(batch.letters, batch.decoder_inputs).softmax(dim=2).detach().numpy()
    summary = Summary(parameters=0, epochs=0, steps=0, minutes=0, dev_wer=0)
    save_model(model, summary, tmp_path / "model")
    export_model(tmp_path / "model", tmp_path / "export")
    for network, margin in (as_network(model), 1e-5), (exported_network(tmp_path / "export"), 0.02):
        decode, order = network(batch.letters.long().numpy()), np.arange(len(examples))
        for step in range(batch.decoder_inputs.shape[1]):
            rows = np.roll(np.arange(len(order)), 1)  # as a beam shuffles them
            order = order[rows]
            found = decode(rows, batch.decoder_inputs.numpy()[order, step, None])
            np.testing.assert_allclose(found[:, 0], expected[order, step], atol=margin)


def test_the_loss_is_the_papers_and_padding_has_none():
    chance = np.random.default_rng(0)
    examples = [
        example._replace(
            teacher_probs=chance.dirichlet([1] * 5, len(example.decoder_inputs)).astype("f4"),
            weight=w,
        )
        for example, w in zip(lessons_of(Target.PHONES)[1], (0.9, 1.0, 0.0), strict=True)
    ]
    scores = torch.as_tensor(chance.normal(size=(3, 6, 5)), dtype=torch.float32)
    expected = [
        one.weight * -(teacher_probs @ log_probs) + (1 - one.weight) * -log_probs[targets.argmax()]
        for one, row in zip(examples, scores.log_softmax(dim=2).numpy(), strict=True)
        for teacher_probs, targets, log_probs in zip(
            one.teacher_probs, one.targets, row, strict=False
        )
    ]
    assert len(expected) == 5 + 3 + 6
    assert token_losses(scores, collate(examples, "cpu"), 0).tolist() == pytest.approx(expected)


def test_label_smoothing_is_torchs():
    batch = collate(lessons_of(Target.PHONES)[1][:1], "cpu")
    scores, labels = torch.randn(1, 5, 5), batch.targets[0].int().argmax(dim=1)
    expected = torch.nn.functional.cross_entropy(scores[0], labels, label_smoothing=0.2)
    assert token_losses(scores, batch, 0.2).mean().item() == pytest.approx(expected.item())


def test_a_lesson_of_junctures_accepts_each_listed_pronunciation():
    fish, censor = (
        [{Juncture(kind) for kind in np.flatnonzero(place)} for place in example.targets]
        for example in lessons_of(Target.JUNCTURES)[1]
    )
    assert fish == [{Juncture.TENSE}, {Juncture.PLAIN}, {Juncture.PLAIN}, set()]
    assert censor[0] == {Juncture.PLAIN, Juncture.ADDED_N}


def test_epochs_of_a_fixed_size_go_round_all_the_lessons():
    symbols, (example, *_) = lessons_of(Target.PHONES)
    examples = [example._replace(word=f"{number:04}") for number in range(50)]
    model = G2pModel(NetworkConfig(width=8), symbols)
    task, seen = G2pTask(model, G2pTrainingConfig(batch_words=8), examples, 20, {}), []
    for epoch in range(1, 6):
        assert task.begin_epoch(epoch) == 3
        seen += [word for (batch,) in task.batches(0) for word in batch.ids]
    assert sorted(seen) == sorted([example.word for example in examples] * 2)


def test_unlabeled_words_are_ranked_by_their_letters_pairs_and_triples():
    known = ["nation", "station", "ration", "motion"]
    # An anagram has the same letters, so only pairs and triples can rank it.
    assert most_similar(["qzx", "ntnooi", "notion"], known, 2) == ["notion", "ntnooi"]


def test_inflections_keep_a_words_sounds_and_follow_the_grammar():
    table = {"눈길": [("눈낄",)], "돈": [("돈",)], "안다": [("안따",)], "하다": [("하다",)]}
    forms = {word: said for word, [(said,), *_] in inflections(table).items()}
    assert not forms.keys() & table.keys()
    assert {said[:2] for word, said in forms.items() if word[:2] == "눈길"} <= {"눈낄", "눈끼"}
    known = {"돈과": "돈과", "돈도": "돈도", "돈이야": "도니야", "안고": "안꼬", "안지": "안찌"}
    known |= {
        "할게요": "할께요",
        "할수록": "할쑤록",
        "할게": "할께",
        "한다": "한다",
        "한가": "한가",
    }
    found = known.keys() & forms.keys()
    assert {word[0] for word in found} >= {"돈", "안", "할"}
    assert {word: forms[word] for word in found} == {word: known[word] for word in found}


def test_words_are_spliced_at_three_shared_letters():
    known = ["martin", "cartoon", "ox"]
    assert set(spliced(known, 10, known, Random(0))) == {"martoon", "cartin"}
    assert spliced(["ox"], 10, (), Random(0)) == []
