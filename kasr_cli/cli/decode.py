from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument

from kasr_cli.cli.options import (
    Cuts,
    Model,
    Threads,
    check_not_input,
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
    *,
    search: SearchOptions,
) -> None:
    """Stage 6: recognise every cut of a manifest."""
    from kasr_cli.api import feature_kind_of, files_of
    from kasr_cli.search.hotwords import read_hotwords

    feature_kind_of(model)  # A wrong folder is refused before torch loads.
    _check_is_no_corpus_file(hyp)
    check_not_input(hyp, *files_of(model), *search.files)
    if isinstance(search.hotwords, Path):  # Now, since a pipe could not be both hashed and read.
        search = replace(search, hotwords=read_hotwords(search.hotwords))
    rows = read_manifest(cuts, MADE_BY_FEATURES)

    from kasr_cli.decoding import decode_cuts

    decode_cuts(model, rows, hyp, search, chunk_ms, threads)


def _check_is_no_corpus_file(hyp: Path) -> None:
    from kasr_cli.audio.loading import AUDIO_ENDINGS

    in_data_folder = hyp.name in ("text", "wav.scp") and hyp.with_name("wav.scp").exists()
    if in_data_folder or hyp.name.endswith((".trans.txt", *AUDIO_ENDINGS, *MANIFEST_ENDINGS)):
        raise UserError(f"{hyp} looks like an input. HYP is the file to write, such as hyp.txt.")
