"""The rules from spoken forms to written ones. Each reads whole words."""

import pynini
from pynini import Fst, accep, cross, union
from pynini.lib.pynutil import add_weight, delete, insert

from kasr_cli.text.counters import NATIVE_COUNTERS
from kasr_cli.text.numerals import native, sino
from local.written import words
from local.written.parts import (
    AMOUNT,
    ANY,
    ANY_DIGIT,
    APART,
    CURRENCY,
    DECIMAL,
    DIGIT,
    DOUBTFUL,
    EIGHT,
    FOUR,
    GAP,
    GROUPED,
    JOIN,
    LABELS,
    LARGE,
    LETTER,
    MEASURE,
    NAMED,
    NOUN,
    OTHERS,
    PARTICLE,
    PARTICLES,
    PLAIN,
    POINT,
    REST_OF_WORD,
    ROUND,
    SHORT_TAIL,
    SINO_DIGIT,
    SMALL,
    SPACE,
    SPACE_COST,
    SPACED_ROUND,
    SURE_TAIL,
    SYLLABLE,
    TAIL,
    UNIT,
    WHOLE,
    between,
    copied,
    one_of,
    only,
    spaced,
    without,
)

_BARE_COST = 0.25  # A number with its counter is the better match.
# Nearly what copying it costs, so that a longer number has the first claim to it: 삼십일 일 부로.
_SYLLABLE_COST = 2

MYRIAD = JOIN + one_of("만 억")  # after 여: 20여만 명
# A counter's ending, and then a word that lacks its space: 명이나되는, but not 명동 or 개막.
_RUN_ON = (
    copied(one_of("이 을 를 은 는 에 의 도 으로 밖에 씩 짜리 정도 동안 이상 가량 거리"))
    + REST_OF_WORD
)


def counted() -> Fst:
    """Numbers that cannot be words, with any counter and any spacing."""
    not_years = pynini.project(SINO_DIGIT, "input") + " 천" + union(*"오육칠팔구") + "백" + ANY
    labelled = without(DOUBTFUL | not_years, SMALL) | without(DOUBTFUL, LARGE)
    more = copied(accep("여")) + MYRIAD.ques + (SPACE.ques + (UNIT | AMOUNT | one_of(LABELS))).ques
    named = without(DOUBTFUL, NAMED)
    # 구십사 is 94, and 오십시오 no time.
    together = without(one_of("일 사 구 조 시 과 가 자"), AMOUNT)
    # 이십 일 도 is 21도, and 이십 일 경기 a match on the 20th.
    days = pynini.project(between(10, 999), "input") + " 일"
    after_one = CURRENCY | MEASURE | one_of("세 세기 도 분 초 층 회 위 일 점 주 명 개 살")
    return (
        without(DOUBTFUL | days, WHOLE) + delete(SPACE) + AMOUNT
        | without(DOUBTFUL, WHOLE)
        + (delete(SPACE) + without(one_of(LABELS), after_one) | JOIN + UNIT | together | more)
        | only(ANY + union(*"일이삼사오육칠팔구"), without(DOUBTFUL, WHOLE)) + "일"
        | labelled + JOIN + one_of(LABELS)
        | without(ANY + "조", named) + APART + (AMOUNT | one_of(LABELS))  # 조회 is a word
        | named + (APART + (UNIT | CURRENCY) | SPACE + AMOUNT | more | one_of("씩 짜리 대 쯤"))
        | only(ANY + "십" + SYLLABLE.ques, between(10, 99)) + one_of("씨 군 양")  # 김모(34)씨
    ) + TAIL


def before_a_word() -> Fst:
    """A space is missing after the counter: 삼만 오천원짜리옷."""
    number = without(DOUBTFUL | SYLLABLE**2, WHOLE | DECIMAL)
    counter, days = one_of("원 달러 명 개 마리 분"), ANY + " 일"
    counted = union(
        number + (JOIN + UNIT | counter),
        (WHOLE | DECIMAL) + JOIN + cross("퍼센트", "%"),
        between(1000, 2099) + JOIN + "년",
    )
    apart = without(DOUBTFUL | days, WHOLE | DECIMAL) | only(union(*"삼오육칠십"), WHOLE)
    return add_weight(
        counted + REST_OF_WORD | apart + delete(SPACE) + counter + _RUN_ON, _BARE_COST
    )


