import random
from itertools import islice

import pytest

from kasr_cli.labelling.filtering import teachers_label
from kasr_cli.labelling.matching import match_sentences
from kasr_cli.runtime.transcript import Segment, Word
from tests.helpers import random_hangul


def heard(text, confidence=0.9, pace=0.5):
    words = enumerate(text.split())
    return [Word(word, pace * at, pace * (at + 0.9), confidence) for at, word in words]


def found(sentences, said):
    words = said.split()
    matches = match_sentences(sentences, heard(said))
    return [place and " ".join(words[place.start : place.stop]) for _, place in matches]


def sentences_of(chance, count):
    """Each is long enough to have an anchor, wherever it is misheard."""
    made = (" ".join(random_hangul(chance, 3) for _ in range(3)) for _ in range(10**6))
    return [f"{x} 끝입니다" for x in islice((x for x in made if len(x) > 14), count)]


@pytest.mark.parametrize("seed", range(10))
def test_missing_and_extra_passages_leave_the_rest_in_place(seed):
    chance, written, said, expected = random.Random(seed), [], [], []
    for sentence in sentences_of(chance, 150):
        if (draw := chance.random()) < 0.1:
            said += sentences_of(chance, chance.choice([1, 40]))
        elif draw < 0.2:
            written += (extra := sentences_of(chance, chance.choice([1, 40])))
            expected += [None] * len(extra)
        # The teacher mishears a consonant, and spaces in its own way.
        at = chance.choice([at for at, letter in enumerate(sentence) if letter != " "])
        misheard = chr(0xAC00 + (ord(sentence[at]) - 0xAC00 + 588) % 11172)
        own = (sentence[:at] + misheard + sentence[at + 1 :]).replace(" ", "", 1)
        written.append(sentence)
        said.append(own)
        expected.append(own)
    assert found(written, " ".join(said)) == expected


@pytest.mark.parametrize(
    ("written", "is_found"),
    [
        ("어제 시장에서 사과 3개를 사서 동생과 나누어 먹었습니다", True),
        ("어제 시장에서 사과 세개를 사서 동생과 나눠 먹었습니다", True),
        ("어제 시장에서 사과 3개를 사서 할머니께 나누어 먹었습니다", False),
        ("어제 시장에서 사과 3개를 사서 나누어 먹었습니다", False),
        ("어제 시장에서 사과 3개를 사서 사이좋게 동생과 나누어 먹었습니다", False),
        ("어제 시장에서 사과 3개를 사서 동생과 나누어 먹었습니다 정말", False),
    ],
)
def test_a_sentence_must_be_said_as_written(written, is_found):
    said = "어제 시장에서 사과 세 개를 사서 동생과 나누어 먹었습니다"
    assert found([written], said) == [said if is_found else None]


def test_a_speakers_name_is_left_out_of_the_cut():
    said = "의석을 정돈하여 주시기 바랍니다"
    lines = [f"위원장 홍길동 {said}", "위원장 홍길동 산회를 선포합니다"]
    assert list(match_sentences(lines, heard(said))) == [(said, range(4)), (lines[1], None)]


def test_short_and_repeated_sentences_take_their_own_turns():
    lines = ["네", "다시 한 번 해 봅시다", "네"] * 8
    places = [place for _, place in match_sentences(lines, heard(" ".join(lines)))]
    assert [at for place in places for at in place] == list(range(56))


def test_text_without_marks_is_split_at_the_speakers_pauses():
    sentences = [x for x in sentences_of(random.Random(0), 200) if 20 < len(x) < 30]
    words, at = [], 0
    for sentence in sentences:
        words += [Word(x, at + n, at + n + 1, 1) for n, x in enumerate(sentence.split())]
        at = words[-1].end + 0.4
    matches = list(match_sentences([" ".join(sentences)], words))
    assert " ".join(text for text, _ in matches) == " ".join(sentences)
    assert all(place and text.endswith("끝입니다") and len(text) < 100 for text, place in matches)


def test_nothing_matches_nothing():
    assert found(["아무 말도 없습니다"], "") == [None]
    assert found([], "말") == []


@pytest.mark.parametrize(
    ("words", "seconds", "why"),
    [
        (heard("오늘은 TV를 3시간 봤어요."), 2, ""),
        ([], 2, "no text"),
        (heard("ご視聴 ありがとう 감사합니다 여러분"), 2, "not Korean"),
        (heard("thank you for watching"), 2, "not Korean"),
        (heard("그래서 " * 6), 3, "repeats"),
        (heard("감사합니다"), 9, "characters a second"),
        (heard("시청해 주셔서 정말 감사합니다", pace=0.1), 0.5, "characters a second"),
        (heard("오늘은 날씨가 정말 좋습니다"), 5, "no words"),
        (heard("오늘은 날씨가 정말 좋습니다", 0.3), 2, "confidence"),
    ],
)
def test_only_a_plausible_text_of_the_teachers_is_kept(words, seconds, why):
    label = teachers_label(Segment(" ".join(x.text for x in words), 0, seconds, words), 0.6)
    assert why in label.dropped if why else label[2:4] == ("오늘은 TV를 3시간 봤어요", "")
