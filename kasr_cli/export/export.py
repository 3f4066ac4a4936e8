"""From a torch model to an export folder, checked against the model."""

from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

import numpy as np
import yaml

from kasr_cli.audio.features import compute_features
from kasr_cli.audio.kinds import FRAME_MS, FeatureKind
from kasr_cli.audio.loading import SAMPLE_RATE, load_audio
from kasr_cli.export.conversion import write_float
from kasr_cli.export.graphs import graphs_of
from kasr_cli.export.int8 import quantize_graphs
from kasr_cli.export.sherpa import write_sherpa_files
from kasr_cli.export.smoothing import smooth
from kasr_cli.lang.folder import save_units
from kasr_cli.lang.kinds import UnitKind
from kasr_cli.models.folder import load_model
from kasr_cli.runtime.export_folder import DESCRIPTION, ExportDescription, ExportKind
from kasr_cli.runtime.network import Network
from kasr_cli.runtime.onnx_network import OnnxNetwork
from kasr_cli.runtime.recognizer import Recognizer
from kasr_cli.runtime.torch_network import TorchNetwork
from kasr_cli.search.options import SearchOptions
from kasr_cli.utils.console import log
from kasr_cli.utils.errors import UserError
from kasr_cli.utils.files import write_text
from kasr_cli.utils.recipes import sample_speech

_SECONDS = (0.37, 3.1, 21.3)
_STREAMED_CHUNKS = 30

# Of `mismatch`. Float differs by rounding alone, and a sound int8 model by a few percent.
_FLOAT_LIMIT, _INT8_LIMIT = 1e-3, 0.2
# What int8 may cost before layers stay in float: in points of dev CER, or without dev in mismatch.
_MAX_CER_COST, _MAX_MISMATCH = 1, 0.1


def _scores(network: Network, frames: np.ndarray) -> np.ndarray:
    """Log-probabilities, [frames, units]. A Transducer is led through a fixed text."""
    ctc, transducer = network.heads.ctc, network.heads.transducer
    if not transducer:
        assert ctc
        return ctc(frames)
    rows, label, state = [], 0, transducer.initial_state()
    for frame in transducer.project_encoder(frames):
        predicted, state = transducer.predict(np.array([label]), state)
        rows.append(transducer.join(frame, predicted)[0])
        label = (7 * len(rows)) % len(rows[0])
    return np.array(rows)


def _outputs_of(network: Network, chunk_ms: int | None) -> Iterator[np.ndarray]:
    """The scores of a few whole utterances, and of a stream."""
    speech = np.concatenate([load_audio(path) for path in sample_speech()[:12]])
    for seconds in _SECONDS:
        features = compute_features(speech[: round(seconds * SAMPLE_RATE)], network.features)
        yield _scores(network, network.encode([features])[0])
    if chunk_ms:
        size, stream = chunk_ms // FRAME_MS, network.open_stream()
        starts = range(0, len(features) - size, size)[:_STREAMED_CHUNKS]
        yield _scores(
            network, np.concatenate([stream.encode(features[at:][:size]) for at in starts])
        )


def mismatch(expected: list[np.ndarray], found: list[np.ndarray]) -> float:
    """The worst utterance's error, as a share of the spread between its units' scores."""
    if [x.shape for x in expected] != [x.shape for x in found]:
        return np.inf
    pairs = zip(expected, found, strict=True)
    return float(np.max([np.sqrt(np.mean((a - b) ** 2)) / a.std() for a, b in pairs]))


def export_model(
    source: Path,
    out: Path,
    kind: ExportKind,
    *,
    int8: bool,
    chunk_ms: int | None,
    search: SearchOptions,
    dev_cer: Callable[[Recognizer], float] | None = None,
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
    expected = list(_outputs_of(reference, chunk_ms))

    if int8:
        smooth(model)

    def measure(count: int | None = None) -> float:
        found = _outputs_of(OnnxNetwork(out, description, threads=1), chunk_ms)
        return mismatch(expected[:count], list(islice(found, count)))

    def recognizer() -> Recognizer:
        """As it will be used."""
        whole = Recognizer(OnnxNetwork(out, description, threads=1), units, search)
        return whole.in_chunks() if chunk_ms else whole

    def is_accurate() -> bool:
        if not dev_cer:
            return measure() <= _MAX_MISMATCH
        cer = dev_cer(recognizer())
        log.info("Dev CER: %.2f%% in int8, and %.2f%% in float.", cer, float_cer)
        return cer - float_cer <= _MAX_CER_COST

    def compare(name: str, limit: float) -> None:
        if not (error := measure()) <= limit:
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
    in_float = recognizer()  # refuses a search that does not fit the model
    if int8:
        float_cer = dev_cer(in_float) if dev_cer else 0
        quantize_graphs([out / file for file in graphs], is_accurate, lambda: measure(2))
        compare("int8", _INT8_LIMIT)
    save_units(units, out)
    if description.features is FeatureKind.FBANK and units.kind is not UnitKind.PHONE:
        write_sherpa_files(out, description, units, search)
    values = description.model_dump(mode="json")
    write_text(out / DESCRIPTION, yaml.safe_dump(values, sort_keys=False))
