"""A model's parts, with the inputs and outputs that sherpa-onnx binds by position."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor, nn

from kasr_cli.audio.features import dct_matrix
from kasr_cli.audio.kinds import FeatureKind
from kasr_cli.models.model import SpeechModel, State
from kasr_cli.models.transducer import StatelessPredictor, TransducerHead
from kasr_cli.runtime.export_folder import DECODER, ENCODER, JOINER, MODEL, ExportKind

_FBANK = ("batch", "frames", FeatureKind.FBANK.size)
_BATCH, _FRAMES = 2, 64  # of the example that is traced
Shape = tuple[int | str, ...]
"""A name stands for a size that may vary."""


@dataclass
class TracedModule:
    module: nn.Module
    inputs: dict[str, Tensor]
    shapes: dict[str, Shape]  # of the inputs, and then of the outputs
    metadata: dict[str, object] = field(default_factory=dict)


def _tensors(state: Any) -> Iterator[Tensor]:
    if isinstance(state, Tensor):
        yield state
    else:
        for part in state:
            yield from _tensors(part)


def _refilled(state: Any, tensors: Iterator[Tensor]) -> Any:
    if isinstance(state, Tensor):
        return next(tensors)
    parts = [_refilled(part, tensors) for part in state]
    return parts if isinstance(state, list) else type(state)(*parts)


class _Encoder(nn.Module):
    """Takes fbank, whichever features the model has."""

    def __init__(self, model: SpeechModel) -> None:
        super().__init__()
        self.model = model

    def features(self, fbank: Tensor) -> Tensor:
        is_mfcc = self.model.features is FeatureKind.MFCC
        return fbank @ torch.from_numpy(dct_matrix()) if is_mfcc else fbank


class _OfflineCtc(_Encoder):
    def forward(self, fbank: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        # A convolution needs one output frame at least, even if it is all padding.
        padded = nn.functional.pad(fbank, (0, 0, 0, self.model.subsampling))
        encoded, _ = self.model.encode(self.features(padded), lengths)
        assert self.model.ctc
        return self.model.ctc(encoded.frames), encoded.lengths


class _Streaming(_Encoder):
    """The model's state is one [1, batch, values]. The loader's other states only pass through."""

    def __init__(self, model: SpeechModel, output: nn.Module) -> None:
        super().__init__(model)
        self.output = output
        self._start = model.initial_state(1, model.left_frames)
        self._parts = [(tuple(x.shape[1:]), x.dtype) for x in _tensors(self._start)]
        self._sizes = [math.prod(shape) for shape, _ in self._parts]
        self.state_size = sum(self._sizes)

    def _unpack(self, packed: Tensor) -> State:
        pieces = iter(packed.split([size for size in self._sizes if size], dim=2))
        tensors = (
            next(pieces).reshape(-1, *shape).to(dtype)
            if math.prod(shape)
            else packed.new_zeros(packed.shape[1], *shape)
            for shape, dtype in self._parts
        )
        state: State = _refilled(self._start, tensors)
        return state

    def forward(self, fbank: Tensor, packed: Tensor, *unused: Tensor) -> tuple[Tensor, ...]:
        lengths = torch.ones_like(fbank[:, :, 0], dtype=torch.int64).sum(dim=1)
        before = self._unpack(packed)
        (frames, _), after = self.model.encode(self.features(fbank), lengths, before)
        sized = zip(_tensors(after), self._sizes, strict=True)
        packed = torch.cat([x.reshape(1, -1, size).float() for x, size in sized if size], dim=2)
        return self.output(frames), packed, *(-state for state in unused)


class _Predictor(nn.Module):
    def __init__(self, head: TransducerHead, predictor: StatelessPredictor) -> None:
        super().__init__()
        self.head, self.predictor = head, predictor

    def forward(self, labels: Tensor) -> Tensor:
        predicted: Tensor = self.head.from_predictor(self.predictor.after(labels))
        return predicted


class _Joint(nn.Module):
    def __init__(self, head: TransducerHead) -> None:
        super().__init__()
        self.joint = head.joint

    def forward(self, heard: Tensor, predicted: Tensor) -> Tensor:
        scores: Tensor = self.joint(heard, predicted)
        return scores.log_softmax(dim=1)


def _graph(
    module: nn.Module, inputs: dict[str, Shape], outputs: dict[str, Shape], **metadata: object
) -> TracedModule:
    examples = {}
    for name, shape in inputs.items():
        sizes = [{"batch": _BATCH, "frames": _FRAMES}.get(str(size)) or int(size) for size in shape]
        is_integer = name == "labels" or shape == ("batch",)
        examples[name] = torch.ones(sizes, dtype=torch.int64 if is_integer else torch.float32)
    return TracedModule(module.eval(), examples, inputs | outputs, metadata)


def _streaming_graph(
    module: _Streaming, output: dict[str, Shape], unused: list[Shape], **metadata: object
) -> TracedModule:
    states: dict[str, Shape] = {"state": (1, "batch", module.state_size)}
    states |= {f"unused_{number}": shape for number, shape in enumerate(unused)}
    following = {f"next_{name}": shape for name, shape in states.items()}
    return _graph(module, {"fbank": _FBANK} | states, output | following, **metadata)


def graphs_of(
    model: SpeechModel, kind: ExportKind, units: int, chunk: int
) -> dict[str, TracedModule]:
    """By file name. `chunk` is the input frames that sherpa-onnx will give at a time."""
    if kind is ExportKind.STREAMING_TRANSDUCER:
        return _transducer_graphs(model, units, chunk)
    scores: dict[str, Shape] = {"log_probs": ("batch", "steps", units)}
    if kind is ExportKind.OFFLINE_CTC:
        inputs: dict[str, Shape] = {"fbank": _FBANK, "lengths": ("batch",)}
        return {MODEL: _graph(_OfflineCtc(model), inputs, scores | {"step_counts": ("batch",)})}
    # It passes for a Zipformer of one layer, whose states' shapes follow from this metadata. The
    # loader for NeMo has fewer states, but computes other features than Kaldi's.
    assert model.ctc
    module = _Streaming(model, model.ctc)
    values, convolution = (1, "batch", 1), ("batch", 4, 1)
    layer: list[Shape] = [(1, "batch", 1, 3), values, values, convolution, convolution]
    graph = _streaming_graph(
        module,
        scores,
        [*layer, ("batch", 128, 3, 19), ("batch",)],
        model_type="zipformer2",
        T=chunk,
        decode_chunk_len=chunk,
        num_encoder_layers=1,
        encoder_dims=4,
        num_heads=1,
        query_head_dims=module.state_size,
        value_head_dims=1,
        cnn_module_kernels=2,
        left_context_len=1,
    )
    return {MODEL: graph}


def _transducer_graphs(model: SpeechModel, units: int, chunk: int) -> dict[str, TracedModule]:
    head = model.head
    assert isinstance(head, TransducerHead)
    assert isinstance(head.predictor, StatelessPredictor)
    encoder = _Streaming(model, head.from_encoder)
    width, context = head.from_encoder.out_features, head.predictor.context
    return {
        ENCODER: _streaming_graph(
            encoder,
            {"heard": ("batch", "steps", width)},
            [(1, "batch", 1)],
            model_type="lstm",
            T=chunk,
            decode_chunk_len=chunk,
            num_encoder_layers=1,
            d_model=encoder.state_size,
            rnn_hidden_size=1,
        ),
        DECODER: _graph(
            _Predictor(head, head.predictor),
            {"labels": ("batch", context)},
            {"predicted": ("batch", width)},
            vocab_size=units,
            context_size=context,
        ),
        JOINER: _graph(
            _Joint(head),
            {"heard": ("batch", width), "predicted": ("batch", width)},
            {"log_probs": ("batch", units)},
        ),
    }
