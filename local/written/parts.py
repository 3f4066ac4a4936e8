"""What the rules are made of: numerals in any spacing, counters, and what may follow them."""

import string
from collections.abc import Iterable

import pynini
from pynini import Fst, accep, cross, escape, union
from pynini.lib import byte
from pynini.lib.pynutil import add_weight, delete, insert

from kasr_cli.text.counters import NATIVE_COUNTERS, UNITS
from kasr_cli.text.numerals import sino
from local.written import words

SPACE_COST = 0.125

ANY = byte.BYTE.star.optimize()
SPACE = accep(" ")
GAP = add_weight(delete(SPACE), SPACE_COST).ques  # inside a number
JOIN = delete(SPACE).ques  # before its counter
APART = SPACE | insert(" ")
DIGIT, NONZERO = union(*string.digits), union(*string.digits[1:])
BOUNDARIES = " " + string.punctuation + "“”「」『』《》〈〉…·"
LETTER = pynini.difference(
    byte.BYTE, union(*map(escape, " " + string.punctuation)).optimize()
).optimize()
REST_OF_WORD = add_weight(LETTER, 1).star


def one_of(names: str | Iterable[str], but: str = "") -> Fst:
    chosen = set(names.split() if isinstance(names, str) else names) - set(but.split())
    return pynini.string_map(sorted(name.replace("_", " ") for name in chosen)).optimize()


def copied(text: Fst) -> Fst:
    return (text @ REST_OF_WORD).optimize()


def only(spoken: Fst, rule: Fst) -> Fst:
    return (spoken @ rule).optimize()


def without(spoken: Fst, rule: Fst) -> Fst:
    return only(pynini.difference(ANY, pynini.arcmap(spoken, map_type="rmweight").optimize()), rule)


PARTICLE = one_of(words.PARTICLES)
COPULA = one_of(words.COPULAS) + LETTER.star
PARTICLES = copied(
    (one_of(words.PARTICLES, but="의").ques + PARTICLE).ques
    + (COPULA | one_of(words.SHORT_COPULAS)).ques
)
TAIL = (copied(one_of(words.SUFFIXES) ** (0, 2)) + PARTICLES).optimize()
SURE_TAIL = (copied(one_of(words.SURE_SUFFIXES)).ques + PARTICLES).optimize()
# Few enough that 삼분의 일 and 구분하고 stay apart.
SHORT_TAIL = copied(
    one_of("간 쯤 째 짜리 어치 동안 정도 후 전").ques
    + (one_of("이 은 을 의 에 에서 부터 까지 만 만에 으로 이나 도 가 는 를 로") | COPULA).ques
)

SINO_DIGIT = pynini.string_map((sino(number), str(number)) for number in range(1, 10))
ANY_DIGIT = SINO_DIGIT | cross(union("영", "공"), "0") | cross("륙", "6")


def four_digits() -> Fst:
    """With zeros for the places that are not said, and not all zeros."""
    many = without(accep("일"), SINO_DIGIT)
    places = [
        (digit + GAP | insert("1")) + delete(name)
        for digit, name in [(SINO_DIGIT, "천"), (SINO_DIGIT, "백"), (many, "십")]
    ]
    places.append(SINO_DIGIT)
    later = [GAP + place | insert("0") for place in places]
    ways = []
    for first, place in enumerate(places):
        ways.append(insert("0" * first) + place)
        for other in later[first + 1 :]:
            ways[-1] += other
    return union(*ways).optimize()


FOUR = four_digits()
PLAIN = delete("0").star + NONZERO + DIGIT.star
GROUPED = (delete("0").star + NONZERO + DIGIT ** (0, 2) + (insert(",") + DIGIT**3).star).optimize()
EIGHT = ((FOUR + GAP | insert("0001")) + delete("만") + (GAP + FOUR | insert("0000"))).optimize()
# Of up to four digits, with no comma, as years and labels are.
SMALL = (FOUR @ PLAIN | cross("영", "0")).optimize()


def large() -> tuple[Fst, Fst]:
    """Those that end in a digit, and those that end in a name: 35,000 and 1억 2,000만."""
    group = (FOUR @ GROUPED).optimize()
    trillions, billions, myriads = (group + GAP + name for name in "조억만")
    then = add_weight(SPACE, SPACE_COST) | insert(" ")
    top = (trillions + (then + billions).ques | billions) + (then + myriads).ques
    round_millions = (FOUR @ (delete("0").ques + NONZERO + DIGIT ** (2, 3)) @ GROUPED) + GAP + "만"
    in_digits = without(pynini.project(round_millions, "input"), EIGHT @ GROUPED)
    return (in_digits | top + then + group).optimize(), (top | round_millions).optimize()


LARGE, NAMED = large()
WHOLE = (FOUR @ GROUPED | cross("영", "0") | LARGE).optimize()
POINT = cross(union("점", "쩜"), ".")
DECIMAL = (WHOLE + JOIN + POINT + JOIN + ANY_DIGIT + (GAP + ANY_DIGIT).star).optimize()
SYLLABLE = union(*"영일이삼사오육칠팔구십백천만")
ROUND, OTHERS, NEVER = map(one_of, [words.ROUND_WORDS, words.OTHER_WORDS, words.NEVER_NUMBERS])
SPACED_ROUND = union(*"일이사오구팔") + " " + union(*"만천백")
# 만 오 세 is an age, 이 만화 a cartoon, and 구조 a structure.
DOUBTFUL = union(
    SYLLABLE | ROUND | SPACED_ROUND | OTHERS | NEVER,
    "만 " + union(*"일이사오구팔"),
    SYLLABLE + SPACE.ques + "조" + (SPACE.ques + SYLLABLE).ques,
)

UNIT = pynini.string_map(
    [
        *((UNITS[one], one.replace("2", "²").replace("3", "³")) for one in words.SYMBOLS.split()),
        *words.SHORT_NAMES.items(),
    ]
).optimize()
CURRENCY, MEASURE, NOUN = map(one_of, [words.CURRENCIES, words.MEASURES, words.NOUNS])
# A number before these is a name, and has no comma.
LABELS = "년 년대 년도 호 번 번지 호선 호실 학번"
AMOUNT = (
    CURRENCY | one_of(f"{words.MEASURES} {words.NOUNS} {NATIVE_COUNTERS}", but=LABELS)
).optimize()


def between(first: int, last: int) -> Fst:
    return (SMALL @ union(*map(str, range(first, last + 1)))).optimize()


def spaced(spoken: str, written: str) -> Fst:
    """With or without a space between any two syllables."""
    rule = delete(spoken[0])
    for syllable in spoken[1:]:
        rule += GAP + delete(syllable)
    return rule + insert(written)
