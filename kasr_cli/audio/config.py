"""What `kasr augment` and fresh augmentation in training may do to an utterance."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, field_validator

from kasr_cli.files import expand_home
from kasr_cli.settings import Settings


def _as_list(value: object) -> object:
    """Besides a YAML list, take one number, or `10,20,30` as on the command line."""
    if isinstance(value, str):
        return value.replace(",", " ").split()
    return [value] if isinstance(value, int | float) else value


_Listed = BeforeValidator(_as_list)
Decibels = Annotated[float, Field(ge=-60, le=60)]
Factor = Annotated[float, Field(ge=0.5, le=2)]


class AugmentConfig(Settings):
    white: bool = False
    noise: Path | None = None
    snr: Annotated[tuple[Decibels, ...], _Listed] = Field((10, 20, 30), min_length=1)
    rir: Literal["simulated"] | Path | None = Field(None, union_mode="left_to_right")
    speed: Annotated[tuple[Factor, ...], _Listed] = ()
    gain: Annotated[tuple[Decibels, ...], _Listed] = ()
    telephone: bool = False
    probability: float = Field(1, gt=0, le=1)

    @field_validator("noise", "rir")
    @classmethod
    def _expand_home(cls, value: object) -> object:
        return expand_home(value) if isinstance(value, Path) else value

    @property
    def has_effects(self) -> bool:
        return any((self.white, self.noise, self.rir, self.speed, self.gain, self.telephone))
