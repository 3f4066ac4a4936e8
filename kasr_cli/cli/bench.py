from typing import Annotated

from typer import Option

from kasr_cli.cli.options import (
    Beam,
    Graph,
    HotwordBoost,
    Hotwords,
    Json,
    LengthBonus,
    Lm,
    LmWeight,
    MaxSymbols,
    Model,
    Recordings,
    SearchMethod,
    chunk_option,
    print_facts,
)
from kasr_cli.search.options import SearchOptions


def bench(
    model: Model,
    audio: Recordings,
    threads: Annotated[int, Option(min=1, max=256, metavar="N", help="CPU threads.")] = 1,
    as_json: Json = False,
    chunk_ms: Annotated[int | None, chunk_option("A stream's chunk.  [default: 320]")] = None,
    method: SearchMethod = None,
    beam: Beam = None,
    max_symbols: MaxSymbols = None,
    lm: Lm = None,
    lm_weight: LmWeight = None,
    length_bonus: LengthBonus = None,
    hotwords: Hotwords = None,
    hotword_boost: HotwordBoost = None,
    graph: Graph = None,
) -> None:
    """Measure speed, latency, start-up time, memory and size."""
    from kasr_cli.benchmark import measure

    options = SearchOptions(
        method,
        beam,
        max_symbols,
        lm=lm,
        lm_weight=lm_weight,
        length_bonus=length_bonus,
        hotwords=hotwords,
        hotword_boost=hotword_boost,
        graph=graph,
    )
    print_facts(measure(model, audio, options, threads, chunk_ms), as_json)
