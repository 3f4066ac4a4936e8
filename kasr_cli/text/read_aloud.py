"""Digits, units and acronyms as the Hangul that a reader would say.

The rules run in order, from the most particular. Some only rewrite digits for a later one.
"""

import re
import string
import unicodedata
from collections.abc import Callable, Iterable

from kasr_cli.text.counters import (
    CURRENCIES,
    LETTERS,
    OR_MORE,
    RUN_ON_VERB,
    UNITS,
    before,
    counter_in,
)
from kasr_cli.text.normalize import normalize, plain_forms
from kasr_cli.text.numerals import MAX_DIGITS, digit_by_digit, in_english, sino

Match = re.Match[str]
Reader = Callable[[Match], str]
_RULES: list[tuple[set[str], re.Pattern[str], Reader]] = []

LATIN = "A-Za-zÀ-ÖØ-öø-ɏ"
_NUMBER = r"\d+(?:\.\d+)?"
_MYRIADS = "[십백천]?[만억조]|[십백천]"
_UNIT = "|".join(map(re.escape, sorted(UNITS, key=len, reverse=True)))
# After these a number stands alone, as a noun, and so is written together with them.
_PARTICLE = re.compile(
    r"(?:[이가은는을를의에와과로야랑]|으로|에서|부터|까지|보다|처럼|이[고지면네]|이?[다라며죠나든요야랑란]"
    r"|이?니까|이?라[고는서면]|이?지만|인[데가지]|이?[에예]요|이어[서야도]|에[는도])(?![가-힣])"
    r"|입니|이었|였|인데|이?거든|이?잖|이구요"
)
_EVENTS = """
    전쟁 사변 운동 혁명 민주 광복 사태 사건 기념 반란 정변 쿠데타 테러 항쟁 의거 만세 참사 선언 성명
    대책 선거 총선 묘지 유공자 참전 군사 광주 지방선거 남북 독립 부정선거
"""
# Their digits are read one by one.
_CODES = "끝자리|뒷자리|앞자리|번호|비번|코드|암호"
_DOTS = "·•‧∙・"
_NUMERAL_SIGNS = "ⅠⅡⅢⅣⅤⅥⅦⅧⅨⅩⅪⅫⅰⅱⅲⅳⅴⅵⅶⅷⅸⅹⅺⅻ①②③④⑤⑥⑦⑧⑨⑩⑪⑫⑬⑭⑮⑯⑰⑱⑲⑳"
_SPEEDS = {"km/h": "시속 ", "m/s": "초속 "}
_CONTEXT = 12  # characters after a number that may bear on it


def _rule(pattern: str, needs: Iterable[str] = string.digits) -> Callable[[Reader], Reader]:
    """No match starts inside a number. A text with no character of `needs` is not searched."""

    def add(reader: Reader) -> Reader:
        _RULES.append(
            (set(needs), re.compile(rf"(?:(?<!\d)|(?!\d))(?:{pattern})", re.ASCII), reader)
        )
        return reader

    return add


@_rule(r"\d{1,3}(?:,\d{3})+(?!\d)", ",")
def _thousands(found: Match) -> str:
    return found[0].replace(",", "")


@_rule(f"[{_NUMERAL_SIGNS}]", _NUMERAL_SIGNS)
def _numeral_sign(found: Match) -> str:
    """It is a label, whatever follows."""
    return _standing_alone(f" {sino(int(unicodedata.numeric(found[0])))}", found)


def _standing_alone(words: str, found: Match) -> str:
    """With a space before the next word, and none before a particle."""
    following = found.string[found.end() : found.end() + _CONTEXT]
    return words + " " * (following[:1].isalnum() and not _PARTICLE.match(following))


@_rule(r"(?<![가-힣])([초중고])([1-6])(?![\d.명개곳일월시분번회위])")
def _school_year(found: Match) -> str:
    return found[1] + sino(int(found[2]))


