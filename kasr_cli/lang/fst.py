"""The transducers that a decoding graph is composed of: H, C and L.

L spells a word entry in phones. It spells a syllable as it is written, by its opening and its coda,
and C says what each coda and the next opening may sound like. So a syllable has just the
pronunciations that its neighbours allow.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import count, product
from pathlib import Path

import kaldifst

from kasr_cli.g2p.consonants import SPOKEN_CODA, Juncture, outcomes
from kasr_cli.g2p.korean import spoken_vowel
from kasr_cli.g2p.notation import as_phones
from kasr_cli.lang.units import BLANK_ID, SILENCE_ID, UNKNOWN_ID, WORD_START
from kasr_cli.text.hangul import (
    CODA_LETTERS,
    ONSET_LETTERS,
    SILENT_LETTER,
    VOWEL_LETTERS,
    Syllable,
    split_syllable,
)
from kasr_cli.utils.errors import UserError

Entry = tuple[str, tuple[str, ...]]
Ids = Mapping[str, int]
EPSILON, BACKOFF = 0, "#0"
_OTHER_JUNCTURE_COST = 1.0  # in nats, since most are plain
_OPENINGS = {pair: "".join(pair) for pair in product(ONSET_LETTERS, VOWEL_LETTERS)}
_CODAS = {coda: f"-{coda}" for coda in CODA_LETTERS}
WRITTEN_PARTS = [*_OPENINGS.values(), *_CODAS.values()]


class FstBuilder:
    """An FST, path by path."""

    def __init__(self) -> None:
        self._arcs: list[str] = []
        self._states = count(1)

    def state(self) -> int:
        """State 0, the start, is there already."""
        return next(self._states)

    def path(
        self, start: int, end: int, inputs: Sequence[int], output: int, cost: float = 0
    ) -> None:
        """The output comes on the first arc, so that composing meets no dead ends."""
        for left, label in enumerate(inputs or [EPSILON], start=1 - max(1, len(inputs))):
            after = self.state() if left else end
            self._arcs.append(f"{start} {after} {label} {output} {cost}")
            start, output, cost = after, EPSILON, 0

    def finish(self, finals: Iterable[int]) -> kaldifst.StdVectorFst:
        # The text format starts at the state of its first line.
        lines = sorted(self._arcs, key=lambda arc: not arc.startswith("0 "))
        fst = kaldifst.compile("\n".join([*lines, *map(str, finals)]))
        kaldifst.arcsort(fst, "olabel")
        return fst


def written_parts(syllable: str) -> Iterator[tuple[str, ...]]:
    onset, vowel, coda = split_syllable(syllable)
    yield _OPENINGS[onset, vowel], _CODAS[coda]
    if syllable in "밟넓":  # Article 10's exception
        yield _OPENINGS[onset, vowel], _CODAS["ㅂ"]


def disambiguated(entries: Sequence[Entry]) -> list[Entry]:
    """Homophones, and entries that begin others, end in #1, #2 and so on, as in Kaldi."""
    sharing = Counter(spelled for _, spelled in entries)
    beginnings = {spelled[:end] for spelled in sharing for end in range(1, len(spelled))}
    used: Counter[tuple[str, ...]] = Counter()
    marked = []
    for entry, spelled in entries:
        used[spelled] += 1
        is_ambiguous = sharing[spelled] > 1 or spelled in beginnings
        marked.append((entry, (*spelled, f"#{used[spelled]}") if is_ambiguous else spelled))
    return marked


def lexicon_fst(entries: Sequence[Entry], ids: Ids, entry_ids: Ids) -> kaldifst.StdVectorFst:
    fst = FstBuilder()
    for entry, spelled in [*entries, (BACKOFF, (BACKOFF,))]:
        fst.path(0, 0, [ids[symbol] for symbol in spelled], entry_ids[entry])
    if WORD_START not in entry_ids:
        fst.path(0, 0, [ids[WORD_START]], EPSILON)
    return fst.finish([0])


def juncture_fst(ids: Ids, units: int) -> kaldifst.StdVectorFst:
    """From phones to L's symbols. State 0 is a word's start, and each coda has one to wait in."""
    fst = FstBuilder()
    opened, ended, waiting = fst.state(), fst.state(), {coda: fst.state() for coda in CODA_LETTERS}
    marks = [number for symbol, number in ids.items() if symbol.startswith("#")]

    def prons(*letters: str) -> list[int]:
        return [ids[phone] for phone in as_phones(Syllable(*letters))]

    def opening(written: tuple[str, str], onset: str) -> list[int]:
        return prons(onset, spoken_vowel(Syllable(*written, ""), onset), "")

    for unit in range(UNKNOWN_ID + 1, units):
        fst.path(0, 0, [unit], unit)
    for written, name in _OPENINGS.items():
        fst.path(0, opened, opening(written, written[0]), ids[name])
    for state, mark in product([0, *waiting.values()], marks):
        fst.path(state, state, [], mark)
    for coda, state in waiting.items():
        last = prons(SILENT_LETTER, "", SPOKEN_CODA[coda])
        fst.path(opened, state, [], ids[_CODAS[coda]])
        fst.path(state, 0, [*last, ids[WORD_START]], ids[WORD_START])
        fst.path(state, ended, last, EPSILON)
        for written, name in _OPENINGS.items():
            for (closing, onset), juncture in outcomes(coda, *written).items():
                phones = prons(SILENT_LETTER, "", closing) + opening(written, onset)
                cost = _OTHER_JUNCTURE_COST * (juncture is not Juncture.PLAIN)
                fst.path(state, opened, phones, ids[name], cost)
    return fst.finish([0, ended])


def ctc_fst(units: int) -> kaldifst.StdVectorFst:
    """From frames to units. An input is its unit plus 1, since 0 is no input, and not the blank."""
    fst = FstBuilder()
    states = [BLANK_ID, *range(UNKNOWN_ID + 1, units)]
    for last, unit in product(states, states):
        fst.path(last, unit, [unit + 1], EPSILON if unit in (last, BLANK_ID) else unit)
    return fst.finish(states)


def hybrid_fst(units: int) -> kaldifst.StdVectorFst:
    """The same without a blank: each phone has a self-loop, and silence may surround any word."""
    fst = FstBuilder()
    after_phone, ended = fst.state(), fst.state()
    for unit in range(SILENCE_ID + 1, units):
        held = fst.state()
        for before in (0, after_phone):
            fst.path(before, held, [unit + 1], unit)
        fst.path(held, held, [unit + 1], EPSILON)
        fst.path(held, after_phone, [], EPSILON)
    fst.path(after_phone, 0, [], SILENCE_ID)  # the space, which takes no frame
    fst.path(after_phone, ended, [], EPSILON)
    fst.path(0, ended, [SILENCE_ID + 1], EPSILON)
    for pause in (0, ended):
        fst.path(pause, pause, [SILENCE_ID + 1], EPSILON)
    return fst.finish([ended])


def write_fst(fst: kaldifst.StdVectorFst, path: Path) -> None:
    if not fst.write(str(path)):
        raise UserError(f"{path.name} could not be written. Is the disk full?")
