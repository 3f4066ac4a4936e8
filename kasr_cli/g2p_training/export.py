"""A G2P model as two ONNX graphs, with its weights stored in a byte each."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx.numpy_helper import from_array, to_array
from torch import Tensor, nn

from kasr_cli.export.conversion import write_float
from kasr_cli.export.graphs import Shape, TracedModule
from kasr_cli.g2p.converter import Network
from kasr_cli.g2p.description import (
    DECODER,
    DESCRIPTION,
    ENCODER,
    WEIGHTS,
    is_export,
    read_description,
    write_description,
)
from kasr_cli.g2p.exported import exported_network
from kasr_cli.g2p.spelling import FEATURES
from kasr_cli.g2p_training.folder import as_network, load_model
from kasr_cli.g2p_training.layers import State
from kasr_cli.g2p_training.model import G2pModel
from kasr_cli.utils.console import log
from kasr_cli.utils.errors import UserError
from kasr_cli.utils.outputs import Outputs, claim
from kasr_cli.utils.seeds import generator

_MIN_PACKED = 1024  # numbers
# The mean share of probability that the export may move. Rounding moves a few percent.
_MAX_MOVED = 0.1


class _Encoder(nn.Module):
    def __init__(self, model: G2pModel) -> None:
        super().__init__()
        self.model = model

    def forward(self, letters: Tensor) -> State:
        return self.model.encode(letters)


class _Decoder(_Encoder):
    def forward(self, decoder_inputs: Tensor, positions: Tensor, *state: Tensor) -> State:  # type: ignore[override]
        scores, state = self.model.decode(decoder_inputs, positions, state)
        return scores.softmax(dim=2), *state


def _state_shapes(prefix: str, state: State) -> dict[str, Shape]:
    """Besides the rows, the steps vary: they are the last axis but one."""
    return {
        f"{prefix}{number}": (
            ("rows", *part.shape[1:-2], f"{prefix}{number}_steps", part.shape[-1])
            if part.ndim > 2
            else ("rows", part.shape[-1])
        )
        for number, part in enumerate(state)
    }


@torch.no_grad()
def _graphs(model: G2pModel) -> dict[str, TracedModule]:
    letters = torch.ones(2, 7, FEATURES, dtype=torch.long)
    decoder_inputs, positions = torch.ones(2, 3, dtype=torch.long), torch.arange(3)
    _, state = model.decode(decoder_inputs, positions, model.encode(letters))
    before, after = _state_shapes("state", state), _state_shapes("next", state)
    given = {
        "cues": decoder_inputs,
        "positions": positions + 3,
        **dict(zip(before, state, strict=True)),
    }
    steps: dict[str, Shape] = {"cues": ("rows", "steps"), "positions": ("steps",)}
    found: dict[str, Shape] = {"probabilities": ("rows", "steps", model.labels)}
    word: dict[str, Shape] = {"letters": ("rows", "letters", FEATURES)}
    return {
        ENCODER: TracedModule(_Encoder(model).eval(), {"letters": letters}, word | before),
        DECODER: TracedModule(_Decoder(model).eval(), given, steps | before | found | after),
    }


def _pack_weights(path: Path) -> None:
    """The graph turns them back to floats as it loads.

    Computing in int8 would scale a batch by its largest value, and so let one word change another.
    """
    model = onnx.load(path)
    graph = model.graph
    for tensor in list(graph.initializer):
        weights, name = to_array(tensor), tensor.name
        if weights.dtype != np.float32 or weights.ndim < 2 or weights.size < _MIN_PACKED:
            continue
        scales = np.abs(weights).max(axis=-2, keepdims=True).clip(min=1e-8) / np.float32(127)
        tensor.CopyFrom(from_array((weights / scales).round().astype(np.int8), f"{name}.bytes"))
        graph.initializer.append(from_array(scales, f"{name}.scales"))
        make = onnx.helper.make_node
        graph.node.insert(0, make("Mul", [f"{name}.steps", f"{name}.scales"], [name]))
        graph.node.insert(0, make("Cast", [tensor.name], [f"{name}.steps"], to=tensor.FLOAT))
    onnx.save(model, path)


def _answers(network: Network, model: G2pModel) -> Iterator[np.ndarray]:
    """To made-up words, of other sizes than the one that was traced."""
    chance = generator("g2p export")
    for length in (2, 5, 12):
        letters = np.zeros((16, length, FEATURES), dtype=np.int64)
        letters[..., 0] = chance.integers(1, len(model.symbols.letters) + 1, (16, length))
        decode = network(letters)
        for steps in (1, length - 1):
            yield decode(chance.permutation(16), chance.integers(1, model.labels, (16, steps)))


def export_model(source: Path, out: Path, overwrite: bool | None = None) -> None:
    description = read_description(source)
    if is_export(source):
        raise UserError(f"{source} is an export already. Name the model that it was made from.")
    if (out / WEIGHTS).exists():  # It would open as that model.
        raise UserError(f"{out} holds a model that is no G2P export. Name another folder.")
    files = [out / name for name in (DESCRIPTION, ENCODER, DECODER)]
    outputs = Outputs(
        "g2p export",
        files,
        (),
        overwrite,
        is_ours=lambda _: is_export(out),
        description=files[0],
        recorded=False,
    )
    with claim(outputs), outputs.drafts() as draft:
        model = load_model(source)
        for file, graph in _graphs(model).items():
            write_float(graph, draft / file)
            _pack_weights(draft / file)
        networks = as_network(model), exported_network(draft)
        pairs = zip(*(_answers(network, model) for network in networks), strict=True)
        moved = np.mean([np.abs(one - other).sum(axis=2).mean() / 2 for one, other in pairs])
        if not moved <= _MAX_MOVED:
            raise UserError(
                f"The export differs from {source} by {moved:.1%}, over the limit of "
                f"{_MAX_MOVED:.0%}, so nothing is written. Check the model's weights."
            )
        write_description(description, draft)
        outputs.replace_with(draft)
    size = sum(file.stat().st_size for file in files)
    log.info(
        "%s: %.2f MB. It differs from the torch model by %.2g%%.", out, size / 1e6, 100 * moved
    )
