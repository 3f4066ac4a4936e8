"""Lines of any text: they are read aloud, and pronounced a phrase at a time."""

import re
from collections.abc import Sequence
from itertools import islice, product
from typing import NamedTuple

from kasr_cli.g2p.converter import Converter
from kasr_cli.g2p.kinds import Target
from kasr_cli.g2p.korean import MOST_VARIANTS, phrase_junctures, pronounce, variants
from kasr_cli.g2p.latin import LATIN_WORD, latin_in_hangul
from kasr_cli.g2p.notation import Notation, write
from kasr_cli.g2p.spelling import HANGUL_WORD
from kasr_cli.g2p.table import Pronunciation
from kasr_cli.text.normalize import normalize
from kasr_cli.text.read_aloud import spell_out

# No sound changes across a pause.
_PAUSE = re.compile(r"[,;:!?…\t]|\.(?![A-Za-z])")
_PARTS = re.compile(r"(?P<phrase>[가-힣]+(?: [가-힣]+)*)|[^가-힣 ]+")
# Marks that a transcript keeps between letters, and that are not said: e-mail, and/or.
_JOINER = re.compile(r"(?<=[가-힣])[-/'](?=[가-힣])")
_DOT = re.compile(r"(?<=[가-힣])\.(?=[가-힣])")


class Said(NamedTuple):
    pronunciations: list[str]  # the standard one first
    unknown: list[str]  # words that stand in them as written


def _phrases(line: str) -> list[str]:
    if HANGUL_WORD.fullmatch(line):
        return [line]
    return list(map(normalize, _PAUSE.split(spell_out(line))))


def korean_lines(
    lines: Sequence[str], student: Converter | None, notation: Notation, with_variants: bool = False
) -> list[Said]:
    """Without a student, the rules guess every juncture."""
    texts = ["\n".join(_phrases(line)) for line in lines]
    latin = latin_in_hangul({word for text in texts for word in LATIN_WORD.findall(text)})
    if latin:
        texts = [LATIN_WORD.sub(lambda word: latin.get(word[0], word[0]), text) for text in texts]
    texts = [_DOT.sub(" 닷 ", _JOINER.sub(" ", text)) for text in texts]
    words = (word for text in texts for word in HANGUL_WORD.findall(text))
    learnt = student.junctures(words) if student else {}

    def say(text: str) -> Said:
        choices, unknown = [], []
        for part in (part for phrase in text.split("\n") for part in _PARTS.finditer(phrase)):
            if part["phrase"]:
                words = part[0].split()
                if with_variants:
                    spoken = variants(words, learnt)
                else:
                    spoken = [pronounce(words, next(phrase_junctures(words, learnt)))]
                choices.append([write(syllables, words, notation) for syllables in spoken])
            else:
                choices.append([part[0]])
                unknown.append(part[0])
        return Said(list(map(" ".join, islice(product(*choices), MOST_VARIANTS))), unknown)

    return list(map(say, texts))


def pronounce_entries(
    entries: Sequence[str], model: Converter | None, beam: int
) -> dict[str, Pronunciation]:
    """A table's words, each as a whole. One that cannot be said is left out."""
    if model and model.symbols.target is Target.PHONES:
        return model.pronounce(entries, beam)
    spoken = zip(entries, korean_lines(entries, model, Notation.HANGUL), strict=True)
    return {
        entry: tuple(said.pronunciations[0].split()) for entry, said in spoken if not said.unknown
    }


def lines_in_phones(lines: Sequence[str], model: Converter, beam: int) -> list[Said]:
    """For a model of any language."""
    split = list(map(model.speller.words_in, lines))
    said = model.pronounce((word.lower() for words in split for word in words), beam)
    return [
        Said(
            [" ".join(phone for word in words for phone in said.get(word.lower(), [word]))],
            [word for word in words if word.lower() not in said],
        )
        for words in split
    ]
