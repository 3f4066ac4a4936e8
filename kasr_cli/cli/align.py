from pathlib import Path
from typing import Annotated

from typer import Option

from kasr_cli.cli.options import Cuts, Model, OutCuts, Threads, check_outputs, read_cuts_for
from kasr_cli.corpora.manifest import MADE_BY_PREPARE, transcripts
from kasr_cli.errors import UserError


def align(
    model: Model,
    cuts: Cuts,
    out: OutCuts,
    ctm: Annotated[Path | None, Option(metavar="FILE", help="Write the words as CTM too.")] = None,
    textgrids: Annotated[
        Path | None,
        Option(metavar="DIR", help="Write a Praat TextGrid for each cut, in a new DIR."),
    ] = None,
    lang: Annotated[
        Path | None, Option("--lang", metavar="LANG", help="phones: use this folder's lexicon.")
    ] = None,
    threads: Threads = None,
) -> None:
    """Align transcripts with their audio, and rank them by how badly they fit."""
    from kasr_cli.api import feature_kind_of, files_of

    feature_kind_of(model)
    check_outputs([out, ctm], [cuts, *files_of(model)])
    if textgrids and textgrids.exists() and (textgrids.is_file() or any(textgrids.iterdir())):
        # They may have been corrected in Praat since.
        raise UserError(f"{textgrids} is in use, and would be lost. Name a new or empty folder.")
    if textgrids and any(
        path.resolve().is_relative_to(textgrids.resolve()) for path in (out, ctm or out)
    ):
        raise UserError(f"{textgrids} is for the TextGrids alone. Name a folder of their own.")
    rows = read_cuts_for(out, cuts, MADE_BY_PREPARE)
    transcripts(rows, cuts)

    from kasr_cli.aligning.align import align_cuts, write_other_formats

    align_cuts(model, rows, out, lang, threads)
    if ctm or textgrids:
        write_other_formats(out, ctm, textgrids and textgrids.resolve())
