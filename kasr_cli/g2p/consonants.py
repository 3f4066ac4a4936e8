"""What a coda and the next onset become, by the Standard Pronunciation Rules (표준 발음법)."""

from enum import IntEnum
from functools import cache

from kasr_cli.text.hangul import SILENT_LETTER


class Juncture(IntEnum):
    """What the rules must know of two syllables, and their spelling does not say."""

    PLAIN = 0  # inside a morpheme, or before an ending or a particle
    WORD = 1  # before a word or a root (Article 15): 겉|옷
    TENSE = 2  # Articles 24 to 28: 신|고 for shoes, 갈|등, 문|고리
    ADDED_N = 3  # Article 29: 솜|이불
    SUFFIX = 4  # Article 20's exception: 생산|량


def _table(text: str) -> dict[str, str]:
    """`ㄲㅋ>ㄱ` sends both letters to ㄱ."""
    rows = (row.split(">") for row in text.split())
    return {letter: result for letters, result in rows for letter in letters}


# Articles 8 to 11: only seven codas are spoken.
SPOKEN_CODA = {"": ""} | _table(
    "ㄱㄲㅋㄳㄺ>ㄱ ㄴㄵㄶ>ㄴ ㄷㅅㅆㅈㅊㅌㅎ>ㄷ ㄹㄼㄽㄾㅀ>ㄹ ㅁㄻ>ㅁ ㅂㅍㅄㄿ>ㅂ ㅇ>ㅇ"
)
_CLUSTERS = _table(
    "ㄳ>ㄱㅅ ㄵ>ㄴㅈ ㄶ>ㄴㅎ ㄺ>ㄹㄱ ㄻ>ㄹㅁ ㄼ>ㄹㅂ ㄽ>ㄹㅅ ㄾ>ㄹㅌ ㄿ>ㄹㅍ ㅀ>ㄹㅎ ㅄ>ㅂㅅ"
)
_ASPIRATED = _table("ㄱ>ㅋ ㄷ>ㅌ ㅂ>ㅍ ㅈ>ㅊ")  # Article 12
_PALATAL = _table("ㄷ>ㅈ ㅌ>ㅊ")  # Article 17
_NASAL = _table("ㄱ>ㅇ ㄷ>ㄴ ㅂ>ㅁ")  # Article 18
TENSED = _table("ㄱ>ㄲ ㄷ>ㄸ ㅂ>ㅃ ㅅ>ㅆ ㅈ>ㅉ")  # Articles 23 to 28


def _parts(coda: str) -> tuple[str, str]:
    """What stays, and the last consonant."""
    letters = _CLUSTERS.get(coda, coda)
    return letters[:-1], letters[-1]


@cache
def join(coda: str, onset: str, vowel: str, juncture: Juncture) -> tuple[str, str]:
    """The coda and the onset as they are spoken. `vowel` follows the onset."""
    if not coda:
        return coda, TENSED.get(onset, onset) if juncture is Juncture.TENSE else onset
    if juncture in (Juncture.WORD, Juncture.ADDED_N):
        coda = SPOKEN_CODA[coda]
    if juncture is Juncture.ADDED_N and onset == SILENT_LETTER:
        onset = "ㄴ"
    before_i = vowel in "ㅣㅕ" and juncture is Juncture.PLAIN
    if onset == SILENT_LETTER:
        return _before_a_vowel(coda, before_i)
    if onset == "ㅎ":
        return _before_h(coda, before_i)
    stays, last = _parts(coda)
    if last == "ㅎ" and onset in "ㄱㄷㅈㅅ":  # Article 12.1 and 12.2
        return stays, _ASPIRATED.get(onset, "ㅆ")
    if (coda, onset, juncture) == ("ㄺ", "ㄱ", Juncture.TENSE):  # Article 11's exception: 맑게
        return "ㄹ", "ㄲ"
    coda = SPOKEN_CODA[coda]
    if onset in TENSED and (coda in _NASAL or juncture is Juncture.TENSE):  # Articles 23 to 28
        return coda, TENSED[onset]
    return _assimilated(coda, onset, juncture)


@cache
def outcomes(coda: str, onset: str, vowel: str) -> dict[tuple[str, str], Juncture]:
    """Each way to say the pair, with the first juncture that gives it."""
    # Article 29 adds ㄴ only before 이 and the glides.
    kinds = [kind for kind in Juncture if kind is not Juncture.ADDED_N or vowel in "ㅣㅑㅒㅕㅖㅛㅠ"]
    return {join(coda, onset, vowel, kind): kind for kind in reversed(kinds)}


def _before_a_vowel(coda: str, before_i: bool) -> tuple[str, str]:
    if coda == "ㅇ":
        return coda, SILENT_LETTER
    stays, moves = _parts(coda)  # Articles 13 to 15
    if moves == "ㅎ":  # Article 12.4
        return "", stays or SILENT_LETTER
    if stays and moves == "ㅅ":  # Article 14
        return stays, "ㅆ"
    return stays, _PALATAL.get(moves, moves) if before_i else moves


def _before_h(coda: str, before_i: bool) -> tuple[str, str]:
    """Article 12.1's notes. The suffix 히 meets the coda as it is written."""
    stays, last = _parts(coda)
    if before_i and last in _ASPIRATED:
        return stays, _ASPIRATED[_PALATAL.get(last, last)]
    spoken = SPOKEN_CODA[coda]
    return ("", _ASPIRATED[spoken]) if spoken in _ASPIRATED else (spoken, "ㅎ")


def _assimilated(coda: str, onset: str, juncture: Juncture) -> tuple[str, str]:
    if {coda, onset} == {"ㄴ", "ㄹ"}:  # Article 20
        return ("ㄴ", "ㄴ") if coda == "ㄴ" and juncture is Juncture.SUFFIX else ("ㄹ", "ㄹ")
    if onset == "ㄹ" and coda != "ㄹ":  # Article 19
        onset = "ㄴ"
    return _NASAL.get(coda, coda) if onset in "ㄴㅁ" else coda, onset  # Article 18
