"""A Korean dictionary's words as running text has them: with particles and endings.

From headwords alone, a model learns that a last 가 or 과 is tensed, as in 물가 and 치과, and then
tenses the particles too. Grammar decides the new junctures, and the table those inside a word.
"""

import random
import re
from collections.abc import Iterator, Sequence

from kasr_cli.g2p.consonants import SPOKEN_CODA, Juncture
from kasr_cli.g2p.junctures import ROOTS_WITH_N, SUFFIXES_IN_R, TENSED_ROOTS, inside_word
from kasr_cli.g2p.korean import guess_junctures, pronounce
from kasr_cli.g2p.spelling import HANGUL_WORD
from kasr_cli.g2p.table import Table
from kasr_cli.g2p_training.examples import juncture_targets
from kasr_cli.text.hangul import split_syllable
from kasr_cli.text.numerals import sino

Form = tuple[str, list[Juncture]]
_PLAIN, _TENSE = Juncture.PLAIN, Juncture.TENSE

# The likelier a particle is to be mistaken, the more often it is listed.
_AFTER_ANY = "도 도 도 만 의 에 에서 에게 들 들이 들과 들도 부터 보다 조차 밖에 같은 좀"
_AFTER_VOWEL = f"{_AFTER_ANY} 가 가 가 가 가 가 가 는 를 와 로 다 라고 지만 인가 인데 인건"
_AFTER_CODA = (
    f"{_AFTER_ANY} 과 과 과 과 과 과의 과는 은 을 으로 이 이다 이라 이라고 이란 이야 이야 이요 "
    "이나 이지 이지만 이었다 이에요 입니다 인 인가 인지 인데 일 일까 임 였다"
)
_AFTER_STEM = "고 고 지 지 지만 지는 게 기 기가 길 던 던가 자 겠다 더니 도록 거나 다가 다고 구나"
_AFTER_CLOSED_STEM = "어서 어도 어요 어야 어라 어진 어보다 어버린 었다 었어 으면 으니 음"
_AFTER_N = "다 다 다고 다는 가 가 지 데 건 걸 것 게 줄"
_AFTER_L = (  # Article 27
    "게 게요 게요 지 걸 수록 수록 수 수가 수도 수있다 수없는 것 것이다 거 거야 거라 듯 줄 적에 "
    "밖에 지라도 지언정 진대"
)
_LIKE_ENDINGS = "아어오와은음의"
_ADVERBS = "안안잘좀"
_COUNTED = "일 일에 년 월 원 분 도 세 시 이 은 을 과 이다"
_CONJUGATED = re.compile(".[다니어아여해돼는은한된히워려져]$")
_NOUN_FORMS = {1: 16, 2: 2}  # Short nouns are the common ones. Longer ones get one form.
_NUMBERS_A_WORD = 0.03


def _joined(form: Form, juncture: Juncture, ending: str) -> Form:
    word, junctures = form
    return word + ending, [*junctures, juncture, *guess_junctures(ending)]


def _with_coda(stem: Form, coda: str) -> Form:
    """The stem with -(으)ㄴ or -(으)ㄹ."""
    word, junctures = stem
    last = split_syllable(word[-1])
    if last.coda in ("", "ㄹ"):
        return word[:-1] + str(last._replace(coda=coda)), junctures
    return _joined(stem, _PLAIN, str(split_syllable("으")._replace(coda=coda)))


