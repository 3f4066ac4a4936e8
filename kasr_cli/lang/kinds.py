"""The kinds of output unit."""

from enum import StrEnum

DEFAULT_BPE_SIZE = 5000


class UnitKind(StrEnum):
    JAMO = "jamo"
    SYLLABLE = "syllable"
    BPE = "bpe"
    PHONE = "phone"

    @property
    def token_kind(self) -> "TokenKind":
        """What a language model for these units counts. Phones reach syllables through a graph."""
        return TokenKind.SYLLABLE if self is UnitKind.PHONE else TokenKind(self)


class Topology(StrEnum):
    """How frames spell units: with blanks between them, or each held for as long as it lasts."""

    CTC = "ctc"
    HYBRID = "hybrid"


class TokenKind(StrEnum):
    """What a language model counts."""

    JAMO = "jamo"
    SYLLABLE = "syllable"
    BPE = "bpe"
    WORD = "word"


# Each spans about four syllables, or for words a short phrase.
DEFAULT_ORDERS = {TokenKind.JAMO: 8, TokenKind.SYLLABLE: 5, TokenKind.BPE: 4, TokenKind.WORD: 3}
DEFAULT_MAX_NGRAMS, MAX_NGRAMS = 500_000, 10_000_000
