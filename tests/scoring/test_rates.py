import random
from functools import cache

import jiwer
import pytest

from kasr_cli.scoring.equivalents import Equivalents
from kasr_cli.scoring.rates import ErrorCount, character_errors, paired, scored_form, tally_errors
from kasr_cli.scoring.spacing import respace
from tests.helpers import cases, random_hangul


def count_errors(pairs):
    texts = paired(*zip(*pairs, strict=True))
    return {name: tally.sum() for name, tally in tally_errors(*texts).items()}


@pytest.mark.parametrize("row", cases("scoring.tsv"), ids=lambda row: row[1])
def test_cases(row):
    reference, hypothesis, *expected = row
    counts = count_errors([(reference, hypothesis)])
    names = ["cer", "cer_spaces", "wer", "swer", "jer"]
    assert [f"{counts[name].errors}/{counts[name].total}" for name in names] == expected
    assert character_errors(reference, hypothesis) == counts["cer"]


def test_a_rate_is_total_errors_over_total_length():
    counts = count_errors([("가", "나"), ("가나다", "가나다"), ("", "아")])
    assert counts["cer"] == ErrorCount(errors=2, total=4)
    assert counts["cer"].rate == 50


def test_spacing_alone_costs_nothing_in_swer_or_cer():
    chance = random.Random(0)
    for _ in range(300):
        text = random_hangul(chance)
        respaced = "".join(c + " " * chance.randint(0, 1) for c in text.replace(" ", ""))
        counts = count_errors([(text, respaced)])
        assert counts["swer"].errors == counts["cer"].errors == counts["jer"].errors == 0


def respace_by_definition(reference, hypothesis):
    wanted = [(c, i == 0) for word in reference for i, c in enumerate(word)]
    heard = [(c, i == 0) for word in hypothesis for i, c in enumerate(word)]

    def diagonal(i, j):
        return distance(i - 1, j - 1) + (wanted[i - 1][0] != heard[j - 1][0])

    @cache
    def distance(i, j):
        if not (i and j):
            return i + j
        return min(diagonal(i, j), distance(i - 1, j) + 1, distance(i, j - 1) + 1)

    def trace(i, j):
        if not (i and j):
            return heard[:j]
        if distance(i, j) == diagonal(i, j):
            same = wanted[i - 1][0] == heard[j - 1][0]
            return [*trace(i - 1, j - 1), wanted[i - 1] if same else heard[j - 1]]
        if distance(i, j) == distance(i - 1, j) + 1:
            return trace(i - 1, j)
        return [*trace(i, j - 1), heard[j - 1]]

    return "".join(" " * start + c for c, start in trace(len(wanted), len(heard))).split()


def test_respacing_breaks_ties_as_defined():
    chance = random.Random(1)
    texts = ["".join(chance.choices("가나다𠀀 ", k=chance.randint(0, 12))) for _ in range(6000)]
    texts = [" ".join(text.split()) for text in texts]
    references, hypotheses = texts[::2], texts[1::2]
    for *pair, found in zip(references, hypotheses, respace(references, hypotheses), strict=True):
        assert found.split() == respace_by_definition(*map(str.split, pair))


def test_cer_and_wer_are_jiwers_even_for_very_unequal_lengths():
    chance = random.Random(2)
    references = [random_hangul(chance, most) for most in [5] * 200 + [600]]
    hypotheses = ["".join(c for c in text if chance.random() < 0.8).strip() for text in references]
    hypotheses = [" ".join(text.split()) for text in hypotheses]
    counts = count_errors(zip(references, hypotheses, strict=True))
    assert counts["wer"].rate == pytest.approx(100 * jiwer.wer(references, hypotheses))
    assert counts["cer_spaces"].rate == pytest.approx(100 * jiwer.cer(references, hypotheses))


def test_equivalents_never_add_an_error():
    chance = random.Random(0)
    spellings = Equivalents([["가나", "AB"], ["나", "다 라"], ["2", "이"]])
    pieces = ["가나", "ab", "나", "다라", "2", "이", "마", " ", " "]
    for _ in range(500):
        ref, hyp = (scored_form("".join(chance.choices(pieces, k=8))) for _ in range(2))
        respelled = spellings.respelled(ref, hyp)
        assert character_errors(ref, respelled).errors <= character_errors(ref, hyp).errors
        assert spellings.respelled(ref, ref) == ref
