import json
import shutil

import numpy as np
import pytest
import torch
from filelock import FileLock
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from kasr_cli.manifests.manifest import read_manifest
from kasr_cli.models.description import read_description
from kasr_cli.models.folder import load_model, load_weights
from kasr_cli.training.dev import DevSet
from tests.helpers import hiss, kaldi_folder, snapshot, write, write_audio

pytestmark = pytest.mark.slow

RANDOMISED = (
    "augment={consistency: 0.2, tempo: 0.1, audio: {white: true}}",
    "augment.spec_augment.frequency_masks=1",
    "training.schedule=linear",
)


def weights(experiment):
    return (experiment / "model/model.safetensors").read_bytes()


def test_it_learns_and_reports_the_cer_that_decode_and_score_give(kasr, small, model, tmp_path):
    kasr("decode", model, small.features, tmp_path / "hyp.txt")
    cer = json.loads(kasr("score", small.cuts, tmp_path / "hyp.txt", "--json").out)["cer"]["rate"]
    assert cer < 30
    assert read_description(model).trained.dev_cer == round(cer, 2)


def test_tensorboard_reads_the_log(model):
    board = EventAccumulator(str(model.parent / "tensorboard")).Reload()
    assert len(board.Scalars("dev/cer")) == read_description(model).trained.epochs
    losses = [event.value for event in board.Scalars("train/loss")]
    assert losses[-1] < losses[0] / 3


@pytest.mark.parametrize(
    "setting", ["training.optimizer=adam", "training.optimizer=muon", "training.precision=bfloat16"]
)
def test_a_stopped_training_resumes_to_the_same_weights(kasr, train_command, tmp_path, setting):
    settings = ("training.precision=float32", *RANDOMISED, setting)
    kasr(*train_command(tmp_path / "whole", *settings))
    stopped = kasr(*train_command(tmp_path / "parts", *settings, "training.max_minutes=1e-9"))
    assert "Stopped by the limit" in stopped.err
    assert read_description(tmp_path / "parts/model").trained.steps == 1
    assert "Resuming at step 1 " in kasr(*train_command(tmp_path / "parts", *settings)).err
    assert weights(tmp_path / "parts") == weights(tmp_path / "whole")


def test_more_epochs_go_on_and_another_seed_does_not_repeat(kasr, train_command, tmp_path):
    kasr(*train_command(tmp_path / "whole"))
    kasr(*train_command(tmp_path / "parts", "training.epochs=1"))
    kasr(*train_command(tmp_path / "parts"))
    kasr(*train_command(tmp_path / "other", "training.seed=1"))
    assert weights(tmp_path / "parts") == weights(tmp_path / "whole") != weights(tmp_path / "other")


def test_a_finished_training_is_left_alone(kasr, train_command, tmp_path):
    def state():
        return {path: was for path, was in snapshot(tmp_path).items() if path.name != ".lock"}

    kasr(*train_command(tmp_path))
    before = state()
    assert "up to date" in kasr(*train_command(tmp_path)).err
    assert "up to date" in kasr(*train_command(tmp_path, "training.epochs=1")).err
    assert state() == before
    shutil.rmtree(tmp_path / "checkpoints")
    before = state()
    assert "up to date" in kasr(*train_command(tmp_path)).err
    assert "training.epochs was 2" in kasr.refuses(*train_command(tmp_path, "training.epochs=3"))
    assert state() == before


def test_another_training_is_not_overwritten(kasr, train_command, small, tmp_path):
    experiment = tmp_path / "exp"
    kasr(*train_command(experiment))
    before = weights(experiment)
    message = kasr.refuses(*train_command(experiment, "model.encoder.width=32"))
    assert "model.encoder.width was 16 and is now 32" in message
    assert "another folder" in message
    assert "--train differs" in kasr.refuses(*train_command(experiment), "--train", small.features)
    kasr("lexicon", small.cuts, tmp_path / "lang", "--units", "syllable")
    assert "--lang differs" in kasr.refuses(*train_command(experiment, lang=tmp_path / "lang"))
    with FileLock(experiment / ".lock"):
        assert "is running" in kasr.refuses(*train_command(experiment))
    assert weights(experiment) == before


