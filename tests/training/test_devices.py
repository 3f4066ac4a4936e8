"""Choosing a device and a precision, and `train --check`. tests/test_cuda.py runs on a real GPU."""

import re

import pytest
import torch

from kasr_cli.models import device
from kasr_cli.models.attention import as_attn_mask, attend, fused_attention
from kasr_cli.models.description import read_description
from kasr_cli.models.folder import load_weights
from kasr_cli.training.task import AsrTask
from kasr_cli.training.updates import Updater
from tests.helpers import snapshot, speech, write_audio

without_gpu = pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without a GPU")
HEADS = {
    "ctc": [],
    "transducer": ["model.head={type: transducer, width: 16, predictor: {width: 8}}"],
    "attention": ["model.head={type: attention, width: 16, layers: 1, ctc_weight: 0}"],
}


@without_gpu
@pytest.mark.parametrize("asked", ["--gpus=1", "--gpus=4", "--set=training.device=cuda"])
def test_asking_for_a_gpu_that_is_not_there(kasr, train_command, tmp_path, asked):
    message = kasr.refuses(*train_command(tmp_path / "exp", "training.device=auto"), asked)
    assert "No GPU can be used" in message
    assert "training.device=cpu" in message
    assert not (tmp_path / "exp").exists()


@without_gpu
def test_a_card_that_torch_cannot_use_is_no_reason_to_train_on_the_cpu(kasr, tmp_path, monkeypatch):
    assert kasr("devices").out.startswith("cpu, in ")
    (tmp_path / "nvidia0").touch()
    monkeypatch.setattr(device, "_DEVICE_FILES", tmp_path)
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    assert "Install a build" in kasr.refuses("devices")
    assert kasr("devices", "--device=cpu").out.startswith("cpu")
    assert device.choose_device().type == "cpu"
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    assert kasr("devices").out.startswith("cpu")


def test_a_process_runs_a_kernel_only_on_the_cards_that_it_needs(monkeypatch):
    """These are AMD's, for which torch has no version of CUDA."""
    tried = []
    monkeypatch.setattr(torch.version, "cuda", None)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 4)
    monkeypatch.setattr(torch, "ones", lambda _, device: tried.append(device) or torch.zeros(1))
    monkeypatch.setenv("LOCAL_RANK", "2")
    assert device.training_device("auto", 4, tries=False).type == "cuda"
    assert tried == []
    assert device.training_device("auto").type == "cuda"
    assert tried == ["cuda:2"]
    device.training_device("auto", 2)
    assert tried[1:] == ["cuda:0", "cuda:1"]


@without_gpu
def test_the_commands_take_a_device(kasr, model, small, exported, tmp_path):
    kasr("lm", small.cuts, "--out", lm := tmp_path / "lm.npz")
    audio = write_audio(tmp_path / "a.wav", speech())
    for command in [
        ["decode", model, small.features, tmp_path / "hyp"],
        ["tune", model, small.features, tmp_path / "weights", "--lm", lm],
        ["align", model, small.features, tmp_path / "aligned.jsonl"],
        ["label", model, audio, tmp_path / "labelled.jsonl"],
        ["transcribe", model, audio],
    ]:
        assert "--device is cuda, but" in kasr.refuses(*command, "--device=cuda")
    assert kasr("transcribe", model, audio, "--device=cpu").out.strip()
    assert "on the CPU" in kasr.refuses("transcribe", exported(model), audio, "--device=cuda")


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16])
def test_fused_attention_is_the_written_one_even_where_a_frame_sees_nothing(dtype):
    torch.manual_seed(0)
    inputs = [torch.randn(2, 3, 5, 8).to(dtype) for _ in range(3)]
    visible = torch.rand(2, 1, 5, 5) > 0.3
    visible[0, 0, 4], visible[..., :4, 0] = False, True
    biases = torch.randn(3, 5, 5), as_attn_mask(visible)
    fused, written = fused_attention(*inputs, *biases), attend(*inputs, *biases)
    assert fused.isfinite().all() and written.isfinite().all()
    torch.testing.assert_close(fused[:, :4], written[:, :4], atol=1e-2, rtol=0)


