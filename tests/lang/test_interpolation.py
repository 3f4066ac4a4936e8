"""The binary form of a language model, mixing, pruning, and the general model."""

import json
import math
import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from kasr_cli.lang.arpa import open_lm, write_lm
from kasr_cli.lang.interpolation import best_weights, interpolate
from kasr_cli.lang.ngram_model import ROOT, NgramModel
from kasr_cli.lang.pruning import pruned
from kasr_cli.manifests.manifest import read_manifest
from kasr_cli.stages.lm import estimate_lm
from kasr_cli.text.hangul import decompose
from kasr_cli.utils.errors import UserError
from kasr_cli.utils.recipes import GENERAL_LM
from tests.helpers import write
from tests.lang.test_lm import ARPA, assert_sums_to_one_after, sentences


def estimated(texts, order=4, most=10**6):
    return estimate_lm(texts, str.split, order, most)


def backwards(seed, count):
    return [" ".join([*text.split()[::-1], "끝"]) for text in sentences(seed, count)]


def rounded(ngrams, path):
    write_lm(ngrams, path / "lm.npz")
    return open_lm(path / "lm.npz").ngrams


def score(ngrams, texts):
    model = NgramModel(ngrams)
    return sum(model.sentence_score(text.split()) for text in texts)


def assert_sums_to_one(ngrams):
    assert_sums_to_one_after(NgramModel(ngrams), [*sentences(0, 4), *backwards(9, 4)], 1e-4)


def test_the_binary_file_has_the_model_to_an_eighth_of_a_nat(tmp_path):
    exact = replace(estimated(sentences(0, 500)), credit="국립국어원")
    stored = rounded(exact, tmp_path)
    assert (stored.symbols, stored.credit) == (exact.symbols, "국립국어원")
    for name in ("token", "followers", "log_prob", "backoff"):
        np.testing.assert_allclose(getattr(stored, name), getattr(exact, name), atol=0.1251)
    before = (tmp_path / "lm.npz").read_bytes()
    rounded(stored, tmp_path)
    assert (tmp_path / "lm.npz").read_bytes() == before
    write_lm(replace(exact, credit="가\n\n나\n"), tmp_path / "lm.arpa")
    assert open_lm(tmp_path / "lm.arpa").ngrams.credit == "가\n\n나\n"
    np.savez(tmp_path / "other.npz", format=b"csr")
    other = (tmp_path / "other.npz").read_bytes()
    unknown_method = before.replace(b"\x00\x00\x08\x00", b"\x00\x00\x63\x00")
    emptied = before[:200] + bytes(200) + before[400:]
    for damaged in (before[:-40], before[:4], emptied, unknown_method, other):
        (tmp_path / "lm.npz").write_bytes(damaged)
        with pytest.raises(UserError, match="is damaged"):
            open_lm(tmp_path / "lm.npz")


def test_another_tools_ngram_may_lack_its_ending_or_its_context(tmp_path):
    text = ARPA.replace("2=2\n", "2=2\nngram 3=2\n").replace("-0.75\t사과 </s>", "-1 배 배")
    text = text.replace("\\end", "\\3-grams:\n-0.1 <s> 사과 배\n-0.1 사과 사과 배\n\n\\end")
    model = open_lm(write(tmp_path / "lm", text))
    found = np.array(model.token_scores(["사과", "배", "배"])) / math.log(10)
    assert found == pytest.approx([-0.125, -0.1, -1, -1])
    assert len(model.ngrams) == 8  # with <unk>, and without the last
    assert model.ngrams.shorter[-1] == 1 + model.ids["배"]


def test_a_mix_has_the_weighted_probability_of_each_listed_ngram():
    models = [estimated(sentences(0, 300), 4, 400), estimated(backwards(1, 300), 2)]
    mixed = interpolate(models, [0.7, 0.3])
    assert_sums_to_one(mixed)
    parts = list(map(NgramModel, models))
    for entry in range(1, len(mixed) + 1, 7):
        words, at = [], entry
        while at:
            words.insert(0, mixed.symbols[mixed.token[at]])
            at = mixed.context[at]
        expected = 0
        for weight, part in zip([0.7, 0.3], parts, strict=True):
            context = ROOT
            for word in words:
                log_prob, context = part.step(context, part.ids.get(word, part.ids["<unk>"]))
            expected += weight * math.exp(log_prob) * (word in part.ids)
        assert math.exp(mixed.log_prob[entry]) == pytest.approx(expected, abs=1e-6)


