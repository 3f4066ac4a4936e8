"""The forms that `kasr lm` takes its sentences, and its held-out sentences, from."""

import json

import pytest

from kasr_cli.lang.arpa import open_lm
from kasr_cli.stages.lm_text import read_sentences
from kasr_cli.text.normalize import normalize
from tests.helpers import SMOKE, write

FORMS = {
    "a.txt": "불 꺼 줘\n3시에 와",
    "text": "a 불 꺼 줘\nb 3시에 와",
    "ids.txt": "화자1_001 불 꺼 줘\nspk-2-b 3시에 와",
    "trn.txt": "불 꺼 줘 (spk_1)\n3시에 와 (spk_2)",
    "a.trn": "a/1.pcm :: n/ 불 꺼 줘\na/2.pcm :: (3시)/(세 시)에 와",
    "a.csv": "a.wav,불 꺼 줘\n내 말 2.wav,3시에 와",
    "b.csv": 'u1;S1;"불 꺼, 줘";2.5\nu2;S2;3시에 와;1',
    "titles.csv": "녹음 목록\n날짜,오늘\nu1,불 꺼 줘\nu2,3시에 와",
    "text first.txt": "불 꺼 줘,a.wav\n3시에 와,b.wav",
    "odd id.txt": "intro\nu1 불 꺼 줘\nu1 3시에 와",
    "a.sbv": "0:00:01.000,0:00:02.000\n불 꺼 줘\n\n0:00:03.000,0:00:04.000\n3시에 와",
    "c.csv": "u1,불 꺼, 줘\nu2,3시에 와",
    "kss.txt": "1/1.wav|불 꺼 줘.|불 꺼 줘.|2.0|Lights off.\n1/2.wav|3시에 와|세 시에 와|1|Come.",
    "header.txt": "path\tsentence\na.wav\t불 꺼 줘\nb.wav\t3시에 와",
    "a.jsonl": '{"audio_filepath": "a.wav", "text": "불 꺼 줘"}\n{"text": "3시에 와"}',
    "a.json": json.dumps([{"wav": "a", "text": "불 꺼 줘"}, {"text": "3시에 와"}], indent=1),
    "a.srt": "1\n00:00:01,000 --> 00:00:02,000\n{\\an8}<i>불 꺼</i>\n줘 [음악]\n\n"
    "2\n00:00:03,000 --> 00:00:04,000\n- 3시에 와",
    "srt.txt": "1\n0:00:01,0 --> 0:00:02,0\n불 꺼 줘\n2\n0:00:03,0 --> 0:00:04,0\n3시에 와",
    "a.vtt": "WEBVTT\n\nintro\n00:01.000 --> 00:02.000 align:start\n<v 철수>불 꺼&nbsp;줘\n\n"
    "NOTE 메모\n\ncue2\n00:03.000 --> 00:04.000\n3시에 와",
    "a.smi": "<SAMI><TITLE>제목</TITLE>\n<SYNC Start=1><P Class=KRCC>불 꺼<br>줘\n"
    "<SYNC Start=2><P>&nbsp;\n<SYNC Start=3><P>3시에 와</BODY></SAMI>",
}


@pytest.mark.parametrize("name", FORMS)
def test_only_the_sentences_are_learnt_and_all_are_left_out(kasr, tmp_path, name):
    path = write(tmp_path / name, FORMS[name].replace("\n", "\r\n"))
    assert list(filter(None, map(normalize, read_sentences(path)))) == ["불 꺼 줘", "3시에 와"]
    more = write(tmp_path / "more", "불 꺼 줘\n문 열어\n3시에 와\n")
    kasr("lm", more, "--exclude", path, "--out", tmp_path / "lm", "--units=word")
    assert open_lm(tmp_path / "lm").tokens == ["문", "열어"]


@pytest.mark.parametrize(
    "text",
    [
        "KTX 타고 가\n3시에 와",
        "내용\n네, 맞아요",
        "네, 맞아요\n아니, 틀려",
        "1,000원이야\n2,000원이야",
        "2024 올림픽",
        "KBS1 뉴스\nMP3 파일\n5G 요금",
        "제목,내용,파일\n첫 줄\n다음 줄",
    ],
)
def test_prose_keeps_its_first_words(tmp_path, text):
    assert list(read_sentences(write(tmp_path / "a.txt", text))) == text.split("\n")


def test_a_script_that_every_speaker_reads_is_learnt_with_a_warning(kasr, small, tmp_path):
    command = ["lm", small.cuts, "--dev", SMOKE / "dev/text", "--out", tmp_path / "lm"]
    assert "the same script" in kasr(*command).err
    kasr("lm", small.cuts, "--out", tmp_path / "all")
    assert (tmp_path / "lm").read_bytes() == (tmp_path / "all").read_bytes()
    other = write(tmp_path / "more", "".join(f"사과 {n}개\n" for n in range(9)))
    assert "40 lines have held-out sentences" in kasr(*command, other).err


def test_a_held_out_sentence_is_found_after_any_fields(kasr, tmp_path):
    held = write(tmp_path / "a.stm", "rec 1 kim 0.0 1.5 <o> 불 꺼 줘\nu1 spk1 TV 켜\n")
    more = write(tmp_path / "more", "불 꺼 줘\n문 열어\nTV 켜\n")
    kasr("lm", more, "--exclude", held, "--out", tmp_path / "lm", "--units=word")
    assert open_lm(tmp_path / "lm").tokens == ["문", "열어"]
