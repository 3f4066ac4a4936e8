import random
import unicodedata

import pytest

from kasr_cli.text.marks import Side, UnbalancedBrackets, clean_ksponspeech
from kasr_cli.text.normalize import normalize
from tests.helpers import cases


@pytest.mark.parametrize(
    ("raw", "clean"),
    [
        ("네,맞아요!", "네 맞아요"),
        ('"안녕"이라고 했다…', "안녕이라고 했다"),
        ("♪ 노래 ♪”", "노래"),
        ("３．５％ ＫＴＸ　탔어？", "3.5% KTX 탔어"),
        ("\ufeff가\u200b나\xa0다", "가나 다"),
        (unicodedata.normalize("NFD", "한글"), "한글"),
        ("1,2,3 그리고 1,000.", "1 2 3 그리고 1,000"),
        ("60㎞/h", "60km/h"),
        ("좋아~ 3∼4명 - 맞지", "좋아 3~4명 맞지"),
        ('"-5도" (-3) .5초', "-5도 -3 .5초"),
        ("3ㆍ1 가ㆍ나\u3164", "3·1 가 나"),
        ("don’t", "don't"),
    ],
)
def test_normalize(raw, clean):
    assert normalize(raw) == clean


@pytest.mark.parametrize(
    "text", ["3:30", "010-1234-5678", "-5℃", "$5", "C++", "1+1", "R&D", "3·1운동", "ㅋㅋ", "漢字"]
)
def test_marks_of_numbers_and_units_stay(text):
    assert normalize(text) == text


def test_normalising_twice_changes_nothing():
    chance = random.Random(0)
    for _ in range(20_000):
        once = normalize("".join(chance.choices("가a10 .,-+/%'\"()?~:#\u11a8\u200b", k=7)))
        assert normalize(once) == once


@pytest.mark.parametrize(("raw", "spelling", "pronunciation"), cases("ksponspeech.tsv"))
def test_ksponspeech_cases(raw, spelling, pronunciation):
    assert clean_ksponspeech(raw, Side.SPELLING) == spelling
    assert clean_ksponspeech(raw, Side.PRONUNCIATION) == pronunciation


@pytest.mark.parametrize(
    ("raw", "spelling"),
    [
        ("(C++)/(씨 플플) 배워", "C++ 배워"),
        ("(1+1)/(원 플러스 원)+ 행사", "1+1 행사"),
        ("(10Mb/s)/(십 메가) b/n/ 나와", "10Mb/s 나와"),
        ("(5l/h)/(오 리터)야", "5l/h야"),
        ("갔어.b/KTX 타고", "갔어 KTX 타고"),
        ("(5)/(오)+(6)/(육) 개", "5 6 개"),
        ("(KTX)/(케이티엑스)b/ 탔어", "KTX 탔어"),
        ("(PC)/(피씨)/(TV)/(티비)", "PC TV"),
        ("(3시)(세 시)에", "3시에"),
        ("(가)(3)/(삼)번", "가3번"),
        ("M+ MT 갔어", "M MT 갔어"),
    ],
)
def test_ksponspeech_marks_are_told_from_text(raw, spelling):
    assert clean_ksponspeech(raw) == spelling


@pytest.mark.parametrize(
    "raw", ["(3시)/(세 시 에", "3시)/(세 시)", "((3)/(삼)", "(3시)/세 시", "3시/(세 시)"]
)
def test_an_unbalanced_bracket_is_refused(raw):
    with pytest.raises(UnbalancedBrackets):
        clean_ksponspeech(raw)


@pytest.mark.parametrize(("options", "raw", "clean"), cases("marks.tsv"))
def test_marks_cases(kasr, options, raw, clean):
    assert kasr("normalize", *options.split(), stdin=raw.encode()).out == f"{clean}\n"


def test_no_bracket_quote_or_pair_joins_two_numbers():
    chance = random.Random(0)
    for _ in range(2000):
        marks = "".join(chance.choices("()[]{}<>「」『』（）《》\"'“”", k=chance.randint(1, 3)))
        assert normalize(f"1{marks}2") == "1 2"
    assert clean_ksponspeech("1(2)/(이)(3)/(삼)4") == "1 2 3 4"
    assert normalize("기온(-5도)") == "기온 -5도"


def test_ids_can_be_kept(kasr):
    lines = "spk_01-2 3시에, 와\nu2\n\n".encode()
    assert (
        kasr("normalize", "--read-aloud", "--keep-ids", stdin=lines).out
        == "spk_01-2 세 시에 와\nu2\n\n"
    )


@pytest.mark.parametrize("text", ["30°", "3×4", "£5", "±2"])
def test_signs_in_utf8_stay_as_typed(kasr, text):
    assert kasr("normalize", stdin=f"{text}\n".encode()).out == f"{text}\n"