@_rule(
    rf"\d+(?:(?:0|(?: ?[천백만억])+) ?{OR_MORE}"
    r"|(?:년|개월|달|주|일)(?=차[에의는가로를인입]?(?![가-힣]))"
    rf"|{RUN_ON_VERB})(?=[가-힣])"
)
def _missing_space(found: Match) -> str:
    """30여마리, 2달차, 2병주세요."""
    return _standing_alone(found[0], found)


@_rule(r"([1-4])/4 ?분기", "/")
def _quarter(found: Match) -> str:
    return f"{sino(int(found[1]))}사분기"


@_rule(r"(?<![\d+])([1-3]) ?\+ ?1(?![\d.+=]| =|[은는] ?\d)", "+")
def _one_more_free(found: Match) -> str:
    return _standing_alone(f"{in_english(found[1])} 플러스 원", found)


@_rule(r"(?:오[전후] ?)?(1[0-2]|0?[1-9])(:[0-5]\d)? ?(?i:([ap])\.?m\b\.?)", "mM")
def _hour_in_english(found: Match) -> str:
    return f"{'오전' if found[3] in 'aA' else '오후'} {int(found[1])}{found[2] or '시'}"


@_rule(r"(\d+[가-힣]{1,2})(?=\d)")
def _run_together(found: Match) -> str:
    """3시30분 and 1억2천 get the spaces that they are read with."""
    return f"{found[1]} "


@_rule(r"(1[0-2]|0?[1-9])/(3[01]|[12]\d|0?[1-9])(?:일|(?= ?\([월화수목금토일]\)))", "/")
def _month_and_day(found: Match) -> str:
    return f"{int(found[1])}월 {int(found[2])}일 "


@_rule(
    r"(?<![\d-])(\d\d?)-(\d\d?)(?=(?:으로|로)(?![가-힣])| ?(?:[승패]|완승|완패|역전|무승부))", "-"
)
def _score(found: Match) -> str:
    return f"{found[1]}대 {found[2]}"


@_rule(
    r"(?<![A-Za-z-])(?:(?:19|20)\d\d(?=-(?:19|20)\d\d(?![\d-]))|[1-9]\d*00(?=-\d+00(?![\d-]))"
    r"|\d\d?:\d\d(?=-\d\d?:)|\d+[시월일년](?=-\d)"
    r"|\d+ ?([가-힣]{1,3}|%|[a-z]+)(?=-\d+ ?\1))-",
    "-",
)
def _span_with_a_hyphen(found: Match) -> str:
    return found[0].replace("-", "~")


@_rule(r"([12]\d{3})([./-]) ?(1[0-2]|0?[1-9])\2 ?(3[01]|[12]\d|0?[1-9])(?!\d|-\d)\.?", "./-")
def _date(found: Match) -> str:
    return f"{found[1]}년 {int(found[3])}월 {int(found[4])}일"


@_rule(
    r"(?:\+\d{1,3}[- ]\d{1,3}|0\d{1,3})[-.) ] ?\d{3,4}[-. ]\d{4}(?!\d)"
    r"|(?:\d{3}|1[5-8]\d\d)-\d{4}(?![\d-]| ?[년원명개])|\d+(?:-\d+){2,}|\d{6}-\d{7}"
    r"|119(?=(?:[가는와]|에[서는도]|입니다|죠)(?![가-힣]))|11[249](?=[에로를](?![가-힣])"
    r"| ?(?:신고|구급|구조|불러|부르|전화|상황|대원|출동|안전|센터|종합|소방|순찰|안내))"
)
def _phone_or_code(found: Match) -> str:
    return found[0].count("+") * "플러스 " + " ".join(
        map(digit_by_digit, re.findall(r"\d+", found[0]))
    )


@_rule(rf"((?:{_CODES})(?:[은는이가]|\s?:)? ?)(\d{{4,}}|0\d+)(?![\d.])|(\d\d)(?= ?학번)")
def _code(found: Match) -> str:
    if found[2] and counter_in(found.string[found.end() : found.end() + _CONTEXT].lstrip()) not in (
        "",
        "번",
    ):
        return found[0]
    return _standing_alone((found[1] or "") + digit_by_digit(found[2] or found[3]), found)


