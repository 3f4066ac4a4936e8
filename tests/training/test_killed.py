import os
import random
import resource
import signal
from functools import partial

import pytest

from kasr_cli.training import batches
from kasr_cli.training.task import AsrTask
from tests.processes import signal_at_write, start, status_of

pytestmark = pytest.mark.slow

SETTINGS = (
    "training={epochs: 3, batch_seconds: 30, warmup_steps: 2, average: 2, optimizer: muon}",
    "training.precision=float32",
    "training.device=cpu",
    "augment={tempo: 0.1, silence: 0.3, spec_augment: {frequency_masks: 1}}",
)
EVERY_STEP = "training.checkpoint_minutes=1e-9"


def weights(experiment):
    return (experiment / "model/model.safetensors").read_bytes()


@pytest.fixture(scope="module")
def unbroken(kasr, train_command, tmp_path_factory):
    kasr(*train_command(experiment := tmp_path_factory.mktemp("unbroken"), *SETTINGS))
    return weights(experiment)


@pytest.mark.parametrize("seed", range(3))
def test_killed_again_and_again_it_ends_with_the_same_weights(
    train_command, unbroken, tmp_path, seed
):
    """The kills fall between the writes of checkpoints, logs and the model."""
    command, chance = train_command(tmp_path / "exp", *SETTINGS, EVERY_STEP), random.Random(seed)
    statuses = []
    while 0 not in statuses:
        kill = partial(signal_at_write, chance.randint(1, 30 + 3 * len(statuses)))
        statuses.append(status_of(start(command, tmp_path / "log", kill)))
        assert statuses[-1] in (0, -signal.SIGKILL), (tmp_path / "log").read_text()
    assert len(statuses) > 3
    assert weights(tmp_path / "exp") == unbroken


def signal_at_load(count, number):
    """The whole group gets it, as from Ctrl-C or a scheduler."""
    load, calls, group = batches.load_features, iter(range(10**6)), os.getpid()

    def counted(*arguments):
        if next(calls) == count:
            os.killpg(group, number)
        return load(*arguments)

    batches.load_features = counted


@pytest.mark.parametrize(
    ("number", "workers"), [(signal.SIGINT, 0), (signal.SIGTERM, 0), (signal.SIGTERM, 1)]
)
def test_a_signal_saves_first_and_no_finished_batch_is_read_again(
    kasr, train_command, unbroken, tmp_path, monkeypatch, number, workers
):
    command, log = train_command(tmp_path / "exp", *SETTINGS), tmp_path / "log"
    process = start(
        [*command, f"--set=training.workers={workers}"], log, partial(signal_at_load, 12, number)
    )
    assert status_of(process) == 128 + number
    assert "Saved at step" in log.read_text().splitlines()[-1]
    loaded, load = [], batches.load_features
    monkeypatch.setattr(batches, "load_features", lambda *given: loaded.append(1) or load(*given))
    monkeypatch.setattr(AsrTask, "largest_batch", lambda _: [])  # It is tried at every start.
    assert "Resuming at step" in kasr(*command).err
    assert 2 * 40 < len(loaded) < 3 * 40
    assert weights(tmp_path / "exp") == unbroken


def fill_the_disk():
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (30_000, 30_000))


def test_a_save_that_does_not_fit_leaves_the_last_checkpoint(
    kasr, train_command, unbroken, tmp_path
):
    command, last = train_command(tmp_path / "exp", *SETTINGS), tmp_path / "exp/checkpoints/last.pt"
    kasr(*command, "--set=training.max_minutes=1e-9")
    before = last.read_bytes()
    assert status_of(start([*command, f"--set={EVERY_STEP}"], tmp_path / "log", fill_the_disk)) == 1
    assert (tmp_path / "log").read_text().splitlines()[-1].startswith("error: ")
    assert [path.read_bytes() for path in last.parent.iterdir()] == [before]
    kasr(*command)
    assert weights(tmp_path / "exp") == unbroken


def run_out_of_memory():
    def fail(*_):
        raise MemoryError

    batches.load_features = fail


def test_a_failure_in_a_loader_process_ends_the_training(train_command, tmp_path):
    command = train_command(tmp_path / "exp", "training.workers=1")
    assert status_of(start(command, tmp_path / "log", run_out_of_memory)) == 1
    assert "Memory ran out" in (tmp_path / "log").read_text()
