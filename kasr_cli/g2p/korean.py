"""A phrase's pronunciation: words that are said in one breath."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise, product

from kasr_cli.g2p.consonants import SPOKEN_CODA, TENSED, Juncture, join
from kasr_cli.g2p.junctures import between_words, inside_word
from kasr_cli.g2p.syllables import SILENT, Syllable, split

MOST_VARIANTS = 32

# Words that the rules name, spelled again so that the general rules give their sound.
_RESPELLED = {
    "밟(?![아았으은을음히혀힌힙혔])": "밥",  # Article 10's exception
    "넓(?=[죽둥적데])": "넙",
    "디귿(?=[이을은에의으])": "디긋",  # Article 16
    "(?<=[지치티히])[읒읓읕읗]": "읏",
    "키읔": "키윽",
    "피읖": "피읍",
}
_HAS_PARTICLE = re.compile("^[나너저그]의$|.[^주회논협합]의$")
# Syllables whose ㅅ mostly belongs to their word, and what follows such a word.
_OWN_S = "갓것곳긋낫놋덧둣듯릇맛멋못뭇벗붓빗섯솟씻앗엇엿옛옷웃잇잣젓짓첫탓풋헛"
_ENDING = re.compile("[고과다도지게기자]|습니다|부터|보다|조차")


def guess_junctures(words: Sequence[str]) -> Iterator[Juncture]:
    """One between each two syllables."""
    for number, word in enumerate(words):
        if number:
            yield between_words(words[number - 1], word)
        # No guess looks further than this, which keeps a very long word quick.
        for at in range(1, len(word)):
            yield inside_word(word[max(0, at - 8) : at], word[at : at + 8])


def pronounce(words: Sequence[str], junctures: Sequence[Juncture] | None = None) -> list[Syllable]:
    """The standard pronunciation of words that are all Hangul, syllable for syllable."""
    text = " ".join(words)
    for pattern, spelling in _RESPELLED.items():
        text = re.sub(pattern, spelling, text)
    written = list(map(split, text.replace(" ", "")))
    places = zip(pairwise(written), junctures or guess_junctures(words), strict=True)
    joined = [join(a.coda, b.onset, b.vowel, juncture) for (a, b), juncture in places]
    onsets = [written[0].onset, *(onset for _, onset in joined)]
    codas = [*(coda for coda, _ in joined), SPOKEN_CODA[written[-1].coda]]
    return [
        Syllable(onset, _vowel(syllable, onset), coda)
        for syllable, onset, coda in zip(written, onsets, codas, strict=True)
    ]


def _vowel(written: Syllable, onset: str) -> str:
    if written.vowel == "ㅕ" and onset in "ㅈㅉㅊ":  # Article 5, exception 1
        return "ㅓ"
    if written.vowel == "ㅢ" and written.onset != SILENT:  # Article 5, exception 3
        return "ㅣ"
    return written.vowel


def variants(words: Sequence[str]) -> list[list[Syllable]]:
    """The standard pronunciation, and then the others that the rules permit."""
    spoken = iter(pronounce(words))
    choices = [_choices(word, at, next(spoken)) for word in words for at in range(len(word))]
    return list(map(list, islice(product(*choices), MOST_VARIANTS)))


def _choices(word: str, at: int, spoken: Syllable) -> list[Syllable]:
    written, vowels, codas = split(word[at]), [spoken.vowel], [spoken.coda]
    if written.vowel == "ㅚ":  # Article 4
        vowels.append("ㅞ")
    elif written.vowel == "ㅖ" and written.onset not in "ㅇㄹ":  # Article 5, exception 2
        vowels.append("ㅔ")
    elif word[at] == "의" and at:  # Article 5, exception 4
        vowels += ["ㅔ"] if at == len(word) - 1 and _HAS_PARTICLE.search(word) else ["ㅣ"]
    elif word[at] in "어었" and at:  # Article 22
        _, vowel, coda = split(word[at - 1])
        vowels += ["ㅕ"] * (vowel in "ㅣㅚㅟㅢ" and not coda)
    if written.coda == "ㅅ" and _is_linking_s(word, at):  # Article 30
        codas.append("")
    return [Syllable(spoken.onset, vowel, coda) for vowel, coda in product(vowels, codas)]


def _is_linking_s(word: str, at: int) -> bool:
    """Whether a ㅅ only joins two nouns (사이시옷), and is no part of the first."""
    if at + 1 == len(word) or split(word[at + 1]).onset not in TENSED:
        return False
    return word[at] not in _OWN_S and not _ENDING.fullmatch(word, at + 1)
