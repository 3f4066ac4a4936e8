"""Guessing a juncture from the spelling around it, without a dictionary."""

import re

from kasr_cli.g2p.consonants import TENSED, Juncture
from kasr_cli.text.hangul import SILENT_LETTER, split_syllable

GLIDES = "ㅑㅒㅕㅖㅛㅠ"
_NUMERAL = re.compile("[영공일이삼사오육칠팔구십백천만억조]+")
_WORD_END = "(?:[이가은는을를의에도만과와로인들]|에서|으로|이다|이나)?$"

# Article 24: the stems in ㄴ and ㅁ, and the endings that tell them from nouns.
_STEM = re.compile("(?:^[남넘담숨품]|뿜|[다더보듬]듬|머금|서슴|[껴어싸둘]안|[라아어]남)$")
_ENDING = re.compile("(?:[다고지게던]|도록|습니[다까]|지만|더니|거나|다가)$|겠")
# Article 26: the Sino-Korean syllables in ㄹ, and native or foreign parts that often follow them.
_SINO_IN_L = (
    "갈걸결골괄굴궐길날녈달돌렬률말멸몰물밀발벌별불살설솔술슬실"  # ㄱ to ㅅ
    "열월율을일절졸질찰철촬출칠탈팔필할혈활"
)
_NOT_SINO = re.compile(
    "(?:[도다지]|대[다고니어는지로]|다가|지만)$|[되돼된될됩됨됐댑들드든디스즈좀]"
    "|당[하해한합]|시[키켜킨킵]|정말"
)
# Article 27: the ending -(으)ㄹ, and what follows it in its word or after it.
_ADNOMINAL = re.compile(
    "(?:^[갈볼올쓸]|[할될릴낼]|[해어아여려]줄|[해어아]볼|만날|[있없았었했먹받좋같많않]을)$"
)
_AFTER_ADNOMINAL = re.compile("(?:걸|게|밖에|세라|지)$|지라도|지언정|진대|지어다|[거건]")
_AFTER_ANY_L = re.compile("게요|수록|것|듯|거[야예]|수[있없]")
_BOUND_NOUN = re.compile(
    "(?:[건걸게곳데바수적]|[데수적][가는를도만에이]|바[가는를]|줄[은을도])$|것|듯|거(?:$|[야예라니다])"
)
# Article 28: second parts and suffixes that are mostly tensed.
TENSED_ROOTS = (
    "바닥|바람|바늘|덩이|덩어리|가루|가게|더미|자국|자루|줄기|주머니|구멍|그릇|방울|빛|값"
)
_TENSED_ROOT = re.compile(TENSED_ROOTS)
_TENSED_SUFFIX = re.compile(f"[권법증성점]{_WORD_END}")
_PLAIN_SUFFIX = re.compile("(?:백화|편의|음식|전문|대리|가맹)점|영수증|신분증")
# Article 20's exception.
SUFFIXES_IN_R = "란량력론료례령로류"
# Article 29: second parts that take an added ㄴ.
ROOTS_WITH_N = "잎|이불|여섯|여덟|일곱"
_ROOT_WITH_N = re.compile(ROOTS_WITH_N)
_SUFFIX_WITH_N = re.compile(f"[약역염엿용유욕]{_WORD_END}")
_PARTICLE = re.compile("(?:[는를]|[^있없았었했먹받좋같많않작높낮깊젊][은을])$")
_WORD_WITH_N = "일입잎익잊읽잃잇"


def between_words(before: str, after: str) -> Juncture:
    coda, (onset, vowel, _) = split_syllable(before[-1]).coda, split_syllable(after[0])
    is_numeral = bool(_NUMERAL.fullmatch(before))
    if onset == SILENT_LETTER and (vowel in GLIDES or after[0] in _WORD_WITH_N):
        # A particle ends its phrase, and the 일 of a number or a date takes no ㄴ.
        is_apart = _PARTICLE.search(before) or (
            after[0] == "일" and (is_numeral or before[-1] in "년월점")
        )
        return Juncture.WORD if is_apart else Juncture.ADDED_N
    if coda not in ("ㄹ", "ㄼ") or before[-1] == "를":
        return Juncture.WORD
    is_counted = before.endswith("여덟") or before == "열" or (is_numeral and onset in "ㄷㅅㅈ")
    if is_counted or _BOUND_NOUN.match(after) or _ADNOMINAL.search(before):
        return Juncture.TENSE
    return Juncture.WORD


def inside_word(before: str, after: str) -> Juncture:
    """For a word's syllables before the place, and those after it."""
    coda, onset = split_syllable(before[-1]).coda, split_syllable(after[0]).onset
    if len(before) > 1 and _TENSED_SUFFIX.match(after) and (coda or after[0] != "성"):
        return Juncture.PLAIN if _PLAIN_SUFFIX.search(before + after[0]) else Juncture.TENSE
    if not coda:
        return Juncture.PLAIN
    if onset == SILENT_LETTER:
        return _before_a_vowel(before, after)
    if onset in TENSED and _is_tense(before, after, coda, onset):
        return Juncture.TENSE
    if coda == "ㄴ" and after[0] in SUFFIXES_IN_R and len(before) > 1:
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
    if _AFTER_ANY_L.match(after) or (_AFTER_ADNOMINAL.match(after) and _ADNOMINAL.search(before)):
        return True
    # Article 26 spares a doubled syllable, and 말자 is a native verb.
    is_spared = before[-1] == after[0] or before + after in ("말자", "살자")
    is_sino = before[-1] in _SINO_IN_L and not _NOT_SINO.match(after)
    return onset in "ㄷㅅㅈ" and is_sino and not is_spared
