import sys
from enum import StrEnum
from typing import Annotated

from typer import Option

from kasr_cli.errors import UserError
from kasr_cli.files import input_lines
from kasr_cli.text.ksponspeech import Side, UnbalancedBrackets, clean_transcript
from kasr_cli.text.normalize import normalize as normalize_line
from kasr_cli.text.read_aloud import read_aloud


class MarkedCorpus(StrEnum):
    KSPONSPEECH = "ksponspeech"


def normalize(
    corpus: Annotated[MarkedCorpus | None, Option(help="Remove this corpus's marks too.")] = None,
    side: Annotated[
        Side | None, Option(help="Of (spelling)/(pronunciation).  [default: spelling]")
    ] = None,
    aloud: Annotated[
        bool, Option("--read-aloud", help="Write digits, units and acronyms as Hangul.")
    ] = False,
) -> None:
    """Normalise text as stage 1 does: a line in, a line out."""
    if side and not corpus:
        raise UserError("--side needs --corpus ksponspeech.")
    lines = input_lines()
    cleaned = (
        _clean(number, line, corpus, side, aloud) for number, line in enumerate(lines, start=1)
    )
    # From a file, a bad line gives no output at all rather than a part of it.
    for line in cleaned if sys.stdin.isatty() else list(cleaned):
        print(line)


def _clean(
    number: int, line: str, corpus: MarkedCorpus | None, side: Side | None, aloud: bool
) -> str:
    try:
        line = clean_transcript(line, side or Side.SPELLING) if corpus else line
    except UnbalancedBrackets as error:
        raise UserError(
            f"Standard input, line {number}: {error}. Write pairs as (spelling)/(pronunciation)."
        ) from None
    return read_aloud(line) if aloud else normalize_line(line)
