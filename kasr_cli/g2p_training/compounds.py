"""The junctures inside a stem: the dictionary's, or for a new compound those of its like."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from operator import itemgetter

from kasr_cli.g2p.consonants import Juncture
from kasr_cli.g2p.junctures import GLIDES, inside_word
from kasr_cli.g2p.korean import guess_junctures, open_choices
from kasr_cli.g2p.spelling import HANGUL_WORD
from kasr_cli.g2p.table import Table
from kasr_cli.g2p_training.examples import juncture_targets
from kasr_cli.text.hangul import SILENT_LETTER, split_syllable

Junctures = tuple[Juncture | None, ...]
"""None stands for one that is not known."""

Part = tuple[str, str]
"""A morpheme and its Sejong tag."""

APART = "NNG_APART"
"""The tag of a noun that was written after a space, and so is no suffix: 집안 일."""

# A juncture that has this share of this many like compounds is taken for a new one.
_MIN_COMPOUNDS, _MIN_SHARE = 3, 0.85


def _kind(first: str, second: str) -> tuple[str, str]:
    """Compounds are alike if they have one second part, after a vowel, a ㄹ or another coda."""
    coda = split_syllable(first[-1]).coda
    return coda if coda in ("", "ㄹ") else "ㄴ", second


def _usual(junctures: Counter[Juncture | None]) -> Juncture | None:
    juncture, count = max(junctures.items(), key=itemgetter(1), default=(None, 0))
    is_usual = count >= max(_MIN_COMPOUNDS, _MIN_SHARE * junctures.total())
    return juncture if is_usual else None


class Dictionary:
    def __init__(self, table: Table) -> None:
        self.known: dict[str, Junctures] = {}
        for word in filter(HANGUL_WORD.fullmatch, table):
            if (targets := juncture_targets(word, table[word])) is not None:
                # Of a homograph's, as in 호수, the plainest is mostly the commonest.
                self.known[word] = tuple(
                    Juncture(row.argmax()) if row.any() else None for row in targets[:-1]
                )
        self._like = defaultdict[tuple[str, str], Counter[Juncture | None]](Counter)
        self._short = defaultdict[str, Counter[Juncture | None]](Counter)
        for word, junctures in self.known.items():
            if len(word) == 2 and not split_syllable(word[0]).coda:
                self._short[word[1]][junctures[0]] += 1
            for first, second in self._splits(word):
                if len(open_choices(word)[len(first) - 1]) > 1:
                    self._like[_kind(first, second)][junctures[len(first) - 1]] += 1

    def junctures(self, parts: Sequence[Part]) -> Junctures:
        """One between each two syllables of a stem's morphemes."""
        stem, tag = "".join(form for form, _ in parts), parts[-1][1]
        entry = stem + "다" * tag.startswith(("V", "XSV", "XSA"))
        if entry in self.known:
            return self.known[entry][: len(stem) - 1]
        if len(parts) > 1:
            first, first_tag = "".join(form for form, _ in parts[:-1]), parts[-2][1]
            between = self._between((first, first_tag), parts[-1])
            return (*self.junctures(parts[:-1]), between, *self.junctures(parts[-1:]))
        if tag == "NR" or tag[0] not in "NV":
            return tuple(guess_junctures(stem))
        if tag == "NNP" and len(stem) > 2 and not (len(stem) > 3 and stem[-2:] in self.known):
            return tuple(guess_junctures(stem))  # Names and loanwords are regular.
        for first, _ in self._splits(entry):
            # A first syllable is often a word by chance: 전과자 is not 전 and 과자.
            if len(first) < len(stem) and (len(first) > 1 or tag[0] == "V"):
                return self.junctures([(first, "NNG"), (stem[len(first) :], tag)])
        if len(stem) == 2 and not split_syllable(stem[0]).coda:  # 여성 as 지성, and 수법 as 비법
            return (_usual(self._short[stem[1]]),)
        # In an unknown word, only a coda often brings a surprise.
        return tuple(
            None if split_syllable(letter).coda else guess
            for letter, guess in zip(stem, guess_junctures(stem), strict=False)
        )

    def _splits(self, word: str) -> Iterator[tuple[str, str]]:
        """Into two words, the most even first. Any two syllables would be words, so not those."""
        places = range(1, len(word)) if len(word) > 2 else ()
        for at in sorted(places, key=lambda at: (abs(2 * at - len(word)), -at)):
            if word[:at] in self.known and word[at:] in self.known:
                yield word[:at], word[at:]

    def _between(self, before: Part, after: Part) -> Juncture | None:
        (first, first_tag), (second, tag) = before, after
        onset, vowel, _ = split_syllable(second[0])
        if tag.startswith(("XSV", "XSA", "XSM")):  # 하다, 되다 and the like
            return Juncture.PLAIN
        if "NR" in (first_tag, tag):
            return inside_word(first, second)
        is_word = len(second) > 1 or tag.startswith("V") or tag == APART
        if onset == SILENT_LETTER and is_word:  # Articles 15 and 29
            if second[0] == "있":  # It takes none: 값있다 is 가빋따.
                return Juncture.WORD
            if vowel == "ㅣ":  # A native word takes the ㄴ, and a Sino-Korean one may not.
                return Juncture.ADDED_N if tag.startswith("V") or len(second) == 1 else None
            return Juncture.ADDED_N if vowel in GLIDES else Juncture.WORD
        guess = inside_word(first, second)
        is_affix = first_tag == "XPN" or not is_word
        if is_affix and split_syllable(first[-1]).coda == "ㄹ" and onset in "ㄷㅅㅈ":  # Article 26
            usual = _usual(self._like[_kind(first, second)])
            return usual if usual is not None else guess if guess is Juncture.TENSE else None
        if is_word and (tag[0] != "N" or first_tag[0] != "N"):  # Article 28 is for two nouns.
            return Juncture.WORD
        if (usual := _usual(self._like[_kind(first, second)])) is not None:
            return usual
        if min(len(first), len(second)) > 1:
            return Juncture.WORD
        return None if split_syllable(first[-1]).coda else guess