@pytest.mark.slow
def test_float16_lowers_its_loss_scale_and_resumes_with_it(kasr, train_command, tmp_path):
    def weights(name, *epochs):
        for count in epochs:
            settings = (
                "training.precision=float16",
                f"training.epochs={count}",
                "training.hours=0.01",
            )
            assert "skipped" not in kasr(*train_command(tmp_path / name, *settings)).err
        return load_weights(tmp_path / name / "checkpoints/epoch-4.safetensors")

    whole, resumed = weights("whole", 4), weights("resumed", 2, 4)
    torch.testing.assert_close(resumed, whole, atol=0, rtol=0)
    state = torch.load(tmp_path / "whole/checkpoints/last.pt")
    assert 1 < state["scaler"]["scale"] < 2**16
    assert state["optimizers"][0]["state"][0]["step"] > 0


@pytest.mark.parametrize("head", HEADS)
def test_the_largest_batch_goes_first_and_reaches_every_weight(
    kasr, train_command, tmp_path, monkeypatch, head
):
    """DDP waits for a gradient of every weight."""
    sizes, loss = [], AsrTask.loss

    def watched(task, batch, step):
        sizes.append(batch.features.numel())
        if len(sizes) == 1:
            torch.autograd.grad(loss(task, batch, step), list(task._model.parameters()))
        return loss(task, batch, step)

    monkeypatch.setattr(AsrTask, "loss", watched)
    kasr(*train_command(tmp_path / "exp", *HEADS[head], "training.epochs=1"))
    assert len(sizes) == read_description(tmp_path / "exp/model").trained.steps + 1
    assert sizes[0] >= 0.95 * max(sizes) > min(sizes)


def test_running_out_of_memory_says_what_to_change(kasr, train_command, tmp_path, monkeypatch):
    monkeypatch.setattr(AsrTask, "loss", lambda *_: torch.empty(2**60, dtype=torch.uint8))
    assert "training.accumulation" in kasr.refuses(*train_command(tmp_path / "exp"))


def test_it_tells_its_expected_end(kasr, train_command, tmp_path, monkeypatch):
    monkeypatch.setattr("kasr_cli.training.logger._FIRST_ESTIMATE_SECONDS", 1e-6)
    assert re.search(
        r"to end in [\d.]+ s, at \d\d:\d\d", kasr(*train_command(tmp_path / "exp")).err
    )


@pytest.mark.slow
@pytest.mark.parametrize("head", HEADS)
def test_check_tries_everything_and_leaves_nothing(kasr, train_command, tmp_path, head):
    out = kasr(*train_command(tmp_path / "exp", *HEADS[head]), "--check").out
    facts = dict(re.split(r"  +", line, maxsplit=1) for line in out.splitlines())
    assert list(facts) == [
        "device",
        "peak memory",
        "batch_seconds",
        "epoch",
        "whole run",
        "export",
        "disk",
    ]
    epoch, whole = (float(facts[key].split()[0]) for key in ("epoch", "whole run"))
    assert whole == pytest.approx(2 * epoch, abs=0.15)
    assert ("MB" in facts["export"]) == (head != "attention")
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_check_times_a_few_steps_and_counts_the_rest(kasr, train_command, tmp_path, monkeypatch):
    """By its clock, a step takes a second and nothing else takes any time."""
    command = train_command(tmp_path, "training={epochs: 1, batch_seconds: 4}", *HEADS["attention"])
    kasr(*command)
    steps, done, update = read_description(tmp_path / "model").trained.steps, [], Updater.update
    before = snapshot(tmp_path)
    monkeypatch.setattr(Updater, "update", lambda *a: done.append(a) or update(*a))
    monkeypatch.setattr("kasr_cli.stages.train_check.perf_counter", lambda: len(done))
    assert re.search(rf"epoch +{steps}\.0 s", kasr(*command, "--check").out)
    assert len(done) < steps
    assert snapshot(tmp_path) == before