def _verb_forms(stem: Form, chance: random.Random) -> Iterator[Form]:
    is_short, (_, vowel, coda) = len(stem[0]) == 1, split_syllable(stem[0][-1])

    def first_few(endings: str, share: float = 1) -> list[str]:
        """The short stems are the common ones, and take them all."""
        every = endings.split()
        return every if is_short else chance.choices(every, k=int(chance.random() < share))

    is_tensing = coda in ("ㄴ", "ㄵ", "ㅁ", "ㄻ", "ㄺ", "ㄼ", "ㄾ")  # Articles 11, 24 and 25
    for ending in first_few(_AFTER_STEM):
        # After these, 기 may also make a passive, which is not tensed.
        if not (is_tensing and ending[0] in "기길"):
            word, junctures = form = _joined(stem, _TENSE if is_tensing else _PLAIN, ending)
            yield form
            if len(stem[0]) <= 2 and chance.random() < 0.3:
                yield chance.choice(_ADVERBS) + word, [_PLAIN, *junctures]
    for ending in first_few(_AFTER_CLOSED_STEM, 0.5) if coda else ():
        bright = re.sub("^었", "았", re.sub("^어", "아", ending))
        yield _joined(stem, _PLAIN, bright if vowel in "ㅏㅗ" else ending)
    for ending in first_few(_AFTER_N, 0.5):
        yield _joined(_with_coda(stem, "ㄴ"), _PLAIN, ending)
    for ending in first_few(_AFTER_L):
        # On a stem in ㄹ, 게 and 지 are mostly the plain endings.
        if ending not in ("게", "지") or coda != "ㄹ":
            yield _joined(_with_coda(stem, "ㄹ"), _TENSE, ending)


def _compounds(nouns: Sequence[Form], chance: random.Random) -> Iterator[Form]:
    """The kinds that the rules know and speakers make freely, and that a dictionary has few of."""
    roots = f"{TENSED_ROOTS}|{ROOTS_WITH_N}".split("|")
    before_a_vowel = [noun for noun in nouns if len(noun[0]) == 2 and noun[0][0] in _LIKE_ENDINGS]
    for noun in nouns:
        word, coda = noun[0], split_syllable(noun[0][-1]).coda
        if coda and len(word) <= 2 and chance.random() < 1 / len(word) ** 4:  # Articles 28 and 29
            root = chance.choice(roots)
            yield _joined(noun, inside_word(word, root), root)
        if len(word) == 2 and coda == "ㄴ" and chance.random() < 0.3:  # Article 20's exception
            yield _joined(noun, Juncture.SUFFIX, chance.choice(SUFFIXES_IN_R))
        elif len(word) <= 2 and SPOKEN_CODA[coda] != coda and before_a_vowel:  # Article 15
            for second, inside in chance.choices(before_a_vowel, k=8 // len(word) ** 2):
                yield word + second, [*noun[1], Juncture.WORD, *inside]


def _forms(table: Table, chance: random.Random) -> Iterator[Form]:
    nouns = []
    for word in filter(HANGUL_WORD.fullmatch, table):
        if (targets := juncture_targets(word, [chance.choice(table[word])])) is None:
            continue
        junctures = list(map(Juncture, targets.argmax(axis=1)[:-1].tolist()))
        if len(word) > 1 and word.endswith("다") and not word.endswith("니다"):
            yield from _verb_forms((word[:-1], junctures[:-1]), chance)
        elif not _CONJUGATED.search(word) and not (word[-1] in "이도만" and word[:-1] in table):
            nouns.append((word, junctures))
            particles = (_AFTER_CODA if split_syllable(word[-1]).coda else _AFTER_VOWEL).split()
            for particle in chance.sample(particles, _NOUN_FORMS.get(len(word), 1)):
                yield _joined((word, junctures), _PLAIN, particle)
        if chance.random() < _NUMBERS_A_WORD:
            number = sino(int(10 ** chance.uniform(1, 4))).replace(" ", "")
            counted = number + chance.choice(["", *_COUNTED.split()])
            yield counted, guess_junctures(counted)
    yield from _compounds(nouns, chance)


def inflections(table: Table) -> Table:
    """The same for every seed, so that teachers and students know the same syllables.

    A form of two words, such as 살게 of 사다 and 살다, has the pronunciation of each.
    """
    inflected: Table = {}
    for word, junctures in _forms(table, random.Random(0)):
        prons = ("".join(map(str, pronounce([word], junctures))),)
        if word not in table and prons not in inflected.setdefault(word, []):
            inflected[word].append(prons)
    return inflected
