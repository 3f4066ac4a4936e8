"""Stage 4: from transcripts to a lang folder."""

from collections.abc import Iterable
from pathlib import Path

from kasr_cli.console import log, some_of
from kasr_cli.errors import UserError
from kasr_cli.files import write_text
from kasr_cli.g2p.exported import STUDENTS
from kasr_cli.lang.folder import (
    BPE_MODEL,
    DESCRIPTION,
    TOKENS,
    UNIT_FILES,
    save_units,
    write_symbols,
)
from kasr_cli.lang.kinds import UnitKind
from kasr_cli.lang.lexicon import Lexicon, pronounce_words
from kasr_cli.lang.phones import LEXICON
from kasr_cli.lang.units import UNKNOWN, label_text, learn_units
from kasr_cli.stamps import Stamp, content_hash

WORDS, UNPRONOUNCED = "words.txt", "unpronounced.txt"


def make_lang(
    transcripts: Iterable[str], folder: Path, kind: UnitKind, bpe_size: int, own: Lexicon
) -> None:
    texts = [text for text in map(label_text, transcripts) if text]
    if not texts:
        raise UserError("The manifest has no transcripts to take units from.")
    students = map(content_hash, sorted(STUDENTS.glob("*/*.onnx")))
    stamp = Stamp(
        folder / TOKENS,
        [kind.value, kind is UnitKind.BPE and bpe_size, own, *students, *texts],
        *(folder / name for name in (DESCRIPTION, WORDS, BPE_MODEL, LEXICON, UNPRONOUNCED)),
    )
    if stamp.is_current():
        return
    # A model folder has no word list, and another toolkit's lang folder no description.
    is_ours = stamp.exists or all((folder / name).exists() for name in (DESCRIPTION, WORDS))
    if not is_ours and any((folder / name).exists() for name in (WORDS, *UNIT_FILES)):
        raise UserError(
            f"{folder} holds units or words that kasr lexicon did not make. Name another folder."
        )
    units = learn_units(kind, texts, bpe_size)
    spoken = {word for text in texts for word in text.split()}
    if added := [word for word in own if word not in spoken]:
        log.info("These of --lexicon are in no transcript, and are added: %s.", some_of(added, 5))
    words = sorted(spoken | own.keys())
    lexicon = pronounce_words([word for word in words if word not in own], texts) | own
    entries = "".join(f"{word} {said}\n" for word in words for said in lexicon.get(word, ()))
    _spare_edits(folder / LEXICON, entries, stamp)
    unpronounced = [word for word in words if word not in lexicon]
    with stamp.making():
        # The folder may hold users' files, so it is not swapped whole. It opens only with its
        # description, which goes first and comes back last.
        (folder / DESCRIPTION).unlink(missing_ok=True)
        write_symbols(folder / WORDS, ["<eps>", UNKNOWN, *words])
        write_text(folder / LEXICON, entries)
        write_text(folder / UNPRONOUNCED, "".join(f"{word}\n" for word in unpronounced))
        save_units(units, folder)
    log.info("%s: %s %s units, %s words", folder, f"{len(units):,}", kind, f"{len(words):,}")
    if unpronounced:
        log.warning(
            f"{LEXICON} lacks {some_of(unpronounced, 5)}, for want of a pronunciation. "
            f"The list is in {folder / UNPRONOUNCED}. Give theirs with --lexicon FILE."
        )


def _spare_edits(path: Path, entries: str, stamp: Stamp) -> None:
    if path.exists() and not stamp.made(path) and path.read_bytes() != entries.encode():
        raise UserError(
            f"{path} is not as kasr lexicon wrote it, and would be lost. Move it away. "
            "To keep its entries, give it as --lexicon FILE."
        )
