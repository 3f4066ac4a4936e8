from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from kasr_cli.cli.options import Json, check_not_input, lines_of, print_facts
from kasr_cli.errors import UserError
from kasr_cli.lang.kinds import DEFAULT_MOST_NGRAMS, MOST_NGRAMS, USUAL_ORDERS, TokenKind
from kasr_cli.stamps import Stamp


def lm(
    texts: Annotated[
        list[Path], Argument(metavar="TEXT...", help="Cut manifests, or a sentence a line.")
    ],
    out: Annotated[Path, Option(metavar="FILE", help="The ARPA file to write.")],
    lang: Annotated[
        Path | None, Option("--lang", metavar="LANG", help="Count this folder's kind of unit.")
    ] = None,
    units: Annotated[
        TokenKind | None, Option(help="What to count.  [default: LANG's units, or jamo]")
    ] = None,
    order: Annotated[
        int | None, Option(min=1, max=12, metavar="N", help="[default: 8, 5, 4 or 3, by --units]")
    ] = None,
    max_ngrams: Annotated[
        int, Option(min=1, max=MOST_NGRAMS, metavar="N", help="Prune to this many.")
    ] = DEFAULT_MOST_NGRAMS,
    dev: Annotated[
        Path | None, Option(metavar="TEXT", help="Print its perplexity, and leave it out.")
    ] = None,
    exclude: Annotated[
        list[Path] | None, Option(metavar="TEXT", help="Leave out its sentences. Repeatable.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Stage 4: estimate a pruned Kneser-Ney n-gram model."""
    from kasr_cli.lang.folder import load_units
    from kasr_cli.lang.lm import perplexity, sentences_of, splitter, write_lm

    held_out = [*([dev] if dev else []), *(exclude or [])]
    check_not_input(out, *texts, *held_out)
    if out.suffix == ".gz":
        raise UserError(f"{out} would not be gzipped. Name a plain file, such as lm.arpa.")
    own = load_units(lang) if lang else None
    kind = units or (own.kind.token_kind if own else TokenKind.JAMO)
    split, order = splitter(kind, own), order or USUAL_ORDERS[kind]
    sentences = sentences_of(lines_of(texts), lines_of(held_out))
    pieces = own.symbols if own and kind is TokenKind.BPE else None
    stamp = Stamp(out, [kind.value, pieces, order, max_ngrams, *sentences])
    stamp.check_overwrites_its_own(b"\\data\\", "kasr lm")
    if not stamp.is_current():
        with stamp.making():
            write_lm(sentences, split, order, max_ngrams, out)
    if dev:
        print_facts(perplexity(out, lines_of([dev]), split), as_json)
