"""The teacher is the small model, which has learnt these very utterances."""

import json
import shutil
import subprocess
from types import SimpleNamespace

import lhotse
import numpy as np
import pytest

from kasr_cli.manifests.cuts import load_samples
from kasr_cli.manifests.manifest import read_manifest
from kasr_cli.runtime.recognizer import Recognizer
from tests.helpers import (
    RATE,
    ROOT,
    WITH_KASR,
    cer,
    hiss,
    save_whisper,
    snapshot,
    write,
    write_audio,
    write_media,
)

TRUSTING = "--min-confidence=0"


@pytest.fixture(scope="module")
def talks(small, tmp_path_factory):
    """Four recordings of ten utterances each."""
    folder, rows, times = tmp_path_factory.mktemp("talks"), read_manifest(small.cuts), []
    for number in range(4):
        parts = [np.pad(load_samples(row), (0, RATE)) for row in rows[10 * number :][:10]]
        times.append(np.cumsum([0, *map(len, parts)]) / RATE)
        if number:
            write_audio(folder / f"talk{number}.wav", np.concatenate(parts))
        else:
            write_media(folder / "talk0.mka", np.concatenate(parts), RATE, "flac")
    return SimpleNamespace(folder=folder, texts=[row.text for row in rows], times=times)


@pytest.fixture(scope="module")
def labelled(kasr, model, talks, tmp_path_factory):
    folder = tmp_path_factory.mktemp("labelled")
    kasr("label", model, talks.folder, folder / "all.jsonl.gz", TRUSTING)
    shutil.copy(folder / ".all.jsonl.gz.hypotheses", folder / ".some.jsonl.gz.hypotheses")
    confidences = [
        x.fields()["custom"]["confidence"] for x in read_manifest(folder / "all.jsonl.gz")
    ]
    half = f"--min-confidence={np.median(confidences)}"
    kasr("label", model, talks.folder, folder / "some.jsonl.gz", half)
    return SimpleNamespace(all=folder / "all.jsonl.gz", some=folder / "some.jsonl.gz")


def test_without_text_each_utterance_gets_the_teachers(model, talks, labelled):
    rows, cuts = read_manifest(labelled.all), lhotse.load_manifest(labelled.all)
    assert cer(talks.texts, [row.text for row in rows]) < 30
    assert {cut.labelled_by for cut in cuts} == {str(model)}
    lhotse.validate(cuts, read_data=True)
    kept, dropped = map(
        read_manifest, [labelled.some, labelled.some.with_suffix(".gz.dropped.jsonl.gz")]
    )
    assert sorted(row.id for row in kept + dropped) == [row.id for row in rows]
    assert {(row.text, row.labelled_by) for row in dropped} == {(None, None)}
    listed = labelled.some.with_suffix(".gz.skipped.txt").read_text()
    assert listed.count("the teacher's confidence is low: ") == len(dropped)


@pytest.mark.parametrize("ending", ["txt", "srt"])
def test_the_users_sentences_find_their_places(kasr, model, talks, tmp_path, ending):
    shutil.copy(talks.folder / "talk1.wav", tmp_path)
    said, times = talks.texts[10:20], talks.times[1]
    lines = [*said[:3], *said[4:7], "이 문장은 아무도 말하지 않았습니다", *said[8:]]
    late = [f"00:{int(x + 9) // 60:02}:{int(x + 9) % 60:02},000" for x in times]
    cues = "".join(f"{late[at]} --> {late[at + 1]}\n{x}\n\n" for at, x in enumerate(lines))
    write(tmp_path / f"talk1.{ending}", ". ".join(lines) if ending == "txt" else cues, "cp949")
    outcome = kasr("label", model, tmp_path, out := tmp_path / "work/cuts.jsonl")
    rows = read_manifest(out)
    assert len(rows) >= 6
    assert f"{len(rows)} of your 9 sentences found" in outcome.err
    for row in rows:
        at = int(np.searchsorted(times, (start := row.fields()["start"]) + row.duration / 2)) - 1
        assert (row.text, row.labelled_by) == (said[at], None)
        assert at not in (3, 7)
        assert start == pytest.approx(times[at], abs=0.4)
        assert start + row.duration == pytest.approx(times[at + 1] - 1, abs=0.5)
    assert "not said as written: 이 문장은" in out.with_suffix(".jsonl.skipped.txt").read_text()


