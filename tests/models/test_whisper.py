"""The causal Whisper encoder keeps an encoder's rules."""

import numpy as np
import pytest
import torch
from torch.utils._pytree import tree_leaves
from transformers import WhisperFeatureExtractor

from kasr_cli.audio.features import compute_features
from kasr_cli.audio.kinds import FeatureKind
from kasr_cli.audio.whisper_map import FLOOR, fbank_map
from kasr_cli.models.config import ModelConfig
from kasr_cli.models.model import SpeechModel
from kasr_cli.models.whisper import POSITIONS
from kasr_cli.runtime.torch_network import TorchNetwork
from tests.helpers import RATE, speech

VARIANTS = [
    {},
    {"pooled_layers": 1, "delay_ms": 120},
    {"pooled_layers": 2},
    {"delay_ms": 40, "subsampling": 2},
    {"pooled_layers": 1, "subsampling": 8},
]


def build(subsampling=4, left_ms=400, **changes):
    torch.manual_seed(0)
    config = ModelConfig(
        frontend={"subsampling": subsampling, "channels": []},
        pretrained={"width": 128, "layers": 2, "causal": True, **changes},
        encoder={"width": 16, "layers": 1, "heads": 2, "causal": True, "lstm": {"width": 8}},
        streaming={"chunk_ms": [160, 320], "left_ms": left_ms},
    )
    model = SpeechModel(config, FeatureKind.FBANK, units=10)
    for parameter in model.parameters():  # Some start at zero, which would hide faults.
        parameter.data += 0.05 * torch.randn_like(parameter)
    return model.eval().requires_grad_(False)


def fbank(*shape):
    return 3 * torch.randn(*shape, 80) - 5


def whole(model, features, **options):
    return model.encode(features[None], torch.tensor([len(features)]), **options)[0].frames[0]


@pytest.mark.parametrize("changes", VARIANTS, ids=str)
def test_a_padded_batch_gives_each_utterance_its_own_output(changes):
    model, lengths, features = build(**changes), torch.tensor([301, 99, 42, 9, 8]), fbank(5, 320)
    together, _ = model.encode(features, lengths)
    for row, length in enumerate(lengths):
        alone = whole(model, features[row, :length])
        assert len(alone) == together.lengths[row] == length // model.subsampling
        torch.testing.assert_close(together.frames[row, : len(alone)], alone, atol=1e-4, rtol=0)


@pytest.mark.parametrize("changes", VARIANTS, ids=str)
@pytest.mark.parametrize(("chunk_ms", "left_ms"), [(160, 400), (320, 0), (640, 320)])
def test_a_stream_equals_the_whole_under_trainings_mask(changes, chunk_ms, left_ms):
    model = build(left_ms=left_ms, **changes)
    features = fbank(384)
    stream = TorchNetwork(model).open_stream()
    pieces = [stream.encode(chunk.numpy()) for chunk in features.split(chunk_ms // 10)]
    masked = whole(model, features, chunking=model.chunking(chunk_ms))
    np.testing.assert_allclose(np.concatenate(pieces), masked, atol=1e-4, rtol=0)
    assert not torch.allclose(masked, whole(model, features), atol=1e-3)


def test_positions_go_round_and_the_state_stays_small():
    model, features = build(pooled_layers=1), fbank(2 * POSITIONS)
    state, laps = model.initial_state(1, model.left_frames), []
    start = [tensor.shape for tensor in tree_leaves(state)]
    for _ in range(3):
        outputs = []
        for chunk in features.split(120):
            x, state = model.encode_pretrained(chunk[None], torch.tensor([120]), state, None, None)
            outputs.append(x)
        laps.append(torch.cat(outputs, dim=1))
    assert torch.equal(laps[1], laps[2])
    assert [tensor.shape for tensor in tree_leaves(state)] == start
    assert (state.frontend.pretrained.position, state.frontend.pretrained.filled) == (0, 20)


def test_a_new_models_output_frame_is_of_the_sound_a_delay_earlier():
    config = build(delay_ms=120).config
    frontend = SpeechModel(config, FeatureKind.FBANK, units=10).eval().frontend
    x = torch.randn(1, 20, 128, requires_grad=True)
    frontend.project(x, frontend.initial_state(1, 0).delayed)[0][0, 7, 0].backward()
    assert x.grad[0].any(dim=1).nonzero().flatten().tolist() == [8, 9]


@pytest.mark.parametrize("bins", [80, 128])
def test_fbank_gives_nearly_whispers_features(bins):
    samples = np.concatenate([speech(number) for number in range(3)])
    extractor = WhisperFeatureExtractor(feature_size=bins)
    # Kaldi's frames are centred half a hop later.
    theirs = extractor(samples[80:], sampling_rate=RATE, padding="longest").input_features[0].T
    weights = fbank_map(bins)
    ours = compute_features(samples, FeatureKind.FBANK)[: len(theirs)] @ weights[:-1] + weights[-1]
    errors = np.maximum(ours, FLOOR) - theirs
    errors = errors[theirs > theirs.min() + 0.2]
    assert abs(errors.mean()) < 0.03
    assert errors.std() < 0.2 * theirs.std()


def test_no_frame_of_a_long_utterance_sees_another_of_its_position():
    frontend = build(layers=1).frontend
    features = fbank(1, 2 * POSITIONS + 400).requires_grad_()
    lengths, state = torch.tensor([features.shape[1]]), frontend.pretrained.initial_state(1)
    frontend.encode(features, lengths, state, None, None)[0][0, 100, 0].backward()
    assert features.grad[0].any(dim=1).nonzero().max() == 2 * (100 + POSITIONS // 2) - 1
