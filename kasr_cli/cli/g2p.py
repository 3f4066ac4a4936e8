from typing import Annotated

from typer import Option, Typer

from kasr_cli.console import log, some_of
from kasr_cli.files import input_lines
from kasr_cli.g2p.notation import Notation

g2p = Typer(no_args_is_help=True, help="From spelling to pronunciation.")


@g2p.command()
def convert(
    notation: Annotated[Notation, Option("--format", help="How to write it.")] = Notation.HANGUL,
    variants: Annotated[
        bool, Option("--variants", help="Add the permitted variants, with | between them.")
    ] = False,
) -> None:
    """Pronounce Korean text: a line in, a line out."""
    from kasr_cli.g2p.lines import convert_line

    unknown: dict[str, None] = {}
    for line in input_lines():
        pronunciations, kept = convert_line(line, notation, variants)
        unknown |= dict.fromkeys(kept)
        print("|".join(pronunciations))
    if unknown:
        log.warning("Left as written, with no pronunciation: %s.", some_of(list(unknown), 10))
