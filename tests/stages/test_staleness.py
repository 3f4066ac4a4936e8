"""A stage stops if stage 1 has changed what its input was made from."""

import shutil

import pytest

from tests.helpers import hiss, kaldi_folder, write, write_audio


@pytest.fixture(params=["recorded", "of 0.1.0"])
def stages(request, kasr, small, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    kaldi_folder(tmp_path / "train", {"a": "가", "b": "나"})
    cuts, features = "w/data/cuts_train.jsonl.gz", "w/features/fbank/cuts_train.jsonl.gz"
    copies = "w/augmented/fbank_x1/cuts_train.jsonl.gz"
    commands = {
        1: "prepare kaldi train w/data",
        2: f"features {cuts} {features}",
        3: f"augment {features} {copies} --white",
        4: f"lexicon {cuts} w/lang/jamo",
        5: f"train {small.config} w/exp --train {copies} --dev {small.features} --lang w/lang/jamo",
        "lm": f"lm {cuts} --out w/lang/jamo/lm.arpa",
    }
    commands = {stage: command.split() for stage, command in commands.items()}
    for stage in (1, 2, 3, 4, "lm"):
        kasr(*commands[stage])
    if request.param == "of 0.1.0":
        for record in tmp_path.rglob("*.kasr"):
            record.unlink()
    return commands


@pytest.mark.parametrize("change", ["text", "audio"])
def test_each_stale_input_names_its_stage(kasr, stages, small, tmp_path, change):
    if change == "text":
        write(tmp_path / "train/text", "a 가\nb 다\n")
    else:  # The manifest stays the same.
        write_audio(tmp_path / "train/b.wav", hiss(seed=7))
    kasr(*stages[1])
    assert "--stage 2" in kasr.refuses(*stages[3])
    for stage in (2, 3, 4):
        assert f"--stage {stage}" in kasr.refuses(*stages[5])
        kasr(*stages[stage])
    kasr(*stages[5])
    decode = ["decode", "w/exp/model", small.features, "hyp", "--lm", "w/lang/jamo/lm.arpa"]
    assert "stage 4 (kasr lm)" in kasr.refuses(*decode)
    kasr(*stages["lm"])
    kasr(*decode)


def test_an_unchanged_corpus_and_a_copied_folder_are_not_stale(kasr, stages, tmp_path):
    assert "up to date" in kasr(*stages[1]).err
    shutil.copytree(tmp_path / "w", tmp_path / "copy", copy_function=shutil.copy)
    shutil.rmtree(tmp_path / "train")
    kasr(*(word.replace("w/", "copy/", 1) if word.startswith("w/") else word for word in stages[5]))
