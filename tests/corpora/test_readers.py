import json
import random
import unicodedata

import pytest

from kasr_cli.corpora.splitting import hold_out
from kasr_cli.corpora.utterance import Utterance
from tests.corpora import trees
from tests.helpers import hiss, snapshot, write, write_audio


def nfd(text):
    return unicodedata.normalize("NFD", text)


def speakers_by_split(found):
    splits = {
        split: {x[2] for x in found.values() if x[0] == split} - {None}
        for split, *_ in found.values()
    }
    assert len(set.union(*splits.values())) == sum(map(len, splits.values()))
    return {split: len(speakers) for split, speakers in splits.items()}


def test_zeroth_gets_a_dev_split_and_a_count_of_shared_sentences(prepared, tmp_path):
    found = prepared("zeroth", trees.zeroth_tree(tmp_path / "top/zeroth").parent)
    assert speakers_by_split(found) == {"train": 11, "dev": 1, "test": 1}
    assert found["200_003_0001"] == ("test", "처음 듣는 말", "200", 1)
    assert "1 of the 2 test sentences are in train" in prepared.err


def test_clovacall_finds_each_splits_own_audio(kasr, prepared, tmp_path):
    found = prepared("clovacall", root := trees.clovacall_tree(tmp_path / "corpus"))
    assert speakers_by_split(found) == {"train": 5, "dev": 1, "test": 1}
    assert {(split, seconds) for split, *_, seconds in found.values()} == {
        ("train", 1),
        ("dev", 1),
        ("test", 2),
    }
    assert {text for _, text, *_ in found.values()} == set(trees.SENTENCES)
    (root / "wavs_test/41_0.wav").unlink()
    prepared("clovacall", root)
    assert "41_0.wav: the audio file is missing" in prepared.err
    for text, message in [
        ("[{", "not valid JSON"),
        ('[{"wav": "a.wav"}]', "entry 1"),
        ("{}", "entry 1"),
    ]:
        write(root / "test_ClovaCall.json", text)
        assert message in kasr.refuses("prepare", "clovacall", root, tmp_path / "none")


def test_aihub_reads_both_schemas(prepared, tmp_path):
    root = trees.aihub_tree(tmp_path / "corpus")
    for path in root.glob("*/*/*1.wav"):
        path.rename(path.with_name(nfd(path.name)))
    write(root / "1.Training/broken.json", '{"발화정보": ')
    before = snapshot(root)
    found = prepared("aihub", root)
    assert snapshot(root) == before
    assert speakers_by_split(found) == {"train": 2, "dev": 1, "test": 1}
    assert found["일반남여_2_00"] == ("test", "어 그래서 갔어", "R20", 1)
    assert found["일반남여_2_01"] == ("test", "3시에 봐요", None, 1)
    assert "broken.json: it is not readable as JSON" in prepared.err
    assert prepared("aihub", root, "--side=pronunciation")["일반남여_2_01"][1] == "세 시에 봐요"


def sheet(rows, separator, header, quote='"'):
    lines = (
        separator.join([path, f"{quote}{text}{quote}", speaker]) for path, text, speaker in rows
    )
    return "\n".join([header, *lines, ""])


SAVED = {
    "excel": lambda rows: (
        sheet(rows, ",", "Audio,TEXT,Speaker").replace("\n", "\r\n"),
        "utf-8-sig",
    ),
    "korean excel": lambda rows: (sheet(rows, ",", "파일명,전사,화자") + ",,\n", "cp949"),
    "semicolons": lambda rows: (
        sheet(rows, ";", "sep=;\nFile Name;Sentence;Speaker ID", ""),
        "utf-8",
    ),
    "unicode text": lambda rows: (sheet(rows, "\t", "path\ttranscript\tspk"), "utf-16"),
    "title": lambda rows: (
        sheet(rows, ", ", "녹음 목록, 2026년,\n,,\n\naudio, text, speaker"),
        "utf-8",
    ),
    "macos": lambda rows: (
        nfd(sheet(rows, "|", "wav|text|speaker", "")).replace("\n", "\r"),
        "utf-8",
    ),
    "backslashes": lambda rows: (
        sheet(rows, ",", "audio,text,speaker").replace("/", "\\"),
        "utf-8",
    ),
    "drive": lambda rows: (
        sheet(rows, ",", "audio,text,speaker").replace("녹음", "D:\\일\\녹음"),
        "cp949",
    ),
    "wide digits": lambda rows: (
        sheet(rows, ",", "audio,text,speaker").replace("3시", "３시"),
        "utf-8",
    ),
    "json": lambda rows: (
        "\n\n".join(
            json.dumps({"audio_filepath": p, "duration": 1, "Text": t, "speaker": s})
            for p, t, s in rows
        ),
        "utf-8-sig",
    ),
}