def look_alikes() -> Fst:
    """이천 원 and 구조 달러 are numbers, and 이천 쌀 and 구조 대원 are not."""
    round_number = ROUND | SPACED_ROUND | union(*"백천만")
    counters = UNIT | CURRENCY | one_of(words.AFTER_ROUND_NUMBERS, but=LABELS)
    more = copied(accep("여")) + MYRIAD.ques + (SPACE + (counters | MEASURE)).ques
    strong = UNIT | one_of("원 달러 명 개")
    return (
        only(round_number, WHOLE)
        + (delete(SPACE) + (counters | without(one_of(LABELS), MEASURE)) | more)
        | only(ROUND | SPACED_ROUND, WHOLE) + (strong | one_of("평 발 마리"))
        | only(round_number | OTHERS, SMALL | LARGE) + delete(SPACE) + one_of("년 년대 호 번")
        | only(ROUND | SPACED_ROUND, SMALL | LARGE) + "년"
        | only(union(*"백천"), WHOLE) + delete(SPACE) + one_of("일 가지")
        | only(OTHERS, WHOLE)
        + delete(SPACE)
        + (UNIT | one_of("원 달러 회 위 일 개 동 세 주기 경기"))
        | only(ROUND, NAMED) + (APART + strong | SPACE + counters | more)
        | without(accep("구조원"), only(SYLLABLE + SPACE.ques + "조", NAMED) + APART + CURRENCY)
        | cross("만원", "10,000원") + one_of("짜리 어치 을 만 씩 밖에 으로 도 정도 이요")
        | only(SYLLABLE + "만", WHOLE) + JOIN + "원권"
    ) + SURE_TAIL


def one_syllable() -> Fst:
    """삼 년 and 오분, before the counters that leave no doubt."""
    rules = [
        SINO_DIGIT
        + JOIN
        + (without(one_of("프로 씨씨"), UNIT) | one_of(words.ALWAYS_TOGETHER))
        + TAIL
    ]
    rules.append(only(union(*"영십백천만"), WHOLE) + JOIN + without(accep("프로"), UNIT) + TAIL)
    for number in range(11):
        name = sino(number)
        nouns = one_of(words.NOUNS, f"{words.AFTER_LONG_NUMBERS} {words.NOT_AFTER.get(name, '')}")
        counters = copied(nouns) | "일" | MEASURE | CURRENCY | cross("프로", "%")
        if name == "이":
            counters = one_of(f"{words.MEASURES} {words.ALWAYS_AFTER_TWO}", words.NOT_AFTER_TWO)
            counters |= CURRENCY
        elif name == "영":
            counters = one_of("시 도 점 원 개 명 세 분 초 승 패 순위")
        tail = SHORT_TAIL | SURE_TAIL
        counted = without(
            one_of(words.PHRASES) + ANY, cross(f"{name} ", str(number)) + counters + tail
        )
        if name not in "영이":
            counted |= cross(f"{name} ", str(number)) + one_of(words.BEGINNINGS) + REST_OF_WORD
        # 일 is the likeliest to be a word or a counter itself: 오 일 일 해요.
        rules.append(add_weight(counted, _SYLLABLE_COST / 2 + (name == "일") * _BARE_COST))
    for phrase, followers in words.BEFORE.items():
        following = (
            SPACE.ques
            + copied(one_of(followers))
            + (SURE_TAIL if len(phrase) == 3 else REST_OF_WORD)
        )
        rules.append(only(accep(phrase[0]), SINO_DIGIT) + delete(SPACE) + phrase[2:] + following)
    for counter, numerals in words.TOGETHER.items():
        written = words.SHORT_NAMES.get(counter, counter)
        rules.append(only(union(*numerals), WHOLE) + cross(counter, written) + SHORT_TAIL)
    rules.append(
        cross("일층", "1층") + one_of("에 으로 은 이 입니다 부터 까지") + PARTICLES
    )  # or "more"
    rules.append(cross("십여", "10여") + (MYRIAD + (SPACE + AMOUNT).ques).ques + TAIL)
    rules.append(between(1, 99) + JOIN + "년생" + PARTICLES)
    return union(*rules)


