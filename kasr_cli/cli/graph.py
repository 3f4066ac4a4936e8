from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from kasr_cli.cli.options import Json, Overwrite, print_facts
from kasr_cli.lang.kinds import Topology


def graph(
    lang: Annotated[Path, Argument(metavar="LANG", help="A lang folder of phones.")],
    lm: Annotated[Path, Argument(metavar="LM", help="An ARPA model over syllables or words.")],
    out: Annotated[Path, Argument(metavar="OUT", help="The graph folder to write.")],
    topology: Annotated[Topology, Option(help="The head that it is for.")] = Topology.CTC,
    dev: Annotated[
        Path | None, Option(metavar="TEXT", help="Print its out-of-vocabulary rate.")
    ] = None,
    as_json: Json = False,
    overwrite: Overwrite = False,
) -> None:
    """Stage 4: build the decoding graph for a model of phones."""
    from kasr_cli.corpora.sentences import read_sentences
    from kasr_cli.corpora.staleness import made_from
    from kasr_cli.lang.folder import TOKENS
    from kasr_cli.lang.graph import make_graph, out_of_vocabulary
    from kasr_cli.lang.graph_folder import DESCRIPTION

    record = made_from("graph", out / DESCRIPTION, [lang / TOKENS, lm])
    make_graph(lang, lm, out, topology, record, overwrite)
    if dev:
        print_facts(out_of_vocabulary(out, read_sentences(dev)), as_json)
