"""The units, as lang folders and model folders store them."""

from collections.abc import Sequence
from pathlib import Path

from kasr_cli.errors import UserError
from kasr_cli.files import atomic_file, write_text
from kasr_cli.lang.kinds import UnitKind
from kasr_cli.lang.phones import LEXICON, read_entries
from kasr_cli.lang.units import BLANK, UNKNOWN, Units
from kasr_cli.settings import Settings, load_description
from kasr_cli.text.tables import read_table, write_table

FORMAT = 1
DESCRIPTION, TOKENS, BPE_MODEL = "lang.yaml", "tokens.txt", "bpe.model"
UNIT_FILES = (DESCRIPTION, TOKENS, BPE_MODEL)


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
    path = folder / DESCRIPTION
    if not path.is_file():
        problem = f"is no lang folder: it lacks {DESCRIPTION}" if folder.exists() else "is missing"
        raise UserError(f"{folder} {problem}. Stage 4 makes it: kasr lexicon CUTS LANG")
    description = load_description(_Description, path, FORMAT)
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
