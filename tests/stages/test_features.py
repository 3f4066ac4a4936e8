import os

import lhotse
import numpy as np
import pytest

from kasr_cli.audio.features import compute_features
from kasr_cli.audio.kinds import FeatureKind
from kasr_cli.manifests.cuts import load_features
from kasr_cli.manifests.manifest import read_manifest
from tests.helpers import RATE, hiss, kaldi_folder, snapshot, write, write_audio

# lilcom rounds to steps of 1/32.
COMPRESSION_ERROR = 0.02


@pytest.mark.parametrize("kind", FeatureKind)
def test_lhotse_reads_the_compressed_features(kasr, small, tmp_path, kind):
    kasr("features", small.cuts, tmp_path / "out.jsonl.gz", "--type", kind)
    cuts = lhotse.load_manifest(tmp_path / "out.jsonl.gz")
    lhotse.validate(cuts, read_data=True)
    assert len(cuts) == 40
    for cut in cuts:
        expected = compute_features(cut.load_audio()[0], kind)
        np.testing.assert_allclose(cut.load_features(), expected, atol=COMPRESSION_ERROR)
    stored = sum(path.stat().st_size for path in tmp_path.rglob("*.lca"))
    assert stored < sum(4 * cut.num_frames * cut.num_features for cut in cuts) / 2.5


def test_the_number_of_jobs_does_not_change_the_output(kasr, small, tmp_path):
    outputs = []
    for jobs in (1, 2):
        kasr("features", small.cuts, tmp_path / "out.jsonl.gz", "--jobs", jobs)
        outputs.append({path: path.read_bytes() for path in snapshot(tmp_path)})
        (tmp_path / "out.jsonl.gz").unlink()
    assert outputs[0] == outputs[1]


def test_a_second_run_writes_only_if_something_changed(kasr, tmp_path):
    folder = kaldi_folder(tmp_path / "train", {"a": "가"})
    kasr("prepare", "kaldi", folder, tmp_path)
    out = tmp_path / "features/out.jsonl"

    def run(*options):
        kasr("features", tmp_path / "cuts_train.jsonl.gz", out, *options)
        return lhotse.load_manifest(out)[0].load_features()

    first, before = run(), snapshot(out.parent)
    run()
    assert snapshot(out.parent) == before
    next(out.parent.rglob("*.lca")).unlink()
    assert np.array_equal(run(), first)
    write_audio(folder / "a.wav", hiss(seed=9))
    assert not np.array_equal(run(), first)
    assert run("--type", "mfcc").shape == (100, 40)
    assert len(list(out.parent.rglob("*.lca"))) == 1


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_broken_file_leaves_the_earlier_output_whole(kasr, tmp_path, jobs):
    folder = kaldi_folder(tmp_path / "train", {f"u{n}": "가" for n in range(70)}, 0.1)
    kasr("prepare", "kaldi", folder, tmp_path)
    command = ["features", "--jobs", jobs, "--max-skipped=0", tmp_path / "cuts_train.jsonl.gz"]
    kasr(*command, tmp_path / "old/out.jsonl.gz")
    before = snapshot(tmp_path / "old")
    write(folder / "u40.wav", "no longer audio")
    assert "u40.wav" in kasr.refuses(*command, tmp_path / "old/out.jsonl.gz")
    assert snapshot(tmp_path / "old") == before
    assert "u40.wav" in kasr.refuses(*command, tmp_path / "new/out.jsonl.gz")
    assert not (tmp_path / "new").exists()


def test_cuts_that_lhotse_made(kasr, tmp_path):
    stereo = np.stack([hiss(2, 0, 48000), hiss(2, 1, 48000)], axis=1)
    recording = lhotse.Recording.from_file(write_audio(tmp_path / "a.wav", stereo, 48000))
    right = lhotse.MonoCut("right", 0.5, 1, channel=1, recording=recording)
    mono = lhotse.Recording.from_file(write_audio(tmp_path / "b.wav", hiss())).to_cut()
    lhotse.CutSet([right, mono.perturb_speed(1.1)]).to_file(tmp_path / "in.jsonl.gz")
    kasr("features", tmp_path / "in.jsonl.gz", tmp_path / "out.jsonl.gz")
    cuts = lhotse.load_manifest(tmp_path / "out.jsonl.gz")
    lhotse.validate(cuts, read_data=True)
    for cut in cuts:
        # The two resamplers differ near the top of the band.
        difference = cut.load_features() - lhotse.Fbank().extract(cut.load_audio(), RATE)
        assert np.abs(difference[1:-1, :70]).mean() < 0.05


