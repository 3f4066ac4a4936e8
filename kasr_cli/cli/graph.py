from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from kasr_cli.cli.options import Json, Overwrite, print_facts
from kasr_cli.lang.kinds import Topology


def graph(
    lang: Annotated[Path, Argument(metavar="LANG", help="A lang folder of phones.")],
    lm: Annotated[Path, Argument(metavar="LM", help="An ARPA model over syllables or words.")],
    out: Annotated[Path, Argument(metavar="OUT", help="The graph folder to write.")],
    topology: Annotated[
        Topology, Option(help="CTC topology, or HMM for a hybrid head.")
    ] = Topology.CTC,
    dev: Annotated[
        Path | None, Option(metavar="TEXT", help="Print its out-of-vocabulary rate.")
    ] = None,
    as_json: Json = False,
    overwrite: Overwrite = False,
) -> None:
    """Stage 4: build the decoding graph for a model of phones."""
    from kasr_cli.stages.graph import make_graph, out_of_vocabulary

    make_graph(lang, lm, out, topology, overwrite)
    if dev:
        print_facts(out_of_vocabulary(out, dev), as_json)
