import json

import numpy as np
import pytest
import torch
from scipy.special import log_softmax

from kasr_cli.audio.augmenter import Augmenter
from kasr_cli.lang.folder import load_units
from kasr_cli.lang.kinds import TokenKind, Topology
from kasr_cli.lang.units import SILENCE_ID, UNKNOWN_ID
from kasr_cli.manifests.manifest import read_manifest, write_manifest
from kasr_cli.models.description import read_description
from kasr_cli.models.folder import load_model
from kasr_cli.search.graph import DecodingGraph
from kasr_cli.stages.graph import make_graph
from kasr_cli.training import batches
from kasr_cli.training.config import Config
from kasr_cli.training.examples import frame_targets, read_alignment, read_examples
from tests.helpers import speech, write_audio
from tests.search.graphs import TEXTS, build
from tests.search.helpers import search_in_pieces

HEAD = "model.head={type: hybrid, delay_ms: 120}"


@pytest.fixture(scope="module")
def hybrid(learn, phones):
    encoder = "model.encoder={type: lstm, width: 96, layers: 1, dropout: 0}"
    data = {"cuts": phones.aligned, "dev": phones.aligned, "lang": phones.lang}
    return learn(encoder, HEAD, "augment.silence=0.5", **data)


def test_targets_are_the_labels_at_the_frames_middles_with_silence_around():
    labels, ends, silence = np.array([7, 8, 9]), np.array([5, 12, 16]), SILENCE_ID
    assert frame_targets(labels, ends, 5, 4).tolist() == [7, 8, 8, 9, silence]
    assert frame_targets(labels, ends, 5, 4, lead=8).tolist() == [silence, silence, 7, 8, 8]
    assert frame_targets(labels, ends, 5, 4, pace=0.5).tolist() == [7, 7, 8, 8, 8]


