"""From a model folder to an export folder."""

from pathlib import Path

import yaml

from kasr_cli.audio.kinds import FRAME_MS, FeatureKind
from kasr_cli.console import log
from kasr_cli.errors import UserError
from kasr_cli.export import parity
from kasr_cli.export.conversion import quantize, write_float
from kasr_cli.export.graphs import graphs_of
from kasr_cli.export.smoothing import smooth
from kasr_cli.files import write_text
from kasr_cli.lang.folder import save_units
from kasr_cli.models.backend import TorchNetwork
from kasr_cli.models.folder import load_model
from kasr_cli.runtime.export_folder import DESCRIPTION, ExportDescription, ExportKind
from kasr_cli.runtime.onnx_network import OnnxNetwork

# Of `parity.mismatch`. Float differs by rounding alone, and a sound int8 model by a few percent.
_FLOAT_LIMIT, _INT8_LIMIT = 1e-3, 0.2


def export_model(
    source: Path, out: Path, kind: ExportKind, *, int8: bool, chunk_ms: int | None
) -> None:
    model, units = load_model(source)
    description = ExportDescription(
        type=kind,
        # The graph makes MFCC from fbank.
        features=FeatureKind.FBANK if model.features is FeatureKind.MFCC else model.features,
        int8=int8,
        parameters=model.parameter_count,
        frame_ms=model.config.frame_ms,
        chunk_ms=chunk_ms,
        topology=model.config.topology,
        delay_ms=model.config.delay_ms,
    )
    reference = TorchNetwork(model)
    if kind is not ExportKind.STREAMING_TRANSDUCER:
        reference.heads = reference.heads._replace(transducer=None, attention=None)
    expected = list(parity.outputs(reference, chunk_ms))

    if int8 and model.config.pretrained:
        smooth(model)

    def compare(name: str, limit: float) -> None:
        found = list(parity.outputs(OnnxNetwork(out, description, threads=1), chunk_ms))
        error = parity.mismatch(expected, found)
        if not error <= limit:
            raise UserError(
                f"The {name} export differs from {source} by {error:.2%}, over the limit of "
                f"{limit:.1%}, so nothing is written."
                + (" Export without --int8." if name == "int8" else " Check the model's weights.")
            )
        log.info("The %s export differs from the torch model by %.2g%%.", name, 100 * error)

    graphs = graphs_of(model, kind, len(units), (chunk_ms or 0) // FRAME_MS)
    for file, graph in graphs.items():
        write_float(graph, out / file)
    compare("float", _FLOAT_LIMIT)
    if int8:
        for file in graphs:
            quantize(out / file)
        compare("int8", _INT8_LIMIT)
    save_units(units, out)
    values = description.model_dump(mode="json")
    write_text(out / DESCRIPTION, yaml.safe_dump(values, sort_keys=False))
