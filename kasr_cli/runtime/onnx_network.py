"""An export folder's graphs behind the recogniser's and the searches' interfaces."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from kasr_cli.audio.kinds import FRAME_MS
from kasr_cli.lang.units import NO_LABEL
from kasr_cli.runtime.export_folder import (
    DECODER,
    ENCODER,
    JOINER,
    MODEL,
    ExportDescription,
    ExportKind,
)
from kasr_cli.runtime.network import BATCH_SECONDS
from kasr_cli.search.interface import Heads
from kasr_cli.utils.onnx import open_graph


class _Session:
    """Binds its inputs by position, as sherpa-onnx does."""

    def __init__(self, path: Path, threads: int) -> None:
        self._session = open_graph(path, threads, "kasr export")
        self.inputs = self._session.get_inputs()
        self.output_width = int(self._session.get_outputs()[0].shape[-1])
        self._names = [entry.name for entry in self.inputs]
        # The others are states that only sherpa-onnx expects.
        self._outputs = [entry.name for entry in self._session.get_outputs()[:2]]

    def __call__(self, *inputs: np.ndarray) -> list[np.ndarray]:
        return list(self._session.run(self._outputs, dict(zip(self._names, inputs, strict=True))))


class OnnxTransducer:
    def __init__(self, folder: Path) -> None:
        # A step is far too small to share between threads.
        self._predictor, self.joint = _Session(folder / DECODER, 1), _Session(folder / JOINER, 1)

    def project_encoder(self, frames: np.ndarray) -> np.ndarray:
        return frames

    def initial_state(self) -> np.ndarray:
        return np.full((1, self._predictor.inputs[0].shape[1] - 1), NO_LABEL, np.int64)

    def predict(self, labels: np.ndarray, states: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        contexts = np.concatenate([states, labels[:, None]], axis=1)
        return self._predictor(contexts)[0], contexts[:, 1:]

    def join(self, frame: np.ndarray, predictions: np.ndarray) -> np.ndarray:
        return self.joint(frame[None].repeat(len(predictions), axis=0), predictions)[0]


class OnnxEncoderStream:
    """A CTC graph holds its head, so its frames are log-probabilities already."""

    def __init__(self, graph: _Session) -> None:
        self._graph = graph
        self._state, *self._unused = [
            np.zeros(
                [1 if size == "batch" else size for size in entry.shape],
                np.int64 if "int64" in entry.type else np.float32,
            )
            for entry in graph.inputs[1:]
        ]

    def encode(self, chunk: np.ndarray) -> np.ndarray:
        frames, self._state = self._graph(chunk[None], self._state, *self._unused)
        return np.asarray(frames[0])


class OnnxNetwork:
    def __init__(self, folder: Path, description: ExportDescription, threads: int) -> None:
        self._kind, self.features = description.type, description.features
        self.parameters, self.frame_ms = description.parameters, description.frame_ms
        self.default_chunk_ms, self.delay_ms = description.chunk_ms or 0, description.delay_ms
        self.batch_seconds = BATCH_SECONDS
        self.why_no_stream = ""
        if self._kind is ExportKind.OFFLINE_CTC:
            self.why_no_stream = (
                "it is an offline export. Export a model that streams, and without --offline"
            )
        if self._kind is ExportKind.STREAMING_TRANSDUCER:
            self._encoder, transducer = _Session(folder / ENCODER, threads), OnnxTransducer(folder)
            self.heads = Heads(transducer=transducer)
            self.unit_count = transducer.joint.output_width
        else:
            self._encoder = _Session(folder / MODEL, threads)
            self.heads = Heads(ctc=lambda log_probs: log_probs, topology=description.topology)
            self.unit_count = self._encoder.output_width

    def encode(self, batch: Sequence[np.ndarray], chunk_ms: int = 0) -> list[np.ndarray]:
        """One at a time: in a batch, int8 would round an utterance by its neighbours' range."""
        if chunk_ms:
            return [self._encode_chunks(features, chunk_ms // FRAME_MS) for features in batch]
        return list(map(self._encode_whole, batch))

    def _encode_chunks(self, features: np.ndarray, size: int) -> np.ndarray:
        chunks = features.reshape(-1, size, features.shape[1])
        return np.concatenate(list(map(self.open_stream().encode, chunks)))

    def _encode_whole(self, features: np.ndarray) -> np.ndarray:
        if len(features) < self.frame_ms // FRAME_MS:
            return np.zeros((0, self._encoder.output_width), np.float32)
        if self._kind is not ExportKind.OFFLINE_CTC:
            return self.open_stream().encode(features)
        frames, counts = self._encoder(features[None], np.array([len(features)], np.int64))
        return np.asarray(frames[0, : counts[0]])

    def open_stream(self) -> OnnxEncoderStream:
        return OnnxEncoderStream(self._encoder)
