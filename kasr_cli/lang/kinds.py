"""The kinds of output unit."""

from enum import StrEnum

DEFAULT_BPE_SIZE = 5000


class UnitKind(StrEnum):
    JAMO = "jamo"
    SYLLABLE = "syllable"
    BPE = "bpe"