def dates_and_times() -> Fst:
    month = (between(1, 12) | cross("유", "6") | cross("시", "10")) + JOIN + "월"
    day = between(1, 31) + JOIN + "일"
    hours = union(*(spaced(native(hour), str(hour)) for hour in range(1, 13)))
    hour = (hours | between(13, 24) | cross("영", "0")) + JOIN + "시"
    minute, second = (between(1, 59) + JOIN + name for name in "분초")
    when = one_of("에 부터 까지 쯤 경 달 말 초 중순") + PARTICLES
    at = one_of("에 부터 까지 쯤 경 께") + PARTICLES
    what_time = (
        one_of("가 는 를 로 다 야 요 예요 였 입니 네 죠 라 나 면 인데 잖 거든 구요") + REST_OF_WORD
    )
    return union(
        without(one_of("일월 이월"), month)
        + (copied(one_of(f"{words.SURE_SUFFIXES} 달 분 호 부")).ques + PARTICLES),
        month + when,
        between(1000, 2999) + JOIN + "년" + APART + month + (APART + day).ques + TAIL,
        month + APART + day + TAIL,
        only(ANY + "십일", day) + one_of("간 째 동안 부터 까지 에 자 날 이에요 입니다") + PARTICLES,
        cross("이 일", "2일") + SPACE + one_of("오전 오후 새벽 밤") + SPACE + hour + TAIL,
        only(ANY + "십일", between(10, 90) + "일")
        + SPACE
        + one_of("동안 만에 후 전 뒤 정도 남았다 남았어 남았어요 걸려 걸려요")
        + PARTICLES,
        between(10, 999) + delete(SPACE) + "일 만" + one_of("에 의 인 이다 이야 이에요 입니다"),
        copied(one_of("지난 오는 이달 지난달 다음달 매월 매달"))
        + SPACE
        + only(ANY + " 일", day)
        + PARTICLES,
        only(ANY + " 일", day) + one_of("에서 부터") + SPACE + day + TAIL,
        between(1, 30) + JOIN + "박" + APART + day + TAIL,
        only(ANY + " 시", hour) + (at | what_time).ques,
        hour + at,
        copied(one_of("오전 오후 새벽 아침 저녁")) + hour + (APART + minute).ques + TAIL,
        hour + APART + "반" + TAIL,
        (hour + APART).ques + minute + APART + second + TAIL,
        (hour | one_of(map(native, range(1, 11))) + SPACE.ques + "시간") + APART + minute + TAIL,
    )


def native_counts() -> Fst:
    """From eleven on. Koreans write 한 번 and 두 사람 in words."""
    rest = [spaced(native(n), f"{n:02}") for n in range(1, 100)]
    tens = union(*(spaced(native(n), str(n)) for n in range(11, 100)))
    hundreds = (FOUR @ PLAIN @ (DIGIT.plus + delete("00"))) + GAP + union(*rest)
    hundreds |= (EIGHT @ (DIGIT.plus + delete("00"))) + GAP + union(*rest)
    hundreds @= GROUPED
    counters = one_of(f"{NATIVE_COUNTERS} 분 종류 개국 팀 가구 경기 나라 해", but="시 모")
    # 쉰 is also "rested", 만한 "worth", 천한 "lowly" and 백두 a mountain.
    apart = (
        ANY + " " + one_of("한 두 네 열")
        | "만" + SPACE.ques + one_of(map(native, range(1, 20)))
        | one_of("천한 백두")
        | ANY + "만한"
    )
    number = without(accep("쉰"), tens) | without(apart, hundreds)
    fifty = cross("쉰 ", "50") + one_of("살 명 개 가지 배 마리 곳 건 권 장")
    joined = add_weight(number + JOIN + one_of("명 개 살 마리") + _RUN_ON, _BARE_COST)
    return (number + JOIN + counters | fifty) + TAIL | joined


