import random
import subprocess
import sys
from itertools import pairwise

import pytest

from kasr_cli.runtime.stream import Stream
from kasr_cli.runtime.subtitles import cues
from kasr_cli.runtime.transcript import Segment, Transcript, Word
from kasr_cli.runtime.written import written_transcript
from kasr_cli.text.normalize import normalize
from kasr_cli.text.punctuation import MODEL, punctuate
from kasr_cli.text.written import write_numbers
from tests.helpers import random_hangul
from tests.runtime.toy import toy_recognizer, words


def spoken(text, start=0.0):
    """A syllable takes 0.2 s, and / is a pause of 0.9."""
    timed = []
    for word in text.split():
        length = 0.9 if word == "/" else 0.2 * len(word)
        if word != "/":
            timed.append(Word(word, round(start, 2), round(start + length, 2), 0.9))
        start += length
    return Segment(" ".join(word.text for word in timed), timed[0].start, timed[-1].end, timed)


def written(*segments):
    return written_transcript(Transcript(60, list(segments)))


@pytest.mark.parametrize(
    "text",
    [
        "반갑습니다. 무엇을 도와 드릴까요?",
        "네, 알겠습니다. 내일 몇 시에 만날까요?",
        "어제 비가 많이 와서 집에 있었어. 너는 뭐 했니?",
    ],
)
def test_punctuation(text):
    assert punctuate(normalize(text)) == text


def test_the_command_writes_and_punctuates(kasr):
    lines = "이거 얼마예요, 삼만 오천 원입니다\n\n".encode()
    out = kasr("normalize", "--written", "--punctuate", stdin=lines).out
    assert (
        "2,500"
        not in kasr("normalize", "--written", "--punctuate", stdin="이천, 오백 명".encode()).out
    )
    assert out == "이거 얼마예요? 35,000원입니다.\n\n"


def test_the_model_is_small_credited_and_needs_no_torch():
    assert MODEL.stat().st_size <= 3_000_000
    assert "CC BY-SA" in MODEL.with_name("CREDIT.md").read_text("utf-8")
    command = [sys.executable, "-X", "importtime", "-m", "kasr_cli", "normalize", "--punctuate"]
    result = subprocess.run(command, input="고맙습니다", capture_output=True, text=True)
    assert result.stdout == "고맙습니다.\n"
    assert " torch" not in result.stderr


def test_a_pause_decides_where_the_words_do_not():
    assert written(spoken("여기 앉아 쉬어")).text == "여기 앉아 쉬어."
    assert written(spoken("여기 앉아 / 쉬어")).text == "여기 앉아. 쉬어."


def test_a_sentence_goes_on_over_a_pause():
    assert (
        written(spoken("저는 오늘 학교에"), spoken("갔습니다", 5)).text
        == "저는 오늘 학교에 갔습니다."
    )


def test_words_keep_their_times():
    (segment,) = written(spoken("이천 이십사 년 유월십일 / 삼만 오천 원을 냈습니다")).segments
    assert [(word.text.rstrip(","), word.start, word.end) for word in segment.words] == [
        ("2024년", 0, 1.2),
        ("6월", 1.2, 1.6),
        ("10일", 1.6, 2),
        ("35,000원을", 2.9, 4.1),
        ("냈습니다.", 4.1, 4.9),
    ]


def test_any_words_stay_whole_and_in_order():
    chance = random.Random(0)
    pool = [
        "일",
        "이",
        "삼",
        "십",
        "백",
        "천",
        "만",
        "원",
        "년",
        "월",
        "일에",
        "시",
        "분",
        "점",
        "공일공",
        "퍼센트",
        "두",
        "열두",
        "명",
        "다시",
        "마이너스",
        "삼월오일",
        "3",
        "tv",
    ]
    for _ in range(500):
        text = " ".join(chance.choice([*pool, random_hangul(chance) or "네"]) for _ in range(8))
        (segment,) = written(original := spoken(text)).segments
        assert segment.text == " ".join(word.text for word in segment.words)
        assert [x.rstrip(".,?") for x in segment.text.split()] == write_numbers(
            original.text
        ).split()
        times = [time for word in segment.words for time in (word.start, word.end)]
        assert all(a <= b for a, b in pairwise(times))
        assert (times[0], times[-1]) == (original.start, original.end)


def test_without_times_or_words():
    assert written().segments == []
    (segment,) = written(Segment("삼만 원입니다", 1, 2, [])).segments
    assert segment == Segment("30,000원입니다.", 1, 2, [])


def test_cues_break_at_sentences():
    transcript = written(spoken("감사합니다 어디로 가세요"))
    assert [cue.text for cue in cues(transcript)] == ["감사합니다.", "어디로 가세요?"]


def test_a_stream_writes_only_its_final_text():
    def events(**options):
        stream = Stream(toy_recognizer("네").in_chunks(), **options)
        return stream.accept(words(1, 5, seconds=8)) + stream.finish()

    plain = events()
    assert [event.text for event in plain if event.final] == ["네", "네"]
    assert events(written=True) == [x._replace(text="네.") if x.final else x for x in plain]
