import json
import unicodedata

import pytest

from kasr_cli.g2p.table import read_table
from tests.helpers import write

TABLE = {"read": [("R", "IY", "D"), ("R", "EH", "D")], "tag": [("T", "AE", "G")]}


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("read\tR IY D\nread\tR EH D\ntag\tT AE G\n", "utf-8"),
        ("read R IY D|R EH D\r\n\r\ntag  T  AE G ", "utf-8-sig"),
        (";;; CMUDict\nREAD  R IY D\nREAD(1)  R EH D # past\nTAG  T AE G\n", "utf-16"),
        ("#mine\nread\t\tR IY D\t\nRead \t R EH D\nread\tR IY D\n\t\t\ntag\tT AE G", "ascii"),
    ],
)
def test_a_table_as_it_is_saved(tmp_path, text, encoding):
    assert read_table(write(tmp_path / "table", text, encoding)) == TABLE


def test_fields_that_a_spreadsheet_quoted(tmp_path):
    table = write(tmp_path / "table", '"read"\t"R IY D"\n')
    assert read_table(table) == {"read": [("R", "IY", "D")]}


def test_a_korean_dictionarys_notation(tmp_path):
    table = read_table(
        write(tmp_path / "table", "검열\t[검ː녈/거ː멸]\n사람 사:람\n시계 시계, 시게")
    )
    assert table == {
        "검열": [("검녈",), ("거멸",)],
        "사람": [("사람",)],
        "시계": [("시계",), ("시게",)],
    }


def test_stress_in_the_references_alone_is_refused(kasr, tmp_path):
    reference = write(tmp_path / "ref", "SPEECH  S P IY1 CH\n")
    assert "marks stress" in kasr.refuses("g2p", "score", reference, "--language=en")
    assert kasr("g2p", "score", reference, reference).out.startswith("WER 0.00%")


def scores(kasr, tmp_path, reference, hypothesis):
    files = write(tmp_path / "ref", reference), write(tmp_path / "hyp", hypothesis)
    report = json.loads(kasr("g2p", "score", *files, "--json").out)
    return [(report[name]["errors"], report[name]["total"]) for name in ("wer", "per")]


def test_a_word_is_held_against_its_nearest_reference(kasr, tmp_path):
    reference = "a\tx y z\na\tx y\nb\tp q r s\nb\tt\nc\tu v\n"
    # a matches its second; b is one from its first; c is missing; d is not asked for.
    assert scores(kasr, tmp_path, reference, "A x y\nb p q r\nb t\nd x\n") == [(2, 3), (3, 8)]
    outcome = kasr("g2p", "score", tmp_path / "ref", tmp_path / "hyp")
    assert outcome.out == "WER 66.67% (2 of 3)\nPER 37.50% (3 of 8)\n"
    assert "so wrong: c." in outcome.err


def test_hangul_is_scored_by_its_phones(kasr, tmp_path):
    reference = "옷 안\t오단\n물가\t물까\n낮\t낟\n"
    hypothesis = unicodedata.normalize("NFD", "옷 안\t오 단\n물가\tm u L g a\n낮\t낮\n")
    assert scores(kasr, tmp_path, reference, hypothesis) == [(2, 3), (2, 12)]


@pytest.mark.parametrize(
    ("reference", "message"),
    [
        ("a x\nb\n", "ref:2: b lacks a pronunciation"),
        ("a,x\n", "ref:1: a,x lacks a pronunciation"),
        ("a x|\n", "ref:1: a lacks"),
        ("a 1.0 x\n", "Remove the probabilities"),
        ("a 1 x\nb 1 y\n", "Remove the probabilities"),
        ("a\tx y\tx z\n", "ref:1: a line has two columns"),
        ("삼성 전자 삼성전자\n", "ref:1: it is unclear where the word ends"),
        ("\n", "holds no word"),
        ("cat K AE T\n", "--model or --language"),
    ],
)
def test_a_wrong_table_is_refused(kasr, tmp_path, reference, message):
    assert message in kasr.refuses("g2p", "score", write(tmp_path / "ref", reference))