def decimals() -> Fst:
    myriads = JOIN + one_of("만 억 조") + (APART + (UNIT | without(accep("점"), AMOUNT))).ques
    # 백 점이다 and 이 점 이해 have no decimals, and 삼 점 일 등 may have none.
    doubtful = ANY + "점" + one_of("이 일") | ANY + "점" + ANY + " " + one_of("이 일 사 오")
    scores = ANY + one_of("십 백") + " 점 이"
    apart = without(ANY + "점" + SPACE.ques + "이" | ANY + " 이", DECIMAL)
    return union(
        DECIMAL + JOIN + UNIT + TAIL,
        WHOLE + JOIN + POINT + JOIN + between(11, 99) + JOIN + UNIT + TAIL,
        without(ANY + "점이", DECIMAL) + delete(SPACE) + (AMOUNT | "년") + TAIL,
        DECIMAL + (JOIN + one_of("배 도 초") | "점" | myriads) + TAIL,
        add_weight(_with_particles(without(doubtful, apart)), _BARE_COST),
        add_weight(only(ANY + "점 " + one_of("일 이 사 오"), without(scores, DECIMAL)), _BARE_COST)
        + copied(one_of("로 를 의 는 에서 까지 부터 였다 이다 이며 을 은 으로").ques),
    )


def digit_by_digit() -> Fst:
    """Telephone numbers, codes, and days in history."""
    digit = ANY_DIGIT | cross("하나", "1") | cross("둘", "2")

    def group(least: int, most: int) -> Fst:
        return digit + (GAP + digit) ** (least - 1, most - 1)

    hyphen = cross(union(" ", "에 ", " 에 ", " 다시 "), "-") | add_weight(insert("-"), SPACE_COST)
    area = group(2, 4) @ union("02", "01" + DIGIT, "0" + union(*"345678") + DIGIT, "050" + DIGIT)
    company = group(4, 4) @ ("1" + union(*"568") + DIGIT**2)
    telephone = (area + hyphen + group(3, 4) | company) + hyphen + group(4, 4)
    repeated = union(*(ANY + name * 3 + ANY for name in "오사구이"))  # 오오오 is a cry
    code = without(one_of(words.IDIOMS) | repeated, ANY_DIGIT ** (4, 20))
    # 오이구이 and 이사일이 are words. One of these digits, or a fifth, makes a code.
    is_sure = ANY + union(*"삼육륙칠팔") + ANY | pynini.project(ANY_DIGIT, "input") ** (5, 20)
    named = (
        copied(one_of("번호 번호는 비밀번호 비밀번호는 인증번호 인증번호는 끝자리 뒷자리")) + SPACE
    )
    account = ANY_DIGIT ** (3, 8) + (cross(" ", "-") + ANY_DIGIT ** (2, 8)) ** (2, 4)
    return union(
        _with_particles(telephone) | telephone + JOIN + "번" + PARTICLES,
        add_weight(_with_particles(account), _BARE_COST),
        add_weight(_with_particles(only(is_sure, code) | named + code), _BARE_COST),
        pynini.string_map([("일일구", "119"), ("공공칠", "007"), *words.EVENTS.items()])
        + (copied(one_of("전쟁 사변 사태 사건 혁명 광주 민주 구조 구급")) + REST_OF_WORD | TAIL),
        pynini.string_map(words.EVENTS_BEFORE.items()) + TAIL,
        (cross("일일이", "112") | cross("일일사", "114"))
        + (SPACE.ques + "상황실" | "에")
        + PARTICLES,
        without(one_of("일이 이삼"), ANY_DIGIT**2) + JOIN + one_of("학번 년생") + TAIL,
        (ANY_DIGIT**4 @ (one_of("19 20") + DIGIT**2)) + JOIN + "년" + TAIL,
    )


