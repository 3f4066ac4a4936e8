"""A decoding graph's folder."""

from pathlib import Path
from typing import Literal

from kasr_cli.errors import UserError
from kasr_cli.lang.kinds import Topology
from kasr_cli.settings import Settings, load_description

FORMAT = 1
DESCRIPTION, GRAPH, ENTRIES, LEXICON = "graph.yaml", "HLG.fst", "words.txt", "lexicon_disambig.txt"
GRAPH_FILES = (DESCRIPTION, GRAPH, ENTRIES, LEXICON)


class GraphDescription(Settings):
    format: int = FORMAT
    entries: Literal["syllable", "word"]
    topology: Topology = Topology.CTC


def read_graph_description(folder: Path) -> GraphDescription:
    if not (folder / DESCRIPTION).is_file():
        problem = f"is no graph folder: it lacks {DESCRIPTION}" if folder.exists() else "is missing"
        raise UserError(f"{folder} {problem}. Stage 4 makes it: kasr graph LANG LM OUT")
    return load_description(GraphDescription, folder / DESCRIPTION, FORMAT)
