from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from kasr_cli.cli.options import Json, Overwrite, print_facts
from kasr_cli.lang.kinds import DEFAULT_MAX_NGRAMS, MAX_NGRAMS, TokenKind


def lm(
    texts: Annotated[
        list[Path],
        Argument(metavar="TEXT...", help="Cut manifests, sentences, lists or subtitles."),
    ],
    out: Annotated[
        Path, Option(metavar="FILE", help="The file to write: ARPA, or binary if it ends in .npz.")
    ],
    lang: Annotated[
        Path | None,
        Option("--lang", metavar="LANG", help="Use this lang folder's units as tokens."),
    ] = None,
    units: Annotated[
        TokenKind | None, Option(help="The LM's tokens.  [default: LANG's units, or jamo]")
    ] = None,
    order: Annotated[
        int | None,
        Option(
            min=1, max=12, metavar="N", help="N-gram order.  [default: 8, 5, 4 or 3, by --units]"
        ),
    ] = None,
    max_ngrams: Annotated[
        int, Option(min=1, max=MAX_NGRAMS, metavar="N", help="Prune to this many n-grams.")
    ] = DEFAULT_MAX_NGRAMS,
    dev: Annotated[
        Path | None, Option(metavar="TEXT", help="Print its perplexity, and leave it out.")
    ] = None,
    exclude: Annotated[
        list[Path] | None, Option(metavar="TEXT", help="Leave out its sentences. Repeatable.")
    ] = None,
    general: Annotated[
        bool, Option("--general", help="Mix with kasr's general Korean model, as suits --dev.")
    ] = False,
    as_json: Json = False,
    overwrite: Overwrite = False,
) -> None:
    """Stage 4: estimate a pruned Kneser-Ney n-gram model."""
    from kasr_cli.stages.lm import make_lm

    facts = make_lm(
        texts,
        out,
        lang=lang,
        units=units,
        order=order,
        max_ngrams=max_ngrams,
        dev=dev,
        exclude=exclude or [],
        general=general,
        overwrite=overwrite,
    )
    if facts:
        print_facts(facts, as_json)