@_rule(r"(2[0-4]|[01]?\d):([0-5]\d)(?::([0-5]\d))?(?!\d)[분시]?", ":")
def _time(found: Match) -> str:
    parts = zip(map(int, found.groups("0")), "시분초", strict=True)
    return " ".join(f"{number}{name}" for number, name in parts if number or name == "시")


@_rule(
    rf"(1[0-2]|[1-9])(?:[{_DOTS}](\d\d?)(?!\d)"
    rf"|(?:\.|/(?=\d\d))(\d\d?)(?= ?(?:절(?![감약단반차대])|{'|'.join(_EVENTS.split())})))",
    f"{_DOTS}./",
)
def _day_in_history(found: Match) -> str:
    month, day = found[1], found[2] or found[3]
    return sino(int(month)) + (sino(int(day)) if day in ("10", month) else digit_by_digit(day))


@_rule(r"\d+(?:\.\d+){2,}", ".")
def _version(found: Match) -> str:
    return " 점 ".join(_whole(part) for part in found[0].split("."))


@_rule(rf"([{''.join(CURRENCIES)}]) ?({_NUMBER}(?:{_MYRIADS})?)", CURRENCIES)
def _price(found: Match) -> str:
    return f"{found[2]} {CURRENCIES[found[1]]}"


@_rule(rf"(?<![A-Za-z])({_NUMBER}(?:{_MYRIADS})?) ?({_UNIT}|[$₩€£¥])(?![A-Za-z\d])")
def _unit(found: Match) -> str:
    speed = _SPEEDS.get(found[2], "")
    speed = "" if found.string.endswith((speed, speed.strip()), 0, found.start()) else speed
    return f"{speed}{found[1]} {UNITS.get(found[2]) or CURRENCIES[found[2]]}"


@_rule(
    rf"(?:(?<=[십백천만억몇여]) ?|(?<![{LATIN}\d])(?=[a-z]{{1,2}}당|[ck]?m[23]))"
    rf"({_UNIT})(?![A-Za-z\d])",
    (unit[0] for unit in UNITS),
)
def _unit_without_digits(found: Match) -> str:
    return f" {UNITS[found[1]]}"


@_rule(rf"(?<![^\s(~])([-+±])(?=\.?\d)(?=({_NUMBER}(?:~[-+]?{_NUMBER})? ?도)?)", "-+±")
def _sign(found: Match) -> str:
    if found[1] == "-":
        return "영하 " if found[2] else "마이너스 "
    return "플러스 " if found[1] == "+" else "플러스마이너스 "


@_rule(r"(\d+)/(\d+)(?=([가-힣]*))", "/")
def _fraction(found: Match) -> str:
    return f"{_whole(found[2])}분의 {_whole(found[1])}{' ' * bool(counter_in(found[3]))}"


@_rule(r"(?<![A-Za-z])(\d+)-(?=\d+ ?([가-힣]+))", "-")
def _range_with_a_hyphen(found: Match) -> str:
    is_amount = counter_in(found[2]) or found[2].startswith((*"만천억", *UNITS.values()))
    return f"{found[1]}~" if is_amount and not found[2].startswith("번지") else found[0]


@_rule(r"([1-8]), ?(?=([2-9])([가-힣]+))", ",")
def _this_or_the_next(found: Match) -> str:
    """2,3명 is 두세 명."""
    if int(found[2]) != int(found[1]) + 1:
        return found[0]
    return before(found[3], int(found[1])).strip()


@_rule(r"(\d+ ?[가-힣]{1,6}(?: [가-힣]{1,6})?) ?~ ?(?=\d|영하|마이너스|오[전후])", "~")
def _range_of_amounts(found: Match) -> str:
    return f"{found[1]}에서 "