@pytest.mark.parametrize("name", ["model/notes.txt", "experiment.yaml", "train.log", "inputs.json"])
def test_a_users_file_in_the_experiment_folder_is_kept(kasr, train_command, tmp_path, name):
    write(tmp_path / name, "mine")
    assert "unknown origin" in kasr.refuses(*train_command(tmp_path))
    assert (tmp_path / name).read_text() == "mine"


def test_changed_noise_and_a_damaged_checkpoint_are_refused(kasr, train_command, tmp_path):
    noise = write_audio(tmp_path / "noise.wav", hiss())
    command = train_command(tmp_path / "exp", f"augment.audio.noise={noise}", "training.epochs=1")
    kasr(*command)
    write(tmp_path / "exp/checkpoints/last.pt", "hello")
    assert "last.pt is damaged" in kasr.refuses(*command)
    write_audio(noise, hiss(2))
    assert "augment.audio differs" in kasr.refuses(*command)


@pytest.mark.parametrize(("cer_of_average", "epochs"), [(5, [2, 4]), (15, [2])])
def test_the_best_epochs_are_averaged_unless_dev_prefers_one(
    kasr, train_command, tmp_path, monkeypatch, cer_of_average, epochs
):
    cers = iter([50, 10, 40, 20, cer_of_average])
    monkeypatch.setattr(DevSet, "error", lambda *_: next(cers))
    kasr(*train_command(tmp_path, "training.epochs=4"))
    kept = sorted(path.stem for path in tmp_path.glob("checkpoints/epoch-*"))
    assert kept == ["epoch-2", "epoch-4"]
    parts = [load_weights(tmp_path / f"checkpoints/epoch-{n}.safetensors") for n in epochs]
    for name, value in load_weights(tmp_path / "model/model.safetensors").items():
        torch.testing.assert_close(value, sum(part[name] for part in parts) / len(parts))


def test_without_averaging_the_last_weights_are_the_model(
    kasr, train_command, tmp_path, monkeypatch
):
    cers = iter([10, 50, 50])
    monkeypatch.setattr(DevSet, "error", lambda *_: next(cers))
    kasr(*train_command(tmp_path, "training.average=0"))
    last = torch.load(tmp_path / "checkpoints/last.pt")["model"]
    torch.testing.assert_close(load_weights(tmp_path / "model/model.safetensors"), dict(last))
    assert not list(tmp_path.glob("checkpoints/epoch-*"))


def test_utterances_too_short_for_their_labels_are_named(kasr, train_command, tmp_path):
    # 0.2 s gives 5 output frames. 아아아 needs 5, with the blanks between its repeats.
    texts = {"fits": "아아아", "repeats": "아아아아", "wordy": "안녕하세요"}
    kasr("prepare", "kaldi", kaldi_folder(tmp_path / "train", texts, 0.2), tmp_path)
    kasr("features", tmp_path / "cuts_train.jsonl.gz", tmp_path / "fbank.jsonl")
    outcome = kasr(*train_command(tmp_path / "exp", cuts=tmp_path / "fbank.jsonl"))
    assert "2 left out as too short" in outcome.err
    assert "not finite" not in outcome.err
    lines = (tmp_path / "exp/skipped.txt").read_text().splitlines()
    assert [line.split()[0] for line in lines] == ["repeats", "wordy"]


def test_a_diverged_training_stops(kasr, train_command, tmp_path):
    settings = ["training.learning_rate=1e30", "training.batch_seconds=3"]
    assert "diverged" in kasr.refuses(*train_command(tmp_path / "exp", *settings))
    assert "is skipped" in (tmp_path / "exp/train.log").read_text()
    kasr(*train_command(tmp_path / "exp"))


