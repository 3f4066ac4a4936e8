import json
import random
from importlib.util import find_spec

import numpy as np
import pytest

from kasr_cli.g2p.consonants import Juncture
from kasr_cli.g2p.korean import pronounce
from kasr_cli.g2p.notation import as_phones
from kasr_cli.lang.arpa import open_lm
from kasr_cli.lang.kinds import TokenKind
from kasr_cli.search.graph import DecodingGraph
from tests.helpers import speech, write, write_audio
from tests.search.graphs import TEXTS, build, scores_of
from tests.search.helpers import search_in_pieces


@pytest.fixture(scope="module")
def graphs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("graphs")
    return folder, {kind: build(folder / kind, TokenKind(kind)) for kind in ("syllable", "word")}


def heard(graph, units, labels, weight=0.5):
    chance = np.random.default_rng(0)
    scores = scores_of(labels, units, chance, noise=0)
    ((entries, score),) = search_in_pieces(graph.start(np.copy, weight, 0), scores, chance)
    return graph.text(entries), score - scores.max(axis=1).sum()


@pytest.mark.parametrize("kind", ["syllable", "word"])
def test_phones_become_their_spelling_and_homophones_are_told_apart(graphs, kind):
    units, graph = graphs[1][kind]
    assert units.split("같이") == units.split("가치") == ["g", "a", "ch", "i"]
    assert units.decode(units.encode("같이 먹는 국물")) == "가치 멍는 궁물"
    for text in TEXTS[: 5 if kind == "word" else 4]:
        assert heard(graph, units, units.encode(text))[0] == text


def test_a_paths_score_is_the_networks_plus_the_weighted_language_models(graphs):
    (units, graph), model = graphs[1]["word"], open_lm(graphs[0] / "word/lm")
    for text in (TEXTS[0], "국물 동안 국"):
        expected = 0.7 * model.sentence_score(text.split())
        assert heard(graph, units, units.encode(text), 0.7) == (
            text,
            pytest.approx(expected, abs=0.01),
        )
    marked = (graphs[0] / "word/graph/lexicon_disambig.txt").read_text("utf-8").splitlines()
    assert {"같이 g a ch i #1", "가치 g a ch i #2"} <= set(marked)


def test_syllables_join_in_every_way_that_the_rules_allow_and_no_other(graphs):
    (units, graph), chance = graphs[1]["syllable"], random.Random(0)
    syllables = sorted(set("".join(TEXTS[:4])) - {" "})

    def cost(phones):
        """With next to no language model, a path is free if the graph has it."""
        return heard(graph, units, [units.symbols.index(one) for one in phones], 0.01)[1]

    for _ in range(100):
        word = "".join(chance.choices(syllables, k=3))
        junctures = chance.choices([Juncture.PLAIN, Juncture.WORD, Juncture.TENSE], k=2)
        assert cost([p for one in pronounce([word], junctures) for p in as_phones(one)]) > -1, word
    assert cost(["g", "u", "K", "m", "u", "L"]) < -10  # 국물 as it is written


def test_a_file_that_kaldilm_would_abort_on(kasr, graphs, tmp_path):
    """Its count is wrong, and it has no <s>."""
    lm = write(
        tmp_path / "lm", "\\data\\\nngram 1=1\n\\1-grams:\n-1 국물\n-1 신라\n\\end\\", "cp949"
    )
    kasr("graph", graphs[0] / "word/lang", lm, tmp_path / "graph")
    units = graphs[1]["word"][0]
    assert (
        heard(DecodingGraph(tmp_path / "graph", None), units, units.encode("신라 국물"))[0]
        == "신라 국물"
    )


def test_a_model_of_phones_through_the_commands(kasr, small, learn, exported, tmp_path):
    lang, lm, graph = tmp_path / "lang", tmp_path / "lm", tmp_path / "graph"
    kasr("lexicon", small.cuts, lang, "--units=phone")
    kasr("lm", small.cuts, "--lang", lang, "--out", lm)
    dev = write(tmp_path / "dev", "불 불 불 뷁")
    report = json.loads(kasr("graph", lang, lm, graph, "--dev", dev, "--json").out)
    assert report == {"words": 4, "out_of_vocabulary_percent": 25}
    assert "up to date" in kasr("graph", lang, lm, graph).err
    model = learn("model.encoder.causal=true", "model.streaming.chunk_ms=320", lang=lang)

    def cer(*options):
        outcome = kasr("decode", model, small.features, tmp_path / "hyp", *options)
        assert ("as they sound" in outcome.err) == (not options)
        return json.loads(kasr("score", small.cuts, tmp_path / "hyp", "--json").out)["cer"]["rate"]

    tuned = kasr("tune", model, small.features, tmp_path / "w", "--graph", graph).out.split()
    assert cer("--graph", graph, *tuned) < cer() / 2
    audio, options = write_audio(tmp_path / "a.wav", speech()), ["--graph", graph, *tuned]
    found = json.loads(kasr("transcribe", exported(model), audio, "--format=json", *options).out)
    assert [word["text"] for word in found["segments"][0]["words"]] == found["text"].split()
    assert kasr("stream", model, audio, *options).out.split()[0] == found["text"].split()[0]
    complete = exported(model, *options)
    assert json.loads(kasr("transcribe", complete, audio, "--format=json").out) == found
    for other in ("--lm=none", "--method=beam"):
        assert "as they sound" in kasr("transcribe", complete, audio, other).err

    assert "takes --graph" in kasr.refuses("transcribe", model, audio, "--lm", lm)
    if not find_spec("k2"):
        assert "needs k2" in kasr.refuses("transcribe", model, audio, *options, "--backend=k2")
    assert "no --beam" in kasr.refuses("transcribe", model, audio, *options, "--beam=4")
    assert "for phones" in kasr.refuses("graph", small.lang, lm, tmp_path / "other")
    assert "would be lost" in kasr.refuses("graph", lang, lm, lang)
    write(graph / "HLG.fst", "cut")
    assert "damaged" in kasr.refuses("transcribe", model, audio, *options)
