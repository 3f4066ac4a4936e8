from pathlib import Path
from typing import Annotated

from typer import Argument

from kasr_cli.cli.options import Model, Overwrite, Threads, chunk_option
from kasr_cli.cli.searching import Beam, Graph, Lm, SearchMethod
from kasr_cli.corpora.manifest import MADE_BY_FEATURES, read_manifest
from kasr_cli.errors import UserError
from kasr_cli.files import read_text
from kasr_cli.search.options import SearchOptions


def tune(
    model: Model,
    cuts: Annotated[Path, Argument(metavar="CUTS", help="The dev cuts, with transcripts.")],
    out: Annotated[Path, Argument(metavar="OUT", help="The file to keep the options in.")],
    lm: Lm = None,
    graph: Graph = None,
    method: SearchMethod = None,
    beam: Beam = None,
    chunk_ms: Annotated[int | None, chunk_option("Stream each cut, in such chunks.")] = None,
    threads: Threads = None,
    overwrite: Overwrite = False,
) -> None:
    """Find the --lm-weight and --length-bonus with the lowest CER, and print them as options."""
    from kasr_cli.api import feature_kind_of

    if not lm and not graph:
        raise UserError("Give what is to be weighed: --lm FILE or --graph DIR.")
    feature_kind_of(model)  # A wrong folder is refused before torch loads.
    options = SearchOptions(method, beam, lm=lm, graph=graph)
    rows = read_manifest(cuts, MADE_BY_FEATURES)

    from kasr_cli.decoding import tune_on_cuts

    tune_on_cuts(model, cuts, rows, out, options, chunk_ms, threads, overwrite)
    print(read_text(out), end="")
