"""A model's settings: front end, encoder and head."""

from typing import Literal, Self

from pydantic import Field, NonNegativeInt, PositiveInt, model_validator

from kasr_cli.settings import Settings


class FrontendConfig(Settings):
    normalization: Literal["global", "instance", "none"] = "global"
    subsampling: Literal[2, 4, 8] = 4
    channels: tuple[PositiveInt, ...] = (16, 32)

    @model_validator(mode="after")
    def _enough_layers(self) -> Self:
        if 2 ** len(self.channels) < self.subsampling:
            raise ValueError(
                f"each layer halves the frame rate, so subsampling by {self.subsampling} needs "
                f"{self.subsampling.bit_length() - 1} numbers in channels"
            )
        return self


class LstmConfig(Settings):
    """The paper's "decoder": a recurrent layer between the Conformer blocks and the head."""

    width: PositiveInt = 160
    layers: NonNegativeInt = 1
    residual: bool = True


class ConformerConfig(Settings):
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

    @model_validator(mode="after")
    def _whole_heads(self) -> Self:
        if self.attention and self.width % self.heads:
            raise ValueError(f"width {self.width} must be a multiple of heads, {self.heads}")
        return self


class CtcConfig(Settings):
    type: Literal["ctc"] = "ctc"


class ModelConfig(Settings):
    frontend: FrontendConfig = FrontendConfig()
    encoder: ConformerConfig = ConformerConfig()
    head: CtcConfig = CtcConfig()
