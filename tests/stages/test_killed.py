import random
import shutil
import signal
from functools import partial

import pytest

from tests.helpers import hiss, kaldi_folder, snapshot, write_audio
from tests.processes import signal_at_write, start, status_of

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def commands(kasr, tmp_path_factory):
    root = tmp_path_factory.mktemp("corpus")
    for split, count in [("train", 100), ("dev", 3)]:
        folder = kaldi_folder(
            root / "data" / split, {f"{split}{n}": "가" for n in range(count)}, 0.1
        )
        write_audio(folder / f"{split}1.wav", hiss(0.1, rate=8000), 8000)
        (folder / f"{split}2.wav").unlink()
    kasr("prepare", "kaldi", root / "data", root)
    kasr("features", root / "cuts_train.jsonl.gz", root / "fbank.jsonl.gz")
    return {
        "prepare": lambda out: ["prepare", "kaldi", root / "data", out],
        "features": lambda out: ["features", root / "cuts_train.jsonl.gz", out / "a.jsonl.gz"],
        "augment": lambda out: ["augment", root / "fbank.jsonl.gz", out / "a.jsonl.gz", "--white"],
    }


def contents(folder):
    return {path: path.read_bytes() for path in snapshot(folder)}


@pytest.mark.parametrize("stage", ["prepare", "features", "augment"])
def test_a_stage_killed_at_seeded_points_ends_as_an_unbroken_one(kasr, commands, tmp_path, stage):
    out, chance = tmp_path / "out", random.Random(stage)
    command = [*commands[stage](out), "--jobs=2"]
    kasr(*command)
    whole = contents(out)
    for _ in range(4):
        shutil.rmtree(out)
        # The second run may have less left to write than that, and finish.
        for statuses in ([-signal.SIGKILL], [-signal.SIGKILL, 0]):
            process = start(
                command, tmp_path / "log", partial(signal_at_write, chance.randint(1, 36))
            )
            assert status_of(process) in statuses
            for manifest in out.glob("*.jsonl.gz"):
                assert manifest.read_bytes() == whole[manifest]
        kasr(*command)
        assert contents(out) == whole


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
def test_finished_shards_are_not_made_again(kasr, commands, tmp_path, number):
    command = [*commands["augment"](tmp_path / "out"), "--jobs=1"]
    assert status_of(start(command, tmp_path / "log", partial(signal_at_write, 14, number)))
    before = {path: was for path, was in snapshot(tmp_path).items() if path.parent.name == "000"}
    kasr(*command)
    assert len(before) == 32
    assert snapshot(tmp_path).items() > before.items()
