"""Stage 4: from transcripts to a lang folder."""

from pathlib import Path

from kasr_cli.g2p.exported import STUDENTS
from kasr_cli.lang.folder import (
    BPE_MODEL,
    DESCRIPTION,
    TOKENS,
    save_units,
    write_symbols,
)
from kasr_cli.lang.kinds import UnitKind
from kasr_cli.lang.lexicon import Lexicon, pronounce_words, read_lexicon
from kasr_cli.lang.units import LEXICON, UNKNOWN, learn_units
from kasr_cli.manifests.manifest import read_manifest, transcripts
from kasr_cli.stages.staleness import made_from
from kasr_cli.text.normalize import label_text
from kasr_cli.utils.console import first_few, log
from kasr_cli.utils.errors import UserError
from kasr_cli.utils.files import content_hash, write_text
from kasr_cli.utils.outputs import Outputs
from kasr_cli.utils.stamps import Stamp

WORDS, UNPRONOUNCED = "words.txt", "unpronounced.txt"


def make_lang(
    cuts: Path,
    folder: Path,
    kind: UnitKind,
    bpe_size: int,
    lexicon: Path | None = None,
    overwrite: bool | None = None,
) -> None:
    """`lexicon` has the user's own pronunciations."""
    if lexicon and lexicon.resolve() == (folder / LEXICON).resolve():
        raise UserError(f"{lexicon} is the file that this writes. Move yours out of {folder}.")
    own, rows = read_lexicon(lexicon) if lexicon else {}, read_manifest(cuts, text_only=True)
    texts = [text for text in map(label_text, transcripts(rows, cuts).values()) if text]
    if not texts:
        raise UserError("The manifest has no transcripts to take units from.")
    students = map(content_hash, sorted(STUDENTS.glob("*/*.onnx")))

    def is_lang_file(path: Path) -> bool:
        # A model folder has no word list, and another toolkit's lang folder no description.
        return path.name != LEXICON and all((folder / x).exists() for x in (DESCRIPTION, WORDS))

    files = [folder / x for x in (TOKENS, DESCRIPTION, WORDS, BPE_MODEL, LEXICON, UNPRONOUNCED)]
    outputs = Outputs(
        "lexicon",
        files,
        [cuts, lexicon],
        overwrite,
        is_ours=is_lang_file,
        optional=[folder / LEXICON],
        description=folder / DESCRIPTION,
    )
    stamp = Stamp(outputs, [kind.value, kind is UnitKind.BPE and bpe_size, own, *students, *texts])
    with stamp.making(made_from("lexicon", outputs.main, [cuts])) as draft:
        if not draft:  # It is up to date.
            return
        units = learn_units(kind, texts, bpe_size)
        words, unpronounced = _write_words(texts, own, draft)
        save_units(units, draft)
    log.info("%s: %s %s units, %s words", folder, f"{len(units):,}", kind, f"{len(words):,}")
    if unpronounced:
        log.warning(
            f"{LEXICON} lacks {first_few(unpronounced, 5)}, for want of a pronunciation. "
            f"The list is in {folder / UNPRONOUNCED}. Give theirs with --lexicon FILE."
        )


def _write_words(texts: list[str], own: Lexicon, folder: Path) -> tuple[list[str], list[str]]:
    """All the words, and those without a pronunciation."""
    spoken = {word for text in texts for word in text.split()}
    if added := [word for word in own if word not in spoken]:
        log.info("These of --lexicon are in no transcript, and are added: %s.", first_few(added, 5))
    words = sorted(spoken | own.keys())
    lexicon = pronounce_words([word for word in words if word not in own], texts) | own
    entries = "".join(f"{word} {prons}\n" for word in words for prons in lexicon.get(word, ()))
    unpronounced = [word for word in words if word not in lexicon]
    write_symbols(folder / WORDS, ["<eps>", UNKNOWN, *words])
    write_text(folder / LEXICON, entries)
    write_text(folder / UNPRONOUNCED, "".join(f"{word}\n" for word in unpronounced))
    return words, unpronounced
