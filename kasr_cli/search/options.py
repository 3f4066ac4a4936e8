"""Which search to run. The commands import this at start-up, so it loads nothing heavy."""

from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path

from kasr_cli.utils.errors import UserError


class Method(StrEnum):
    GREEDY = "greedy"
    BEAM = "beam"
    RESCORE = "rescore"
    CTC_GREEDY = "ctc-greedy"
    CTC_BEAM = "ctc-beam"

    @property
    def is_greedy(self) -> bool:
        return self in (Method.GREEDY, Method.CTC_GREEDY)


class Backend(StrEnum):
    KALDI = "kaldi"
    K2 = "k2"


NO_LM = Path("none")  # as --lm, turns an export's own off
DEFAULT_BEAM, DEFAULT_CTC_WEIGHT = 8, 0.5
DEFAULT_LM_WEIGHT, BONUS_PER_LM_WEIGHT, DEFAULT_HOTWORD_BOOST = 0.5, 2.5, 1.0
RANGES = {
    "beam": (1, 256),
    "max_symbols": (1, 16),
    "ctc_weight": (0, 1),
    "lm_weight": (0, 3),
    "length_bonus": (-5, 5),
    "hotword_boost": (0, 10),
}


def _given(value: float | None, default: float) -> float:
    return default if value is None else value


@dataclass(frozen=True)
class SearchOptions:
    """What is None takes its default."""

    method: Method | None = None
    beam: int | None = None
    max_symbols: int | None = None
    ctc_weight: float | None = None
    nbest: int | None = None
    lm: Path | None = None
    lm_weight: float | None = None
    length_bonus: float | None = None
    hotwords: Path | tuple[str, ...] | None = None
    hotword_boost: float | None = None
    graph: Path | None = None
    backend: Backend | None = None

    @property
    def weights(self) -> tuple[float, float]:
        """The language model's weight, and the length bonus."""
        weight = _given(self.lm_weight, DEFAULT_LM_WEIGHT)
        return weight, _given(self.length_bonus, 0 if self.graph else BONUS_PER_LM_WEIGHT * weight)

    @property
    def boost(self) -> float:
        return _given(self.hotword_boost, DEFAULT_HOTWORD_BOOST)

    @property
    def is_fused(self) -> bool:
        return self.lm is not None or self.hotwords is not None

    @property
    def files(self) -> list[Path]:
        graph = sorted(self.graph.glob("[!.]*")) if self.graph else []
        return [path for path in (self.lm, self.hotwords, *graph) if isinstance(path, Path)]

    @property
    def unusable_with_graph(self) -> list[str]:
        others = ("method", "beam", "max_symbols", "ctc_weight", "nbest", "lm", "hotwords")
        return [name.replace("_", "-") for name in others if getattr(self, name) is not None]

    def __post_init__(self) -> None:
        for name, (least, most) in RANGES.items():
            if (value := getattr(self, name)) is not None and not least <= value <= most:
                raise UserError(f"--{name.replace('_', '-')} takes {least} to {most}, not {value}.")
        if self.hotwords is None and self.hotword_boost is not None:
            raise UserError("--hotword-boost is for --hotwords FILE.")
        if self.graph and (given := self.unusable_with_graph):
            raise UserError(f"--graph has its own search, with no --{given[0]}.")

    def settled(self) -> "SearchOptions":
        """Once an export has added its own: without `--lm none`, and with no option left unused."""
        lm = None if self.lm == NO_LM else self.lm
        if not (lm or self.graph) and (self.lm_weight, self.length_bonus) != (None, None):
            raise UserError("--lm-weight and --length-bonus are for --lm or --graph.")
        if self.backend and not self.graph:
            raise UserError("--backend is for --graph DIR.")
        return replace(self, lm=lm)
