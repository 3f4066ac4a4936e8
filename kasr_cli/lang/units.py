"""A model's output units: text to ids, and ids to well-formed text."""

import io
from collections.abc import Iterable, Sequence
from pathlib import Path

from kasr_cli.g2p.notation import AS_JAMO, PHONES
from kasr_cli.lang.kinds import UnitKind
from kasr_cli.text import hangul
from kasr_cli.text.hangul import compose
from kasr_cli.text.normalize import label_text
from kasr_cli.utils.errors import UserError
from kasr_cli.utils.files import numbered_lines

LEXICON = "lexicon.txt"

BLANK, UNKNOWN = "<blk>", "<unk>"
BLANK_ID, UNKNOWN_ID = 0, 1
NO_LABEL = -1  # what comes before a text's start, as in sherpa-onnx
WORD_START = "▁"
_SPECIAL = [BLANK, UNKNOWN, WORD_START]
# A pause, in an alignment. The space has no sound, so a hybrid model gives its unit to the pause.
SILENCE, SILENCE_ID = "sil", _SPECIAL.index(WORD_START)
_ALL_JAMO = hangul.ONSETS.replace(hangul.SILENT_ONSET, "") + hangul.VOWELS + hangul.CODAS


def read_entries(path: Path) -> dict[str, list[str]]:
    """A `lexicon.txt` as kasr wrote it. A model folder has none."""
    entries: dict[str, list[str]] = {}
    for _, line in numbered_lines(path) if path.exists() else ():
        word, *phones = line.split()
        entries.setdefault(word, []).append(" ".join(phones))
    return entries


class Phonetics:
    """A word's phones are its first in the lexicon, or else those that G2P gives it."""

    def __init__(self, lexicon: dict[str, list[str]]) -> None:
        self._known = {word: prons[0] for word, prons in lexicon.items()}

    def phones(self, words: Sequence[str]) -> list[list[str]]:
        """A word that cannot be said stands for itself, in brackets."""
        if new := sorted(set(words) - self._known.keys()):
            from kasr_cli.lang.lexicon import pronounce_words

            prons = pronounce_words(new, ())
            self._known |= {word: prons.get(word, [f"[{word}]"])[0] for word in new}
        return [self._known[word].split() for word in words]


def as_spoken(phones: Iterable[str]) -> str:
    return compose("".join(AS_JAMO.get(phone, phone) for phone in phones))


class Units:
    def __init__(
        self,
        kind: UnitKind,
        symbols: Sequence[str],
        bpe_model: bytes = b"",
        lexicon: dict[str, list[str]] | None = None,
    ) -> None:
        self.kind = kind
        self.symbols = list(symbols)
        self.bpe_model = bpe_model
        self.ids = {symbol: number for number, symbol in enumerate(symbols)}
        self._phonetics = Phonetics(lexicon or {})
        if kind is UnitKind.BPE:
            import sentencepiece

            self._bpe = sentencepiece.SentencePieceProcessor(model_proto=bpe_model)

    def __len__(self) -> int:
        return len(self.symbols)

    def split(self, transcript: str) -> list[str]:
        """A transcript's units. One that is not in the inventory keeps its own spelling."""
        text = label_text(transcript)
        if self.kind is UnitKind.BPE:
            return list(self._bpe.encode(text, out_type=str))
        if self.kind is UnitKind.PHONE:
            words = self._phonetics.phones(text.split())
            return [unit for phones in words for unit in (WORD_START, *phones)][1:]
        if self.kind is UnitKind.JAMO:
            text = hangul.decompose(text)
        return list(text.replace(" ", WORD_START))

    def encode(self, transcript: str) -> list[int]:
        return [self.ids.get(unit, UNKNOWN_ID) for unit in self.split(transcript)]

    def decode(self, ids: Iterable[int]) -> str:
        symbols = [self.symbols[i] for i in ids if i not in (BLANK_ID, UNKNOWN_ID)]
        text = as_spoken(symbols) if self.kind is UnitKind.PHONE else "".join(symbols)
        return " ".join(hangul.compose(text.replace(WORD_START, " ")).split())


def learn_units(kind: UnitKind, texts: Sequence[str], bpe_size: int) -> Units:
    """Units that can write every one of the texts, which are in the form of `label_text`."""
    if kind is UnitKind.PHONE:
        return Units(kind, [*_SPECIAL, *PHONES])
    characters = set("".join(texts)) - {" "}
    if kind is UnitKind.JAMO:
        # Every jamo, seen or not, so that any syllable can be written.
        others = set(hangul.decompose("".join(characters))) - set(_ALL_JAMO)
        return Units(kind, [*_SPECIAL, *_ALL_JAMO, *sorted(others)])
    if kind is UnitKind.SYLLABLE:
        return Units(kind, [*_SPECIAL, *sorted(characters)])
    if bpe_size < (needed := len(_SPECIAL) + len(characters)):
        raise UserError(
            f"{bpe_size} BPE units cannot hold the {len(characters)} different characters of "
            f"these transcripts. Give --vocab-size {needed} or more."
        )
    return _learn_bpe(texts, bpe_size)


def _learn_bpe(texts: Sequence[str], size: int) -> Units:
    import sentencepiece

    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(texts),
        model_writer=model,
        model_type="bpe",
        vocab_size=size,
        hard_vocab_limit=False,
        character_coverage=1.0,
        required_chars="".join(sorted(set("".join(texts)) - {" "})),
        normalization_rule_name="identity",
        max_sentence_length=1 << 20,
        pad_id=BLANK_ID,
        pad_piece=BLANK,
        unk_id=UNKNOWN_ID,
        bos_id=-1,
        eos_id=-1,
        minloglevel=2,
    )
    bpe = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
    return Units(UnitKind.BPE, [bpe.id_to_piece(i) for i in range(len(bpe))], model.getvalue())
