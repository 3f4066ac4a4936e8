import json
import shutil

import numpy as np
import pytest
import safetensors.torch
import torch
from lhotse import CutSet
from transformers import WhisperFeatureExtractor

from kasr_cli.audio.features import compute_features
from kasr_cli.audio.kinds import FeatureKind
from kasr_cli.models.config import PretrainedConfig
from kasr_cli.models.folder import load_model
from kasr_cli.models.whisper import WhisperEncoder
from kasr_cli.runtime.torch_network import TorchNetwork
from kasr_cli.training.pretrained import load_whisper
from kasr_cli.utils.tables import read_table
from tests.helpers import RATE, save_whisper, speech, write_audio

pytestmark = pytest.mark.slow

FRAMES = 200


@pytest.fixture(scope="module")
def whisper(tmp_path_factory):
    folder = tmp_path_factory.mktemp("whisper")
    return save_whisper(folder), folder


@pytest.fixture(scope="module")
def command(kasr, small, train_command, whisper, tmp_path_factory):
    cuts = tmp_path_factory.mktemp("features") / "cuts.jsonl.gz"
    kasr("features", small.cuts, cuts, "--type=whisper")
    assert next(iter(CutSet.from_file(cuts))).load_features().shape[1] == 80

    def arguments(experiment, *overrides):
        section = f"{{source: '{whisper[1]}', width: 128, layers: 2, tuned_layers: 1}}"
        first = ["features=whisper", f"model.pretrained={section}", "training.precision=float32"]
        return train_command(experiment, *first, *overrides, cuts=cuts, dev=cuts)

    return arguments


def test_the_features_and_the_encoder_are_whispers(whisper):
    samples = speech()[: FRAMES * 160]
    extractor = WhisperFeatureExtractor()
    expected = extractor(samples, sampling_rate=RATE, padding="longest").input_features
    features = compute_features(samples, FeatureKind.WHISPER)
    np.testing.assert_allclose(features, expected[0].T, atol=1e-3)

    config = PretrainedConfig(source=str(whisper[1]), width=128, layers=2, tuned_layers=1)
    encoder = WhisperEncoder(config).eval()
    load_whisper(encoder, config.source)
    x, lengths = torch.from_numpy(features)[None], torch.tensor([FRAMES])
    frozen, state = encoder.frozen_part(x, lengths), encoder.initial_state(1)
    found = encoder.layer_norm(encoder(frozen, lengths, state, layers=slice(1, None))[0])
    expected = whisper[0].model.encoder(x.transpose(1, 2)).last_hidden_state
    torch.testing.assert_close(found, expected, atol=1e-3, rtol=0)


def test_only_the_top_learns_and_the_cache_changes_nothing(kasr, command, whisper, tmp_path):
    still = ["model.pretrained.dropout=0", "training.average=1"]
    assert "Caching" in kasr(*command(tmp_path / "a", *still)).err
    assert not (tmp_path / "a/frozen.cache").exists()
    kasr(*command(tmp_path / "b", *still, "model.pretrained.cache=false"))
    a, b = (safetensors.torch.load_file(tmp_path / x / "model/model.safetensors") for x in "ab")
    for name, original in whisper[0].model.encoder.state_dict().items():
        if "positions" not in name:
            is_tuned = name.startswith(("layers.1", "layer_norm"))
            assert torch.equal(a[f"frontend.pretrained.{name}"], original) != is_tuned, name
    losses = [(tmp_path / x / "train.log").read_text().split()[3::12] for x in "ab"]
    assert losses[0] == losses[1]
    assert max((a[name] - b[name]).abs().mean() for name in a) < 1e-4


def test_an_early_failure_keeps_the_cache_for_the_same_cuts_and_layers(kasr, command, tmp_path):
    wild = ["training.learning_rate=1e30", "training.batch_seconds=3"]
    for changes, is_filled in [
        ([], True),
        ([], False),
        (["model.pretrained.tuned_layers=2"], True),
    ]:
        outcome = kasr.attempt(*command(tmp_path, *wild, *changes))
        assert "diverged" in outcome.err
        assert ("Caching" in outcome.err) == is_filled
        assert (tmp_path / "frozen.cache").exists()


def test_the_model_and_its_export_need_no_source(kasr, command, whisper, small, tmp_path):
    source = shutil.copytree(whisper[1], tmp_path / "source")
    augment = "augment={tempo: 0.1, spec_augment: {frequency_masks: 1, time_masks_per_second: 1}}"
    kasr(*command(tmp_path / "exp", f"model.pretrained.source={source}", augment))
    shutil.rmtree(source)
    network = TorchNetwork(load_model(tmp_path / "exp/model")[0])
    batch = [compute_features(speech(n)[: 9000 + 4321 * n], network.features) for n in range(4)]
    for features, together in zip(batch, network.encode(batch), strict=True):
        np.testing.assert_allclose(network.encode([features])[0], together, atol=1e-4)

    kasr("export", tmp_path / "exp/model", tmp_path / "float")
    assert "Only kasr" in kasr("export", tmp_path / "exp/model", tmp_path / "int8", "--int8").err
    for name in ("exp/model", "float"):
        kasr("decode", tmp_path / name, small.features, tmp_path / name / "hyp")
    assert read_table(tmp_path / "float/hyp") == read_table(tmp_path / "exp/model/hyp")
    audio = write_audio(tmp_path / "a.wav", speech())
    assert json.loads(kasr("transcribe", tmp_path / "int8", audio, "--format=json").out)["duration"]
    assert "whole utterances" in kasr.refuses("stream", tmp_path / "exp/model", audio)


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("model.pretrained.width=64", "set model.pretrained.width to 128"),
        ("model.pretrained.layers=3", "layers to 2 or fewer"),
        ("model.pretrained.tuned_layers=3", "of 2 layers"),
        ("model.pretrained.source=/", "lacks config.json"),
        ("model.pretrained.source=./no/such/folder", "is no folder"),
        ("features=fbank", "go together"),
        ("augment.frequency_warp=0.1", "cache to false"),
    ],
)
def test_a_mistake_gets_one_message(kasr, command, tmp_path, override, message):
    assert message in kasr.refuses(*command(tmp_path / "exp", override))
    assert not (tmp_path / "exp").exists()
