from itertools import chain
from pathlib import Path
from typing import Annotated

from typer import Option

from kasr_cli.cli.options import Cuts, Model, OutCuts, Overwrite, Threads, read_cuts_for
from kasr_cli.corpora.manifest import MADE_BY_PREPARE, files_of_cuts, transcripts
from kasr_cli.errors import UserError
from kasr_cli.files import check_output_file, holds_text
from kasr_cli.outputs import Outputs, claim
from kasr_cli.stamps import has_stamp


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
    overwrite: Overwrite = False,
) -> None:
    """Align transcripts with their audio, and rank them by how badly they fit."""
    from kasr_cli.api import feature_kind_of, files_of

    feature_kind_of(model)
    if textgrids and any(
        path.resolve().is_relative_to(textgrids.resolve()) for path in (out, ctm or out)
    ):
        raise UserError(f"{textgrids} is for the TextGrids alone. Name a folder of their own.")
    rows = read_cuts_for(out, cuts, MADE_BY_PREPARE)
    transcripts(rows, cuts)

    from kasr_cli.aligning.align import align_cuts, ctm_of, scores_file, write_textgrids

    def is_earlier_ctm(path: Path) -> bool:
        return has_stamp(out) and out.exists() and holds_text(path, ctm_of(out))

    others = []
    if ctm:
        if ctm.resolve() in (out.resolve(), scores_file(out).resolve()):
            raise UserError(f"{ctm} is named for two outputs. Give each its own file.")
        check_output_file(ctm)
        inputs = chain(
            [cuts, *files_of(model), *(lang.glob("*") if lang else ())], files_of_cuts(rows)
        )
        others.append(Outputs("align --ctm", [ctm], inputs, overwrite, is_earlier_ctm))
    if textgrids:  # Even kasr's own stay, since they may have been corrected in Praat.
        others.append(Outputs("align", [textgrids.resolve()], recorded=False))
    with claim(*others):
        align_cuts(model, cuts, rows, out, lang, threads, overwrite)
        if ctm:
            others[0].write(ctm_of(out))
        if textgrids:
            write_textgrids(out, textgrids.resolve())
