import json

import pytest

from tests.helpers import SMOKE, cases, write


@pytest.fixture
def score(kasr, tmp_path):
    def run(reference, hypothesis, *options, how=kasr):
        files = write(tmp_path / "ref", reference), write(tmp_path / "hyp", hypothesis)
        return how("score", *files, *options)

    return run


def test_json_sums_the_cases_in_any_order(score):
    rows = list(enumerate(cases("scoring.tsv")))
    reference = "".join(f"u{n} {row[0]}\n" for n, row in rows)
    hypothesis = "".join(f"u{n} {row[1]}\n" for n, row in reversed(rows))
    report = json.loads(score(reference, hypothesis, "--json").out)
    assert list(report) == ["cer", "cer_spaces", "wer", "swer", "jer"]
    for column, measure in enumerate(report.values(), start=2):
        errors, total = (sum(int(row[column].split("/")[i]) for _, row in rows) for i in (0, 1))
        assert measure == {"rate": 100 * errors / total, "errors": errors, "total": total}


def test_the_table_and_the_file_with_the_unit_error_rate(score, small, tmp_path):
    table = score("a 아이 Z", "a 오이 Y", "--lang", small.lang, "--out", tmp_path / "s.json").out
    assert table.splitlines()[1].split() == ["CER", "66.67%", "2", "3"]
    # ㅏ ㅣ ▁ z: two letters that the units lack are still told apart.
    assert json.loads((tmp_path / "s.json").read_text())["uer"] == {
        "rate": 50,
        "errors": 2,
        "total": 4,
    }


def test_a_reference_without_units(kasr, score, small):
    assert "--lang" in score("a ㅋㅋ", "a 가", "--lang", small.lang, how=kasr.refuses)


def test_a_manifest_is_a_reference(kasr, small):
    report = json.loads(kasr("score", small.cuts, SMOKE / "dev/text", "--json").out)
    assert report["cer"]["errors"] == 0 < report["cer"]["total"]


def test_a_missing_hypothesis_is_deleted_and_reported(score):
    outcome = score("a 가나\nlost 다라마\n", "a 가나\n", "--json")
    assert json.loads(outcome.out)["cer"] == {"rate": 60, "errors": 3, "total": 5}
    assert "lost" in outcome.err


@pytest.mark.parametrize(
    ("reference", "hypothesis", "message"),
    [
        ("a 가", "a 가\nb 나", "hyp:2: the id b is not in"),
        ("a 가", "a 가\na 나", "hyp:2: the id a is also on line 1"),
        ("a\n", "a 가", "no reference text"),
        ("a 가", "a " + "가" * 10_001, "limit of 10,000"),
        ("a 가", "\0\1\2\3\0", "not text"),
    ],
)
def test_mistakes(kasr, score, reference, hypothesis, message):
    assert message in score(reference, hypothesis, how=kasr.refuses)