def test_the_longest_utterance_of_stage_1_is_trained_on(kasr, train_command, tmp_path):
    folder = kaldi_folder(tmp_path / "train", {"long": "가", "short": "나"})
    write_audio(folder / "long.wav", hiss(119))
    kasr("prepare", "kaldi", folder, tmp_path)
    kasr("features", tmp_path / "cuts_train.jsonl.gz", tmp_path / "f.jsonl")
    kasr("augment", tmp_path / "f.jsonl", cuts := tmp_path / "a.jsonl", "--speed=0.9")
    assert "4 utterances" in kasr(*train_command(tmp_path / "new", cuts=cuts)).err
    # An experiment that began with a lower limit, which was 0.1.0's default, keeps it.
    kasr(*train_command(tmp_path / "old", "training.max_utterance_seconds=40", cuts=cuts))
    assert "Resuming" in kasr(*train_command(tmp_path / "old", "training.epochs=3", cuts=cuts)).err


def test_a_time_limit_that_was_not_reached_may_go_from_a_final_model(kasr, train_command, tmp_path):
    for minutes, status in [(99, 0), (1e-9, 1)]:
        kasr(
            *train_command(experiment := tmp_path / str(status), f"training.max_minutes={minutes}")
        )
        shutil.rmtree(experiment / "checkpoints")
        assert kasr.attempt(*train_command(experiment)).status == status


@pytest.mark.parametrize("workers", [0, 1])
def test_lost_features_name_their_stage(kasr, train_command, small, tmp_path, workers):
    kasr("features", small.cuts, tmp_path / "fbank.jsonl")
    shutil.rmtree(tmp_path / "fbank.jsonl.store")
    settings = [f"training.workers={workers}", "model.frontend.normalization=instance"]
    command = train_command(tmp_path / "exp", *settings, cuts=tmp_path / "fbank.jsonl")
    assert "stage 2" in kasr.refuses(*command)
    assert not (tmp_path / "exp").exists()


def test_mistakes_leave_no_experiment(kasr, train_command, small, tmp_path):
    experiment = tmp_path / "exp"
    assert "Stage 2" in kasr.refuses(*train_command(experiment, cuts=small.cuts))
    assert "--type mfcc" in kasr.refuses(*train_command(experiment, "features=mfcc"))
    assert "Stage 4" in kasr.refuses(*train_command(experiment, lang=tmp_path / "lang"))
    assert "unknown key" in kasr.refuses(*train_command(experiment, "model.encodr.width=8"))
    assert "nowhere" in kasr.refuses(*train_command(experiment, "augment.audio.noise=nowhere"))
    assert list(tmp_path.iterdir()) == []


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_a_gpu_is_chosen_and_its_checkpoint_resumes_on_the_cpu(kasr, train_command, tmp_path):
    assert "on cuda" in kasr(*train_command(tmp_path, "training.device=auto")).err
    assert "on cpu" in kasr(*train_command(tmp_path, "training.epochs=3")).err


def test_an_empty_model_folder_is_no_result(kasr, train_command, tmp_path):
    (tmp_path / "model").mkdir()
    assert "Epoch 2/2" in kasr(*train_command(tmp_path)).err


def test_the_prior_lowers_common_labels_in_the_saved_model(kasr, train_command, small, tmp_path):
    for scale in (0, 0.5):
        kasr(*train_command(tmp_path / str(scale), f"training.prior_scale={scale}"))
    (plain, units), (divided, _) = (load_model(tmp_path / x / "model") for x in ("0", "0.5"))
    shifts = (divided.head.projection.bias - plain.head.projection.bias).detach().numpy()
    texts = [row.text for row in read_manifest(small.cuts)]
    counts = np.bincount(np.concatenate(list(map(units.encode, texts))), minlength=len(units))
    shares = counts / counts.sum()
    assert shifts[0] == 0
    assert shifts @ shares == pytest.approx(0, abs=1e-5)
    assert np.ptp(shifts[1:] + 0.5 * np.log(shares[1:] + 0.001)) < 1e-5
    assert "for a ctc head" in kasr.refuses(
        *train_command(tmp_path, "training.prior_scale=1", "model.head.type=transducer")
    )
