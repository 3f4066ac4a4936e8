from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from kasr_cli.cli.options import Cuts, Overwrite
from kasr_cli.lang.kinds import DEFAULT_BPE_SIZE, UnitKind


def lexicon(
    cuts: Cuts,
    lang: Annotated[Path, Argument(metavar="LANG", help="The lang folder to write.")],
    units: Annotated[UnitKind, Option(help="The output units.")] = UnitKind.JAMO,
    vocab_size: Annotated[
        int, Option(min=1, help="bpe: the vocabulary size, at most.")
    ] = DEFAULT_BPE_SIZE,
    own: Annotated[
        Path | None,
        Option("--lexicon", metavar="FILE", help="Your pronunciations, in place of kasr's."),
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Stage 4: make the output units, the word list and the lexicon from the transcripts."""
    from kasr_cli.stages.lexicon import make_lang

    make_lang(cuts, lang, units, vocab_size, own, overwrite)
