"""Which search to run. The commands import this at start-up, so it loads nothing heavy."""

from dataclasses import dataclass
from enum import StrEnum

from kasr_cli.errors import UserError


class Method(StrEnum):
    GREEDY = "greedy"
    BEAM = "beam"
    RESCORE = "rescore"
    CTC_GREEDY = "ctc-greedy"
    CTC_BEAM = "ctc-beam"


DEFAULT_BEAM, DEFAULT_CTC_WEIGHT = 8, 0.5
_RANGES = {"beam": (1, 256), "max_symbols": (1, 16), "ctc_weight": (0, 1)}


@dataclass(frozen=True)
class SearchOptions:
    """What is None takes its default."""

    method: Method | None = None
    beam: int | None = None
    max_symbols: int | None = None
    ctc_weight: float | None = None
    nbest: int | None = None

    def __post_init__(self) -> None:
        for name, (least, most) in _RANGES.items():
            if (value := getattr(self, name)) is not None and not least <= value <= most:
                raise UserError(f"--{name.replace('_', '-')} takes {least} to {most}, not {value}.")
