"""The options of a search, which every command that recognises speech takes."""

from collections.abc import Callable
from functools import wraps
from inspect import Parameter, signature
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from kasr_cli.search.options import (
    BONUS_PER_LM_WEIGHT,
    DEFAULT_BEAM,
    DEFAULT_CTC_WEIGHT,
    DEFAULT_HOTWORD_BOOST,
    DEFAULT_LM_WEIGHT,
    Backend,
    Method,
    SearchOptions,
)

SearchMethod = Annotated[
    Method | None,
    Option(
        help="The decoding method.  [default: greedy; beam with an LM or --hotwords; "
        "rescore for an attention model with CTC]"
    ),
]
Beam = Annotated[
    int | None,
    Option(metavar="N", help=f"Beam size, up to 256.  [default: {DEFAULT_BEAM}]"),
]
MaxSymbols = Annotated[
    int | None,
    Option(metavar="N", help="Transducer: maximum symbols per frame, up to 16.  [default: 1]"),
]
CtcWeight = Annotated[
    float | None,
    Option(
        metavar="W",
        help=f"Attention: CTC weight in joint decoding, 0 to 1.  [default: {DEFAULT_CTC_WEIGHT}]",
    ),
]
Lm = Annotated[
    Path | None,
    Option(
        "--lm",
        metavar="FILE",
        help="A language model for shallow fusion, or none.  [default: an export's own]",
    ),
]
LmWeight = Annotated[
    float | None, Option(metavar="W", help=f"LM weight, up to 3.  [default: {DEFAULT_LM_WEIGHT}]")
]
LengthBonus = Annotated[
    float | None,
    Option(
        metavar="B",
        help=f"Insertion bonus per jamo; with --graph, a penalty per blank frame.  "
        f"[default: {BONUS_PER_LM_WEIGHT} times the LM weight; with --graph, 0]",
    ),
]
Graph = Annotated[
    Path | None,
    Option("--graph", metavar="DIR", help="The WFST decoding graph, for a phone model."),
]
GraphBackend = Annotated[Backend | None, Option(help="The graph's decoder.  [default: kaldi]")]
Hotwords = Annotated[
    Path | None, Option(metavar="FILE", help="Contextual biasing: phrases, one per line.")
]
HotwordBoost = Annotated[
    float | None,
    Option(
        metavar="B", help=f"Hotword score per jamo, up to 10.  [default: {DEFAULT_HOTWORD_BOOST}]"
    ),
]
Nbest = Annotated[
    int | None,
    Option(min=1, metavar="N", help="Write each cut's n-best list to HYP.nbest.jsonl too."),
]

_OPTIONS: dict[str, Any] = {
    "method": SearchMethod,
    "beam": Beam,
    "max_symbols": MaxSymbols,
    "ctc_weight": CtcWeight,
    "nbest": Nbest,
    "lm": Lm,
    "lm_weight": LmWeight,
    "length_bonus": LengthBonus,
    "hotwords": Hotwords,
    "hotword_boost": HotwordBoost,
    "graph": Graph,
    "backend": GraphBackend,
}
NOT_IN_A_STREAM = ("ctc_weight", "nbest", "backend")
_Command = Callable[..., None]


def with_search_options(*left_out: str) -> Callable[[_Command], _Command]:
    """Show Typer these options in the place of a command's last parameter, `search`."""
    names = [name for name in _OPTIONS if name not in left_out]

    def decorate(command: _Command) -> _Command:
        @wraps(command)
        def spread(**given: Any) -> None:
            search = SearchOptions(**{name: given.pop(name) for name in names})
            command(**given, search=search)

        *own, _ = signature(command).parameters.values()
        own += [
            Parameter(x, Parameter.KEYWORD_ONLY, default=None, annotation=_OPTIONS[x])
            for x in names
        ]
        vars(spread)["__signature__"] = signature(command).replace(parameters=own)
        spread.__annotations__ = {one.name: one.annotation for one in own}
        return spread

    return decorate