def _with_particles(number: Fst) -> Fst:
    """The 이 of 오십이에요 and of 오육칠 이 번호 is no 2."""
    after_two = without(one_of(words.AFTER_A_COPULAS_I) + ANY, PARTICLES)
    digit = pynini.project(ANY_DIGIT, "input")
    two = only(ANY + "이", without(ANY + digit**2 + " 이", number))
    return without(ANY + "이", number) + PARTICLES | two + after_two


def bare() -> Fst:
    """With no counter, a number needs a length or a neighbour to be one."""
    not_sure = union(
        DOUBTFUL | one_of("이 일") + " " + SYLLABLE + ANY,
        union(*"십백천만") + " " + union(*"이사오구팔"),
        "만 " + SYLLABLE.ques + "십" + SYLLABLE.ques,
        ANY + (" 일" | one_of("백이 천이 만이 억이 일_만")),  # days, or a particle
    )
    number = without(not_sure, SMALL | LARGE | NAMED)
    # Alone, the other digits are words more often than not.
    digit = only(union(*"삼육십"), SMALL) + copied(one_of("의 에 에서 과 으로 이다 부터 까지").ques)
    digit |= cross("영", "0") + copied(one_of("으로 보다") + PARTICLE.ques)
    # 팔십이 넘다 is to pass 80.
    reached = only(ANY + "십", SMALL) + "이 " + one_of("넘 되 된 됐 가까 가깝") + REST_OF_WORD
    number = _with_particles(number) | reached | add_weight(digit, _SYLLABLE_COST)
    return add_weight(number, _BARE_COST)


def ordinals() -> Fst:
    """제이 차, where 제일 is also "most", 제사 a rite and 제 "my"."""
    number = without(union(*"백천"), SMALL)
    sure = without(union(*"일사"), number) | delete(SPACE) + without(union(*"일이"), number)
    ordinal = one_of(words.ORDINALS)
    return "제" + union(
        without("일 차" + ANY + LETTER, number + delete(SPACE) + ordinal + PARTICLES),
        number + one_of("차 회") + TAIL,
        sure + delete(SPACE) + (ordinal | NOUN | MEASURE) + TAIL,
        JOIN + without(SYLLABLE, number) + ordinal + TAIL,
        between(1, 2) + delete(SPACE) + one_of(words.FIRST_OR_SECOND) + TAIL,
        between(2, 9) + "의",
        only(union(*"삼오칠팔"), number),
        add_weight(without(SYLLABLE | OTHERS, SMALL), _BARE_COST) + PARTICLES,
    )


def ranges() -> Fst:
    """The second number shows that the first is one: 일부터 육까지."""
    digit, up_to = add_weight(between(1, 9), _SYLLABLE_COST), copied(one_of("부터 에서")) + SPACE
    amount = without(SYLLABLE, SMALL | LARGE) + (JOIN + (UNIT | AMOUNT)).ques
    measure = (between(2, 99) | DECIMAL) + JOIN + (UNIT | MEASURE | "도")
    year = between(1000, 2999) + (JOIN + "년").ques
    # 삼사 년 is three or four years, and 일이 mostly "work".
    pairs = [cross(sino(n) + SPACE.ques + sino(n + 1), f"{n}~{n + 1}") for n in range(1, 9)]
    return union(
        pairs[0] + delete(SPACE) + (MEASURE | UNIT | one_of("위 차 학기 층")) + SURE_TAIL,
        union(*pairs[1:]) + delete(SPACE) + (MEASURE | UNIT | NOUN) + SURE_TAIL,
        digit + up_to + (amount + TAIL | SMALL + JOIN + "까지" + PARTICLES),
        (between(1, 9) | DECIMAL) + "에서 " + measure + TAIL,
        only(ROUND, SMALL) + one_of("과 부터 에서") + SPACE + year + TAIL,
    )


