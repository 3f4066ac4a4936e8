import random
import re

from kasr_cli.text import hangul
from tests.helpers import random_hangul


def test_every_syllable_survives_a_round_trip():
    text = "".join(map(chr, range(0xAC00, 0xD7A4)))
    assert hangul.compose(hangul.decompose(text)) == text


def test_random_words_survive_a_round_trip():
    chance = random.Random(0)
    for _ in range(500):
        text = random_hangul(chance) + chance.choice(["", " 3시", "é", " KTX아"])
        assert hangul.compose(hangul.decompose(text)) == text


def test_the_silent_onset_is_left_out_and_the_coda_is_not():
    assert hangul.decompose("앙") == "\u1161\u11bc"
    assert hangul.decompose("간아") != hangul.decompose("가나")


def test_any_jamo_compose_to_one_whole_syllable_for_each_vowel():
    chance = random.Random(1)
    letters = hangul.ONSETS + hangul.VOWELS + hangul.CODAS + " 3a"
    for _ in range(2000):
        jamo = "".join(chance.choices(letters, k=chance.randint(0, 12)))
        text = hangul.compose(jamo)
        assert re.fullmatch("[가-힣 3a]*", text)
        assert len(re.findall("[가-힣]", text)) == sum(c in hangul.VOWELS for c in jamo)