@_rule(rf"({_NUMBER}) ?~ ?(?=({_NUMBER}) ?([가-힣]{{0,{_CONTEXT}}}))", "~")
def _range(found: Match) -> str:
    """The first number takes the second one's counter: 세 명에서 네 명."""
    return f"{found[1]}{counter_in(found[3])}에서 "


_SIGNS = {
    "~": "에서 ",
    ":": " 대 ",
    "×": " 곱하기 ",
    "*": " 곱하기 ",
    "+": " 플러스 ",
    "-": " 다시 ",
}


@_rule(r"(?<=\d)[:×*+-](?=\d)|(?<=\d) [:×*+] (?=\d)|(?<=\d) ?~ ?(?=\d|영하|마이너스)", _SIGNS)
def _between_numbers(found: Match) -> str:
    return _SIGNS[found[0].strip()]


@_rule(rf"(?<![{LATIN}])[b-df-hj-np-tv-z]{{2,3}}(?=\d(?![\d.대개장]))")
def _name_in_small_letters(found: Match) -> str:
    return found[0].upper()


@_rule(r"(?<=[A-Z])\d(?![\d.대개]| ?[층호동번])|(?<!\.)\d(?=[DGK](?![A-Za-z]))")
def _digit_in_a_name(found: Match) -> str:
    return in_english(found[0])


@_rule(r"(?P<ordinal>(?<![가-힣])제 ?)?(\d+|(?<![^\s(])(?=\.\d))(?:\.(\d+))?(?P<space> ?)")
def _number(found: Match) -> str:
    digits, decimals = found[2] or "0", found[3]
    following = found.string[found.end() : found.end() + _CONTEXT]
    preceding = found.string[max(0, found.start() - _CONTEXT) : found.start()]
    if decimals:
        words = f"{_whole(digits.lstrip('0') or '0')} 점 {digit_by_digit(decimals, '영')} "
    elif found["ordinal"] or _is_code(digits, following):
        words = f"{_whole(digits)} "
    elif re.match(_MYRIADS, following) and not (found["space"] or counter_in(following)):
        words = "" if int(digits) == 1 and following[0] not in "억조" else sino(int(digits))
    else:
        words = before(following, int(digits), preceding)
    attached = not found["space"] and (_PARTICLE.match(following) or not following[:1].isalnum())
    return (found["ordinal"] or "") + (words.rstrip() if attached else words)


def _is_code(digits: str, following: str) -> bool:
    is_padded = len(digits) == 2 and following.startswith(tuple("월일시분초"))
    return len(digits) > MAX_DIGITS or (digits != "0" and digits[0] == "0" and not is_padded)


def _whole(digits: str) -> str:
    return digit_by_digit(digits) if _is_code(digits, "") else sino(int(digits))


_MARKS = {"&": "앤", "+": "플러스", "#": "샵", "%": "퍼센트", "@": " 골뱅이 "}


@_rule(r"(?<=[A-Za-z])(?:&(?=[A-Za-z])|\++|#|@(?=[A-Za-z]))|%", _MARKS)
def _mark(found: Match) -> str:
    return "".join(_MARKS[mark] for mark in found[0])


@_rule(
    rf"(?<![{LATIN}'])(?:(?:[A-Z]\.){{2,}}|[A-Z]+|[a-z])(?![{LATIN}]|'[a-z])", string.ascii_letters
)
def _acronym(found: Match) -> str:
    return "".join(LETTERS[letter] for letter in found[0].upper() if letter != ".")


def read_aloud(text: str) -> str:
    """Normalised text. Latin words that are no acronyms stay as they are."""
    return normalize(spell_out(text))


def spell_out(text: str) -> str:
    """As `read_aloud`, with the punctuation still there."""
    text = plain_forms(text).replace("²", "2").replace("³", "3").replace("µ", "μ")
    present = set(text)
    for needs, pattern, reader in _RULES:
        if not needs.isdisjoint(present) and (read := pattern.sub(reader, text)) is not text:
            text, present = read, set(read)
    return text
