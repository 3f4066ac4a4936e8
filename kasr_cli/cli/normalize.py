import sys
from collections.abc import Callable
from enum import StrEnum
from itertools import starmap
from typing import Annotated

from typer import Option

from kasr_cli.text.marks import (
    HOW_TO_PAIR,
    Side,
    UnbalancedBrackets,
    clean_aihub,
    clean_ksponspeech,
)
from kasr_cli.text.normalize import normalize as normalize_line
from kasr_cli.text.normalize import plain_forms
from kasr_cli.text.read_aloud import read_aloud
from kasr_cli.utils.errors import UserError
from kasr_cli.utils.files import input_lines


class MarkedCorpus(StrEnum):
    KSPONSPEECH = "ksponspeech"
    AIHUB = "aihub"


_CLEANERS = {MarkedCorpus.KSPONSPEECH: clean_ksponspeech, MarkedCorpus.AIHUB: clean_aihub}


def normalize(
    corpus: Annotated[MarkedCorpus | None, Option(help="Remove this corpus's marks too.")] = None,
    side: Annotated[
        Side | None, Option(help="Of (spelling)/(pronunciation).  [default: spelling]")
    ] = None,
    aloud: Annotated[
        bool, Option("--read-aloud", help="Write digits, units and acronyms as Hangul.")
    ] = False,
    written: Annotated[
        bool, Option("--written", help="Write spoken numbers as digits, and keep the punctuation.")
    ] = False,
    punctuated: Annotated[
        bool, Option("--punctuate", help="Punctuate each line afresh, with . ? and ,")
    ] = False,
    keep_ids: Annotated[
        bool, Option("--keep-ids", help="Lines are Kaldi's `id text`. Leave the ids as they are.")
    ] = False,
) -> None:
    """Normalise text as stage 1 does: a line in, a line out."""
    if side and not corpus:
        raise UserError("--side needs --corpus ksponspeech or aihub.")
    if aloud and written:
        raise UserError("--written undoes --read-aloud. Give one of them.")
    steps: list[Callable[[str], str]] = [read_aloud if aloud else normalize_line]
    if written:
        from kasr_cli.text.written import write_numbers

        steps = [lambda text: " ".join(plain_forms(text).split()), write_numbers]
        steps += [normalize_line] * punctuated
    if punctuated:
        from kasr_cli.text.punctuation import punctuate

        steps.append(punctuate)

    def convert(number: int, line: str) -> str:
        name, text = [*line.split(maxsplit=1), "", ""][:2] if keep_ids else ["", line]
        try:
            text = _CLEANERS[corpus](text, side or Side.SPELLING) if corpus else text
        except UnbalancedBrackets as error:
            raise UserError(f"Standard input, line {number}: {error}. {HOW_TO_PAIR}") from None
        for step in steps:
            text = step(text)
        return f"{name} {text}".strip()

    converted = starmap(convert, enumerate(input_lines(), start=1))
    # From a file, a bad line gives no output at all rather than a part of it.
    for line in converted if sys.stdin.isatty() else list(converted):
        print(line)
