"""`g2p.yaml`: what a G2P model's folder says of itself."""

from collections.abc import Sequence
from pathlib import Path
from typing import Self

import yaml
from pydantic import Field, PositiveInt, model_validator

from kasr_cli.g2p.kinds import NetworkKind, Target
from kasr_cli.utils.errors import UserError
from kasr_cli.utils.files import write_text
from kasr_cli.utils.settings import Settings, read_folder_description

FORMAT = 1
DESCRIPTION, WEIGHTS = "g2p.yaml", "g2p.safetensors"
ENCODER, DECODER = "encoder.onnx", "decoder.onnx"


class NetworkSize(Settings):
    width: PositiveInt = Field(256, multiple_of=4)
    encoder_layers: PositiveInt = 3
    decoder_layers: PositiveInt = 3
    heads: PositiveInt = 4
    expansion: PositiveInt = 4
    dropout: float = Field(0.1, ge=0, le=0.9)

    @model_validator(mode="after")
    def _heads_share_the_width(self) -> Self:
        if self.width % self.heads:
            raise ValueError(f"{self.heads} heads cannot share a width of {self.width}")
        return self


class NetworkConfig(NetworkSize):
    type: NetworkKind = NetworkKind.TRANSFORMER


class Summary(Settings):
    parameters: int
    epochs: int
    steps: int
    minutes: float
    dev_wer: float


class Symbols(Settings):
    """What a model reads and writes. In both lists the first has the id 1."""

    target: Target
    letters: tuple[str, ...]
    phones: tuple[str, ...]


class Description(Settings):
    format: int = FORMAT
    model: NetworkConfig
    trained: Summary
    symbols: Symbols


def write_description(description: Description, folder: Path) -> None:
    values = description.model_dump(mode="json")
    text = yaml.safe_dump(values, sort_keys=False, allow_unicode=True, default_flow_style=None)
    write_text(folder / DESCRIPTION, text)


def read_description(folder: Path) -> Description:
    made_by = "kasr g2p train makes one as EXP/model."
    return read_folder_description(Description, folder, DESCRIPTION, FORMAT, "G2P model", made_by)


def shared_symbols(folders: Sequence[Path]) -> Symbols:
    """Those of an ensemble, whose members must agree on them."""
    first, *others = (read_description(folder).symbols for folder in folders)
    for folder, symbols in zip(folders[1:], others, strict=True):
        if symbols != first:
            raise UserError(
                f"{folder} has other letters or phones than {folders[0]}. "
                "Train an ensemble's members on one table."
            )
    return first


def is_export(folder: Path) -> bool:
    return (folder / DESCRIPTION).exists() and (folder / ENCODER).exists()
