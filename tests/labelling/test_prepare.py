"""Stage 1 on manifests as `kasr label` writes them."""

import json
import random
import shutil

import pytest

from kasr_cli.labelling.cuts import Label
from kasr_cli.manifests.entries import mono_recording
from kasr_cli.manifests.manifest import read_manifest, write_manifest
from kasr_cli.stages.layout import dropped_beside
from tests.helpers import RATE, hiss, random_hangul, write, write_audio

SENTENCE = "이 문장은 평가에도 들어 있는 문장입니다"


def labelled(folder, recordings, seconds=10, store="store"):
    """Each second is a cut, and every fifth is dropped. The audio was converted into `store`."""
    kept, dropped, chance = [], [], random.Random(0)
    for name, seed in recordings.items():
        origin = write_audio(folder / f"in/{name}.wav", hiss(seconds, seed))
        audio = write_audio(folder / f"{store}/{name}.flac", hiss(seconds, seed))
        recording = mono_recording(name, audio, seconds * RATE)
        for at in range(seconds):
            text = SENTENCE if (name, at) == ("b", 0) else f"{random_hangul(chance)} 3개"
            label = Label(at, at + 1, text, "unsure" * (at % 5 == 4), 0.9)
            (dropped if label.dropped else kept).append(label.as_cut(recording, origin, "teacher"))
    write_manifest(cuts := folder / f"{store}.jsonl.gz", kept)
    write_manifest(dropped_beside(cuts), dropped)
    return cuts


def ids(folder):
    found = {path.name[5:-9]: read_manifest(path) for path in folder.glob("cuts_*.jsonl.gz")}
    return {split: [row.id for row in rows] for split, rows in found.items()}


def test_whole_recordings_are_held_out_wherever_they_are_stored_and_copies_go(kasr, tmp_path):
    recordings = {f"r{n}": n for n in range(12)} | {f"r{n}_copy": n for n in range(12)}
    for store in "xy":
        outcome = kasr(
            "prepare",
            "custom",
            labelled(tmp_path, recordings, store=store),
            tmp_path / f"{store}_data",
        )
    assert "120 labelled cuts that are copies" in outcome.err
    found = ids(tmp_path / "x_data")
    assert found == ids(tmp_path / "y_data")
    train, dev, test, rest = (
        {name.partition("-")[0] for name in found[split]}
        for split in ("train", "dev", "test", "untranscribed")
    )
    assert (len(train), len(dev), len(test), len(train | dev | test), rest) == (10, 1, 1, 12, train)


@pytest.mark.parametrize("count", [1, 3])
def test_a_few_long_recordings_are_held_out_in_parts(kasr, tmp_path, count):
    kasr("prepare", "custom", labelled(tmp_path, {f"r{n}": n for n in range(count)}, 100), tmp_path)
    sizes = {split: len(found) for split, found in ids(tmp_path).items()}
    assert (sizes["train"] >= 0.75 * 80 * count, sizes["untranscribed"]) == (True, 20 * count)


def test_cuts_join_train_without_what_the_corpus_has(kasr, tmp_path):
    cuts = labelled(tmp_path, {"a": 1, "b": 2, "c": 3})
    shutil.copy(tmp_path / "in/a.wav", tmp_path / "copy.wav")
    write_audio(tmp_path / "clip.wav", hiss(1, 9))
    rows = ["copy.wav,가,test,2.5,4.5", f"clip.wav,{SENTENCE},dev,0,1", "in/c.wav,다,train,0,10"]
    corpus = write(tmp_path / "list.csv", "\n".join(["audio,text,split,start,end", *rows]))
    command = "prepare", "custom", corpus, (data := tmp_path / "data")
    kasr(*command, "--labelled", cuts, "--side=pronunciation")
    seconds = {"a": [0, 1, 5, 6, 7, 8], "b": [1, 2, 3, 5, 6, 7, 8]}
    found = ids(data)
    assert found["train"][1:] == [f"{x}-{1000 * at:08}" for x in seconds for at in seconds[x]]
    assert found["untranscribed"] == ["a-00009000", "b-00004000", "b-00009000"]
    last = read_manifest(data / "cuts_train.jsonl.gz")[-1]
    assert (last.text[-3:], last.labelled_by) == ("세 개", "teacher")
    assert {row.text for row in read_manifest(data / "cuts_untranscribed.jsonl.gz")} == {None}
    kasr(*command)
    assert "untranscribed" not in ids(data)


@pytest.mark.parametrize("encoding", ["utf-8", "cp949", "utf-16"])
def test_a_list_in_json_lines_is_no_manifest(kasr, tmp_path, encoding):
    rows = [
        {"audio": write_audio(tmp_path / f"{n}.wav", hiss(1, n)).name, "text": "가", "type": "회의"}
        for n in range(3)
    ]
    text = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
    kasr("prepare", "custom", write(tmp_path / "list.jsonl", text, encoding), tmp_path)
    assert sum(map(len, ids(tmp_path).values())) == 3
