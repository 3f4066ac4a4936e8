"""Recordings with subtitles, as people save them."""

import numpy as np
import pytest

from kasr_cli.corpora.custom_subtitles import cue_utterances, korean_cues
from kasr_cli.corpora.utterance import Utterance
from kasr_cli.manifests.cuts import load_samples
from kasr_cli.manifests.manifest import read_manifest
from kasr_cli.text.normalize import normalize
from tests.helpers import RATE, hiss, write, write_audio, write_media

SAID = [(1, 2, "불 꺼 줘"), (2, 3.5, "3시에 와 네"), (4, 5, "문 열어"), (5, 6, "잘 자")]


def srt(*cues):
    def clock(seconds):
        return f"00:{int(seconds // 60):02}:{seconds % 60:06.3f}".replace(".", ",")

    return "".join(
        f"{n}\n{clock(a)} --> {clock(b)}\n{text}\n\n" for n, (a, b, text) in enumerate(cues, 1)
    )


FORMS = {
    "plain.srt": srt(*SAID),
    "unsorted.srt": srt(*SAID[::-1]),
    "marked.srt": srt(
        (0, 6, "[잔잔한 음악]"),
        (1, 2.04, "{\\an8}<font color=red>철수: 불</font> 꺼\n줘(please)"),
        (2, 3.5, "- (영희) 3시에 와\n-네."),
        (4, 5, ">> 문 [문 여는\n소리] 열어"),
        (5, 6, "잘&nbsp;자"),
        (6, 7, "♪ ♪"),
    ),
    "two at once.srt": srt(SAID[0], (2, 3.2, "3시에 와"), (2.6, 3.5, "네"), *SAID[2:]),
    "rolling.srt": srt(
        SAID[0], (2, 3.5, "불 꺼 줘\n3시에 와 네"), (3.5, 3.51, "3시에 와 네"), SAID[2],
        (5, 6, "문 열어\n잘 자"),
    ).replace("03,510", "03,501"),
    "youtube.vtt": "WEBVTT\nKind: captions\nLanguage: ko\n\n"
    "00:00:01.000 --> 00:00:01.990 align:start position:0%\n \n불<00:00:01.300><c> 꺼</c> 줘\n\n"
    "00:00:01.990 --> 00:00:02.000\n불 꺼 줘\n \n\n"
    "00:00:02.000 --> 00:00:03.500\n불 꺼 줘\n3시에 와 네\n\n"
    "00:04.000 --> 00:04.990\n \n문 열어\n\n00:04.990 --> 00:05.000\n문 열어\n \n\n"
    "00:05.000 --> 00:06.000\n문 열어\n잘 자\n",
    "youtube.sbv": "".join(f"0:00:0{a:.3f},0:00:0{b:.3f}\n{text}\n\n" for a, b, text in SAID),
    "two languages.smi": "<SAMI><HEAD><STYLE><!-- .KRCC {lang: ko-KR;} --></STYLE></HEAD><BODY>\n"
    "<SYNC Start=1000><P Class=KRCC>불 꺼<br>줘<P Class=ENCC>Lights off\n"
    "<SYNC Start=1500><P Class=ENCC>please\n"
    '<Sync start="2000"><P class=krcc>3시에 와 네\n<SYNC Start=3500><P Class=KRCC>&nbsp;\n'
    "<SYNC Start=4000><P Class=KRCC>문 열어\n<SYNC Start=5000><P Class=KRCC>잘 자\n"
    "<SYNC Start=6000>&nbsp;\n<SYNC Start=10><P Class=ENCC>Subtitles by</BODY></SAMI>",
}  # fmt: skip


def read(tmp_path, name, text, encoding="utf-8"):
    cues = korean_cues([write(tmp_path / name, text.replace("\n", "\r\n"), encoding)])
    found = list(cue_utterances("talk", tmp_path / "talk.wav", cues, None))
    return [
        (round(x.start, 2), round(x.end, 2), normalize(x.text))
        if isinstance(x, Utterance)
        else x.reason
        for x in found
    ]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp949", "utf-16"])
@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_what_was_said(tmp_path, name, encoding):
    assert read(tmp_path, name, FORMS[name], encoding) == SAID


