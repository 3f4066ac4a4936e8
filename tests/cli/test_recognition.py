import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
import soxr

from kasr_cli.utils.tables import read_table
from tests.helpers import SMOKE, cer, kaldi_folder, snapshot, speech, write, write_audio

FILES = sorted(SMOKE.glob("dev/audio/*.opus"))


def test_decode_and_transcribe_agree_from_a_moved_folder(kasr, small, model, tmp_path):
    moved = shutil.copytree(model, tmp_path / "moved")
    kasr("decode", model, small.cuts, tmp_path / "hyp.txt")
    decoded = read_table(tmp_path / "hyp.txt")
    assert list(decoded) == [path.stem for path in FILES]
    assert all(entry.value for entry in decoded.values())
    lines = kasr("transcribe", moved, *FILES).out.splitlines()
    assert lines == [entry.value for entry in decoded.values()]


def test_decode_takes_the_audio_where_the_features_are_another_kind(kasr, small, model, tmp_path):
    kasr("features", small.cuts, tmp_path / "mfcc.jsonl", "--type", "mfcc")
    kasr("decode", model, tmp_path / "mfcc.jsonl", tmp_path / "a.txt")
    kasr("decode", model, small.cuts, tmp_path / "b.txt")
    assert (tmp_path / "a.txt").read_bytes() == (tmp_path / "b.txt").read_bytes()


def test_decode_works_again_only_if_the_model_changed(kasr, small, model, train_command, tmp_path):
    copy = shutil.copytree(model, tmp_path / "exp/model")
    command = ["decode", copy, small.features, tmp_path / "out/hyp.txt"]
    kasr(*command)
    before = snapshot(tmp_path / "out")
    kasr(*command)
    assert snapshot(tmp_path / "out") == before
    first = command[-1].read_bytes()
    shutil.rmtree(tmp_path / "exp")
    kasr(*train_command(tmp_path / "exp"))
    kasr(*command)
    assert command[-1].read_bytes() != first


def test_other_rates_and_channels_give_the_same_text(kasr, model, tmp_path):
    files = []
    for number in range(5):
        wide = soxr.resample(speech(number), 16000, 44100)
        path = tmp_path / f"말 {number}.wav"
        files.append(write_audio(path, np.stack([wide, wide], 1), 44100, subtype="FLOAT"))
    texts = [kasr("transcribe", model, *paths).out.splitlines() for paths in (FILES[:5], files)]
    assert cer(*texts) < 10


def test_a_bad_file_is_named_and_the_rest_go_on(kasr, model, tmp_path):
    broken = write(tmp_path / "[red]broken.wav", "no audio")
    assert "[red]broken.wav" in kasr.refuses("transcribe", model, broken)
    outcome = kasr.attempt("transcribe", model, broken, FILES[0])
    assert outcome.status == 1
    assert outcome.out == "\n" + kasr("transcribe", model, FILES[0]).out


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("model.yaml", b"format: 1", b"format: 2", "format version 2"),
        ("model.yaml", b"width: 64", b"width: 32", "does not fit"),
        ("model.safetensors", b"F32", b"", "damaged"),
    ],
)
def test_a_changed_model_folder_is_refused(kasr, model, tmp_path, name, old, new, message):
    copy = shutil.copytree(model, tmp_path / "model")
    (copy / name).write_bytes((copy / name).read_bytes().replace(old, new))
    assert message in kasr.refuses("transcribe", copy, FILES[0])


def test_an_experiment_folder_points_to_its_model(kasr, model):
    assert f"Its model is {model}" in kasr.refuses("transcribe", model.parent, FILES[0])


def test_info(kasr, small, model):
    def info(*arguments):
        return json.loads(kasr("info", *arguments, "--json").out)

    manifest = info(small.features)
    assert (manifest["cuts"], manifest["speakers"], manifest["features"]) == (40, 2, "fbank")
    config = model.parent / "experiment.yaml"
    assert info(model)["parameters"] == info(config, "--lang", small.lang)["parameters"] > 100_000
    assert kasr("info", model, "--get", "units", "--get", "model.encoder.width").out == "jamo\n64\n"


def test_an_output_never_takes_the_place_of_a_model_or_a_corpus(kasr, small, model, tmp_path):
    copy = shutil.copytree(model, tmp_path / "model")
    corpus = kaldi_folder(tmp_path / "corpus", {"a": "가"})
    write(tmp_path / "kaldi_lang/words.txt", "<eps> 0\n")
    before = snapshot(tmp_path)
    for hyp in (copy / "tokens.txt", corpus / "a.wav", small.cuts):
        assert "input" in kasr.refuses("decode", copy, small.cuts, hyp)
    assert "would be lost" in kasr.refuses("decode", copy, small.cuts, corpus / "text")
    for lang in (copy, tmp_path / "kaldi_lang"):
        assert "did not make" in kasr.refuses("lexicon", small.cuts, lang, "--units", "syllable")
    assert snapshot(tmp_path) == before


def test_an_export_decodes_stored_features_and_audio_without_torch(
    small, model, exported, tmp_path
):
    script = (
        "import sys; sys.modules['torch'] = None; from kasr_cli.cli import app; "
        "app._check_is_installed = lambda _: None; app.run(sys.argv[1:])"
    )
    for cuts in (small.features, small.cuts):
        command = ["decode", exported(model), cuts, tmp_path / "hyp"]
        subprocess.run([sys.executable, "-c", script, *command], check=True)
        assert len((tmp_path / "hyp").read_text("utf-8").split()) > 100


def test_bench_starts_up_with_the_language_model(
    kasr, small, model, exported, tmp_path, monkeypatch
):
    kasr("lm", small.cuts, "--out", lm := tmp_path / "lm")
    run = subprocess.run
    # It is gone by the time that the start-up is measured, in a new process.
    monkeypatch.setattr(subprocess, "run", lambda *a, **k: lm.unlink() or run(*a, **k))
    with pytest.raises(subprocess.CalledProcessError):
        kasr("bench", exported(model), min(SMOKE.glob("dev/audio/*")), "--lm", lm)
