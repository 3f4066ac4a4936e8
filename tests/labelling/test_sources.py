import unicodedata

import pytest

from kasr_cli.labelling.sources import find_sources, read_sentences
from kasr_cli.utils.errors import UserError
from tests.helpers import write

SENTENCES = ["회의를 시작하겠습니다", "예산은 3.5억 원입니다", "질문 있습니까"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp949", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        "회의를 시작하겠습니다. 예산은 3.5억 원입니다.질문 있습니까?",
        "김철수: 회의를 시작하겠습니다.\r\n\r\n- 예산은 3.5억 원입니다. (웃음)\r\n"
        "이영희: 질문 있습니까?",
        '[00:00:01] "회의를 시작하겠습니다." 예산은 3.5억 원입니다\n00:09 질문 있습니까\n[음악]\n',
        "1. 회의를 시작하겠습니다\r2) 예산은 (3.5억)/(삼 점 오 억) 원입니다\r○ 질문 있습니까",
        "".join(
            f"{n}\n00:00:0{n},000 --> 00:00:0{n},900\n{x}\n\n" for n, x in enumerate(SENTENCES)
        ),
    ],
)
def test_a_transcript_is_read_as_people_save_it(tmp_path, text, encoding):
    write(tmp_path / unicodedata.normalize("NFD", "회의 1.M4A"), "")
    write(tmp_path / "회의 1.TXT", text, encoding)
    (source,) = find_sources(tmp_path)
    assert (source.name, read_sentences(source)) == ("회의_1", SENTENCES)


def test_korean_subtitles_go_first_and_others_are_no_text(tmp_path):
    cue = "1\n00:00:01,000 --> 00:00:02,000\n{}\n"
    for name in ("a.mp4", "b.mp4", "work/cuts.jsonl.gz.store/0/1.flac", "._a.mp4"):
        write(tmp_path / name, "")
    write(tmp_path / "a.txt", "요약입니다")
    write(tmp_path / "a.ko.srt", cue.format("<i>안녕</i>"))
    write(tmp_path / "b.srt", cue.format("Hello"))
    assert list(map(read_sentences, find_sources(tmp_path))) == [["안녕"], []]
    assert list(map(read_sentences, find_sources(tmp_path / "a.mp4"))) == [["안녕"]]
    (tmp_path / "b.srt").write_bytes(b"\0\xff")
    with pytest.raises(UserError, match=r"b\.srt is not text"):
        read_sentences(find_sources(tmp_path)[1])


@pytest.mark.parametrize(
    "prefix",
    [
        *(
            "홍길동:",
            "기획재정부 제1차관 홍길동: ",
            "◇ 김현정> ",
            "00:03 - 00:07 ",
            "【사회】 ",
            "（박수） ",
        ),
        *("① ", "ㅇ ", "1.", "A) ", "가. ", "Q. ", "참석자 1 00:03\n", "화자 2: "),
    ],
)
def test_what_stands_before_the_words_goes(tmp_path, prefix):
    write(tmp_path / "a.wav", "")
    write(tmp_path / "a.txt", f"{prefix}시작합니다\n네. 3.5배입니다\n-5도입니다\n약속은 3:30입니다")
    expected = ["시작합니다", "네", "3.5배입니다", "-5도입니다", "약속은 3:30입니다"]
    assert read_sentences(find_sources(tmp_path)[0]) == expected


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.smi", "<SYNC Start=0><P>하나<SYNC Start=900><P>둘"),
        ("a.srt", "".join(f"00:00:00,000 --> 00:00:00,000\n{x}\n\n" for x in ("하나", "둘"))),
    ],
)
def test_cues_need_no_usable_times(tmp_path, name, text):
    write(tmp_path / "a.wav", "")
    write(tmp_path / name, text)
    assert read_sentences(find_sources(tmp_path)[0]) == ["하나", "둘"]
