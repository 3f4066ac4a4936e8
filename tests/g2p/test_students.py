import random
import subprocess
import sys

import pytest

from kasr_cli.g2p.exported import STUDENTS
from kasr_cli.g2p.kinds import Language
from tests.helpers import cases, random_hangul


def convert(kasr, lines, *options):
    return kasr("g2p", "convert", *options, stdin="\n".join(lines).encode()).out.splitlines()


def test_the_examples_of_the_rules(kasr):
    rows = cases("pronunciation-rules.tsv")
    said = convert(kasr, [row[1] for row in rows])
    wrong = [
        spelling
        for (_, spelling, accepted, _), one in zip(rows, said, strict=True)
        if one.replace(" ", "") not in accepted.replace(" ", "").split("|")
    ]
    assert len(wrong) <= 0.03 * len(rows), wrong


def test_everyday_words(kasr):
    spellings, expected, _ = zip(*cases("pronunciation-everyday.tsv"), strict=True)
    assert tuple(convert(kasr, spellings)) == expected


# Model-labelled. The first are tensed by what they are, and the others only look like such words.
RUNNING_TEXT = """
발달이:발따리 중요성을:중요썽을 자갈길:자갈낄 평가가:평까가 사건과:사껀과 인기를:인끼를
남자가:남자가 내용과:내용과 오늘도:오늘도 말도:말도 것입니다:거심니다 말이야:마리야
삶이란:살미란 생일을:생이를 드릴게요:드릴께요 갈수록:갈쑤록 십육일:심뉴길 웃었다:우섣따
"""


def test_words_with_particles_and_endings(kasr):
    expected = dict(pair.split(":") for pair in RUNNING_TEXT.split())
    assert dict(zip(expected, convert(kasr, expected), strict=True)) == expected


def test_where_the_dictionary_accepts_two_junctures_both_are_variants(kasr):
    (said,) = convert(kasr, ["검열"], "--variants")
    assert set(said.split("|")) == {"검녈", "거멸"}


def test_english(kasr):
    said = convert(kasr, ["Speech", "' it's fast! '"], "--language", "en")
    assert said == ["S P IY CH", "IH T S F AE S T"]


def test_latin_words_in_korean_text(kasr):
    lines = ["hotel에서", "SmartPhone을", "tv", "naver.com", "e-mail"]
    assert convert(kasr, lines) == ["호테레서", "스마트포늘", "티브이", "네이버 닫 콤", "이 메일"]


def test_a_line_is_pronounced_the_same_alone_as_among_others(kasr):
    chance = random.Random(0)
    lines = [random_hangul(chance) for _ in range(60)] + ["문고리" * 2000, "an apple"]
    alone = [convert(kasr, [line], "--variants")[0] for line in lines]
    assert convert(kasr, lines, "--variants") == alone
    assert [said.split("|")[0] for said in alone] == convert(kasr, lines)


@pytest.mark.parametrize("language", Language)
def test_a_student_is_small_and_credited(language):
    assert sum(file.stat().st_size for file in (STUDENTS / language).iterdir()) <= 4_000_000
    assert "Copyright" in (STUDENTS / language / "CREDIT.md").read_text("utf-8")


def test_they_run_without_torch():
    command = [sys.executable, "-X", "importtime", "-m", "kasr_cli", "g2p", "convert"]
    result = subprocess.run(command, input="문고리 hello", capture_output=True, text=True)
    assert result.stdout == "문꼬리 헬로\n"
    assert "onnxruntime" in result.stderr
    assert " torch" not in result.stderr