@pytest.mark.parametrize("how", SAVED)
def test_a_list_as_people_save_it_gives_the_clean_ones_result(prepared, tmp_path, how):
    root = tmp_path / "내 말뭉치"
    clean = prepared("custom", trees.custom_list(root))
    assert speakers_by_split(clean) == {"train": 4, "dev": 1, "test": 1}
    assert clean["말_2"][1:] == ("3시에 예약 네", "화자1", 1)
    assert (
        prepared("custom", write(root / "saved.csv", *SAVED[how](trees.custom_rows(root)))) == clean
    )


def test_files_that_macos_named_and_a_folder_with_one_list(prepared, tmp_path):
    clean = prepared("custom", trees.custom_list(root := tmp_path / "corpus"))
    for path in [*root.glob("*/*.wav"), root / "녹음 파일"]:
        path.rename(path.with_name(nfd(path.name)))
    assert prepared("custom", root) == clean


def test_a_list_without_a_header_or_speakers_and_one_with_its_own_names(prepared, tmp_path):
    lines = "".join(f"{path}\t{text}\n" for path, text, _ in trees.custom_rows(tmp_path))
    found = prepared("custom", write(tmp_path / "a.txt", lines))
    assert sorted(split for split, *_ in found.values()) == ["dev", "test", *["train"] * 10]
    assert "biases" in prepared.err
    own = write(tmp_path / "b.tsv", f"소리\t받아쓰기\n{lines}")
    assert prepared("custom", own, "--audio-column=소리", "--text-column=받아쓰기") == found


def test_a_list_with_splits_ids_and_times(prepared, tmp_path):
    write_audio(tmp_path / "a.wav", hiss(5))
    rows = ",a.wav,하나,0,1,train\nmy id,a.wav,둘,0:01.5,0:04,Validation\n,a.wav,셋,4,,TEST\n"
    assert prepared(
        "custom", write(tmp_path / "a.csv", f"id,audio,text,start,end,split\n{rows}")
    ) == {
        "a-00000000": ("train", "하나", None, 1),
        "my_id": ("dev", "둘", None, 2.5),
        "a-00004000": ("test", "셋", None, 1),
    }


def test_a_folder_of_audio_with_a_text_beside_each(prepared, tmp_path):
    root = tmp_path / "corpus"
    for folder in ("wav/가", "wav/나/1일", "wav/다/1일", "wav/test/라"):
        for n in range(6):
            write_audio(root / nfd(folder) / f"{nfd('말')}{n}.WAV", hiss(), format="WAV")
            write(root / nfd(folder) / f"말{n}.txt", f"{n}번\r\n이에요\r\n", "utf-16")
    write(root / "README.txt", "notes")
    write(root / nfd("wav/test/라") / "lost.txt", "없는 소리")
    write_audio(root / nfd("wav/가") / "wordless.wav", hiss())
    found = prepared("custom", root)
    assert speakers_by_split(found) == {"train": 2, "dev": 1, "test": 1}
    assert found["wav-test-라-말3"] == ("test", "3번 이에요", "라", 1)
    assert found["lost"] == ("test", "없는 소리", "라", 0.01)
    assert len(found) == 25
    assert "wordless.wav: it has no transcript" in prepared.err


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("audio,text\na.wav,네, 맞아요\n", "a.csv:2: this row has more than 2 cells"),
        ('audio,text\na.wav,"네\nb.wav,아니요"\n', "a.csv:2: a double quote opens"),
        ("audio,text\na.wav,네\n./a.wav,아니요\n", "a 2 times"),
        ("file,path,text\na.wav,b.wav,네\n", "file and path could each be the audio"),
        ("소리,말\na.wav,네\n", "--text-column"),
        ("audio,text\n", "no utterance"),
        ("audio,text\na.wav,\n", "a has no text"),
        ("audio,text\na.wav,네\n", "a.wav is missing"),
        ("audio;text;start\na.wav;네;1,5\n", "a.csv:2: the start should be seconds"),
        ("audio,text,split\na.wav,네,other\n", "train, dev or test"),
        ('{"audio": "a.wav", "text": "네"}\n{"audio"\n', "a.csv:2: this line should be one JSON"),
    ],
)
def test_an_ambiguous_list_is_refused(kasr, tmp_path, text, message):
    assert message in kasr.refuses(
        "prepare", "custom", write(tmp_path / "a.csv", text), tmp_path / "out"
    )
    assert not (tmp_path / "out").exists()


def test_holding_out_parts_speakers_loses_nothing_and_ignores_the_order():
    chance = random.Random(0)
    for _ in range(200):
        sizes = [chance.choice([1, 3, 200]) for _ in range(chance.randint(3, 12))]
        items = [
            Utterance(f"{who}-{n}", __file__, "가", f"s{who}")
            for who, size in enumerate(sizes)
            for n in range(size)
        ]
        splits = hold_out({"train": items}, "dev", "test")
        speakers = [{one.speaker for one in own} for own in splits.values()]
        assert all(speakers)
        assert sum(map(len, speakers)) == len(sizes)
        assert sum(map(len, splits.values())) == len(items)
        assert hold_out({"train": items[::-1]}, "dev", "test")["test"] == splits["test"][::-1]
