from pathlib import Path
from typing import Annotated

from typer import Option

from kasr_cli.cli.options import Cuts, Model, OnDevice, OutCuts, Overwrite, Threads
from kasr_cli.utils.devices import Device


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
    device: OnDevice = Device.AUTO,
    threads: Threads = None,
    overwrite: Overwrite = False,
) -> None:
    """Forced alignment: time each word, and rank the transcripts by how badly they fit."""
    from kasr_cli.runtime.model_folder import ModelFolder
    from kasr_cli.stages.align import align_cuts

    align_cuts(
        ModelFolder(model, device),
        cuts,
        out,
        lang,
        ctm=ctm,
        textgrids=textgrids,
        threads=threads,
        overwrite=overwrite,
    )
