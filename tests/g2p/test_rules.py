import itertools
import random
import re

import pytest

from kasr_cli.g2p.consonants import Juncture
from kasr_cli.g2p.korean import pronounce, variants
from kasr_cli.g2p.notation import Notation, write
from kasr_cli.text.hangul import CODA_LETTERS, ONSET_LETTERS, Syllable, split_syllable
from kasr_cli.text.read_aloud import read_aloud
from tests.helpers import cases, random_hangul

EXAMPLES = [
    (int(article), read_aloud(spelling).split(), accepted.replace(" ", "").split("|"))
    for article, spelling, accepted, _ in cases("pronunciation-rules.tsv")
]
# These turn on what kind of word it is, which spelling does not tell.
LEXICAL_ARTICLES = {15, 20, 24, 26, 28, 29, 30}


def text(syllables):
    return "".join(map(str, syllables))


def test_the_articles_that_spelling_decides():
    wrong = [
        words
        for article, words, accepted in EXAMPLES
        if article not in LEXICAL_ARTICLES and text(pronounce(words)) not in accepted
    ]
    assert wrong == [["문법"]]  # Article 21 cites it for its ㄴ, and its ㅃ is lexical.


def test_every_example_follows_from_the_right_junctures():
    for _, words, accepted in EXAMPLES:
        choices = itertools.product(Juncture, repeat=len("".join(words)) - 1)
        assert any(text(pronounce(words, choice)) in accepted for choice in choices), words


def test_the_variants_are_the_permitted_ones():
    for article, words, accepted in EXAMPLES:
        if article in (5, 22, 30) and text(pronounce(words)) in accepted:
            # The cases leave out Article 4's 뒈 for 되.
            found = {text(variant).replace("뒈", "되") for variant in variants(words, {})}
            assert found == set(accepted), words


@pytest.mark.parametrize("juncture", Juncture)
def test_every_coda_before_every_onset_is_well_formed(juncture):
    for coda, onset, vowel in itertools.product(CODA_LETTERS, ONSET_LETTERS, "ㅏㅣㅕ"):
        word = text([Syllable("ㅋ", "ㅑ", coda), Syllable(onset, vowel, coda)])
        first, second = pronounce([word], [juncture])
        assert re.fullmatch("[가-힣]{2}", text([first, second]))
        assert {first.coda, second.coda} <= {"", *"ㄱㄴㄷㄹㅁㅂㅇ"}
        # What is spoken needs no further change.
        assert pronounce([text([first, second])], [Juncture.PLAIN]) == [first, second], word


def test_any_hangul_keeps_its_syllables_in_every_notation():
    chance = random.Random(0)
    for _ in range(500):
        words = random_hangul(chance).split()
        standard, *others = variants(words, {})
        assert standard == pronounce(words)
        assert text(map(split_syllable, "".join(words))) == "".join(words)
        assert list(map(len, write(standard, words, Notation.HANGUL).split())) == list(
            map(len, words)
        )
        for notation in Notation:
            assert len({write(x, words, notation) for x in (standard, *others)}) == 1 + len(others)


@pytest.mark.parametrize(
    ("options", "line", "spoken"),
    [
        ("", "꽃 위, 꽃. 위", "꼬 뒤 꼳 위"),
        ("", "6월 16일에 3일", "유월 심뉴 기레 사 밀"),
        ("", "먹을 것이 없다", "머글 꺼시 업따"),
        ("", "2021년 1월 1일", "이처니시빌 려 니 뤄 리 릴"),
        ("", "남자, 알게, 인물들에게, 월드컵, 백화점", "남자 알게 인물드레게 월드컵 배콰점"),
        ("", "할거야, 해줄게, 힘들수록, 볼수있다", "할꺼야 해줄께 힘들쑤록 볼쑤읻따"),
        (
            "",
            "8시, 10살, 18도, 너를 지도, 그것을 바로",
            "여덜 씨 열 쌀 십팔 또 너를 지도 그거슬 바로",
        ),
        ("", "나는 여기, 움직일, 비논리적", "나느 녀기 움지길 비놀리적"),
        ("", "책을 읽고, 사람은 여자, 먹은 엿", "채그 릴꼬 사라므 녀자 머근 녇"),
        ("--variants", "시계의", "시계의|시계에|시게의|시게에"),
        ("--format phones", "신라 국밥", "s i L r a g u K pp a P"),
        ("--format ipa", "신라 국밥", "silla kuk̚p͈ap̚"),
    ],
)
def test_convert(kasr, options, line, spoken):
    lines = f"{line}\r\n\r\n".encode("cp949")
    assert kasr("g2p", "convert", *options.split(), stdin=lines).out == f"{spoken}\n\n"


def test_a_word_without_a_pronunciation_is_kept_and_named(kasr):
    outcome = kasr("g2p", "convert", stdin="국 漢字가 ㅋㅋ".encode())
    assert outcome.out == "국 漢字 가 ㅋㅋ\n"
    assert "漢字, ㅋㅋ" in outcome.err
