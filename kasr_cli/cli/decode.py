from pathlib import Path
from typing import Annotated

from typer import Argument

from kasr_cli.cli.options import (
    Cuts,
    Model,
    Overwrite,
    Threads,
    chunk_option,
)
from kasr_cli.cli.searching import with_search_options
from kasr_cli.corpora.manifest import MADE_BY_FEATURES, MANIFEST_ENDINGS, read_manifest
from kasr_cli.errors import UserError
from kasr_cli.search.options import SearchOptions


@with_search_options()
def decode(
    model: Model,
    cuts: Cuts,
    hyp: Annotated[Path, Argument(metavar="HYP", help="The file to write: `id text` a line.")],
    chunk_ms: Annotated[int | None, chunk_option("Stream each cut, in such chunks.")] = None,
    threads: Threads = None,
    overwrite: Overwrite = False,
    *,
    search: SearchOptions,
) -> None:
    """Stage 6: recognise every cut of a manifest."""
    from kasr_cli.api import feature_kind_of
    from kasr_cli.audio.loading import AUDIO_ENDINGS

    feature_kind_of(model)  # A wrong folder is refused before torch loads.
    if hyp.name.endswith((*AUDIO_ENDINGS, *MANIFEST_ENDINGS)):
        raise UserError(f"{hyp} looks like an input. HYP is the file to write, such as hyp.txt.")
    rows = read_manifest(cuts, MADE_BY_FEATURES)

    from kasr_cli.decoding import decode_cuts

    decode_cuts(model, cuts, rows, hyp, search, chunk_ms, threads, overwrite)
