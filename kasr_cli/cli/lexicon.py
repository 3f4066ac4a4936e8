from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from kasr_cli.cli.options import Cuts
from kasr_cli.corpora.manifest import read_manifest, transcripts
from kasr_cli.lang.kinds import DEFAULT_BPE_SIZE, UnitKind


def lexicon(
    cuts: Cuts,
    lang: Annotated[Path, Argument(metavar="LANG", help="The lang folder to write.")],
    units: Annotated[UnitKind, Option(help="What the model will write.")] = UnitKind.JAMO,
    vocab_size: Annotated[int, Option(min=1, help="bpe: the most units.")] = DEFAULT_BPE_SIZE,
) -> None:
    """Stage 4: make the output units and the word list from the transcripts."""
    from kasr_cli.lang.folder import make_lang

    make_lang(transcripts(read_manifest(cuts), cuts).values(), lang, units, vocab_size)
