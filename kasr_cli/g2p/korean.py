"""A phrase's pronunciation: words that are said in one breath."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import islice, pairwise, product

from kasr_cli.g2p.consonants import SPOKEN_CODA, TENSED, Juncture, join, outcomes
from kasr_cli.g2p.junctures import between_words, inside_word
from kasr_cli.text.hangul import SILENT_LETTER, Syllable, split_syllable

MAX_VARIANTS = 32
Learnt = Mapping[str, list[list[Juncture]]]
"""For some words, the ways to choose the juncture after each syllable.

The last is TENSE if the word ends in -(으)ㄹ, which tenses the next (Article 27).
"""

# Words that the rules name, spelled again so that the general rules give their sound.
_RESPELLED = {
    re.compile("밟(?![아았으은을음히혀힌힙혔])"): "밥",  # Article 10's exception
    re.compile("넓(?=[죽둥적데])"): "넙",
    re.compile("디귿(?=[이을은에의으])"): "디긋",  # Article 16
    re.compile("(?<=[지치티히])[읒읓읕읗]"): "읏",
    re.compile("키읔"): "키윽",
    re.compile("피읖"): "피읍",
}
_ANY_RESPELLED = re.compile("|".join(one.pattern for one in _RESPELLED))
_HAS_PARTICLE = re.compile("^[나너저그]의$|.[^주회논협합]의$")
# Syllables whose ㅅ mostly belongs to their word, and what follows such a word.
_OWN_S = "갓것곳긋낫놋덧둣듯릇맛멋못뭇벗붓빗섯솟씻앗엇엿옛옷웃잇잣젓짓첫탓풋헛"
_ENDING = re.compile("[고과다도지게기자]|습니다|부터|보다|조차")


def guess_junctures(word: str) -> list[Juncture]:
    """One between each two syllables."""
    # No guess looks further than this, which keeps a very long word quick.
    return [inside_word(word[max(0, at - 8) : at], word[at : at + 8]) for at in range(1, len(word))]


def phrase_junctures(words: Sequence[str], learnt: Learnt) -> Iterator[list[Juncture]]:
    """The likeliest first. Inside a word they are the learnt ones, if it has any."""
    between = list(map(between_words, words, words[1:]))
    own = [learnt.get(word) or [[*guess_junctures(word), Juncture.PLAIN]] for word in words]
    for chosen in product(*own):
        junctures = []
        for (*inside, last), gap in zip(chosen, between, strict=False):
            junctures += [*inside, last if last is Juncture.TENSE and gap is Juncture.WORD else gap]
        yield junctures + chosen[-1][:-1]


def _respelled(words: Sequence[str]) -> list[Syllable]:
    text = " ".join(words)
    if _ANY_RESPELLED.search(text):
        for pattern, spelling in _RESPELLED.items():
            text = pattern.sub(spelling, text)
    return list(map(split_syllable, text.replace(" ", "")))


def open_choices(word: str) -> list[dict[tuple[str, str], Juncture]]:
    """Between each two syllables, every coda and onset that may be said, with its juncture."""
    return [outcomes(a.coda, b.onset, b.vowel) for a, b in pairwise(_respelled([word]))]


def pronounce(words: Sequence[str], junctures: Sequence[Juncture] | None = None) -> list[Syllable]:
    """The standard pronunciation of words that are all Hangul, syllable for syllable."""
    written = _respelled(words)
    places = zip(pairwise(written), junctures or next(phrase_junctures(words, {})), strict=True)
    joined = [join(a.coda, b.onset, b.vowel, juncture) for (a, b), juncture in places]
    onsets = [written[0].onset, *(onset for _, onset in joined)]
    codas = [*(coda for coda, _ in joined), SPOKEN_CODA[written[-1].coda]]
    return list(map(_spoken, written, onsets, codas))


@cache
def _spoken(written: Syllable, onset: str, coda: str) -> Syllable:
    return Syllable(onset, spoken_vowel(written, onset), coda)


def spoken_vowel(written: Syllable, onset: str) -> str:
    if written.vowel == "ㅕ" and onset in "ㅈㅉㅊ":  # Article 5, exception 1
        return "ㅓ"
    if written.vowel == "ㅢ" and written.onset != SILENT_LETTER:  # Article 5, exception 3
        return "ㅣ"
    return written.vowel


def variants(words: Sequence[str], learnt: Learnt) -> list[list[Syllable]]:
    """The standard pronunciation, and then the others that the rules permit."""
    found: dict[tuple[Syllable, ...], None] = {}
    for junctures in islice(phrase_junctures(words, learnt), MAX_VARIANTS):
        spoken = iter(pronounce(words, junctures))
        choices = [_choices(word, at, next(spoken)) for word in words for at in range(len(word))]
        found |= dict.fromkeys(islice(product(*choices), MAX_VARIANTS - len(found)))
    return list(map(list, found))


def _choices(word: str, at: int, spoken: Syllable) -> list[Syllable]:
    written, vowels, codas = split_syllable(word[at]), [spoken.vowel], [spoken.coda]
    if at and word[at - 1 : at + 1] in ("맛있", "멋있"):  # Article 15's exception
        return [spoken, spoken._replace(onset="ㄷ" if spoken.onset == "ㅅ" else "ㅅ")]
    if written.vowel == "ㅚ":  # Article 4
        vowels.append("ㅞ")
    elif written.vowel == "ㅖ" and written.onset not in "ㅇㄹ":  # Article 5, exception 2
        vowels.append("ㅔ")
    elif word[at] == "의" and at:  # Article 5, exception 4
        vowels += ["ㅔ"] if at == len(word) - 1 and _HAS_PARTICLE.search(word) else ["ㅣ"]
    elif word[at] in "어었" and at:  # Article 22
        _, vowel, coda = split_syllable(word[at - 1])
        vowels += ["ㅕ"] * (vowel in "ㅣㅚㅟㅢ" and not coda)
    if written.coda == "ㅅ" and _is_linking_s(word, at):  # Article 30
        codas.append("")
    return [Syllable(spoken.onset, vowel, coda) for vowel, coda in product(vowels, codas)]


def _is_linking_s(word: str, at: int) -> bool:
    """Whether a ㅅ only joins two nouns (사이시옷), and is no part of the first."""
    if at + 1 == len(word) or split_syllable(word[at + 1]).onset not in TENSED:
        return False
    return word[at] not in _OWN_S and not _ENDING.fullmatch(word, at + 1)
