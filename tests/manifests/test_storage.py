"""A manifest is data: nothing in it is run, fetched or unpickled."""

import json
from copy import deepcopy

import lhotse
import numpy as np
import pytest

from kasr_cli.manifests.cuts import load_samples
from kasr_cli.manifests.manifest import read_manifest
from kasr_cli.manifests.storage import pcm_command
from tests.helpers import hiss, write, write_audio


def recording(cut, kind, source):
    sources = [{"type": kind, "channels": [0], "source": source}]
    return deepcopy(cut["recording"]) | {"sources": sources}


def in_room(own, room):
    return own | {"transforms": [{"name": "ReverbWithImpulseResponse", "kwargs": {"rir": room}}]}


def stored(cut, kind, path):
    return {"features": cut["features"] | {"storage_type": kind, "storage_path": path}}


def room_of(cut, room):
    return {"recording": in_room(cut["recording"], room)}


CHANGES = {
    "room": lambda c: room_of(c, recording(c, "command", "touch RAN")),
    "room's room": lambda c: room_of(
        c, in_room(c["recording"], recording(c, "command", "touch RAN"))
    ),
    "room as a cut": lambda c: room_of(c, c | {"recording": recording(c, "url", "pipe:touch RAN")}),
    "room as a pipe": lambda c: room_of(c, recording(c, "file", "pipe:touch RAN")),
    "after a header": lambda c: {
        "recording": recording(
            c, "command", pcm_command("a", c["recording"]["num_samples"]) + ";>RAN"
        )
    },
    "transform": lambda c: {"recording": c["recording"] | {"transforms": [{"name": "New"}]}},
    "custom": lambda c: {"custom": {"other": recording(c, "command", "touch RAN")}},
    "url storage": lambda c: stored(c, "lilcom_url", "pipe:touch RAN; echo "),
    "files as a pipe": lambda c: stored(c, "lilcom_files", "pipe:touch RAN; echo "),
    "files by their key": lambda c: stored(c, "numpy_files", ""),
    "kaldi": lambda c: stored(c, "kaldiio", "touch RAN |"),
    "pickle": lambda c: stored(c, "memory_raw", ""),
}


@pytest.mark.parametrize("name", CHANGES)
def test_only_plain_files_pass(kasr, small, model, train_command, tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    cut = read_manifest(small.features)[0].fields()
    cuts = write(tmp_path / "in.jsonl", json.dumps(cut | CHANGES[name](cut)))
    for command in [
        ["features", cuts, "out.jsonl"],
        ["augment", cuts, "out.jsonl", "--white"],
        ["decode", model, cuts, "hyp"],
        ["align", model, cuts, "out.jsonl"],
        train_command("exp", cuts=cuts),
    ]:
        assert "in.jsonl:1: this cut has" in kasr.refuses(*command)
    assert list(tmp_path.iterdir()) == [cuts]
    kasr("lm", cuts, "--out", "lm")


def test_a_room_and_features_in_plain_files_are_read(kasr, model, tmp_path):
    room = lhotse.Recording.from_file(write_audio(tmp_path / "room.wav", np.eye(800)[0] / 2))
    cut = lhotse.Recording.from_file(write_audio(tmp_path / "a.wav", hiss())).to_cut()
    with lhotse.NumpyFilesWriter(tmp_path / "arrays") as writer:
        cuts = [cut.reverb_rir(room), cut.compute_and_store_features(lhotse.Fbank(), writer)]
    lhotse.CutSet(cuts).to_file(tmp_path / "in.jsonl")
    samples = load_samples(read_manifest(tmp_path / "in.jsonl")[0])
    np.testing.assert_allclose(samples, hiss(), atol=1e-3)
    kasr("decode", model, tmp_path / "in.jsonl", tmp_path / "hyp")
