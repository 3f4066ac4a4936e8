"""A model's settings: front end, encoder and head."""

from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeInt, PositiveInt, model_validator

from kasr_cli.audio.kinds import FRAME_MS
from kasr_cli.lang.kinds import Topology
from kasr_cli.utils.settings import Listed, Settings, chosen_by_type

_DEFAULT_CHUNK_MS = 320
_MAX_DELAY_MS = 320  # a stream's last flush must outlast it
WHISPER_STRIDE, WHISPER_HEAD_WIDTH = 2, 64
_UNCHUNKED = (
    "its self-attention learnt only on whole utterances "
    "(model.streaming.chunk_ms must list sizes, such as [160, 320, 640])"
)


def check_heads(width: int, heads: int) -> None:
    if width % heads:
        raise ValueError(f"width {width} must be a multiple of heads, {heads}")


class _Encoder(Settings):
    def needs_future(self, *, chunked: bool) -> list[str]:
        """Why it cannot run on a stream, after training in chunks or not. Empty if it can."""
        return []


class LstmConfig(Settings):
    """The paper's "decoder": a recurrent layer between the Conformer blocks and the head."""

    width: PositiveInt = 160
    layers: NonNegativeInt = 1
    residual: bool = True


class ConformerConfig(_Encoder):
    type: Literal["conformer"] = "conformer"
    width: PositiveInt = 144
    layers: PositiveInt = 6
    attention: bool = True
    heads: PositiveInt = 4
    positions: Literal["relative", "absolute", "none"] = "relative"
    macaron: bool = True
    expansion: PositiveInt = 4
    kernel: PositiveInt = 15
    causal: bool = False
    activation: Literal["swish", "relu"] = "swish"
    dropout: float = Field(0.1, ge=0, le=0.9)
    lstm: LstmConfig = LstmConfig()

    @property
    def history(self) -> int:
        """The earlier frames that the convolution sees."""
        return self.kernel - 1 if self.causal else self.kernel // 2

    def needs_future(self, *, chunked: bool) -> list[str]:
        reasons = []
        if self.history < self.kernel - 1:
            reasons.append("its convolutions see later frames (model.encoder.causal must be true)")
        if self.attention and not chunked:
            reasons.append(_UNCHUNKED)
        return reasons

    @model_validator(mode="after")
    def _whole_heads(self) -> Self:
        if self.attention:
            check_heads(self.width, self.heads)
        return self


class LstmEncoderConfig(_Encoder):
    type: Literal["lstm"] = "lstm"
    width: PositiveInt = 256
    layers: PositiveInt = 2
    bidirectional: bool = False
    residual: bool = False
    dropout: float = Field(0.1, ge=0, le=0.9)

    def needs_future(self, *, chunked: bool) -> list[str]:
        reason = "its LSTMs also run backwards (model.encoder.bidirectional must be false)"
        return [reason] if self.bidirectional else []


class LstmpConfig(_Encoder):
    type: Literal["lstmp"] = "lstmp"
    width: PositiveInt = 256
    cells: PositiveInt = 512
    layers: PositiveInt = 2
    peepholes: bool = True
    residual: bool = False
    dropout: float = Field(0.1, ge=0, le=0.9)

    @model_validator(mode="after")
    def _projects_down(self) -> Self:
        if self.width >= self.cells:
            raise ValueError(
                f"the projection's width, {self.width}, must be below {self.cells} cells"
            )
        return self


class DnnConfig(_Encoder):
    type: Literal["dnn"] = "dnn"
    width: PositiveInt = 128
    window: int = Field(7, ge=1, le=100)
    hidden: PositiveInt = 512
    layers: PositiveInt = 4
    dropout: float = Field(0.1, ge=0, le=0.9)


EncoderConfig = ConformerConfig | LstmEncoderConfig | LstmpConfig | DnnConfig


class FrontendConfig(Settings):
    normalization: Literal["global", "instance", "none"] = "global"
    subsampling: Literal[1, 2, 4, 8] = 4
    channels: tuple[PositiveInt, ...] = (16, 32)

    @model_validator(mode="after")
    def _enough_layers(self) -> Self:
        if self.channels and 2 ** len(self.channels) < self.subsampling:
            raise ValueError(
                f"each layer halves the frame rate, so subsampling by {self.subsampling} needs "
                f"{self.subsampling.bit_length() - 1} numbers in channels"
            )
        return self


class PretrainedConfig(Settings):
    """Whisper's encoder, in the place of the front end's normalisation and convolutions."""

    source: str = "openai/whisper-base"
    width: PositiveInt = Field(512, multiple_of=WHISPER_HEAD_WIDTH)
    layers: PositiveInt = 6
    causal: bool = False
    pooled_layers: NonNegativeInt = 0
    delay_ms: int = Field(0, ge=0, le=_MAX_DELAY_MS)
    tuned_layers: NonNegativeInt = 0
    learning_rate_share: float = Field(0.1, gt=0, le=1)
    layer_decay: float = Field(1, gt=0, le=1)
    dropout: float = Field(0.1, ge=0, le=0.9)
    cache: bool = True

    @property
    def is_cached(self) -> bool:
        """A causal encoder's output changes with each step's chunks and positions."""
        return self.cache and not self.causal

    def needs_future(self, *, chunked: bool) -> list[str]:
        if not self.causal:
            return [
                "Whisper's encoder attends to whole utterances "
                "(model.pretrained.causal must be true)"
            ]
        return [] if chunked else [_UNCHUNKED]

    @model_validator(mode="after")
    def _has_those_layers(self) -> Self:
        for key in ("tuned_layers", "pooled_layers"):
            if getattr(self, key) > self.layers:
                raise ValueError(f"{key} is {getattr(self, key)}, of {self.layers} layers")
        if not self.causal and (self.pooled_layers or self.delay_ms):
            raise ValueError("pooled_layers and delay_ms are for a causal encoder")
        return self


