"""The encoders' settings. Each takes frames of `width` values from the front end."""

from typing import Literal, Self

from pydantic import Field, NonNegativeInt, PositiveInt, model_validator

from kasr_cli.settings import Settings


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
            reasons.append(
                "its self-attention learnt only on whole utterances "
                "(model.streaming.chunk_ms must list sizes, such as [160, 320, 640])"
            )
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
