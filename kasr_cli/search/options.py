"""Which search to run. The commands import this at start-up, so it loads nothing heavy."""

from dataclasses import dataclass
from enum import StrEnum


class Method(StrEnum):
    GREEDY = "greedy"
    BEAM = "beam"
    RESCORE = "rescore"
    CTC_GREEDY = "ctc-greedy"
    CTC_BEAM = "ctc-beam"


DEFAULT_BEAM, DEFAULT_CTC_WEIGHT = 8, 0.5


@dataclass(frozen=True)
class SearchOptions:
    """What is None takes its default."""

    method: Method | None = None
    beam: int | None = None
    max_symbols: int | None = None
    ctc_weight: float | None = None
    nbest: int | None = None
