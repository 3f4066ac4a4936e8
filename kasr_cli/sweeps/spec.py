"""A sweep's YAML spec, and the configs that it stands for. Reading it needs no torch."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, NonNegativeInt, PositiveInt

from kasr_cli.search.options import RANGES
from kasr_cli.training.config import Config
from kasr_cli.utils.errors import UserError
from kasr_cli.utils.files import expand_home
from kasr_cli.utils.settings import Listed, Settings, load_settings, read_yaml, validate


class _Variation(Settings):
    base: Path | None = None
    set: dict[str, Any] = Field(default_factory=dict)
    series: str | None = None
    paper: float | str | None = None


class Weights(Settings):
    """A language model's or a graph's, in the place of tuning them for each run."""

    lm_weight: float = Field(ge=RANGES["lm_weight"][0], le=RANGES["lm_weight"][1])
    length_bonus: float = Field(ge=RANGES["length_bonus"][0], le=RANGES["length_bonus"][1])


class _Spec(Settings):
    base: Path
    work: Path = Path("../work")
    set: dict[str, Any] = Field(default_factory=dict)
    seeds: Annotated[tuple[NonNegativeInt, ...], Listed] = Field((0,), min_length=1)
    epochs: Annotated[tuple[PositiveInt, ...], Listed] = ()
    tests: Annotated[tuple[str, ...], Listed] = Field(("test",), min_length=1)
    search: Weights | None = None
    variations: dict[Any, Any] = Field(min_length=1)


@dataclass(frozen=True)
class Variation:
    name: str
    config: Config
    series: str | None
    paper: str

    def seeded(self, seed: int) -> Config:
        training = self.config.training.model_copy(update={"seed": seed})
        return self.config.model_copy(update={"training": training})


@dataclass(frozen=True)
class Sweep:
    name: str
    work: Path
    seeds: list[int]
    epochs: list[int]
    """Those that the table shows."""
    tests: list[str]
    weights: Weights | None
    overrides: Sequence[str]
    variations: list[Variation]
    """The others are compared with the first."""


def _overrides(values: dict[str, Any], prefix: str = "") -> Iterator[str]:
    """A section adds to the base's. An empty one, or one with a `type`, takes its place."""
    for key, value in values.items():
        if isinstance(value, dict) and value and "type" not in value:
            yield from _overrides(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}={json.dumps(value, default=str, ensure_ascii=False)}"


def read_sweep(path: Path, overrides: Sequence[str], seeds: str | None, work: Path | None) -> Sweep:
    values, places = read_yaml(path)
    if seeds is not None:
        values["seeds"], places["seeds",] = seeds, f"--seeds {seeds}"
    spec, variations = validate(_Spec, values, places, str(path)), []
    # As they are written: YAML would make `off` and `0.10` into False and 0.1.
    names = [key[1] for key in places if len(key) == 2 and key[0] == "variations"]
    if len(names) != len(spec.variations):
        raise UserError(f"{path}: YAML takes two of the variations' names for one. Quote them.")
    for name, written in zip(names, spec.variations.values(), strict=True):
        place = places["variations", name]
        inner = {key[2:]: at for key, at in places.items() if key[:2] == ("variations", name)}
        own = validate(_Variation, written, inner, place)
        changes = [*_overrides(spec.set), *_overrides(own.set), *overrides]
        if any(change.startswith("training.seed=") for change in changes):
            raise UserError(f"{place}: a sweep sets training.seed itself. List yours as `seeds`.")
        try:
            config = load_settings(
                Config, path.parent / expand_home(own.base or spec.base), changes
            )
        except UserError as error:
            raise UserError(f"{place}: in {name}, {error}") from None
        paper = f"{own.paper:.2f}" if isinstance(own.paper, float) else own.paper or ""
        variations.append(Variation(name, config, own.series, paper))
    last = max(variation.config.training.epochs for variation in variations)
    epochs = spec.epochs or [max(1, last // 10), max(1, last // 2)]
    return Sweep(
        name=path.stem,
        work=work or (path.parent / expand_home(spec.work)).resolve(),
        seeds=list(dict.fromkeys(spec.seeds)),
        epochs=sorted({min(epoch, last) for epoch in epochs} | {last}),
        tests=list(dict.fromkeys(spec.tests)),
        weights=spec.search,
        overrides=overrides,
        variations=variations,
    )
