from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from kasr_cli.cli.options import Json, lines_of, print_facts
from kasr_cli.errors import UserError
from kasr_cli.stamps import Stamp, content_hash


def graph(
    lang: Annotated[Path, Argument(metavar="LANG", help="A lang folder of phones.")],
    lm: Annotated[Path, Argument(metavar="LM", help="An ARPA model over syllables or words.")],
    out: Annotated[Path, Argument(metavar="OUT", help="The graph folder to write.")],
    dev: Annotated[
        Path | None, Option(metavar="TEXT", help="Print its out-of-vocabulary rate.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Stage 4: build the decoding graph for a model of phones."""
    from kasr_cli.lang.graph import make_graph, out_of_vocabulary
    from kasr_cli.lang.graph_folder import DESCRIPTION, GRAPH_FILES
    from kasr_cli.lang.phones import LEXICON

    main, *others = (out / name for name in GRAPH_FILES)
    stamp = Stamp(main, map(content_hash, [lang / "tokens.txt", lang / LEXICON, lm]), *others)
    if not stamp.is_current():
        names = {path.name for path in out.iterdir()} if out.exists() else set()
        own = {*GRAPH_FILES, f".{DESCRIPTION}.stamp"} if DESCRIPTION in names else set()
        if strange := sorted(names - own):
            raise UserError(f"{out} holds {strange[0]}, which would be lost. Name another folder.")
        with stamp.making():
            make_graph(lang, lm, out)
    if dev:
        print_facts(out_of_vocabulary(out, lines_of([dev])), as_json)
