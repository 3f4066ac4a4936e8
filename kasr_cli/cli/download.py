from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option


class FreeCorpus(StrEnum):
    PANSORI = "pansori"
    ZEROTH = "zeroth"
    MUSAN = "musan"
    RIRS_NOISES = "rirs_noises"


def download(
    name: Annotated[FreeCorpus, Argument(metavar="NAME", help=f"{', '.join(FreeCorpus)}.")],
    folder: Annotated[Path, Argument(metavar="DIR", help="The corpus is unpacked as DIR/NAME.")],
    url: Annotated[str | None, Option(help="A mirror of the archive.")] = None,
) -> None:
    """Stage 0: fetch and unpack a free corpus. A broken transfer resumes."""
    from kasr_cli.stages.download import download

    download(name.value, folder, url)
