from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from kasr_cli.cli.options import Beam, CtcWeight, MaxSymbols, Model, SearchMethod
from kasr_cli.console import log
from kasr_cli.errors import UserError
from kasr_cli.search.options import SearchOptions


class Format(StrEnum):
    TXT = "txt"


def transcribe(
    model: Model,
    audio: Annotated[
        list[Path], Argument(metavar="AUDIO...", help="WAV, FLAC, Opus, Vorbis, MP3 or .pcm files.")
    ],
    output: Annotated[Format, Option("--format", help="txt: only the text.")] = Format.TXT,
    method: SearchMethod = None,
    beam: Beam = None,
    max_symbols: MaxSymbols = None,
    ctc_weight: CtcWeight = None,
) -> None:
    """Print the text of audio files, one line a file."""
    from kasr_cli.models.backend import load_recognizer

    recognizer = load_recognizer(model, SearchOptions(method, beam, max_symbols, ctc_weight))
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