def test_targets_follow_the_audio_through_tempo_silence_and_the_delay(phones, monkeypatch):
    config = Config(
        model={"head": {"type": "hybrid", "delay_ms": 120}}, augment={"tempo": 0.3, "silence": 0.7}
    )
    examples, _ = read_examples([phones.aligned], load_units(phones.lang), config)
    by_id = {one.row.id: frame_targets(one.labels, one.ends, one.frames, 1) for one in examples}
    # Features that say which phone they are of.
    monkeypatch.setattr(
        batches, "load_features", lambda row, _: by_id[row.id][:, None].repeat(80, 1)
    )
    monkeypatch.setattr(batches, "silence", lambda frames, *_: np.full((frames, 80), SILENCE_ID))
    epoch, agreeing = batches.Epoch(examples, config, Augmenter(config.augment.audio, 0), 1), []
    for batch in (part for number in range(len(epoch)) for part in epoch.parts(number)):
        assert torch.equal(batch.label_lengths, batch.lengths // 4)
        for features, labels, count in zip(
            batch.features, batch.labels, batch.label_lengths, strict=True
        ):
            assert (labels[:3] == SILENCE_ID).all()
            agreeing += (features[2::4, 0][: count - 3] == labels[3:count]).tolist()
    assert np.mean(agreeing) > 0.93


@pytest.mark.parametrize("kind", [TokenKind.SYLLABLE, TokenKind.WORD])
def test_the_graph_holds_phones_without_blanks_and_pauses_are_optional(tmp_path, kind):
    (units, _), chance = build(tmp_path, kind), np.random.default_rng(0)
    make_graph(tmp_path / "lang", tmp_path / "lm", tmp_path / "hybrid", Topology.HYBRID)
    graph = DecodingGraph(tmp_path / "hybrid", None, Topology.HYBRID)
    for text in TEXTS[:4] * 3:
        labels = [SILENCE_ID, *units.encode(text), SILENCE_ID]
        path = [x for x in labels for _ in range(chance.integers(x != SILENCE_ID, 4))]
        scores = log_softmax(30 * np.eye(len(units))[path], axis=1)
        ((entries, score),) = search_in_pieces(graph.start(np.copy, 0.5, 0), scores, chance)
        assert graph.text(entries) == text
        assert score > -15  # No frame was given another phone.


def test_the_priors_are_the_alignments_and_are_divided_out(phones, hybrid):
    (model, units), cuts = load_model(hybrid), phones.aligned.read_text().splitlines()
    said = [one for cut in cuts for one in json.loads(cut)["supervisions"][0]["alignment"]["phone"]]
    for phone, unit in [("sil", SILENCE_ID), ("a", units.ids["a"])]:
        share = sum(one[2] for one in said if one[0] == phone) / sum(one[2] for one in said)
        assert model.head.log_priors[unit].exp().item() == pytest.approx(share, rel=0.02)
    frames = torch.randn(3, 96)
    expected = (model.head.posteriors(frames) - model.head.log_priors).log_softmax(dim=1)
    torch.testing.assert_close(model.head(frames), expected)


def test_through_the_commands(kasr, small, phones, hybrid, exported, tmp_path):
    trained = read_description(hybrid).trained
    assert trained.dev_cer is None
    assert trained.dev_by_epoch[0] < 70 < trained.dev_frame_accuracy
    assert "dev frame accuracy" in (hybrid.parent / "train.log").read_text()
    graph, other, hyp = tmp_path / "graph", tmp_path / "ctc", tmp_path / "hyp"
    kasr("graph", phones.lang, phones.lm, graph, "--topology=hybrid")
    kasr("graph", phones.lang, phones.lm, other)
    texts = []
    for folder, *options in [(hybrid,), (exported(hybrid),), (hybrid, "--chunk-ms=320")]:
        kasr("decode", folder, small.features, hyp, "--graph", graph, *options)
        assert json.loads(kasr("score", small.cuts, hyp, "--json").out)["cer"]["rate"] < 15
        texts.append(hyp.read_text("utf-8"))
    assert texts[0] == texts[1]

    audio = write_audio(tmp_path / "a.wav", speech())
    found = json.loads(kasr("transcribe", hybrid, audio, "--graph", graph, "--format=json").out)
    cut = json.loads(phones.aligned.read_text().partition("\n")[0])
    aligned = cut["supervisions"][0]["alignment"]["word"]
    for word, (text, start, *_) in zip(found["segments"][0]["words"], aligned, strict=True):
        assert (word["text"], word["start"]) == (text, pytest.approx(start, abs=0.11))

    assert "--topology hybrid" in kasr.refuses("transcribe", hybrid, audio, "--graph", other)
    assert "--topology ctc" in kasr.refuses("transcribe", phones.model, audio, "--graph", graph)
    assert "no CTC head" in kasr.refuses("align", hybrid, small.features, tmp_path / "a.jsonl")


def test_what_a_hybrid_training_lacks_is_named(kasr, train_command, phones, tmp_path):
    def message(*settings, **data):
        return kasr.refuses(*train_command(tmp_path / "exp", HEAD, *settings, **data))

    assert "learns phones" in message()
    assert "kasr align" in message(lang=phones.lang)
    assert "kasr align" in message(lang=phones.lang, cuts=phones.aligned)
    assert "multiple of an output frame" in message("model.head.delay_ms=50")


def test_a_word_with_no_pronunciation_is_aligned_and_taught_as_unknown(
    kasr, small, phones, tmp_path
):
    cut = read_manifest(small.features)[0].fields()
    cut["supervisions"][0]["text"] += " 大韓"
    write_manifest(tmp_path / "in.jsonl", [cut])
    kasr("align", phones.model, tmp_path / "in.jsonl", tmp_path / "out.jsonl")
    labels, _ = read_alignment(read_manifest(tmp_path / "out.jsonl")[0], load_units(phones.lang))
    assert labels.tolist().count(UNKNOWN_ID) == 1
