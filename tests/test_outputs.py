"""The guard that every output goes through."""

import os
import shutil
import threading

import lhotse
import pytest

from kasr_cli.utils.outputs import lock
from tests.helpers import SMOKE, kaldi_folder, snapshot, write
from tests.processes import start, status_of, wait_until

TEXT = SMOKE / "dev/text"
# Each command, and the file that it writes under `out`.
COMMANDS = {
    "prepare": ("prepare kaldi {dev} {out}", "cuts_dev.jsonl.gz"),
    "prepare's list": ("prepare kaldi {dev} {out}", "skipped_dev.txt"),
    "features": ("features {cuts} {out}/a.jsonl", "a.jsonl"),
    "augment": ("augment {cuts} {out}/a.jsonl --white", "a.jsonl"),
    "lexicon": ("lexicon {cuts} {out}", "unpronounced.txt"),
    "lm": ("lm {cuts} --out {out}/lm", "lm"),
    "decode": ("decode {model} {features} {out}/text", "text"),
    "nbest": ("decode {model} {features} {out}/a --method=beam --nbest=2", "a.nbest.jsonl"),
    "json": ("score {cuts} {dev}/text --out {out}/a", "a"),
    "csv": ("score {cuts} {dev}/text --csv {out}/a", "a"),
    "html": ("score {cuts} {dev}/text --html {out}/a", "a"),
    "align": ("align {model} {features} {out}/a.jsonl", "a.jsonl"),
    "ctm": ("align {model} {features} {out}/a.jsonl --ctm {out}/a.ctm", "a.ctm"),
    "export": ("export {model} {out}", "tokens.txt"),
}


@pytest.fixture
def command(small, model, tmp_path):
    places = vars(small) | {"dev": SMOKE / "dev", "model": model, "out": tmp_path}
    return lambda name: [word.format(**places) for word in COMMANDS[name][0].split()]


@pytest.mark.parametrize("name", COMMANDS)
def test_a_strangers_file_needs_overwrite_and_kasrs_own_does_not(kasr, command, tmp_path, name):
    file = write(tmp_path / COMMANDS[name][1], "a 내 파일\n")
    before = snapshot(tmp_path)
    assert f"{file} exists" in kasr.refuses(*command(name))
    assert snapshot(tmp_path) == before
    kasr(*command(name), "--overwrite")
    written = file.read_bytes()
    assert "내 파일".encode() not in written
    for stamp in tmp_path.glob(".*.stamp"):
        stamp.unlink()
    kasr(*command(name))
    assert file.read_bytes() == written
    write(file, "a 고친 파일\n")
    assert "--overwrite" in kasr.refuses(*command(name))


def test_an_input_is_never_replaced_under_any_name(kasr, model, tmp_path):
    folder = kaldi_folder(tmp_path / "dev", {"a": "가"})
    kasr("prepare", "kaldi", folder, tmp_path)
    cuts, text, copy = tmp_path / "cuts_dev.jsonl.gz", folder / "text", tmp_path / "model"
    shutil.copytree(model, copy)
    os.link(text, hard := tmp_path / "hard")
    (soft := tmp_path / "soft").symlink_to(folder / "a.wav")
    names = write(tmp_path / "a.txt", "가\n")
    before = snapshot(tmp_path)
    for command in [
        ["score", text, text, "--csv", hard],
        ["score", text, text, "--lang", copy, "--out", copy / "tokens.txt"],
        ["decode", copy, cuts, soft],
        ["decode", copy, cuts, names, "--hotwords", names],
        ["decode", copy, cuts, copy / "model.yaml"],
        ["align", copy, cuts, tmp_path / "b.jsonl", "--ctm", cuts],
        ["lm", text, "--out", hard],
        ["export", copy, copy],
        ["transcribe", copy, folder / "a.wav", "--out-dir", tmp_path, "--hotwords", names],
    ]:
        assert "is an input too" in kasr.refuses(*command, "--overwrite")
    assert snapshot(tmp_path) == before


def test_one_commands_output_is_a_stranger_to_another(kasr, small, model, tmp_path):
    kasr("prepare", "kaldi", SMOKE / "dev", tmp_path)
    kasr("decode", model, small.features, hyp := tmp_path / "hyp")
    kasr("lm", small.cuts, "--out", lm := tmp_path / "lm")
    assert "would be lost" in kasr.refuses("features", small.cuts, tmp_path / "cuts_dev.jsonl.gz")
    assert "would be lost" in kasr.refuses("score", TEXT, TEXT, "--csv", hyp)
    assert "would be lost" in kasr.refuses("decode", model, small.features, lm)


def test_a_users_file_beside_the_hypotheses_stays(kasr, small, model, tmp_path):
    mine = write(tmp_path / "hyp.nbest.jsonl", "mine")
    for options in ([], ["--method=beam"]):
        kasr("decode", model, small.features, tmp_path / "hyp", *options)
    assert mine.read_text() == "mine"


@pytest.mark.slow
def test_a_second_run_waits_and_finds_the_work_done(kasr, small, tmp_path):
    out, log = tmp_path / "out/a.jsonl.gz", tmp_path / "log"
    with lock(out):
        runs = [start(["features", small.cuts, out], write(log, "")) for _ in range(3)]
        wait_until(lambda: log.read_text().count("Waiting for another run") == 3)
    assert list(map(status_of, runs)) == [0, 0, 0]
    assert log.read_text().count("is up to date") == 2
    lhotse.validate(lhotse.load_manifest(out), read_data=True)
    assert not list(out.parent.glob("*.lock"))


def test_the_lock_admits_one_at_a_time_though_its_file_comes_and_goes(tmp_path):
    inside, most = [], []

    def work():
        for _ in range(30):
            with lock(tmp_path / "a"):
                inside.append(0)
                threading.Event().wait(0.001)
                most.append(len(inside))
                inside.pop()

    threads = [threading.Thread(target=work) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert most == [1] * 120


def test_an_empty_file_may_go_and_notes_in_a_report_may_not(kasr, tmp_path):
    command = ["score", TEXT, TEXT, "--csv", report := write(tmp_path / "a.csv", "")]
    kasr(*command)
    report.write_bytes(report.read_bytes() + b"my,notes")
    assert "has changed" in kasr.refuses(*command)
