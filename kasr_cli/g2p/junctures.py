"""Guessing a juncture from the spelling around it, without a dictionary."""

import re

from kasr_cli.g2p.consonants import TENSED, Juncture
from kasr_cli.g2p.syllables import SILENT, split

_GLIDES = "ㅑㅒㅕㅖㅛㅠ"
_NUMERAL = re.compile("[영공일이삼사오육칠팔구십백천만억조]+")
_WORD_END = "(?:[이가은는을를의에도만과와로인들]|에서|으로|이다|이나)?$"

# Article 24: the stems in ㄴ and ㅁ, and the endings that tell them from nouns.
_STEM = re.compile("(?:^[남넘담숨품]|뿜|[다더보듬]듬|머금|서슴|[껴어싸둘]안|[라아어]남)$")
_ENDING = re.compile("(?:[다고지게자던]|도록|습니[다까]|지만|더니|거나|다가)$|겠")
# Article 26: the Sino-Korean syllables in ㄹ, and native parts that often follow them.
_SINO_IN_L = (
    "갈걸결골괄굴궐길날녈달돌렬률말멸몰물밀발벌별불살설솔술슬실"  # ㄱ to ㅅ
    "열월율을일절졸질찰철촬출칠탈팔필할혈활"
)
_NATIVE = re.compile(
    f"(?:[도다지]|대[다고니어는지]|들{_WORD_END})$|[되돼된될됩됨됐댑]"
    "|당[하해한합]|스[러런럽레]|시[키켜킨킵]"
)
# Article 27: the ending -(으)ㄹ, and what follows it in its word or after it.
_ADNOMINAL = re.compile("(?:^[갈볼올줄쓸살알]|[할될]|만날|[있없았었했먹받좋같많않]을)$")
_L_ENDING = re.compile("(?:걸|게|게요|밖에|세라|지)$|수록|지라도|지언정|진대|지어다")
_BOUND_NOUN = re.compile(f"[건걸게곳데바수적줄지]{_WORD_END}|것|듯|거(?:$|[야예라니다])")
# Article 28: second parts and suffixes that are mostly tensed.
_TENSED_ROOT = re.compile(
    "바닥|바람|바늘|덩이|덩어리|가루|가게|더미|자국|자루|줄기|주머니|구멍|그릇|방울|빛|값"
)
_TENSED_SUFFIX = re.compile(f"[권법증성점]{_WORD_END}")
# Article 29: second parts that take an added ㄴ.
_ROOT_WITH_N = re.compile("잎|이불|여섯|여덟|일곱")
_SUFFIX_WITH_N = re.compile(f"[약역염엿용유일욕]{_WORD_END}")
_WORD_WITH_N = "일입잎익잊읽잃잇"


def between_words(before: str, after: str) -> Juncture:
    coda, (onset, vowel, _) = split(before[-1]).coda, split(after[0])
    if onset == SILENT and (vowel in _GLIDES or after[0] in _WORD_WITH_N):
        is_date = after[0] == "일" and _NUMERAL.fullmatch(before)
        return Juncture.WORD if is_date else Juncture.ADDED_N
    if coda == "ㄹ" and (_BOUND_NOUN.match(after) or _ADNOMINAL.search(before)):
        return Juncture.TENSE
    return Juncture.WORD


def inside_word(before: str, after: str) -> Juncture:
    """For a word's syllables before the place, and those after it."""
    coda, onset = split(before[-1]).coda, split(after[0]).onset
    if len(before) > 1 and _TENSED_SUFFIX.match(after) and (coda or after[0] != "성"):
        return Juncture.TENSE
    if not coda:
        return Juncture.PLAIN
    if onset == SILENT:
        return _before_a_vowel(before, after)
    if onset in TENSED and _is_tense(before, after, coda, onset):
        return Juncture.TENSE
    if (coda, onset) == ("ㄴ", "ㄹ") and len(before) > 1:
        return Juncture.SUFFIX
    # Only the suffix 히, and its 혀, meet a coda as it is written.
    is_root = onset == "ㅎ" and after[0] not in "히힌힐힘힙혀혔"
    return Juncture.WORD if is_root else Juncture.PLAIN


def _before_a_vowel(before: str, after: str) -> Juncture:
    if _ROOT_WITH_N.match(after) or (after[0] == "육" and before[-1] in "십백천만"):
        return Juncture.ADDED_N
    if len(before) > 1 and _SUFFIX_WITH_N.match(after):
        return Juncture.ADDED_N
    if after[0] == "있" and before[-1] in "맛멋":  # Article 15's exception
        return Juncture.PLAIN
    # Endings and particles begin with few syllables, so any other begins a root.
    is_ending = after[0] in "아았어었으은을음읍이인일임입여였의에엔예오와요"
    return Juncture.PLAIN if is_ending else Juncture.WORD


def _is_tense(before: str, after: str, coda: str, onset: str) -> bool:
    if coda in "ㄵㄺㄻㄼㄾ":  # Articles 11, 24 and 25 are for stems, and not for -기 on one in ㄻ.
        return before[-1] not in "닭흙칡삵삶앎덟" and not (
            coda == "ㄻ" and after[0] in "기겨긴깁겼"
        )
    if _TENSED_ROOT.match(after) or (_STEM.search(before) and _ENDING.match(after)):
        return True
    if coda != "ㄹ":
        return False
    if _L_ENDING.match(after) and _ADNOMINAL.search(before):
        return True
    is_doubled = before[-1] == after[0]
    is_sino = before[-1] in _SINO_IN_L and not _NATIVE.match(after)
    return onset in "ㄷㅅㅈ" and is_sino and not is_doubled
