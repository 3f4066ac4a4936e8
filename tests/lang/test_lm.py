import gzip
import json
import math
import random
from collections import Counter
from itertools import pairwise

import pytest

from kasr_cli.lang.arpa import open_lm
from kasr_cli.lang.ngram_model import END, ROOT, START
from kasr_cli.stages.lm_held_out import sentences_of
from tests.helpers import snapshot, write, write_lm

ARPA = """\
made by another tool

\\data\\
ngram 1=4
ngram 2=2

\\1-grams:
-99 <s> -0.5
-1 </s>
-0.5 사과 -0.25
-2 배

\\2-grams:
-0.125\t<s> 사과
-0.75\t사과 </s>

\\end\\
"""


def sentences(seed, count):
    """Each word depends on the last two, so that long n-grams help."""
    chance = random.Random(seed)
    for _ in range(count):
        words = [chance.randrange(12), chance.randrange(12)]
        while chance.random() < 0.85:
            usual = (3 * words[-1] + words[-2]) % 12
            words.append(usual if chance.random() < 0.7 else int(chance.paretovariate(0.8)))
        yield " ".join(map(str, words))


def model_of(tmp_path, texts, order, most=10**6):
    write_lm(texts, str.split, order, most, tmp_path / "lm")
    return open_lm(tmp_path / "lm")


def assert_sums_to_one_after(model, texts, tolerance):
    for text in texts:
        context = model.start
        for word in text.split():
            total = sum(math.exp(model.score(context, one)[0]) for one in model.vocabulary)
            assert total == pytest.approx(1, abs=tolerance)
            context = model.score(context, word)[1]


def test_a_bigram_model_follows_chen_and_goodmans_equations(tmp_path):
    texts = list(sentences(0, 400))
    rows = [[START, *text.split(), END] for text in texts]
    bigrams = Counter(pair for row in rows for pair in pairwise(row))
    preceded = Counter(word for _, word in bigrams)

    def smoothed(counts, every, word, lower):
        n = Counter(every.values())
        y = n[1] / (n[1] + 2 * n[2])
        discounts = [0, *(k - (k + 1) * y * n[k + 1] / n[k] for k in (1, 2, 3))]
        discounts = discounts if min(discounts[1:]) > 0 else [0, 0.5, 1, 1.5]
        taken = {one: discounts[min(count, 3)] for one, count in counts.items()}
        own = counts.get(word, 0) - taken.get(word, 0)
        return (own + sum(taken.values()) * lower) / sum(counts.values())

    model = model_of(tmp_path, texts, 2)
    for before in (START, "1", "7"):
        context = model.start if before == START else model.score(ROOT, before)[1]
        after = {word: count for (first, word), count in bigrams.items() if first == before}
        for word in (*preceded, "<unk>"):
            unigram = smoothed(preceded, preceded, word, 1 / (len(preceded) + 1))
            expected = math.log(smoothed(after, bigrams, word, unigram))
            assert model.score(context, word)[0] == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    ("count", "order", "most"),
    [(1, 12, 999), (300, 1, 9), (300, 4, 10**6), (300, 5, 300), (9, 3, 1)],
)
def test_after_any_text_the_probabilities_sum_to_one(tmp_path, count, order, most):
    model = model_of(tmp_path, sentences(0, count), order, most)
    listed = sum(line[:1] in ("-", "0") for line in (tmp_path / "lm").read_text().splitlines())
    assert listed <= max(most, len(model.vocabulary) + 1)
    assert_sums_to_one_after(model, [*sentences(0, 5), *sentences(1, 10)], 1e-3)


