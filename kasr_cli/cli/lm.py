from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from kasr_cli.cli.options import Json, Overwrite, print_facts
from kasr_cli.console import log
from kasr_cli.errors import UserError
from kasr_cli.lang.kinds import DEFAULT_MOST_NGRAMS, MOST_NGRAMS, USUAL_ORDERS, TokenKind
from kasr_cli.outputs import Outputs
from kasr_cli.stamps import Stamp


def lm(
    texts: Annotated[
        list[Path],
        Argument(metavar="TEXT...", help="Cut manifests, sentences, lists or subtitles."),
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
    overwrite: Overwrite = False,
) -> None:
    """Stage 4: estimate a pruned Kneser-Ney n-gram model."""
    from kasr_cli.corpora.manifest import is_manifest
    from kasr_cli.corpora.sentences import read_sentences
    from kasr_cli.corpora.staleness import made_from
    from kasr_cli.lang.folder import UNIT_FILES, load_units
    from kasr_cli.lang.lm import perplexity, sentences_of, splitter, write_lm

    held_out = [*([dev] if dev else []), *(exclude or [])]
    if out.suffix == ".gz":
        raise UserError(f"{out} would not be gzipped. Name a plain file, such as lm.arpa.")
    own = load_units(lang) if lang else None
    kind = units or (own.kind.token_kind if own else TokenKind.JAMO)
    split, order = splitter(kind, own), order or USUAL_ORDERS[kind]
    record = made_from("lm", out, filter(is_manifest, [*texts, *held_out]))
    unseen = {path.resolve() for path in held_out}
    sentences = sentences_of(
        (
            (read_sentences(path), is_manifest(path) and path.resolve() not in unseen)
            for path in texts
        ),
        (line for path in held_out for line in read_sentences(path, every_form=True)),
    )
    pieces = own.symbols if own and kind is TokenKind.BPE else None
    inputs = [*texts, *held_out, *(lang / name for name in UNIT_FILES if lang)]
    outputs = Outputs("lm", [out], inputs, overwrite)
    stamp = Stamp(outputs, [kind.value, pieces, order, max_ngrams, *sentences], b"\\data\\")
    with stamp.making(record) as draft:
        if draft:
            log.info("%s: %s", out, write_lm(sentences, split, order, max_ngrams, draft / out.name))
    if dev:
        print_facts(perplexity(out, read_sentences(dev), split), as_json)