def test_a_manifests_command_is_not_run(kasr, tmp_path):
    source = lhotse.AudioSource("command", [0], f"touch {tmp_path}/ran")
    cut = lhotse.Recording("a", [source], RATE, RATE, 1.0).to_cut()
    lhotse.CutSet([cut]).to_file(tmp_path / "in.jsonl")
    assert "command" in kasr.refuses("features", tmp_path / "in.jsonl", tmp_path / "out.jsonl")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("in.jsonl.gz", "plain", "damaged"),
        ("in.jsonl", "", "no cuts"),
        ("in.jsonl", '\n{"id": "a", "sources": []}', "in.jsonl:2: this is not a lhotse cut"),
        ("in.jsonl", '{"type": "MixedCut"}', "MixedCut"),
        ("in.jsonl", '{"type": "MonoCut", "id": "a", "duration": 1}\n' * 2, "twice"),
        ("in.jsonl", '{"type": "MonoCut", "id": "a", "duration": 1}', "cannot read the cut a"),
        ("in.txt", "a 가", "no cut manifest"),
    ],
)
def test_what_is_no_manifest_is_refused(kasr, tmp_path, name, text, message):
    assert message in kasr.refuses("features", write(tmp_path / name, text), tmp_path / "o.jsonl")


def test_a_failed_rerun_on_the_same_inputs_keeps_the_earlier_features(kasr, tmp_path):
    folder = kaldi_folder(tmp_path / "train", {"a": "가"})
    kasr("prepare", "kaldi", folder, tmp_path)
    command = ["features", tmp_path / "cuts_train.jsonl.gz", tmp_path / "out/f.jsonl"]
    kasr(*command)
    (tmp_path / "out/.f.jsonl.stamp").unlink()
    before, audio = snapshot(tmp_path / "out"), folder / "a.wav"
    was = audio.stat()
    audio.write_bytes(bytes(was.st_size))
    os.utime(audio, ns=(was.st_atime_ns, was.st_mtime_ns))
    assert "a.wav" in kasr.refuses(*command)
    assert snapshot(tmp_path / "out") == before


@pytest.mark.parametrize("seconds", [0.5, 2])
def test_audio_replaced_after_stage_1_is_noticed(kasr, tmp_path, seconds):
    kasr("prepare", "kaldi", kaldi_folder(tmp_path / "train", {"a": "가"}), tmp_path)
    write_audio(tmp_path / "train/a.wav", hiss(seconds))
    message = kasr.refuses("features", tmp_path / "cuts_train.jsonl.gz", tmp_path / "f.jsonl")
    assert "stage 1" in message


def test_an_output_whose_data_the_input_needs_is_refused(kasr, small, tmp_path):
    first, second = tmp_path / "가.jsonl", tmp_path / "b.jsonl"
    kasr("augment", small.cuts, first, "--white")
    kasr("features", first, second)
    assert "needs its data" in kasr.refuses("features", second, first)


def test_kasr_reads_stored_features_as_lhotse_does(kasr, tmp_path):
    kasr(
        "prepare",
        "kaldi",
        kaldi_folder(tmp_path / "train", {"a": "가", "b": "나"}, 12.345),
        tmp_path,
    )
    kasr("features", tmp_path / "cuts_train.jsonl.gz", tmp_path / "f.jsonl")
    a, b = lhotse.load_manifest(tmp_path / "f.jsonl")
    cuts = [a, b, b.truncate(offset=6, duration=2), b.truncate(duration=3)]
    lhotse.CutSet(cuts).to_file(tmp_path / "parts.jsonl")
    for cut, row in zip(cuts, read_manifest(tmp_path / "parts.jsonl"), strict=True):
        np.testing.assert_array_equal(load_features(row, FeatureKind.FBANK), cut.load_features())
