from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from kasr_cli.cli.options import Model
from kasr_cli.console import log
from kasr_cli.errors import UserError


class Format(StrEnum):
    TXT = "txt"


def transcribe(
    model: Model,
    audio: Annotated[
        list[Path], Argument(metavar="AUDIO...", help="WAV, FLAC, Opus, Vorbis, MP3 or .pcm files.")
    ],
    output: Annotated[Format, Option("--format", help="txt: only the text.")] = Format.TXT,
) -> None:
    """Print the text of audio files, one line a file."""
    from kasr_cli.models.backend import load_recognizer

    recognizer = load_recognizer(model)
    failed = False
    for path in audio:
        try:
            print(recognizer.transcribe(path), flush=True)
        except UserError as error:
            log.error(error)
            failed = True
            if len(audio) > 1:
                # An empty line keeps the later lines with their files.
                print(flush=True)
    raise Exit(int(failed))
