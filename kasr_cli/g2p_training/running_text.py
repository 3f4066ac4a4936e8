"""The junctures of running text's words, from a morphological analysis and a dictionary.

The dictionary gives those inside a morpheme, and grammar those between two. The analyser is Kiwi,
which only training needs.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, pairwise, product
from pathlib import Path
from typing import Any, NamedTuple

from kasr_cli.g2p.consonants import Juncture
from kasr_cli.g2p.spelling import HANGUL_WORD, MAX_LETTERS
from kasr_cli.g2p.table import Table
from kasr_cli.g2p_training.compounds import APART, Dictionary, Junctures, Part
from kasr_cli.text.hangul import SILENT_LETTER, split_syllable
from kasr_cli.text.normalize import plain_forms
from kasr_cli.utils.console import progress
from kasr_cli.utils.errors import UserError
from kasr_cli.utils.files import read_lines

_WORD = re.compile(rf"\b[가-힣]{{1,{MAX_LETTERS}}}\b")
_MIN_COUNT = 3  # Rarer words are often typing errors.
_MIN_PAIRS, _PREFIXED = 2, 150
_ANALYSES = 5  # Sentences to analyse a word in. Their majority decides.
# A headword keeps its pronunciation if this share of its analyses give it, as with 성과.
_HEADWORD_SHARE = 0.1
# Sejong tags. Particles, endings, the copula, and a coda that is typed for effect.
_GRAMMATICAL = ("J", "E", "VCP", "Z_CODA")
_TENSING_CODAS = ("ㄴ", "ㄵ", "ㅁ", "ㄻ", "ㄺ", "ㄼ", "ㄾ")  # Articles 11, 24 and 25


class Morpheme(NamedTuple):
    """Its syllables count from the word's start. Contracted morphemes share one."""

    form: str
    tag: str
    start: int
    end: int

    @property
    def is_grammatical(self) -> bool:
        return self.tag.startswith(_GRAMMATICAL) or (self.form, self.tag) == ("들", "XSN")


def word_junctures(word: str, morphemes: Sequence[Morpheme], dictionary: Dictionary) -> Junctures:
    """One after each syllable. The last is TENSE if the word tenses the next: 갈 곳."""
    junctures: list[Juncture | None] = [Juncture.PLAIN] * len(word)
    for is_grammatical, group in groupby(morphemes, lambda one: one.is_grammatical):
        run = list(group)
        start, end = run[0].start, run[-1].end
        if is_grammatical:
            continue
        if start and _begins_with_vowel(word[start]):
            junctures[start - 1] = None  # A space is missing before it.
        parts = [(one.form, one.tag) for one in run]
        inside = dictionary.junctures(parts)
        is_aligned = sum(len(one.form) for one in run) == end - start
        junctures[start : end - 1] = inside if is_aligned else [None] * (end - start - 1)
    for stem, ending in pairwise(morphemes):
        if not ending.tag.startswith("E"):
            continue
        if ending.form[0] in "ᆯ을":  # Article 27
            if ending.start + 1 < len(word) or ending.tag == "ETM":
                junctures[ending.start] = Juncture.TENSE
        elif stem.tag[0] == "V" and stem.end == ending.start and _is_tensing(stem.form[-1]):
            junctures[stem.end - 1] = Juncture.TENSE
    return tuple(junctures)


def _is_tensing(last: str) -> bool:
    return split_syllable(last).coda in _TENSING_CODAS


class RunningText:
    def __init__(self, paths: Iterable[Path]) -> None:
        self.sentences = [plain_forms(line) for path in paths for line in read_lines(path)]
        counts = Counter(word for line in self.sentences for word in _WORD.findall(line))
        self.counts = {word: n for word, n in counts.most_common() if n >= _MIN_COUNT}
        if not self.counts:
            raise UserError(f"No Korean word occurs {_MIN_COUNT} times in --text. Give more text.")

    def junctures(self, table: Table) -> dict[str, Junctures]:
        """For each word, what most of its analyses give. Then for likely compounds."""
        dictionary, votes = Dictionary(table), defaultdict[str, Counter[Junctures]](Counter)
        pairs, prefixes = Counter[tuple[Part, Part]](), Counter[Part]()
        for sentence in self._analyses():
            for word, morphemes in sentence:
                if morphemes:
                    votes[word][word_junctures(word, morphemes, dictionary)] += 1
                    prefixes.update((one.form, one.tag) for one in morphemes if one.tag == "XPN")
            pairs.update(_nouns_in_a_row(sentence))
        chosen = {
            word: _majority(found, dictionary.known.get(word)) for word, found in votes.items()
        }
        # People write such pairs without the space too, and put a prefix before any noun.
        compounds = [pair for pair, count in pairs.items() if count >= _MIN_PAIRS]
        nouns = Counter(
            second
            for _, second in compounds
            if len(second[0]) > 1 and _begins_with_vowel(second[0])
        )
        common = ([part for part, _ in x.most_common(_PREFIXED)] for x in (prefixes, nouns))
        for parts in (*compounds, *product(*common)):
            word = "".join(form for form, _ in parts)
            if word not in table and None in chosen.get(word, [None]):
                chosen[word] = (*dictionary.junctures(parts), Juncture.PLAIN)
        return chosen

    def _analyses(self) -> Iterator[list[tuple[str, list[Morpheme]]]]:
        """Sentences as their words. One that is rare, or not Hangul, has no morphemes."""
        try:
            from kiwipiepy import Kiwi
        except ImportError:
            raise UserError("--text needs the analyser Kiwi: pip install kiwipiepy") from None

        analyser, seen = Kiwi(num_workers=0, load_multi_dict=False), Counter[str]()
        with progress("Analysing the text", len(self.sentences)) as advance:
            for sentence in self.sentences:
                advance(1)
                words = list(_WORD.finditer(sentence))
                counted = [word[0] for word in words if word[0] in self.counts]
                if any(seen[word] < _ANALYSES for word in counted):
                    seen.update(counted)
                    tokens = analyser.tokenize(sentence, split_complex=True)
                    yield [(x[0], _morphemes(x, tokens) * (x[0] in self.counts)) for x in words]


def _morphemes(word: re.Match[str], tokens: Sequence[Any]) -> list[Morpheme]:
    start, end = word.span()
    own = [
        Morpheme(token.form, token.tag, token.start - start, token.end - start)
        for token in tokens
        if start <= token.start < token.end <= end
    ]
    is_whole = own and (own[0].start, own[-1].end) == (0, end - start)
    is_hangul = all(one.is_grammatical or HANGUL_WORD.fullmatch(one.form) for one in own)
    return own if is_whole and is_hangul else []


def _majority(votes: Counter[Junctures], headword: Junctures | None) -> Junctures:
    common = (one for one in votes if votes[one] >= _HEADWORD_SHARE * votes.total())
    return max([one for one in common if one[:-1] == headword] or votes, key=votes.__getitem__)


def _nouns_in_a_row(sentence: Sequence[tuple[str, list[Morpheme]]]) -> Iterator[tuple[Part, Part]]:
    for (word, first), (_, second) in pairwise(sentence):
        if (
            len(word) > 1
            and [one.tag for one in (*first, *second[:1])] == ["NNG", "NNG"]
            and len(first) == 1
        ):
            yield (first[0].form, "NNG"), (second[0].form, APART)


def _begins_with_vowel(word: str) -> bool:
    return split_syllable(word[0]).onset == SILENT_LETTER
