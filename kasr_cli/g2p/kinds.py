"""The choices that G2P's commands and configs offer."""

from enum import StrEnum

DEFAULT_BEAM = 10


class Target(StrEnum):
    """What a model writes: a word's phones, or the choices that Korean's rules leave open."""

    PHONES = "phones"
    JUNCTURES = "junctures"


class NetworkKind(StrEnum):
    TRANSFORMER = "transformer"
    LSTM = "lstm"
    CONV = "conv"


class Level(StrEnum):
    """What a student learns: the ensemble's probabilities at each token, or only its best text."""

    TOKEN = "token"
    SEQUENCE = "sequence"


class Language(StrEnum):
    """Those that kasr ships a student for."""

    KOREAN = "ko"
    ENGLISH = "en"
