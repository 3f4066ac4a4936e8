"""The lang folder's units, which model folders store too, and the graph folder."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from kasr_cli.lang.kinds import Topology, UnitKind
from kasr_cli.lang.units import BLANK, LEXICON, UNKNOWN, Units, read_entries
from kasr_cli.utils.errors import UserError
from kasr_cli.utils.files import atomic_file, write_text
from kasr_cli.utils.settings import Settings, read_folder_description
from kasr_cli.utils.tables import read_table, write_table

FORMAT = 1
DESCRIPTION, TOKENS, BPE_MODEL = "lang.yaml", "tokens.txt", "bpe.model"
UNIT_FILES = (DESCRIPTION, TOKENS, BPE_MODEL)

GRAPH_FORMAT = 1
GRAPH_DESCRIPTION, GRAPH, ENTRIES, GRAPH_LEXICON = (
    "graph.yaml",
    "HLG.fst",
    "words.txt",
    "lexicon_disambig.txt",
)
GRAPH_FILES = (GRAPH_DESCRIPTION, GRAPH, ENTRIES, GRAPH_LEXICON)


class _Description(Settings):
    format: int
    units: UnitKind
    size: int


def write_symbols(path: Path, symbols: Sequence[str]) -> None:
    write_table(path, ((symbol, str(number)) for number, symbol in enumerate(symbols)))


def save_units(units: Units, folder: Path) -> None:
    write_symbols(folder / TOKENS, units.symbols)
    if units.kind is UnitKind.BPE:
        with atomic_file(folder / BPE_MODEL) as draft:
            draft.write_bytes(units.bpe_model)
    write_text(folder / DESCRIPTION, f"format: {FORMAT}\nunits: {units.kind}\nsize: {len(units)}\n")


def load_units(folder: Path) -> Units:
    """The units of a lang folder or of a model folder."""
    made_by = "Stage 4 makes it: kasr lexicon CUTS LANG"
    description = read_folder_description(
        _Description, folder, DESCRIPTION, FORMAT, "lang folder", made_by
    )
    tokens = read_table(folder / TOKENS)
    numbers = [entry.value for entry in tokens.values()]
    if numbers != list(map(str, range(description.size))) or list(tokens)[:2] != [BLANK, UNKNOWN]:
        raise UserError(
            f"{folder / TOKENS} should number {description.size} units in order, from "
            f"`{BLANK} 0` and `{UNKNOWN} 1`. Restore it, or make it again: kasr lexicon --overwrite"
        )
    if description.units is UnitKind.PHONE:
        return Units(UnitKind.PHONE, list(tokens), lexicon=read_entries(folder / LEXICON))
    if description.units is not UnitKind.BPE:
        return Units(description.units, list(tokens))
    try:
        return Units(UnitKind.BPE, list(tokens), (folder / BPE_MODEL).read_bytes())
    except RuntimeError:
        raise UserError(f"{folder / BPE_MODEL} is damaged. Restore it.") from None


class GraphDescription(Settings):
    format: int = GRAPH_FORMAT
    entries: Literal["syllable", "word"]
    topology: Topology = Topology.CTC


def read_graph_description(folder: Path) -> GraphDescription:
    made_by = "Stage 4 makes it: kasr graph LANG LM OUT"
    return read_folder_description(
        GraphDescription, folder, GRAPH_DESCRIPTION, GRAPH_FORMAT, "graph folder", made_by
    )
