"""English phones in Hangul, by the Loanword Orthography (외래어 표기법), chapter 3, section 1."""

import re
from collections.abc import Sequence

from kasr_cli.text.hangul import SILENT_LETTER, Syllable


def _table(text: str) -> dict[str, str]:
    return dict(pair.split(":") for pair in text.split())


# Articles 7 and 8: length is not marked, and a diphthong is two syllables, but for OW.
_VOWELS = _table(
    "AA:ㅏ AE:ㅐ AH:ㅓ AO:ㅗ EH:ㅔ ER:ㅓ IH:ㅣ IY:ㅣ OW:ㅗ UH:ㅜ UW:ㅜ "
    "O:ㅗ AW:ㅏㅜ AY:ㅏㅣ EY:ㅔㅣ OY:ㅗㅣ"
)
_SHORT = {"AA", "AE", "AH", "EH", "IH", "O", "UH"}
_ONSETS = _table(
    "B:ㅂ CH:ㅊ D:ㄷ DH:ㄷ DZ:ㅈ F:ㅍ G:ㄱ HH:ㅎ JH:ㅈ K:ㅋ L:ㄹ M:ㅁ N:ㄴ NG:ㅇ P:ㅍ R:ㄹ "
    "S:ㅅ SH:ㅅ T:ㅌ TH:ㅅ TS:ㅊ V:ㅂ W:ㅇ Y:ㅇ Z:ㅈ ZH:ㅈ"
)
_STOP_CODAS = _table("P:ㅂ T:ㅅ K:ㄱ")  # Article 1
_SONORANT_CODAS = _table("M:ㅁ N:ㄴ NG:ㅇ L:ㄹ")  # Articles 5 and 6
# Articles 2 to 4: the vowel for a consonant that has none, if it is not ㅡ.
_HELPING_VOWELS = _table("CH:ㅣ JH:ㅣ ZH:ㅣ SH:ㅠ W:ㅜ Y:ㅣ")
_GLIDED = {  # Article 9
    "W": _table("ㅏ:ㅘ ㅐ:ㅙ ㅓ:ㅝ ㅗ:ㅝ ㅔ:ㅞ ㅣ:ㅟ"),
    "Y": _table("ㅏ:ㅑ ㅐ:ㅒ ㅓ:ㅕ ㅗ:ㅛ ㅔ:ㅖ ㅜ:ㅠ"),
}
_RESPELLED = {
    " T S ": " TS ",  # Article 4
    " D Z ": " DZ ",
    " AW ER ": " AA W ER ",  # Article 8
    **{f" {first} Y AH ": f" {first} IY AH " for first in "DLN"},  # Article 9
    **{f" {first} Y ER ": f" {first} IY ER " for first in "DLN"},
}


def _respelled(word: str, phones: Sequence[str]) -> list[str]:
    """The orthography follows British speech. The spelling tells where that is not CMUDict's."""
    text = f" {' '.join(phones)} "
    if "o" in word and "a" not in word:  # shop
        text = re.sub(" AA (?!R )", " O ", text)
    if re.search("[^aeiouy]le[sd]?$", word):  # apple
        text = re.sub(" AH(?= L (?:[ZD] )?$)", "", text)
    if len(word) > 2 and word.endswith("a"):  # camera
        text = re.sub(" AH $", " AA ", text)
    for old, new in _RESPELLED.items():
        text = text.replace(old, new)
    prons: list[str] = []
    given = ["", *text.split(), ""]
    for before, phone, after in zip(given, given[1:], given[2:], strict=False):
        if phone == "R" and before in _VOWELS and after not in _VOWELS:
            is_swallowed = before in ("AA", "ER") or (before == "AO" and after)
            # The dash keeps a stop after it from closing the syllable: 파트.
            prons += ["-"] if is_swallowed else ["ER"]
        elif phone == "ER" and after in _VOWELS:
            prons += ["ER", "R"]
        else:
            prons.append(phone)
    return prons


def in_hangul(word: str, phones: Sequence[str]) -> str:
    """For a word in lower case, and its phones as in CMUDict, without stress."""
    syllables: list[Syllable] = []

    def close_with(coda: str) -> bool:
        is_open = bool(syllables) and not syllables[-1].coda
        if is_open:
            syllables[-1] = syllables[-1]._replace(coda=coda)
        return is_open

    prons = ["", *_respelled(word, phones), "", ""]
    onset, glide = SILENT_LETTER, ""
    for before, phone, after, later in zip(prons, prons[1:], prons[2:], prons[3:], strict=False):
        if phone in _VOWELS:
            first, second = _VOWELS[phone][0], _VOWELS[phone][1:]
            syllables.append(Syllable(onset, _GLIDED.get(glide, {}).get(first, first), ""))
            syllables += [Syllable(SILENT_LETTER, vowel, "") for vowel in second]
            onset, glide = SILENT_LETTER, ""
        elif phone in _GLIDED and after in _VOWELS:
            # No ㅈ or ㅊ is written with a glide.
            glide = "" if onset in "ㅈㅊ" else phone
        elif phone != "NG" and _opens_a_syllable(phone, after, later):
            onset, glide = _ONSETS[phone], "Y" * (phone == "SH")
            if phone == "L":
                close_with("ㄹ")  # Article 6: doubled, but not after a nasal.
        elif phone in _ONSETS and not ((coda := _coda(before, phone, after)) and close_with(coda)):
            if before == "L" and phone in ("M", "N") and syllables[-1].coda:  # Article 6: 필름
                syllables.append(Syllable("ㄹ", "ㅡ", _SONORANT_CODAS[phone]))
            else:
                vowel = "ㅣ" if phone == "SH" and not after else _HELPING_VOWELS.get(phone, "ㅡ")
                syllables.append(Syllable(_ONSETS[phone], vowel, "ㅇ" * (phone == "NG")))
    return "".join(map(str, syllables))


def _opens_a_syllable(phone: str, after: str, later: str) -> bool:
    # Article 9: only G, H and K join a W.
    takes_glide = after == "Y" or (after == "W" and phone in ("G", "HH", "K"))
    return phone in _ONSETS and (after in _VOWELS or (takes_glide and later in _VOWELS))


def _coda(before: str, phone: str, after: str) -> str:
    if before in _SHORT and after not in ("L", "R", "M", "N", "W") and phone in _STOP_CODAS:
        return _STOP_CODAS[phone]
    return _SONORANT_CODAS.get(phone, "")
