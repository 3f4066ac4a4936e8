"""Numbers as Korean words."""

_SINO_DIGITS = "영일이삼사오육칠팔구"
_PLACES = ("천", "백", "십", "")
_MYRIADS = ("", "만", "억", "조", "경")
# As they are before a counter: 한 개, and not 하나 개.
_NATIVE_ONES = ("", "한", "두", "세", "네", "다섯", "여섯", "일곱", "여덟", "아홉")
_NATIVE_TENS = ("", "열", "스물", "서른", "마흔", "쉰", "예순", "일흔", "여든", "아흔")
_ENGLISH_DIGITS = ("제로", "원", "투", "쓰리", "포", "파이브", "식스", "세븐", "에이트", "나인")

MAX_DIGITS = 4 * len(_MYRIADS)


def digit_by_digit(digits: str, zero: str = "공") -> str:
    """As in a phone number. After a decimal point, zero is 영."""
    return "".join(_SINO_DIGITS[int(digit)] if int(digit) else zero for digit in digits)


def _below_myriad(number: int) -> str:
    return "".join(
        place if digit == "1" and place else _SINO_DIGITS[int(digit)] + place
        for digit, place in zip(f"{number:04}", _PLACES, strict=True)
        if digit != "0"
    )


def sino(number: int) -> str:
    """일, 이, 삼, with a space after each myriad. For up to `MAX_DIGITS` digits."""
    groups = [(number // 10_000**power % 10_000, name) for power, name in enumerate(_MYRIADS)]
    text = " ".join(_below_myriad(group) + name for group, name in reversed(groups) if group)
    return text.removeprefix("일") if number // 10_000 == 1 else text or _SINO_DIGITS[0]


def native(number: int) -> str:
    """한, 두, 세, before a counter. Past a hundred, only an ending under twenty stays native."""
    hundreds, rest = number - number % 100, number % 100
    if not rest or (hundreds and rest >= 20):
        return sino(number)
    ending = "스무" if rest == 20 else _NATIVE_TENS[rest // 10] + _NATIVE_ONES[rest % 10]
    return (sino(hundreds) if hundreds else "") + ending


def in_english(digit: str) -> str:
    return _ENGLISH_DIGITS[int(digit)]
