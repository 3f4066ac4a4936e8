from pathlib import Path
from typing import Annotated

from typer import Argument

from kasr_cli.cli.options import (
    AnyModel,
    Cuts,
    OnDevice,
    Overwrite,
    Threads,
    chunk_option,
)
from kasr_cli.cli.search_options import with_search_options
from kasr_cli.search.options import SearchOptions
from kasr_cli.utils.devices import Device


@with_search_options()
def decode(
    model: AnyModel,
    cuts: Cuts,
    hyp: Annotated[Path, Argument(metavar="HYP", help="The file to write: `id text` a line.")],
    chunk_ms: Annotated[
        int | None, chunk_option("Decode as a stream, with this chunk size.")
    ] = None,
    device: OnDevice = Device.AUTO,
    threads: Threads = None,
    overwrite: Overwrite = False,
    *,
    search: SearchOptions,
) -> None:
    """Stage 6: recognise every cut of a manifest."""
    from kasr_cli.runtime.model_folder import open_model
    from kasr_cli.stages.decode import decode_cuts

    decode_cuts(open_model(model, device), cuts, hyp, search, chunk_ms, threads, overwrite)
