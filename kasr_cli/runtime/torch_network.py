"""A torch model behind the recogniser's and the searches' interfaces."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from kasr_cli.lang.units import Units
from kasr_cli.models.attention_head import AttentionHead
from kasr_cli.models.ctc import CtcHead
from kasr_cli.models.device import choose_device, use_threads
from kasr_cli.models.folder import load_model
from kasr_cli.models.model import SpeechModel
from kasr_cli.models.transducer import TransducerHead
from kasr_cli.runtime.network import BATCH_SECONDS, GPU_BATCH_SECONDS
from kasr_cli.search.interface import Heads, Labels


class _OnDevice:
    def __init__(self, module: torch.nn.Module) -> None:
        self._device = next(module.parameters()).device

    def _tensor(self, values: np.ndarray | list[int]) -> Tensor:
        return torch.as_tensor(values, device=self._device)


class TorchCtc(_OnDevice):
    def __init__(self, head: CtcHead) -> None:
        super().__init__(head)
        self._head = head

    @torch.inference_mode()
    def __call__(self, frames: np.ndarray) -> np.ndarray:
        return self._head(self._tensor(frames)).numpy(force=True)


class TorchTransducer(_OnDevice):
    def __init__(self, head: TransducerHead) -> None:
        super().__init__(head)
        self._head = head

    @torch.inference_mode()
    def project_encoder(self, frames: np.ndarray) -> np.ndarray:
        return self._head.from_encoder(self._tensor(frames)).numpy(force=True)

    def initial_state(self) -> np.ndarray:
        return self._head.predictor.initial_state(1).numpy(force=True)

    @torch.inference_mode()
    def predict(self, labels: np.ndarray, states: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        predicted, after = self._head.predict(self._tensor(labels[:, None]), self._tensor(states))
        return predicted.numpy(force=True)[:, 0], after.numpy(force=True)

    @torch.inference_mode()
    def join(self, frame: np.ndarray, predictions: np.ndarray) -> np.ndarray:
        scores = self._head.joint(self._tensor(frame), self._tensor(predictions))
        return scores.log_softmax(dim=1).numpy(force=True)


class TorchAttentionDecoder(_OnDevice):
    @torch.inference_mode()
    def __init__(self, head: AttentionHead, frames: np.ndarray) -> None:
        super().__init__(head)
        self._head = head
        self._memory = head.project_encoder(self._tensor(frames[None]), self._tensor([len(frames)]))
        self._cache = head.initial_cache(1)

    @torch.inference_mode()
    def step(self, parents: np.ndarray, labels: np.ndarray) -> np.ndarray:
        cache = self._cache[self._tensor(parents)]
        log_probs, self._cache = self._head(self._tensor(labels[:, None]), self._memory, cache)
        return log_probs.numpy(force=True)[:, 0]

    @torch.inference_mode()
    def score(self, hyps: Sequence[Labels]) -> np.ndarray:
        labels = pad_sequence([self._tensor(list(hyp)).long() for hyp in hyps], batch_first=True)
        counts = self._tensor([len(hyp) for hyp in hyps])
        return -self._head.nll(self._memory, labels, counts).numpy(force=True)


class TorchEncoderStream(_OnDevice):
    def __init__(self, model: SpeechModel) -> None:
        super().__init__(model)
        self._model = model
        self._state = model.initial_state(1, model.left_frames)

    @torch.inference_mode()
    def encode(self, chunk: np.ndarray) -> np.ndarray:
        features, lengths = self._tensor(chunk[None]), self._tensor([len(chunk)])
        encoded, self._state = self._model.encode(features, lengths, self._state)
        return encoded.frames[0].numpy(force=True)


class TorchNetwork(_OnDevice):
    def __init__(self, model: SpeechModel) -> None:
        super().__init__(model)
        self._model = model.eval()
        config, head = model.config, model.head
        self.features, self.parameters = model.features, model.parameter_count
        self.frame_ms, self.default_chunk_ms = config.frame_ms, config.streaming.default_chunk_ms
        self.delay_ms = config.delay_ms
        self.batch_seconds = GPU_BATCH_SECONDS if self._device.type == "cuda" else BATCH_SECONDS
        self.why_no_stream = ", and ".join(config.encoder_needs_future)
        if self.why_no_stream:
            self.why_no_stream += ". A recipe's conf/transducer.yaml trains one that can"
        self.heads = Heads(
            ctc=TorchCtc(model.ctc) if model.ctc else None,
            transducer=TorchTransducer(head) if isinstance(head, TransducerHead) else None,
            attention=partial(TorchAttentionDecoder, head)
            if isinstance(head, AttentionHead)
            else None,
            topology=config.topology,
        )

    @torch.inference_mode()
    def encode(self, batch: Sequence[np.ndarray], chunk_ms: int = 0) -> list[np.ndarray]:
        model = self._model
        # A convolution needs one output frame at least, even if it is all padding.
        filler = torch.zeros(model.subsampling, model.features.size)
        features = pad_sequence([*map(torch.from_numpy, batch), filler], batch_first=True)[:-1]
        lengths = self._tensor([len(utterance) for utterance in batch])
        chunking = model.chunking(chunk_ms) if chunk_ms else None
        encoded, _ = model.encode(features.to(self._device), lengths, chunking=chunking)
        frames = encoded.frames.numpy(force=True)
        return [x[:length] for x, length in zip(frames, encoded.lengths.tolist(), strict=True)]

    def open_stream(self) -> TorchEncoderStream:
        return TorchEncoderStream(self._model)


def load_network(folder: Path, threads: int | None, device: str) -> tuple[TorchNetwork, Units]:
    model, units = load_model(folder)
    use_threads(threads, model.parameter_count)
    return TorchNetwork(model.to(choose_device(device))), units
