"""Writing a graph as ONNX, in float or with int8 weights."""

import logging
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import onnx
import onnxruntime
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic

from kasr_cli.export.graphs import TracedModule
from kasr_cli.utils.onnx import SLOWER_FUSIONS

# The first with LayerNormalization, so that the onnxruntime in an older phone app runs it.
_OPSET = 17
# Matrices, LSTMs and embeddings. Convolutions are small, and slower in int8.
_LAYERS = ("MatMul", "LSTM", "Gather")
_FLOAT = onnx.TensorProto.FLOAT
_Level = onnxruntime.GraphOptimizationLevel


@contextmanager
def _quietly() -> Iterator[None]:
    """Both libraries warn of what might go wrong. The comparison with torch tells what did."""
    with warnings.catch_warnings(action="ignore"):
        logging.disable(logging.WARNING)
        try:
            yield
        finally:
            logging.disable(logging.NOTSET)


def write_float(graph: TracedModule, path: Path) -> None:
    varying = {
        name: {axis: size for axis, size in enumerate(shape) if isinstance(size, str)}
        for name, shape in graph.shapes.items()
    }
    with _quietly(), torch.no_grad():
        # torch's newer exporter gives an LSTM's state the wrong rank.
        torch.onnx.export(
            graph.module,
            tuple(graph.inputs.values()),
            str(path),
            input_names=list(graph.inputs),
            output_names=list(graph.shapes)[len(graph.inputs) :],
            dynamic_axes=varying,
            opset_version=_OPSET,
            dynamo=False,
        )
    model = onnx.load(path)
    # Tracing loses some fixed sizes, and sherpa-onnx reads them from the outputs.
    for output in model.graph.output:
        shape = graph.shapes[output.name]
        output.CopyFrom(
            onnx.helper.make_tensor_value_info(
                output.name, output.type.tensor_type.elem_type, shape
            )
        )
    onnx.helper.set_model_props(model, {key: str(value) for key, value in graph.metadata.items()})
    onnx.save(model, path)
    _simplify(path, _Level.ORT_ENABLE_BASIC)


def quantizable_layers(model: bytes) -> list[str]:
    """The nodes that have weights of their own."""
    graph = onnx.load_from_string(model).graph
    weights = {x.name for x in graph.initializer if len(x.dims) > 1 and x.data_type == _FLOAT}
    return [x.name for x in graph.node if x.op_type in _LAYERS and weights.intersection(x.input)]


def quantize(path: Path, in_float: Iterable[str] = ()) -> None:
    with _quietly():
        quantize_dynamic(
            path,
            path,
            op_types_to_quantize=list(_LAYERS),
            nodes_to_exclude=list(in_float),
            per_channel=True,
            # With all eight bits, sums overflow on x86 processors that lack VNNI.
            reduce_range=True,
            weight_type=QuantType.QInt8,
            extra_options={"EnableSubgraph": True},  # for LSTMP's loop
        )
    # This level brings in onnxruntime's own operators, as the int8 LSTM has already.
    _simplify(path, _Level.ORT_ENABLE_EXTENDED)


def _simplify(path: Path, level: onnxruntime.GraphOptimizationLevel) -> None:
    """Fold and fuse now, rather than at every start. The result suits any processor."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = level
    options.optimized_model_filepath = str(path)
    options.log_severity_level = 3
    onnxruntime.InferenceSession(
        path.read_bytes(), options, ["CPUExecutionProvider"], disabled_optimizers=SLOWER_FUSIONS
    )
    model = onnx.load(path)
    # It declares the newest version of every domain that it knows, which older ones refuse.
    used = {node.domain for node in model.graph.node} | {""}
    for opset in [opset for opset in model.opset_import if opset.domain not in used]:
        model.opset_import.remove(opset)
    onnx.save(model, path)