def numbers_in_a_row() -> Fst:
    small, counter = without(union(*"백천"), SMALL), (JOIN + (UNIT | AMOUNT)).ques
    score = without(ANY + "십 대 이", small + (accep(" 대 ") + small).plus)  # not 이십 대 이 여성
    fraction = WHOLE + JOIN + "분의 " + small + counter
    address = without(union(*"일이"), SMALL) + cross(" 다시 ", "-") + small + counter
    digits = between(0, 9) + (SPACE + between(0, 9)) ** (2, 19)
    threes = (" ".join(map(sino, range(n, n + 3))) for n in range(1, 8))
    has_three = ANY + one_of(way for three in threes for way in (three, three[::-1])) + ANY
    counting = only(has_three | (SYLLABLE + " ") ** 4 + ANY, digits)
    school = between(1, 6) + JOIN + "학년" + SPACE + between(1, 20) + JOIN + "반"
    first, later = (delete(SPACE) + one_of(names) for names in words.TALLIES)
    tally = SINO_DIGIT + first + (SPACE + between(1, 99) + later).plus  # 일 남 이 녀
    return union(score, fraction, address, counting, school, tally) + PARTICLES


def after_a_sign() -> Fst:
    """The word before shows that it is a number: 영하 삼 도, 만 오 세, 시즌 삼."""
    sign = cross("마이너스 ", "-") | copied(one_of("영하 섭씨")) + SPACE
    series = copied(one_of("시즌 레벨 버전 파트 챕터")) + SPACE.ques
    grade = without(accep("이"), between(1, 10)) | without(ANY + "점" + SYLLABLE, DECIMAL)
    counted = between(1, 99) + delete(SPACE) + one_of("분 인 년 위 일 개월")
    return union(
        sign + (WHOLE | DECIMAL) + (JOIN + (UNIT | "도")).ques + TAIL,
        "만" + APART + between(1, 120) + JOIN + one_of("세 살 개월") + TAIL,
        "만 " + between(1, 99) + JOIN + "년" + TAIL,
        series + without(accep("이"), between(1, 9)) + PARTICLES,
        series + cross("이", "2") + copied(one_of("의 에 에서 는 를 가 로")),
        copied(one_of("평점 별점")) + SPACE.ques + grade + (JOIN + "점").ques + TAIL,
        copied(one_of("형사 민사")) + SPACE.ques + between(1, 99) + JOIN + one_of("부 단독") + TAIL,
        copied(one_of("도보 최대 최소 최근 세계 전국")) + counted + SURE_TAIL,
        "코로나" + JOIN + cross("십구", "19") + PARTICLES,
    )


def after_a_word() -> Fst:
    """A space is missing before it, after a syllable that begins no numeral: 가격은삼만 원."""
    number = without(ROUND + ANY, only(SYLLABLE**3 + ANY | SYLLABLE**2 + " " + ANY, counted()))
    return add_weight(REST_OF_WORD + copied(one_of(words.WORD_ENDS)) + number, _BARE_COST)


def kept() -> Fst:
    """Idioms, and rough numbers of which a part is a numeral: 수백 만 명, 삼 사십 분, 3 만 원."""
    place = union(*"십백천만억")
    before, after = (SYLLABLE + SPACE.ques).star, (SPACE.ques + (SYLLABLE | place)).star
    pair = union(*(sino(n) + SPACE.ques + sino(n + 1) for n in range(1, 9)))
    rough = union(
        before + (one_of("몇 수") | "몇 ") + place + after,
        before + "수 " + place + (SPACE.ques + place).star,  # not 조회 수 백이십만
        before + place + SPACE.ques + one_of("몇 수"),
        DIGIT.plus + SPACE + place + after,
        pair + place + (SPACE.ques + place).star,
    )
    counter = SPACE.ques + (pynini.project(UNIT, "input") | AMOUNT | one_of(LABELS))
    these_three = "이 세 " + one_of(NATIVE_COUNTERS)
    chore = (
        union(*"팔칠") + " 일" + one_of("이 은 도").ques + SPACE + one_of("없 있") + REST_OF_WORD
    )
    return (one_of(words.IDIOMS) | rough + counter.ques | these_three) + TAIL | chore


RULES = [
    *(
        counted,
        before_a_word,
        after_a_word,
        look_alikes,
        one_syllable,
        dates_and_times,
        native_counts,
    ),
    *(decimals, digit_by_digit, bare, ordinals, ranges, numbers_in_a_row, after_a_sign),
]
