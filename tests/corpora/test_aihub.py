"""AI-Hub's command, meeting and dialect corpora."""

import json

import pytest

from tests.helpers import hiss, write, write_audio


def label(path, values):
    write(path, json.dumps(values, ensure_ascii=False))


def command(top, n, said, stated=1.0):
    write_audio(top / f"wav/u{n}.wav", hiss(1, n))
    file = {"FileName": f"u{n}.wav", "FileLength": f"{stated:.2f}"}
    label(top / f"label/u{n}.json", {"전사정보": {"LabelText": said}, "파일정보": file})


def meeting(top, n, said):
    stem = f"D01/G01/S00000{n}/000000"
    write_audio(top / f"wav/{stem}.wav", hiss(1, n))
    write(top / f"label/{stem}.txt", said, "cp949")
    turn = {"speaker": "1", "audioPath": f"Kconf/{stem}.wav", "textPath": f"Kconf/{stem}.txt"}
    label((top / f"label/{stem}").with_name(f"S00000{n}.json"), {"dataSet": {"dialogs": [turn]}})


def dialect(top, n, said):
    write_audio(top / f"wav/D{n}.wav", hiss(3, n))
    forms = {"form": "(가)/(나)", "dialect_form": said, "standard_form": "나"}
    turn = {"id": f"D{n}.1", "speaker_id": "1", "start": 1.0, "end": "2", **forms}
    label(top / f"label/D{n}.json", {"id": f"D{n}", "utterance": [turn]})


@pytest.mark.parametrize("schema", [command, meeting, dialect])
def test_each_schema_with_its_marks(prepared, tmp_path, schema):
    for n in range(4):
        said = f"n/ {n}번 {{laughing}} ((아마)) (()) /(noise) 맞아"
        schema(tmp_path / "corpus" / ("Validation" if n == 3 else "Training"), n, said)
    schema(tmp_path / "corpus/Training", 4, "#@이름# 씨")
    schema(tmp_path / "corpus/Validation", 5, "&name1& 씨")
    found = sorted(prepared("aihub", tmp_path / "corpus").values(), key=lambda x: x[1])
    assert [(text, seconds) for _, text, _, seconds in found] == [
        (f"{n}번 아마 맞아", 1) for n in range(4)
    ]
    assert [split == "test" for split, *_ in found] == [False, False, False, True]
    assert prepared.err.count("speech is masked") == 2


def test_audio_far_shorter_than_its_label_is_skipped(prepared, tmp_path):
    for n, stated in enumerate([9, 1, 1.9, 0.5]):
        command(tmp_path / "corpus" / ("Validation" if n == 3 else "Training"), n, "가", stated)
    assert prepared("aihub", tmp_path / "corpus").keys() == {"u1", "u2", "u3"}
    assert "u0.wav: the audio lasts 1.0 s, and its label says 9.0 s" in prepared.err


def test_a_test_folder_is_not_pooled_with_train(prepared, tmp_path):
    for n, top in enumerate(["1.Training", "2.Validation", "3.Test"]):
        command(tmp_path / "corpus" / top, n, "가")
    found = prepared("aihub", tmp_path / "corpus")
    assert [found[f"u{n}"][0] for n in range(3)] == ["train", "dev", "test"]


def test_a_meeting_never_takes_another_sessions_audio(prepared, tmp_path):
    for n in range(4):
        meeting(tmp_path / "corpus/Training", n, f"{n}번")
    next(tmp_path.rglob("S000000/*.wav")).unlink()
    found = prepared("aihub", tmp_path / "corpus", "--max-skipped=30")
    assert sorted(text for _, text, *_ in found.values()) == ["1번", "2번", "3번"]
