from pathlib import Path
from typing import Annotated

from typer import Argument

from kasr_cli.cli.options import Model, OnDevice, Overwrite, Threads, chunk_option
from kasr_cli.cli.search_options import Beam, Graph, Lm, SearchMethod
from kasr_cli.search.options import NO_LM, SearchOptions
from kasr_cli.utils.devices import Device
from kasr_cli.utils.errors import UserError
from kasr_cli.utils.files import read_text


def tune(
    model: Model,
    cuts: Annotated[Path, Argument(metavar="CUTS", help="The dev cuts, with transcripts.")],
    out: Annotated[Path, Argument(metavar="OUT", help="The file to keep the options in.")],
    lm: Lm = None,
    graph: Graph = None,
    method: SearchMethod = None,
    beam: Beam = None,
    chunk_ms: Annotated[
        int | None, chunk_option("Decode as a stream, with this chunk size.")
    ] = None,
    device: OnDevice = Device.AUTO,
    threads: Threads = None,
    overwrite: Overwrite = False,
) -> None:
    """Stage 6: print the --lm-weight and --length-bonus that give the lowest CER on dev."""
    from kasr_cli.runtime.model_folder import ModelFolder
    from kasr_cli.stages.tune import tune_on_cuts

    if lm in (None, NO_LM) and not graph:
        raise UserError("Give the language model to tune: --lm FILE or --graph DIR.")
    folder, options = ModelFolder(model, device), SearchOptions(method, beam, lm=lm, graph=graph)
    tune_on_cuts(folder, cuts, out, options, chunk_ms, threads, overwrite)
    print(read_text(out), end="")
