from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from kasr_cli.cli.options import (
    AnyModel,
    Json,
    chunk_option,
    print_facts,
)
from kasr_cli.cli.search_options import NOT_IN_A_STREAM, with_search_options
from kasr_cli.search.options import SearchOptions


@with_search_options(*NOT_IN_A_STREAM)
def bench(
    model: AnyModel,
    audio: Annotated[
        list[Path], Argument(metavar="AUDIO...", help="Recordings, or a manifest's first minute.")
    ],
    threads: Annotated[int, Option(min=1, max=256, metavar="N", help="CPU threads.")] = 1,
    as_json: Json = False,
    chunk_ms: Annotated[
        int | None, chunk_option("Chunk size for streaming.  [default: 320]")
    ] = None,
    *,
    search: SearchOptions,
) -> None:
    """Measure real-time factor, latency, start-up time, memory and size."""
    from kasr_cli.runtime.benchmark import measure

    print_facts(measure(model, audio, search, threads, chunk_ms), as_json)
