import numpy as np
import pytest
import torch
from torch.utils._pytree import tree_leaves

from kasr_cli.audio.kinds import FeatureKind
from kasr_cli.models.attention import Chunking
from kasr_cli.models.config import ModelConfig, StreamingConfig
from kasr_cli.models.layers import Dropout
from kasr_cli.models.model import SpeechModel
from kasr_cli.runtime.torch_network import TorchNetwork

VARIANTS = [
    {},
    {"normalization": "instance"},
    {"subsampling": 2},
    {"subsampling": 8, "channels": [4, 4, 4]},
    {"channels": [4, 4, 4]},
    {"positions": "absolute"},
    {"positions": "none"},
    {"attention": False},
    {"macaron": False},
    {"activation": "relu"},
    {"causal": True},
    {"kernel": 4},
    {"kernel": 1},
    {"lstm": {"layers": 0}},
    {"lstm": {"layers": 2, "width": 12, "residual": False}},
]


def build(kind=FeatureKind.FBANK, **changes):
    frontend = {key: changes.pop(key) for key in ("normalization", "subsampling") if key in changes}
    frontend["channels"] = changes.pop("channels", [4, 4])
    streaming = changes.pop("streaming", {})
    encoder = {"width": 16, "layers": 2, "heads": 2, "kernel": 5, "lstm": {"width": 8}, **changes}
    torch.manual_seed(0)
    config = ModelConfig(frontend=frontend, encoder=encoder, streaming=streaming)
    model = SpeechModel(config, kind, units=10)
    # Attention starts at zero, which would hide its faults.
    for parameter in model.parameters():
        parameter.data += 0.2 * torch.randn_like(parameter)
    return model.eval()


def encode(model, features, *state, **options):
    lengths = torch.full([len(features)], features.shape[1])
    encoded, state = model.encode(features, lengths, *state, **options)
    return encoded.frames, state


@pytest.mark.parametrize("changes", VARIANTS, ids=str)
def test_a_padded_batch_gives_each_utterance_its_own_output(changes):
    model = build(**changes)
    lengths = torch.tensor([300, 97, 42, 9, 8])
    # What lies in the padding must not matter either.
    features = 3 * torch.randn(5, 320, 80) - 5
    together, _ = model.encode(features, lengths)
    for row, length in enumerate(lengths):
        alone, _ = encode(model, features[row : row + 1, :length])
        assert alone.shape[1] == together.lengths[row] == length // model.subsampling
        torch.testing.assert_close(
            together.frames[row, : alone.shape[1]], alone[0], atol=1e-4, rtol=0
        )


@pytest.mark.parametrize("changes", VARIANTS[1:], ids=str)
def test_each_setting_changes_the_output_and_leaves_no_weight_unused(changes):
    features = torch.randn(2, 64, 80)
    model = build(**changes)
    output, usual = encode(model, features)[0], encode(build(), features)[0]
    assert output.shape != usual.shape or not torch.allclose(output, usual)
    model.head(output)[..., 1].sum().backward()
    assert [name for name, weight in model.named_parameters() if not weight.grad.any()] == []


@pytest.mark.parametrize("changes", VARIANTS[:1] + VARIANTS[2:], ids=str)
@pytest.mark.parametrize("chunking", [Chunking(4, 6), Chunking(1, 0)], ids=str)
def test_chunks_with_a_state_equal_the_whole_under_a_chunk_mask(changes, chunking):
    model = build(**{**changes, "causal": True})
    features = torch.randn(2, 22 * model.subsampling, 80)
    whole, _ = encode(model, features, chunking=chunking)
    state, pieces = model.initial_state(2, chunking.left), []
    for chunk in features.split(chunking.size * model.subsampling, dim=1):
        piece, state = encode(model, chunk, state)
        pieces.append(piece)
    torch.testing.assert_close(torch.cat(pieces, dim=1), whole, atol=1e-4, rtol=0)