class CtcConfig(Settings):
    type: Literal["ctc"] = "ctc"


class HybridConfig(Settings):
    type: Literal["hybrid"] = "hybrid"
    delay_ms: int = Field(80, ge=0, le=_MAX_DELAY_MS)


class PredictorConfig(Settings):
    type: Literal["stateless", "lstm"] = "stateless"
    width: PositiveInt = 256
    context: PositiveInt = 2


class TransducerConfig(Settings):
    type: Literal["transducer"] = "transducer"
    predictor: PredictorConfig = PredictorConfig()
    joint: Literal["add", "concatenate"] = "add"
    width: PositiveInt = 256
    dropout: float = Field(0.1, ge=0, le=0.9)
    alignments: Literal["monotonic", "standard"] = "monotonic"
    loss: Literal["exact", "pruned"] = "exact"
    prune_range: int = Field(5, ge=2)
    ctc_weight: float = Field(0.3, ge=0, lt=1)


class AttentionConfig(Settings):
    type: Literal["attention"] = "attention"
    width: PositiveInt = 192
    layers: PositiveInt = 3
    heads: PositiveInt = 4
    expansion: PositiveInt = 4
    dropout: float = Field(0.1, ge=0, le=0.9)
    label_smoothing: float = Field(0.1, ge=0, lt=1)
    ctc_weight: float = Field(0.3, ge=0, lt=1)

    @model_validator(mode="after")
    def _whole_heads(self) -> Self:
        check_heads(self.width, self.heads)
        return self


class StreamingConfig(Settings):
    """The chunks that training draws from. With none, attention learns on whole utterances."""

    chunk_ms: Annotated[tuple[PositiveInt, ...], Listed] = ()
    left_ms: int = Field(2560, ge=0, le=60_000)
    whole_share: float = Field(0.25, ge=0, lt=1)

    @property
    def default_chunk_ms(self) -> int:
        """320, or the nearest size that was trained on."""
        return min(self.chunk_ms or [_DEFAULT_CHUNK_MS], key=lambda ms: abs(ms - _DEFAULT_CHUNK_MS))


HeadConfig = CtcConfig | TransducerConfig | AttentionConfig | HybridConfig


class ModelConfig(Settings):
    frontend: FrontendConfig = FrontendConfig()
    pretrained: PretrainedConfig | None = None
    encoder: Annotated[EncoderConfig, chosen_by_type(EncoderConfig)] = ConformerConfig()
    head: Annotated[HeadConfig, chosen_by_type(HeadConfig)] = CtcConfig()
    streaming: StreamingConfig = StreamingConfig()

    @property
    def frame_ms(self) -> int:
        """The time from one output frame to the next."""
        return FRAME_MS * self.frontend.subsampling

    @property
    def has_ctc(self) -> bool:
        """Whether a head scores each frame by itself, as CTC's and the hybrid one do."""
        return isinstance(self.head, CtcConfig | HybridConfig) or self.head.ctc_weight > 0

    @property
    def topology(self) -> Topology:
        return Topology.HYBRID if isinstance(self.head, HybridConfig) else Topology.CTC

    @property
    def delay_ms(self) -> int:
        """The target delay: how long after a sound its output comes."""
        if isinstance(self.head, HybridConfig):
            return self.head.delay_ms
        return self.pretrained.delay_ms if self.pretrained else 0

    @property
    def left_frames(self) -> int:
        """The output frames that attention keeps in a stream."""
        attends = isinstance(self.encoder, ConformerConfig) and self.encoder.attention
        return self.streaming.left_ms // self.frame_ms if attends or self.pretrained else 0

    @property
    def encoder_needs_future(self) -> list[str]:
        """Why the encoder cannot run on a stream. Empty if it can."""
        reasons, chunked = [], bool(self.streaming.chunk_ms)
        if self.pretrained:
            reasons = self.pretrained.needs_future(chunked=chunked)
        elif self.frontend.normalization == "instance":
            reasons.append(
                "instance normalisation needs the whole utterance "
                "(model.frontend.normalization must be global or none)"
            )
        return list(dict.fromkeys(reasons + self.encoder.needs_future(chunked=chunked)))

    @model_validator(mode="after")
    def _chunks_make_a_stream(self) -> Self:
        if self.streaming.chunk_ms and (reasons := self.encoder_needs_future):
            raise ValueError(f"streaming.chunk_ms is set, but {' and '.join(reasons)}")
        for size in (*self.streaming.chunk_ms, self.streaming.left_ms):
            if size % self.frame_ms:
                raise ValueError(
                    f"streaming has {size} ms, which is no multiple of an output frame, "
                    f"{self.frame_ms} ms"
                )
        return self

    @model_validator(mode="after")
    def _whole_frames(self) -> Self:
        if self.delay_ms % self.frame_ms:
            raise ValueError(f"delay_ms must be a multiple of an output frame, {self.frame_ms}")
        if self.pretrained and self.pretrained.delay_ms > self.delay_ms:
            raise ValueError("head.delay_ms includes pretrained.delay_ms, and cannot be less")
        if self.pretrained and self.frontend.subsampling < WHISPER_STRIDE:
            raise ValueError("Whisper halves the frame rate, so frontend.subsampling cannot be 1")
        return self
