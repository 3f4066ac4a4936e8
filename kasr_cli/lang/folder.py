"""The lang folder (stage 4): the units and the word list."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from kasr_cli.console import log
from kasr_cli.errors import UserError
from kasr_cli.files import atomic_file, write_text
from kasr_cli.lang.kinds import UnitKind
from kasr_cli.lang.units import BLANK, UNKNOWN, Units, label_text, learn_units
from kasr_cli.settings import Settings, load_description
from kasr_cli.stamps import Stamp
from kasr_cli.text.tables import read_table, write_table

FORMAT = 1
DESCRIPTION, TOKENS, WORDS, BPE_MODEL = "lang.yaml", "tokens.txt", "words.txt", "bpe.model"
UNIT_FILES = (DESCRIPTION, TOKENS, BPE_MODEL)


class _Description(Settings):
    format: int
    units: UnitKind
    size: int


def make_lang(transcripts: Iterable[str], folder: Path, kind: UnitKind, bpe_size: int) -> None:
    texts = [text for text in map(label_text, transcripts) if text]
    if not texts:
        raise UserError("The manifest has no transcripts to take units from.")
    stamp = Stamp(
        folder / TOKENS,
        [kind.value, kind is UnitKind.BPE and bpe_size, *texts],
        *(folder / name for name in (DESCRIPTION, WORDS, BPE_MODEL)),
    )
    if stamp.is_current():
        return
    # A model folder has no word list, and another toolkit's lang folder no description.
    own = stamp.exists or all((folder / name).exists() for name in (DESCRIPTION, WORDS))
    if not own and any((folder / name).exists() for name in (WORDS, *UNIT_FILES)):
        raise UserError(
            f"{folder} holds units or words that kasr lexicon did not make. Name another folder."
        )
    units = learn_units(kind, texts, bpe_size)
    words = sorted({word for text in texts for word in text.split()})
    with stamp.making():
        # The folder may hold users' files, so it is not swapped whole. It opens only with its
        # description, which goes first and comes back last.
        (folder / DESCRIPTION).unlink(missing_ok=True)
        _write_symbols(folder / WORDS, ["<eps>", UNKNOWN, *words])
        save_units(units, folder)
    log.info("%s: %s %s units, %s words", folder, f"{len(units):,}", kind, f"{len(words):,}")


def _write_symbols(path: Path, symbols: Sequence[str]) -> None:
    write_table(path, ((symbol, str(number)) for number, symbol in enumerate(symbols)))


def save_units(units: Units, folder: Path) -> None:
    _write_symbols(folder / TOKENS, units.symbols)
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
            f"`{BLANK} 0` and `{UNKNOWN} 1`. Restore it, or make it again with kasr lexicon."
        )
    if description.units is not UnitKind.BPE:
        return Units(description.units, list(tokens))
    try:
        return Units(UnitKind.BPE, list(tokens), (folder / BPE_MODEL).read_bytes())
    except RuntimeError:
        raise UserError(f"{folder / BPE_MODEL} is damaged. Restore it.") from None