@pytest.mark.parametrize("chunk_ms", [160, 320, 640])
def test_a_stream_equals_the_whole_under_trainings_mask_and_its_state_never_grows(chunk_ms):
    model = build(causal=True, streaming={"chunk_ms": [160, 320, 640], "left_ms": 400})
    features = torch.randn(1, 640, 80)
    stream, pieces, sizes = TorchNetwork(model).open_stream(), [], set()
    for chunk in features[0].split(chunk_ms // 10):
        pieces.append(stream.encode(chunk.numpy()))
        sizes.add(sum(tensor.numel() for tensor in tree_leaves(stream._state)))
    whole, _ = encode(model, features, chunking=model.chunking(chunk_ms))
    np.testing.assert_allclose(np.concatenate(pieces), whole[0].detach(), atol=1e-4, rtol=0)
    assert len(sizes) == 1
    assert not torch.allclose(whole, encode(model, features)[0], atol=1e-2)


@pytest.mark.parametrize("changes", VARIANTS, ids=str)
@pytest.mark.parametrize("causal", [True, False])
def test_later_audio_changes_a_chunk_only_in_models_that_are_refused(changes, causal):
    model = build(**{**changes, "causal": causal})
    chunking, first = Chunking(4, 8), torch.randn(1, 16 * model.subsampling, 80)
    unchanged = []
    for end in (4, 8, 12):
        second = first.clone()
        second[:, end * model.subsampling :].normal_(3, 5)
        a, b = (encode(model, x, chunking=chunking)[0] for x in (first, second))
        unchanged.append(torch.equal(a[:, :end], b[:, :end]))
        assert not torch.allclose(a[:, end], b[:, end])
    chunked = model.config.model_copy(update={"streaming": StreamingConfig(chunk_ms=320)})
    assert unchanged == [not chunked.encoder_needs_future] * 3


def test_attention_looks_back_no_further_than_its_left_context():
    model = build(causal=True, layers=1, kernel=1, lstm={"layers": 0})
    features = torch.randn(1, 80, 80, requires_grad=True)
    encode(model, features, chunking=Chunking(4, 6))[0][0, 17, 0].backward()
    (heard,) = features.grad[0].any(dim=1).nonzero(as_tuple=True)
    # The chunk is output frames 16 to 19, and the front end sees three input frames further back.
    assert heard.tolist() == list(range(4 * (16 - 6) - 3, 4 * 20))


def test_instance_norm_forgets_an_utterances_level():
    model, features = build(normalization="instance"), torch.randn(1, 40, 80)
    shifted = 2 * features + torch.randn(80)
    torch.testing.assert_close(
        encode(model, shifted)[0], encode(model, features)[0], atol=1e-4, rtol=0
    )


def test_what_spec_augment_masks_is_not_heard():
    model, features = build(), torch.randn(1, 40, 80)
    masked = torch.rand(1, 40, 80) < 0.2
    first, second = (encode(model, x, masked=masked)[0] for x in (features, features + masked))
    assert torch.equal(first, second)


@pytest.mark.parametrize("kind", FeatureKind)
@pytest.mark.parametrize("lengths", [[0], [3], [0, 3, 4, 50]])
def test_the_network_takes_input_too_short_for_an_output_frame(kind, lengths):
    network = TorchNetwork(build(kind, normalization="instance"))
    encoded = network.encode([np.ones((n, kind.size), np.float32) for n in lengths])
    outputs = [network.heads.ctc(frames) for frames in encoded]
    assert [output.shape for output in outputs] == [(n // 4, 10) for n in lengths]
    for output in outputs:
        np.testing.assert_allclose(np.exp(output).sum(axis=1), 1, atol=1e-5)


@pytest.mark.parametrize("rate", [0.1, 0.5])
def test_dropout_drops_its_share_everywhere_and_keeps_the_mean(rate):
    torch.manual_seed(0)
    dropout, ones = Dropout(rate), torch.ones(20_001, 8)
    output = dropout(ones)
    assert (output == 0).float().mean(dim=0).tolist() == pytest.approx([rate] * 8, abs=0.015)
    assert output.mean().item() == pytest.approx(1, abs=0.01)
    assert torch.equal(dropout.eval()(ones), ones)