def test_rounding_leaves_a_mix_its_back_off_weights(tmp_path):
    texts = [*sentences(0, 300), *["1 2 3 4"] * 300]  # Some probabilities round to 1.
    exact, other = estimated(texts), estimated(sentences(1, 30))
    mixes = [interpolate([x, other], [0.99, 0.01]) for x in (exact, rounded(exact, tmp_path))]
    assert_sums_to_one(mixes[1])
    assert np.abs(mixes[0].backoff - mixes[1].backoff).max() < 0.5


def test_the_weights_follow_devs_shares():
    models = [NgramModel(estimated(x)) for x in (sentences(0, 2000), backwards(1, 2000))]

    def first_weight(forward, backward):
        dev = [*sentences(2, forward), *backwards(3, backward)]
        return best_weights(models, [text.split() for text in dev])[0]

    assert first_weight(0, 100) < 0.1 < 0.6 < first_weight(160, 40) < 0.9 < first_weight(100, 0)
    assert first_weight(100, 0) < 0.995


@pytest.mark.parametrize("most", [1, 400, 900])
def test_pruning_a_model_is_about_as_good_as_pruning_with_its_text(most):
    texts, test = list(sentences(0, 3000)), list(sentences(1, 300))
    whole = estimated(texts)
    smaller = pruned(whole, most)
    assert most - 50 < len(smaller) <= max(most, len(whole.symbols))
    assert_sums_to_one(smaller)
    assert score(smaller, test) > 1.03 * score(estimated(texts, most=most), test)
    assert pruned(whole, len(whole)) is whole


def test_the_general_model_is_small_credited_and_knows_korean():
    model = open_lm(GENERAL_LM)
    assert GENERAL_LM.stat().st_size <= 10_000_000
    assert model.ngrams.credit == GENERAL_LM.with_name("CREDIT.md").read_text("utf-8")
    for right, wrong in [
        ("사과 두 개 주세요", "사과 둑에 주세요"),
        ("같이 먹는 밥", "가치 멍는 밥"),
    ]:
        scores = [model.sentence_score(decompose(x).replace(" ", "▁")) for x in (right, wrong)]
        assert scores[0] > scores[1] + 3


@pytest.mark.slow
def test_the_command_mixes_it_with_transcripts_and_text(kasr, small, tmp_path):
    text = write(tmp_path / "text", "".join(f"뷁쉛 {x} 뷁쉛 쿆\n" for x in "가나다라"))
    dev = write(tmp_path / "dev", "뷁쉛 마 뷁쉛 쿆\n우리 학교는 서울에 있습니다\n")
    command = ["lm", small.cuts, text, "--dev", dev, "--json", "--out"]
    own = json.loads(kasr(*command, tmp_path / "own.npz").out)
    mixed = kasr(*command, tmp_path / "lm.npz", "--general")
    assert json.loads(mixed.out)["perplexity"] < 0.5 * own["perplexity"]
    assert all(f"% {part}" in mixed.err for part in ("transcripts", "other text", "the general"))
    alone = kasr("lm", small.cuts, text, "--general", "--out", tmp_path / "alone.npz").err
    assert "9% transcripts, 45% other text, 45% the general model" in alone
    assert "CC BY-SA" in open_lm(tmp_path / "lm.npz").ngrams.credit
    assert "up to date" in kasr(*command, tmp_path / "lm.npz", "--general").err
    assert "over jamo" in kasr.refuses(*command, tmp_path / "x", "--general", "--units=word")


def test_an_arpa_file_may_come_through_a_pipe():
    reader, writer = os.pipe()
    os.write(writer, ARPA.encode())
    os.close(writer)
    assert open_lm(Path(f"/dev/fd/{reader}")).tokens == ["사과", "배"]
    os.close(reader)


@pytest.mark.slow
def test_a_large_corpus_gives_a_sample_of_its_transcripts(kasr, small, tmp_path, monkeypatch):
    letters = sum(len(row.text) for row in read_manifest(small.cuts))
    monkeypatch.setattr("kasr_cli.stages.lm._MAX_TRANSCRIPT_LETTERS", letters // 3 + 9)
    monkeypatch.setattr("kasr_cli.stages.lm.MAX_TOKENS", 1.5 * letters)
    assert "over the limit" in kasr.refuses("lm", small.cuts, "--out", tmp_path / "lm.npz")
    assert "one in 3" in kasr("lm", small.cuts, "--out", tmp_path / "lm.npz", "--general").err
