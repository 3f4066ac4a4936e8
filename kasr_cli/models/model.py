"""A model is a front end, an encoder and a head."""

from typing import Any, NamedTuple

from torch import Tensor, nn

from kasr_cli.audio.kinds import FeatureKind
from kasr_cli.models.attention import Chunking
from kasr_cli.models.attention_head import AttentionHead
from kasr_cli.models.config import (
    AttentionConfig,
    ConformerConfig,
    DnnConfig,
    EncoderConfig,
    HeadConfig,
    HybridConfig,
    ModelConfig,
    TransducerConfig,
)
from kasr_cli.models.conformer import Conformer
from kasr_cli.models.ctc import CtcHead
from kasr_cli.models.dnn import Dnn
from kasr_cli.models.frontend import Frontend, FrontendState
from kasr_cli.models.hybrid import HybridHead
from kasr_cli.models.recurrent import RecurrentEncoder
from kasr_cli.models.transducer import TransducerHead
from kasr_cli.models.whisper import WhisperFrontend, WhisperFrontendState


class Encoded(NamedTuple):
    frames: Tensor  # [batch, output frames, width]
    lengths: Tensor  # [batch]


class State(NamedTuple):
    frontend: FrontendState | WhisperFrontendState
    encoder: Any  # tensors with the batch first, in lists and named tuples


def _make_encoder(config: EncoderConfig) -> Conformer | Dnn | RecurrentEncoder:
    if isinstance(config, ConformerConfig):
        return Conformer(config)
    return Dnn(config) if isinstance(config, DnnConfig) else RecurrentEncoder(config)


def _make_head(
    config: HeadConfig, *, width: int, units: int
) -> CtcHead | TransducerHead | AttentionHead:
    if isinstance(config, TransducerConfig):
        return TransducerHead(config, width=width, units=units)
    if isinstance(config, AttentionConfig):
        return AttentionHead(config, width=width, units=units)
    if isinstance(config, HybridConfig):
        return HybridHead(width=width, units=units)
    return CtcHead(width=width, units=units)


class SpeechModel(nn.Module):
    def __init__(self, config: ModelConfig, features: FeatureKind, units: int) -> None:
        super().__init__()
        self.config = config
        self.features = features
        self.subsampling = config.frontend.subsampling
        self.left_frames = config.left_frames
        width = config.encoder.width
        self.frontend = (
            WhisperFrontend(config.pretrained, subsampling=self.subsampling, width=width)
            if config.pretrained
            else Frontend(config.frontend, bins=features.size, width=width)
        )
        self.encoder = _make_encoder(config.encoder)
        self.head = _make_head(config.head, width=self.encoder.output_width, units=units)
        # Layers that only a training's losses use. They are in its checkpoints.
        self.to_teacher: nn.Linear | None = None
        self.intermediate_ctc: nn.Module | None = None

    def drop_training_layers(self) -> None:
        self.to_teacher = self.intermediate_ctc = None

    @property
    def parameter_count(self) -> int:
        return sum(parameter.numel() for parameter in self.parameters())

    @property
    def ctc(self) -> CtcHead | None:
        return self.head if isinstance(self.head, CtcHead) else self.head.ctc

    def chunking(self, chunk_ms: int) -> Chunking:
        """The mask under which a whole utterance is encoded as a stream of such chunks is."""
        return Chunking(chunk_ms // self.config.frame_ms, self.left_frames)

    def initial_state(self, batch: int, cached: int = 0) -> State:
        """The state before any audio, with room for attention to keep `cached` output frames."""
        frontend = self.frontend.initial_state(batch, cached)
        return State(frontend, self.encoder.initial_state(batch, cached))

    def encode(
        self,
        features: Tensor,
        lengths: Tensor,
        state: State | None = None,
        *,
        chunking: Chunking | None = None,
        masked: Tensor | None = None,
    ) -> tuple[Encoded, State]:
        """Encode [batch, frames, bins]. A whole utterance is one long chunk from the start state.

        Input that goes on from a state must have come in multiples of the subsampling.
        `chunking` hides from attention what a stream would not have, and `masked` is SpecAugment's.
        """
        state = state or self.initial_state(features.shape[0])
        if isinstance(self.frontend, WhisperFrontend):
            x, state = self.encode_pretrained(features, lengths, state, chunking, masked)
            return self.encode_rest(x, lengths, state, chunking)
        x, lengths, frontend = self.frontend(features, lengths, state.frontend, masked)
        x, encoder = self.encoder(x, lengths, state.encoder, chunking)
        return Encoded(x, lengths), State(frontend, encoder)

    # `encode` in two halves, since distillation takes its loss between them.

    def encode_pretrained(
        self,
        features: Tensor,
        lengths: Tensor,
        state: State,
        chunking: Chunking | None,
        masked: Tensor | None,
    ) -> tuple[Tensor, State]:
        assert isinstance(self.frontend, WhisperFrontend)
        before = state.frontend
        assert isinstance(before, WhisperFrontendState)
        x, after = self.frontend.encode(features, lengths, before.pretrained, chunking, masked)
        return x, state._replace(frontend=before._replace(pretrained=after))

    def encode_rest(
        self, x: Tensor, lengths: Tensor, state: State, chunking: Chunking | None
    ) -> tuple[Encoded, State]:
        assert isinstance(self.frontend, WhisperFrontend)
        before = state.frontend
        assert isinstance(before, WhisperFrontendState)
        x, delayed = self.frontend.project(x, before.delayed)
        lengths = lengths // self.subsampling
        x, encoder = self.encoder(x, lengths, state.encoder, chunking)
        return Encoded(x, lengths), State(before._replace(delayed=delayed), encoder)
