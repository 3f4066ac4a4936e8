"""Users' own corpora, as they really lay them out."""

import os
import shutil

import numpy as np
import pytest

from kasr_cli.corpora.splitting import split_named
from tests.helpers import RATE, hiss, kaldi_folder, write, write_audio, write_media

SPLITS = ["train", "dev", "test"]


def texts(found):
    return {name: text for name, (_, text, *_) in found.items()}


def splits(found):
    return {name: split for name, (split, *_) in found.items()}


@pytest.fixture
def files(tmp_path):
    return [write_audio(tmp_path / f"{n}.wav", hiss(0.2, n)).name for n in range(9)]


@pytest.mark.parametrize(
    ("header", "times"),
    [
        ("start_sec,end_sec", "{},{}"),
        ("시작시간,종료시간", "{},{}"),
        ("tstart,tend", "{},{}"),
        ("start,length", "{},1"),
        ("start,stop", "{},{}"),
        ("Begin Time (s),End Time (s)", "{},{}"),
        ("시작(초),끝(초)", "0:0{},0:0{}"),
        ("start_ms,end_ms", "{}000,{}000"),
        ("offset,duration_ms", "{},1000"),
        ("start,end", '"00:00:0{},000","00:00:0{},000"'),
    ],
)
def test_times_under_their_usual_names(prepared, tmp_path, header, times):
    write_audio(tmp_path / "talk.wav", hiss(4))
    rows = "".join(f"u{n},talk.wav,{n}번,{times.format(n, n + 1)}\n" for n in range(4))
    found = prepared("custom", write(tmp_path / "a.csv", f"id,audio,text,{header}\n{rows}"))
    assert [seconds for *_, seconds in found.values()] == [1] * 4


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,audio,text,p,q\na,0.wav,가,0,1\nb,0.wav,나,1,2\n", "these columns: p, q"),
        ("audio,text,start,q\n0.wav,가,0,1\n0.wav,나,1,2\n", "these columns: q"),
        ("audio,text,start_frame,end_frame\n0.wav,가,0,9\n", "start_frame and end_frame"),
        ("0.wav\t가\t0.05\t0.15\n", "column 3 and column 4"),
        ("audio,text,start,q\n0.wav,가,0,0.1\n", "does not read q"),
        ("audio,text,from,to\n0.wav,가,0,1\n", "from and to"),
        ("0.wav|가|0|1\n0.wav|나|1|2\n", "column 3, column 4"),
        ("audio,text,is_test\n0.wav,가,0\n1.wav,나,1\n", "replace is_test"),
        ("audio,text,set\n0.wav,가,train\n1.wav,나,test\n2.wav,다,x\n", "a.csv:4: the set"),
        ("id,audio,text,split\na,0.wav,가,train\nb,0.wav,가,test\n", "recording 0 2 times"),
        (
            "audio,text,split\n0.wav,가,train\nlink.wav,나,test\n1.wav,다,dev\n",
            "0.wav is in train as 0",
        ),
        (
            "id,audio,text,start,end,split\na,0.wav,가,0,2,train\nb,0.wav,나,0.5,2,dev\nc,1.wav,다,,,test\n",
            "in dev as b",
        ),
        ("0.wav,네, 맞아요\n", "no header"),
        ("0.wav\tS1\t네 맞아요\n", "no header"),
    ],
)
def test_what_would_be_misread_is_refused(kasr, files, tmp_path, text, message):
    (tmp_path / "link.wav").symlink_to("0.wav")
    source = write(tmp_path / "a.csv", text)
    assert message in kasr.refuses("prepare", "custom", source, tmp_path / "out")