def test_it_resumes_and_labels_only_what_is_new(
    kasr, model, talks, labelled, tmp_path, monkeypatch
):
    source = shutil.copytree(talks.folder, tmp_path / "in")
    command = "label", model, source, (out := tmp_path / "cuts.jsonl"), TRUSTING
    real, heard = Recognizer.segments, []

    def stopping(self, pieces):
        if len(heard) == 2:
            heard.append([])
            raise MemoryError
        heard.append(pieces)
        return real(self, pieces)

    monkeypatch.setattr(Recognizer, "segments", stopping)
    kasr.refuses(*command)
    assert not out.exists()
    kasr(*command)
    assert [x[:3] for x in read_manifest(out)] == [x[:3] for x in read_manifest(labelled.all)]
    assert "up to date" in kasr(*command).err
    converted = snapshot(tmp_path / "cuts.jsonl.store/audio")
    (source / "talk1.wav").rename(source / "moved.wav")
    write(source / "broken.mp3", "no audio")
    write_audio(source / "hiss.wav", hiss(5))
    assert "broken.mp3" in kasr(*command).err
    assert (sum(map(len, heard)), len(read_manifest(out))) == (40, 40)
    assert snapshot(tmp_path / "cuts.jsonl.store/audio") == converted != {}
    shutil.rmtree(tmp_path / "cuts.jsonl.store")
    assert "up to date" not in kasr(*command).err


def test_mistakes_are_named(kasr, model, tmp_path):
    out = tmp_path / "out/cuts.jsonl"
    assert "is missing" in kasr.refuses("label", model, tmp_path / "gone", out)
    assert "has no audio" in kasr.refuses("label", model, tmp_path, out)
    write(tmp_path / "a.wav", "no audio")
    assert "No recording can be read" in kasr.refuses("label", model, tmp_path, out)
    write_audio(tmp_path / "a.wav", hiss(3))
    assert "without speech" in kasr.refuses("label", model, tmp_path, out)
    write(out, "mine")
    assert "would be lost" in kasr.refuses("label", model, tmp_path, out)


def test_a_score_on_model_labelled_cuts_says_so(kasr, model, labelled, train_command, tmp_path):
    kasr("prepare", "custom", labelled.some, tmp_path)
    kasr("features", tmp_path / "cuts_test.jsonl.gz", tmp_path / "features.jsonl")
    kasr("augment", tmp_path / "features.jsonl", cuts := tmp_path / "noisy.jsonl", "--white")
    assert all(row.labelled_by for row in read_manifest(cuts))
    kasr("decode", model, cuts, hyp := tmp_path / "hyp")
    note = f"measure agreement with {model}"
    assert note in kasr("score", cuts, hyp, "--html", tmp_path / "a.html").out
    assert note in json.loads(kasr("score", cuts, hyp, "--json").out)["note"]
    assert note in (tmp_path / "a.html").read_text()
    assert note in kasr(*train_command(tmp_path / "exp", "training.epochs=1", dev=cuts)).err


def test_the_custom_recipe_needs_only_recordings(model, talks, tmp_path):
    save_whisper(tmp_path / "whisper")
    whisper = f"source={tmp_path}/whisper", "width=128", "layers=2", "tuned_layers=2"
    settings = ["training.epochs=1", "model.encoder.layers=1", "recipe.copies=0"]
    settings += [f"model.pretrained.{setting}" for setting in whisper]
    command = [ROOT / "recipes/custom/run.sh", "--untranscribed", talks.folder, "--teacher", model]
    command += ["--work", tmp_path, "--jobs=1", "--lm=none", *(f"--set={x}" for x in settings)]
    result = subprocess.run(command, capture_output=True, text=True, env=WITH_KASR)
    assert result.returncode == 0, result.stderr
    *_, streamed, note = result.stdout.splitlines()
    assert streamed.startswith("Export in int8, streamed at 320 ms")
    assert f"agreement with {model}" in note
