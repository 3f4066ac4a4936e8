import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest
import torch

from kasr_cli.models.description import read_description
from kasr_cli.models.folder import load_weights
from kasr_cli.training import heartbeat
from kasr_cli.training.task import AsrTask
from tests.processes import start, status_of, wait_until

pytestmark = pytest.mark.slow

EXACT = ("model.encoder.dropout=0", "training.precision=float32", "augment.tempo=0.1")


def two_ranks(commands, log, before=None):
    """Started as torchrun starts them."""
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        meeting = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(free.getsockname()[1])}
    return [
        start(one, log, before, WORLD_SIZE="2", RANK=str(n), **meeting)
        for n, one in enumerate(commands)
    ]


def assert_alike(first, second):
    found, wanted = (load_weights(one / "model/model.safetensors") for one in (first, second))
    # Attention ignores its keys' bias, so Adam moves that by the sign of rounding errors.
    for name in (name for name in wanted if not name.endswith("attention.inputs.bias")):
        torch.testing.assert_close(found[name], wanted[name], atol=2e-5, rtol=0, msg=name)


# In 5 seconds, many batches have one utterance, and the second process gets none.
@pytest.mark.parametrize("seconds", [5, 25])
def test_two_processes_or_accumulation_give_one_processs_updates(
    kasr, train_command, tmp_path, seconds
):
    def command(name, *more):
        return train_command(tmp_path / name, *EXACT, f"training.batch_seconds={seconds}", *more)

    kasr(*command("one"))
    kasr(*command("parts", "training.accumulation=3"))
    assert list(map(status_of, two_ranks([command("two")] * 2, tmp_path / "log"))) == [0, 0]
    assert (tmp_path / "log").read_text().count("Epoch 2/2") == 1
    assert_alike(tmp_path / "two", tmp_path / "one")
    assert_alike(tmp_path / "parts", tmp_path / "one")
    kasr(*command("other", "training.learning_rate=0.0011"))
    with pytest.raises(AssertionError):
        assert_alike(tmp_path / "other", tmp_path / "one")


def test_a_signal_to_one_stops_both_and_one_process_can_go_on(kasr, train_command, tmp_path):
    endless = train_command(tmp_path / "exp", *EXACT, "training.epochs=9999")
    processes = two_ranks([endless] * 2, tmp_path / "log")
    wait_until((tmp_path / "exp/train.log").exists)
    os.kill(processes[1].pid, signal.SIGTERM)
    assert list(map(status_of, processes)) == [143, 143]
    epochs = len((tmp_path / "exp/train.log").read_text().splitlines()) + 1
    assert "Resuming" in kasr(*endless, f"--set=training.epochs={epochs}").err
    assert read_description(tmp_path / "exp/model").trained.epochs == epochs


def impatient():
    heartbeat.TIMEOUT_SECONDS = 6


@pytest.mark.parametrize("rank", [0, 1])
@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGSTOP], ids=["killed", "silent"])
def test_a_dead_process_ends_the_other(train_command, tmp_path, rank, how):
    endless = train_command(tmp_path / "exp", "training.epochs=9999")
    processes = two_ranks([endless] * 2, tmp_path / "log", impatient)
    wait_until((tmp_path / "exp/train.log").exists)
    os.kill(processes[rank].pid, how)
    try:
        assert status_of(processes[1 - rank]) == 1
    finally:
        processes[rank].kill()
    log = (tmp_path / "log").read_text()
    assert ("has ended" if how == signal.SIGKILL else "has not answered") in log
    assert "Traceback" not in log


def test_the_loaders_end_with_a_training_that_is_killed(train_command, tmp_path):
    endless = train_command(tmp_path / "exp", "training.epochs=9999", "training.workers=2")
    training = start(endless, tmp_path / "log", stall_in_the_second_step)
    wait_until(lambda: (tmp_path / "log").exists() and "stalled" in (tmp_path / "log").read_text())
    workers = psutil.Process(training.pid).children()
    assert len(workers) == 2
    training.kill()

    def is_over(worker):
        with suppress(psutil.NoSuchProcess):
            return worker.status() == psutil.STATUS_ZOMBIE
        return True

    try:
        wait_until(lambda: all(map(is_over, workers)))
    finally:
        with suppress(ProcessLookupError):
            os.killpg(training.pid, signal.SIGKILL)


def stall_in_the_second_step():
    """The workers then have batches that they are waiting to send."""
    loss = AsrTask.loss

    def stalling(task, batch, step):
        if step == 2:
            time.sleep(1)
            os.write(2, b"stalled\n")
            time.sleep(200)
        return loss(task, batch, step)

    AsrTask.loss = stalling


def test_two_processes_that_were_killed_end_with_the_same_weights(train_command, tmp_path):
    def command(name):
        return train_command(
            tmp_path / name, "training.epochs=12", "training.checkpoint_minutes=1e-9"
        )

    killed = two_ranks([command("killed")] * 2, tmp_path / "log")
    wait_until((tmp_path / "killed/train.log").exists)
    for process in killed:
        process.kill()
    assert list(map(status_of, killed)) == [-9, -9]
    for name in ("killed", "whole"):
        assert list(map(status_of, two_ranks([command(name)] * 2, tmp_path / "log"))) == [0, 0]
    assert "Resuming" in (tmp_path / "log").read_text()
    first, second = (tmp_path / name / "model/model.safetensors" for name in ("killed", "whole"))
    assert first.read_bytes() == second.read_bytes()


def test_check_in_two_processes(train_command, tmp_path):
    commands = [[*train_command(tmp_path / "exp"), "--check"]] * 2
    assert list(map(status_of, two_ranks(commands, tmp_path / "log"))) == [0, 0]
    assert [path.name for path in tmp_path.iterdir()] == ["log"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (["features=mfcc", "features=mfcc"], "needs mfcc"),
        (["training.seed=0", "training.seed=1"], "Process 1 has another config"),
        (["training={learning_rate: 1e30, batch_seconds: 8}"] * 2, "diverged"),
    ],
)
def test_a_mistake_ends_both_with_one_message(train_command, tmp_path, settings, message):
    commands = [train_command(tmp_path / "exp", setting) for setting in settings]
    assert list(map(status_of, two_ranks(commands, tmp_path / "log"))) == [1, 1]
    (error,) = [
        line for line in (tmp_path / "log").read_text().splitlines() if "error" in line.lower()
    ]
    assert message in error
    assert (tmp_path / "exp").exists() == (message == "diverged")  # with its log


def test_gpus_starts_torchrun_which_resumes_one_processs_training(kasr, train_command, tmp_path):
    command = train_command(tmp_path / "exp", *EXACT)
    kasr(*command, "--set=training.epochs=1")
    launched = subprocess.run(
        [sys.executable, "-m", "kasr_cli", *command, "--gpus=2"], capture_output=True, text=True
    )
    assert launched.returncode == 0, launched.stderr
    assert "in 2 processes" in launched.stderr
    kasr(*train_command(tmp_path / "one", *EXACT))
    assert_alike(tmp_path / "exp", tmp_path / "one")
    assert "training.device=cpu" in kasr.refuses(
        *command, "--gpus=99", "--set=training.device=auto"
    )