def test_pruning_keeps_what_predicts_new_text(tmp_path):
    def score(order, most=10**6):
        model = model_of(tmp_path, sentences(0, 3000), order, most)
        return sum(model.sentence_score(text.split()) for text in sentences(1, 300))

    bigram, whole, pruned = score(2), score(4), score(4, 900)
    assert pruned - bigram > 0.9 * (whole - bigram) > 0


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp949", "gzip"])
def test_another_tools_file(tmp_path, encoding):
    path = tmp_path / ("lm.gz" if encoding == "gzip" else "lm")
    text = ARPA.replace("\n", "\r\n")
    path.write_bytes(gzip.compress(text.encode()) if encoding == "gzip" else text.encode(encoding))
    model = open_lm(path)
    scores = [model.sentence_score(text.split()) for text in ("사과", "사과 배", "귤")]
    in_log10 = [-0.125 - 0.75, -0.125 - 0.25 - 2 - 1, -0.5 - 2 - 1]
    assert scores == pytest.approx([math.log(10) * score for score in in_log10])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("사과 배\n", "no ARPA file"),
        (ARPA[:-10], "cut off"),
        (ARPA.replace("-2 배", "배 -2"), "lm:11: this is no score"),
        (ARPA.replace("2=2", "2=20000000"), "the limit is 10,000,000"),
    ],
)
def test_a_wrong_file_is_refused(kasr, model, small, tmp_path, text, message):
    options = ["--lm", write(tmp_path / "lm", text)]
    assert message in kasr.refuses("decode", model, small.features, tmp_path / "hyp", *options)


def test_a_long_held_out_sentence_is_found_in_a_paragraph():
    lines = ["안녕. 오늘은 날씨가 아주 좋습니다. 끝", "오늘은 날씨가 아주 좋다", "네 그렇습니다"]
    assert sentences_of([(lines, False)], ["오늘은 날씨가 아주좋습니다", "그렇습니다"]) == [
        lines[1:]
    ]


def test_another_tools_markers_do_not_make_it_a_model_of_words(tmp_path):
    write_lm(["가나다라마바사아자차카타파하"], list, 2, 99, tmp_path / "lm")
    text = (tmp_path / "lm").read_text("utf-8").replace("1-grams:", "1-grams:\n-99 -pau-\n-3 [unk]")
    assert open_lm(write(tmp_path / "lm", text)).kind == "syllable"


def test_another_stages_output_is_not_overwritten(kasr, small, model, tmp_path):
    kasr("lexicon", small.cuts, tmp_path / "lang")
    kasr("lm", small.cuts, "--out", lm := tmp_path / "lm")
    assert "would be lost" in kasr.refuses("lm", small.cuts, "--out", tmp_path / "lang/tokens.txt")
    assert "would be lost" in kasr.refuses("tune", model, small.features, lm, "--lm", lm)


def test_held_out_sentences_never_enter(kasr, tmp_path):
    text = write(tmp_path / "text", "사과 배\r\n귤 을 먹다!\r\nTV 보다\r\n\r\n사과", "cp949")
    held = [
        "--dev",
        write(tmp_path / "dev", "귤을 먹다\n"),
        "--exclude",
        write(tmp_path / "t", "tv 보다"),
    ]
    command = ["lm", text, "--out", tmp_path / "lm", "--units=word", "--json", *held]
    report, model = json.loads(kasr(*command).out), open_lm(tmp_path / "lm")
    assert model.tokens == ["사과", "배"]
    perplexity = math.exp(-model.sentence_score(["귤을", "먹다"]) / 3)
    assert report == {"perplexity": round(perplexity, 2), "tokens": 2, "unknown_percent": 100}
    before = snapshot(tmp_path)
    assert json.loads(kasr(*command).out) == report
    assert "would be lost" in kasr.refuses("lm", tmp_path / "t", "--out", text)
    assert "no sentence" in kasr.refuses("lm", text, "--out", tmp_path / "x", "--dev", text)
    assert "needs --lang" in kasr.refuses("lm", text, "--out", tmp_path / "x", "--units=bpe")
    assert snapshot(tmp_path) == before


SPACED = "\\data\\\nngram 1=3\n\n\\1-grams:\n-1\t</s>\n-1\t가\xa0나\t-0.5\n-2\t\u3000\n\n\\end\\\n"


def test_a_word_may_hold_any_space_but_the_formats_own(tmp_path):
    assert open_lm(write(tmp_path / "lm", SPACED)).tokens == ["가\xa0나", "\u3000"]


@pytest.mark.parametrize(
    "header", ["ngram 1=x", "ngram 1=", "ngram 2=3", "ngram 1=" + "9" * 5000, "ngram 1=-3", ""]
)
def test_a_broken_header_is_refused(kasr, model, tmp_path, header):
    lm = write(tmp_path / "lm", SPACED.replace("ngram 1=3", header))
    assert "`ngram 1=COUNT`" in kasr.refuses("transcribe", model, "a.wav", "--lm", lm)
