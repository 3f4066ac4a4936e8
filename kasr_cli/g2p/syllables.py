"""A syllable's letters, in the jamo that people type, so that rule tables can be read."""

from functools import cache
from typing import NamedTuple

ONSETS = "ㄱㄲㄴㄷㄸㄹㅁㅂㅃㅅㅆㅇㅈㅉㅊㅋㅌㅍㅎ"
VOWELS = "ㅏㅐㅑㅒㅓㅔㅕㅖㅗㅘㅙㅚㅛㅜㅝㅞㅟㅠㅡㅢㅣ"
CODAS = ("", *"ㄱㄲㄳㄴㄵㄶㄷㄹㄺㄻㄼㄽㄾㄿㅀㅁㅂㅄㅅㅆㅇㅈㅊㅋㅌㅍㅎ")
SILENT = "ㅇ"


class Syllable(NamedTuple):
    onset: str
    vowel: str
    coda: str

    def __str__(self) -> str:
        opening = ONSETS.index(self.onset) * len(VOWELS) + VOWELS.index(self.vowel)
        return chr(ord("가") + opening * len(CODAS) + CODAS.index(self.coda))


@cache
def split(character: str) -> Syllable:
    opening, coda = divmod(ord(character) - ord("가"), len(CODAS))
    onset, vowel = divmod(opening, len(VOWELS))
    return Syllable(ONSETS[onset], VOWELS[vowel], CODAS[coda])
