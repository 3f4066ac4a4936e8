"""What `kasr augment` and fresh augmentation in training may do to an utterance."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, field_validator

from kasr_cli.utils.files import expand_home
from kasr_cli.utils.settings import Listed, Settings

Decibels = Annotated[float, Field(ge=-60, le=60)]
Factor = Annotated[float, Field(ge=0.5, le=2)]


class AugmentConfig(Settings):
    white: bool = False
    noise: Path | None = None
    snr: Annotated[tuple[Decibels, ...], Listed] = Field((10, 20, 30), min_length=1)
    rir: Literal["simulated"] | Path | None = Field(None, union_mode="left_to_right")
    speed: Annotated[tuple[Factor, ...], Listed] = ()
    gain: Annotated[tuple[Decibels, ...], Listed] = ()
    telephone: bool = False
    probability: float = Field(1, gt=0, le=1)

    @field_validator("noise", "rir")
    @classmethod
    def _expand_home(cls, value: object) -> object:
        return expand_home(value) if isinstance(value, Path) else value

    @property
    def has_effects(self) -> bool:
        return any((self.white, self.noise, self.rir, self.speed, self.gain, self.telephone))