@pytest.mark.parametrize(
    ("column", "names"),
    [
        ("subset", SPLITS),
        ("용도", ["학습용", "검증", "평가"]),
        ("x", ["TRAIN", "val", "test-clean"]),
    ],
)
def test_a_column_of_splits_under_any_name(prepared, files, tmp_path, column, names):
    rows = "".join(f"{file},가,{names[n // 3]},male,3\n" for n, file in enumerate(files))
    found = prepared("custom", write(tmp_path / "a.csv", f"audio,text,{column},gender,age\n{rows}"))
    assert splits(found) == {str(n): SPLITS[n // 3] for n in range(9)}


def test_names_of_splits():
    for name in (
        "test_set",
        "TestSet",
        "03.Test",
        "eval_clean",
        "테스트",
        "평가용 데이터",
        "test2",
    ):
        assert split_named(name) == "test"
    for name in ("contest", "latest", "tester01", "device", "Valerie", "평가원", "train_test"):
        assert split_named(name) is None


@pytest.mark.parametrize("layout", ["folders", "one list", "lists", "lists inside"])
def test_test_folders_and_lists_under_other_names(prepared, tmp_path, layout):
    root, lists = tmp_path / "corpus", {}
    for n in range(8):
        top = "test_set" if n < 2 else "train_set"
        audio = write_audio(root / f"{top}/s{n % 3}/{n}.wav", hiss(0.2, n))
        if layout == "folders":
            write(audio.with_suffix(".txt"), "가")
        else:
            name = {"one list": "a", "lists": top, "lists inside": f"{top}/metadata"}[layout]
            path = root / f"{name}.csv"
            lists[path] = (
                lists.get(path, "file_name,text\n") + f"{audio.relative_to(path.parent)},가\n"
            )
    for path, text in lists.items():
        write(path, text)
    found = splits(prepared("custom", root))
    assert ({name for name in found if found[name] == "test"}, len(found)) == ({"0", "1"}, 8)


def test_a_copy_of_a_test_file_is_not_trained_on(prepared, files, tmp_path):
    shutil.copy(tmp_path / "8.wav", tmp_path / "0.wav")
    rows = "".join(f"{file},가,{SPLITS[n // 3]}\n" for n, file in enumerate(files))
    assert "0" not in prepared("custom", write(tmp_path / "a.csv", f"audio,text,split\n{rows}"))
    assert "it is a copy of 8" in prepared.err


def test_kaldi_folders_that_share_audio_are_refused(kasr, tmp_path):
    shutil.copytree(kaldi_folder(tmp_path / "data/train", {"a": "가"}), tmp_path / "data/test")
    assert "a.wav is in train" in kasr.refuses(
        "prepare", "kaldi", tmp_path / "data", tmp_path / "o"
    )


@pytest.mark.parametrize(
    "row",
    [
        "{}|{}번 말|일 번 말이에요|2.0|Hello, you.",
        "{}\t{}번 말\t12 7 30",
        "{},{}번 말,2.0",
        "{};{}번 말;일 번 말;2.0",
        "{} :: {}번 말",
    ],
)
def test_lists_without_a_header(prepared, files, tmp_path, row):
    rows = "".join(row.format(file, n) + "\n" for n, file in enumerate(files))
    expected = {str(n): f"{n}번 말" for n in range(9)}
    assert (
        texts(
            prepared(
                "custom", write(tmp_path / "transcript.txt", "목록\n" * ("::" not in row) + rows)
            )
        )
        == expected
    )
    assert texts(prepared("custom", tmp_path)) == expected


def test_every_container_is_read_and_every_other_file_is_named(prepared, tmp_path):
    root, codecs = tmp_path / "corpus", {"m4a": "aac", "webm": "libopus", "aiff": "pcm_s16be"}
    for n, (ending, codec) in enumerate(codecs.items()):
        write(root / f"{n}.txt", "가")
        write_media(root / f"{n}.{ending}", hiss(1, n, 48000), 48000, codec)
    write(root / "3.txt", "가")
    write_media(root / "x.mp4", hiss(), RATE, "aac", video=True).rename(root / "3.recording")
    shutil.copy(root / "0.m4a", root / "0.mp4")
    write(root / "notes.hwp", "")
    found = prepared("custom", root)
    assert [seconds for *_, seconds in found.values()] == pytest.approx([1] * 4, abs=0.1)
    assert "0.mp4, notes.hwp" in prepared.err


@pytest.mark.parametrize(
    ("audio", "text"),
    [
        ("s{s}/wav/{n}", "s{s}/transcript/{n}"),
        ("wavs/s{s}/{n}", "txt/s{s}/{n}"),
        ("01.원천데이터/s{s}/{n}", "02.라벨링데이터/s{s}/{n}"),
        ("s{s}/a_wav/{n}", "s{s}/a_txt/{n}"),
        ("s{s}/{n}", "s{s}/{n}.wav"),
        ("s{s}/{s}_{n}", "written/{s}_{n}"),
    ],
)
def test_transcripts_in_other_folders(prepared, tmp_path, audio, text):
    for s, n in np.ndindex(4, 2):
        write_audio(tmp_path / f"corpus/{audio.format(s=s, n=n)}.wav", hiss(0.2, 2 * s + n))
        write(tmp_path / f"corpus/{text.format(s=s, n=n)}.txt", f"s{s} {n}번")
    found = prepared("custom", tmp_path / "corpus")
    assert sorted((x[2], x[1]) for x in found.values()) == [
        (f"s{s}", f"s{s} {n}번") for s, n in np.ndindex(4, 2)
    ]


def test_marks_go_and_ordinary_text_stays(prepared, files, tmp_path):
    said = ["n/ (3시)/(세 시)에 어/ 만나요. b/", "[noise] 네 (웃음)", "C++ n/a 1+1 (주)삼성 <침묵>"]
    source = write(tmp_path / "a.tsv", "".join(f"{n}.wav\t{x}\n" for n, x in enumerate(said)))
    clean = {"0": "3시에 어 만나요", "1": "네", "2": "C++ n/a 1+1 주삼성 침묵"}
    assert texts(prepared("custom", source)) == clean
    spoken = prepared("custom", source, "--side=pronunciation")
    assert texts(spoken) == clean | {"0": "세 시에 어 만나요"}


def test_names_in_cp949_as_zip_files_leave_them(prepared, tmp_path):
    def legacy(name):
        return tmp_path / "corpus" / os.fsdecode(name.encode("cp949"))

    for n in range(3):
        write(legacy(f"화자{n}/음성{n}.txt"), "가")
        write_audio(tmp_path / "a.wav", hiss(1, n)).rename(legacy(f"화자{n}/음성{n}.wav"))
    expected = {f"음성{n}": f"화자{n}" for n in range(3)}
    assert {name: x[2] for name, x in prepared("custom", tmp_path / "corpus").items()} == expected
    listed = write(
        tmp_path / "corpus/a.csv", "".join(f"화자{n}/음성{n}.wav,가\n" for n in range(3))
    )
    assert prepared("custom", listed).keys() == expected.keys()


def test_other_columns_are_neither_splits_nor_times(prepared, files, tmp_path):
    header = "audio,text,status,device,topic,is_end,end_silence"
    rows = "".join(
        f"{x},가,valid,dev{n % 3},{['개발', '시험 준비'][n % 2]},1,0.2\n"
        for n, x in enumerate(files)
    )
    found = splits(prepared("custom", write(tmp_path / "a.csv", f"{header}\n{rows}")))
    assert sorted(found.values()) == ["dev", "test", *["train"] * 7]


def test_speakers_whose_names_hold_a_splits_or_a_formats(prepared, tmp_path):
    names = ["Val_Kim", "Dev_Patel", "개발", "01_audio", "02_audio"]
    for n, name in enumerate(names):
        write(
            write_audio(tmp_path / f"corpus/{name}/{n}.wav", hiss(0.2, n)).with_suffix(".txt"), "가"
        )
    write_audio(tmp_path / "corpus/개발/intro.wav", hiss())
    write(tmp_path / "corpus/Val_Kim/intro.txt", "남의 말")
    found = prepared("custom", tmp_path / "corpus", "--max-skipped=30")
    assert {name: x[2] for name, x in found.items()} == {str(n): x for n, x in enumerate(names)}
    assert sorted(splits(found).values()) == ["dev", "test", *["train"] * 3]
