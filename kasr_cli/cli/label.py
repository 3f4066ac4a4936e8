from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from kasr_cli.cli.options import AnyModel, OnDevice, OutCuts, Overwrite, Threads
from kasr_cli.cli.search_options import with_search_options
from kasr_cli.search.options import SearchOptions
from kasr_cli.text.marks import Side
from kasr_cli.utils.devices import Device


@with_search_options("nbest")
def label(
    model: AnyModel,
    source: Annotated[
        Path,
        Argument(metavar="SOURCE", help="A recording or a folder of them, with any text beside."),
    ],
    out: OutCuts,
    min_confidence: Annotated[
        float, Option(min=0, max=1, metavar="P", help="Drop the model's less certain texts.")
    ] = 0.6,
    side: Annotated[Side, Option(help="Of your (spelling)/(pronunciation).")] = Side.SPELLING,
    device: OnDevice = Device.AUTO,
    threads: Threads = None,
    overwrite: Overwrite = False,
    *,
    search: SearchOptions,
) -> None:
    """Cut recordings into utterances, with the model's text or yours. Running it again resumes."""
    from kasr_cli.runtime.model_folder import open_model
    from kasr_cli.stages.label import label_recordings

    label_recordings(
        open_model(model, device),
        source,
        out,
        search,
        min_confidence=min_confidence,
        side=side,
        threads=threads,
        overwrite=overwrite,
    )
