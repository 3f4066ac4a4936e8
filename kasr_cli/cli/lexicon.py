from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from kasr_cli.cli.options import Cuts, Overwrite
from kasr_cli.corpora.manifest import read_manifest, transcripts
from kasr_cli.errors import UserError
from kasr_cli.lang.kinds import DEFAULT_BPE_SIZE, UnitKind


def lexicon(
    cuts: Cuts,
    lang: Annotated[Path, Argument(metavar="LANG", help="The lang folder to write.")],
    units: Annotated[UnitKind, Option(help="What the model will write.")] = UnitKind.JAMO,
    vocab_size: Annotated[int, Option(min=1, help="bpe: the most units.")] = DEFAULT_BPE_SIZE,
    own: Annotated[
        Path | None,
        Option("--lexicon", metavar="FILE", help="Your pronunciations, in place of kasr's."),
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Stage 4: make the output units, the word list and the lexicon from the transcripts."""
    from kasr_cli.corpora.staleness import made_from
    from kasr_cli.lang.folder import TOKENS
    from kasr_cli.lang.lexicon import read_lexicon
    from kasr_cli.lang.make import LEXICON, make_lang

    if own and own.resolve() == (lang / LEXICON).resolve():
        raise UserError(f"{own} is the file that this writes. Move yours out of {lang}.")
    entries = read_lexicon(own) if own else {}
    texts = transcripts(read_manifest(cuts, text_only=True), cuts).values()
    record = made_from("lexicon", lang / TOKENS, [cuts])
    make_lang(
        texts,
        lang,
        units,
        vocab_size,
        entries,
        record=record,
        inputs=[cuts, own],
        overwrite=overwrite,
    )
