"""The CUDA path, beside the CPU's. It is skipped without a GPU."""

import subprocess
import sys

import pytest
import torch

from kasr_cli.models.description import read_description
from kasr_cli.models.exact_loss import ExactLoss
from kasr_cli.models.transducer import Joint
from tests.k2.alignments import brute_force_loss, tiny_batch

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
CUDA = "training.device=cuda"
KINDS = {
    "ctc": [],
    "streaming": ["model.encoder.causal=true", "model.streaming.chunk_ms=160,320"],
    "transducer": ["model.head={type: transducer, width: 48, predictor: {width: 32, context: 4}}"],
    "attention": ["model.head={type: attention, width: 32, layers: 1, expansion: 1, dropout: 0}"],
}


@pytest.mark.parametrize("precision", ["float32", "bfloat16", "float16"])
@pytest.mark.parametrize("kind", KINDS)
def test_it_learns(learn, kind, precision):
    model = learn(*KINDS[kind], CUDA, f"training.precision={precision}", "training.epochs=30")
    by_epoch = read_description(model).trained.dev_by_epoch
    assert by_epoch[-1] < min(50, by_epoch[0])


@pytest.mark.parametrize("monotonic", [False, True])
def test_the_exact_loss_of_one_frame_or_no_label(monotonic):
    batch = tiny_batch([(1, 0), (1, 1), (4, 0), (3, 3), (5, 2)], 4, 5)
    joint = Joint(width=4, units=5, concatenate=False)
    expected = brute_force_loss(joint, *batch, monotonic)
    criterion = ExactLoss(width=4, units=5, monotonic=monotonic)
    found = criterion(joint.cuda(), *(tensor.cuda() for tensor in batch))
    torch.testing.assert_close(found.cpu(), expected, atol=1e-3, rtol=0)


@pytest.mark.parametrize("name", ["model", "transducer", "attention"])
def test_decoding_gives_the_cpus_text(kasr, request, small, tmp_path, name):
    texts = []
    for device in ("cpu", "cuda"):
        model = request.getfixturevalue(name)
        kasr("decode", model, small.features, tmp_path / device, "--device", device)
        texts.append((tmp_path / device).read_text("utf-8").splitlines())
    assert sum(map(str.__ne__, *texts)) <= 1  # rounding may turn one close call


def test_check_reports_the_cards_memory(kasr, train_command, tmp_path):
    out = kasr(*train_command(tmp_path / "exp", CUDA, "training.workers=2"), "--check").out
    assert torch.cuda.get_device_name() in out


@pytest.mark.skipif(torch.cuda.device_count() < 2, reason="needs two CUDA GPUs")
def test_two_gpus(train_command, tmp_path):
    command = [sys.executable, "-m", "kasr_cli", *train_command(tmp_path / "exp", CUDA), "--gpus=2"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert "on cuda" in result.stderr and "in 2 processes" in result.stderr