def test_cues_that_stay_on_end_where_the_next_begins(tmp_path):
    cues = [(n, n + 2, text) for n, text in enumerate("가나다라마")]
    expected = [*((n, n + 1, text) for n, _, text in cues[:-1]), cues[-1]]
    assert read(tmp_path, "a.srt", srt(*cues)) == expected


def test_a_growing_line_is_taken_once_and_a_real_repetition_twice(tmp_path):
    words = ["하나", "둘", "셋", "넷"]
    growing = [(n, n + 1, " ".join(words[: n + 1])) for n in range(4)]
    assert read(tmp_path, "a.srt", srt(*growing)) == [(n, n + 1, words[n]) for n in range(4)]
    repeated = [(n, n + 1, text) for n, text in enumerate(["네", "네", "그래", "그래 맞아", "가"])]
    assert read(tmp_path, "a.srt", srt(*repeated)) == repeated


def test_what_only_looks_like_a_mark_stays(tmp_path):
    cues = korean_cues([write(tmp_path / "a.srt", srt((0, 1, "-3도에 (2)/(두) 명이 3:1로")))])
    (found,) = cue_utterances("a", tmp_path, cues, None)
    assert found.text == "-3도에 (2)/(두) 명이 3:1로"


def test_songs_and_broken_times_are_skipped_with_their_reason(tmp_path):
    text = srt(SAID[0], (9, 8, "거꾸로"), (10, 11, "♪ 나비야 ♪")) + "4\n0:0:1:2 --> 3\n시각\n"
    backwards, unread, said, sung = read(tmp_path, "a.srt", text)
    assert (said, sung) == (SAID[0], "the cue is sung")
    assert backwards == unread
    assert "run backwards" in backwards


def prepared(kasr, source, out):
    log = kasr("prepare", "custom", source, out, "-j1", "--max-skipped=50").err
    return {x.id: x for path in out.glob("cuts_*.gz") for x in read_manifest(path)}, log


def test_a_folder_of_lectures(kasr, tmp_path):
    folder, samples = tmp_path / "강의", hiss(130)
    long = [*SAID, (125, 126, "끝")]
    write_audio(folder / "1강.wav", samples)
    write(folder / "1강.ko.srt", srt(*long), "cp949")
    write(folder / "1강.en.srt", srt(*((n, n + 1, f"word{n} more{n}") for n in range(20))))
    write(folder / "1강.txt", "전체 대본")
    write(folder / "1강.tsv", "start\tend\ttext\n1000\t2000\t불 꺼 줘\n")
    write_media(folder / "2강.m4a", hiss(7, 1), RATE, "aac")
    write(folder / "2강.m4a.SMI", FORMS["two languages.smi"], "cp949")
    for seed, (name, subtitles) in enumerate(
        {"짧은": srt(*SAID), "영어": srt((0, 1, "Hi"))}.items()
    ):
        write_audio(folder / f"{name}.wav", hiss(7, 2 + seed))
        write(folder / f"{name}.srt", subtitles)
    write(folder / "짧은.txt", "한 문장")
    rows, log = prepared(kasr, folder, tmp_path / "data")
    expected = {f"1강-{1000 * a:08}": text for a, _, text in long} | {"짧은": "한 문장"}
    expected |= {f"2강-{1000 * a:08}": text for a, _, text in SAID}
    assert {name: row.text for name, row in rows.items()} == expected
    np.testing.assert_allclose(load_samples(rows["1강-00002000"]), samples[32000:56000], atol=1e-4)
    assert "영어.srt: it has no cue in Korean" in log

    for source in ("1강.wav", "1강.ko.srt"):
        rows, log = prepared(kasr, folder / source, tmp_path / source)
        assert sorted(rows) == sorted(name for name in expected if name.startswith("1강"))
        assert "Not read" not in log
    (folder / "2강.m4a").unlink()
    assert "in one folder" in kasr.refuses(
        "prepare", "custom", folder / "2강.m4a.SMI", tmp_path / "x"
    )


def test_cues_that_start_together_are_one_utterance(tmp_path):
    assert read(tmp_path, "a.srt", srt((1, 1.05, "네"), (1, 2, "가요"))) == [(1, 2, "네 가요")]
