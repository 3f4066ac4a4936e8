"""Lines of any text: they are read aloud, and pronounced a phrase at a time."""

import re
from collections.abc import Sequence
from itertools import islice, product
from typing import NamedTuple

from kasr_cli.g2p.converter import Converter
from kasr_cli.g2p.kinds import Target
from kasr_cli.g2p.korean import MAX_VARIANTS, phrase_junctures, pronounce, variants
from kasr_cli.g2p.latin import LATIN_WORD, latin_in_hangul
from kasr_cli.g2p.notation import Notation, write
from kasr_cli.g2p.spelling import HANGUL_WORD
from kasr_cli.g2p.table import Pronunciation
from kasr_cli.text.normalize import normalize
from kasr_cli.text.read_aloud import spell_out

# No sound changes across a pause.
_PAUSE = re.compile(r"[,;:!?…\t]|\.(?![A-Za-z])")
_PARTS = re.compile(r"(?P<phrase>[가-힣]+(?: [가-힣]+)*)|[^가-힣 \n]+")
# Marks that a transcript keeps between letters, and that are not said: e-mail, and/or.
_JOINER = re.compile(r"(?<=[가-힣])[-/'](?=[가-힣])")
_DOT = re.compile(r"(?<=[가-힣])\.(?=[가-힣])")


class PronouncedLine(NamedTuple):
    pronunciations: list[str]  # the standard one first
    unknown: list[str]  # words that stand in them as written


def _phrases(line: str) -> list[str]:
    if HANGUL_WORD.fullmatch(line):
        return [line]
    return list(map(normalize, _PAUSE.split(spell_out(line))))


def korean_lines(
    lines: Sequence[str], student: Converter | None, notation: Notation, with_variants: bool = False
) -> list[PronouncedLine]:
    """Without a student, the rules guess every juncture."""
    texts = ["\n".join(_phrases(line)) for line in lines]
    latin = latin_in_hangul(set(LATIN_WORD.findall("\n".join(texts))))
    if latin:
        texts = [LATIN_WORD.sub(lambda word: latin.get(word[0], word[0]), text) for text in texts]
    texts = [_DOT.sub(" 닷 ", _JOINER.sub(" ", text)) for text in texts]
    learnt = student.junctures(HANGUL_WORD.findall("\n".join(texts))) if student else {}

    def say(text: str) -> PronouncedLine:
        choices, unknown = [], []
        for part in _PARTS.finditer(text):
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
        return PronouncedLine(list(map(" ".join, islice(product(*choices), MAX_VARIANTS))), unknown)

    return list(map(say, texts))


def pronounce_entries(
    entries: Sequence[str], model: Converter | None, beam: int
) -> dict[str, Pronunciation]:
    """A table's words, each as a whole. One that cannot be said is left out."""
    if model and model.symbols.target is Target.PHONES:
        return model.pronounce(entries, beam)
    spoken = zip(entries, korean_lines(entries, model, Notation.HANGUL), strict=True)
    return {
        entry: tuple(prons.pronunciations[0].split())
        for entry, prons in spoken
        if not prons.unknown
    }


def lines_in_phones(lines: Sequence[str], model: Converter, beam: int) -> list[PronouncedLine]:
    """For a model of any language."""
    split = list(map(model.letter_encoder.words_in, lines))
    prons = model.pronounce((word.lower() for words in split for word in words), beam)
    return [
        PronouncedLine(
            [" ".join(phone for word in words for phone in prons.get(word.lower(), [word]))],
            [word for word in words if word.lower() not in prons],
        )
        for words in split
    ]
