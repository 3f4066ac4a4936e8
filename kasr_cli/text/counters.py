"""Which numerals a counter takes, and the names of units and letters."""

import re
from string import ascii_uppercase

from kasr_cli.text.numerals import native, sino

NATIVE_COUNTERS = """
    가닥 가마 가지 갈래 갑 개 개비 걸음 겹 곡 골 곳 공기 과목 군데 권 그루 그릇 글자 꼬치 끼 건 낱말
    다발 단어 달 대 덩어리 덩이 돌 땀 마디 마리 명 모 모금 묶음 문장 문제 바가지 바구니 바늘 바퀴
    박스 발 발짝 방울 배 뿌리 번 번째 벌 병 보루 보따리 봉 봉지 봉투 뼘 사람 사발 살 상자 송이 수레
    숟가락 숟갈 스푼 시 시간 식구 쌍 알 움큼 자루 자리 작은술 잔 장 접시 정거장 조각 주먹 줄 줌 차례
    채 척 칸 캔 컵 켤레 큰술 토막 톨 통 트럭 판 팩 편 포기 포대 표 푼
"""
# Any other word takes Sino-Korean numerals too. A range repeats these.
_SINO_COUNTERS = "개월 년 도 분 세 세기 원 월 위 인분 일 점 주 초 층 학년 회"
# What may follow a counter in its word. Anything else makes another word: 3개월, 5달러, 2시즌.
_ENDINGS = """
    이 가 은 는 을 를 의 에 도 만 과 와 로 으로 나 라 랑 하고 한테 께 부터 까지 마다 밖에 보다 처럼
    조차 뿐 들 씩 쯤 째 짜리 어치 정도 동안 넘 당 간 반 경 전 후 중 입 인 일 임 였 예 요 야 여 다 면
    고 죠 지 네 든
"""


def _one_of(counters: str) -> re.Pattern[str]:
    longest_first = sorted(counters.split(), key=len, reverse=True)
    return re.compile(f"({'|'.join(longest_first)})(?:{'|'.join(_ENDINGS.split())}|(?![가-힣]))")


_NATIVE, _SINO = _one_of(NATIVE_COUNTERS), _one_of(_SINO_COUNTERS)
# People type the next word straight after the commonest counters: 2개주세요, 9시뉴스.
_RUN_ON = re.compile("(개(?![월국년소사교항조])|명|살|마리|번(?![지길호가])|시간|시(?![즌리드트]))")
OR_MORE = "여(?![행자성단객관왕권])"
_VERBS = (
    "주세|주시|주실|줘|사[서고와]|샀|[먹마][어었고셨시]|있|없|남[았아은]|넣|봤|읽|시[켜켰]"
    "|팔[아았]|더"
)
RUN_ON_VERB = f"(?:{'|'.join(NATIVE_COUNTERS.split())})(?={_VERBS})"
# Here the number names a thing, and counts nothing: 3번 출구, 2대 1.
_NUMBERED = """
    출구 버스 문제 국도 도로 게이트 방 채널 트랙 타자 선수 자리 좌석 창구 창고 레인 라인 코스 노선
    칸 홈 홀 후보 그림 사진 카메라 염색체 아이언
"""
_NAMING = re.compile(
    rf"번지|번\s*[가-힣]{{0,2}}(?:{'|'.join(_NUMBERED.split())})(?![하해했되문송])|대\s*\d|장\s*\d+\s*절"
    r"|번(?:[을를]? ?(?:누[르른를]|눌[러렀]|선택|고르|골[라랐])|부터|[과와] |이?랑|에게)"
)
_NAMED_BEFORE = re.compile(r"(?:정답|답|번호|기호|보기|내선|교향곡|협주곡|소나타)[은는이가]? ?$")
_HOW_OFTEN = re.compile(r"(?:하루|매일|매주|매년|총|[주일달년]에) ?$")
# What follows a count is a verb or one of these, and what follows a label or a rank is its noun.
_VERB_ENDS = "다요고서면어아게며니지죠까네데는던을음함봄듯한할된본볼봐간갈온올준산해"
_AFTER_A_COUNT = re.compile(
    rf"\S+ +(?:[가-힣]*[{_VERB_ENDS}](?![가-힣])|[가-힣]*[았었였했됐봤갔왔샀]|[가-힣]{{2}}[하되]"
    r"|[^가-힣]|더|다시|또|안 |못 |정도|이상|이하|이내|모두|중|만에|가량|밖에|연속|반복|동안"
    r"|우승|구입|구매|보유|생산|판매|도입|추가)"
)
_MACHINES = re.compile(
    r"(?:차|차량|버스|트럭|택시|기|폰|터|자전거|오토바이|[A-Z\d])[은는이가을를]? $"
)
_HONOURED = re.compile(r"(?:님|고객|어르신|어른|성인|일행|남자|여자)[이은]? $")
_HONOURS = re.compile(
    r"분(?:께서|이세요|이신|이십|[이은을만]? ?(?:오[셨시세실신]|계[셨시세신십]|모[시셨셔십]))"
)
_MONTHS = {6: "유", 10: "시"}
_ORDINALS = {"두": "둘", "세": "셋", "네": "넷"}

_UNITS = """
    ML:밀리리터 gb:기가바이트 Gb:기가바이트 mb:메가바이트 tb:테라바이트 CM:센티미터
    %:퍼센트 %p:퍼센트포인트 ‰:퍼밀 ℃:도 °C:도 °:도 ℉:도 °F:도 nm:나노미터 μm:마이크로미터
    mm:밀리미터 cm:센티미터 m:미터 km:킬로미터 Km:킬로미터 KM:킬로미터 cm2:제곱센티미터
    m2:제곱미터 km2:제곱킬로미터 cm3:세제곱센티미터 m3:세제곱미터 ha:헥타르 μg:마이크로그램
    mg:밀리그램 g:그램 kg:킬로그램 Kg:킬로그램 KG:킬로그램 t:톤 ml:밀리리터 mL:밀리리터 l:리터
    L:리터 ℓ:리터 cc:씨씨 cal:칼로리 kcal:킬로칼로리 Kcal:킬로칼로리 ms:밀리초 km/h:킬로미터
    m/s:미터 rpm:알피엠 ppm:피피엠 dB:데시벨 hPa:헥토파스칼 Hz:헤르츠 kHz:킬로헤르츠
    MHz:메가헤르츠 GHz:기가헤르츠 V:볼트 W:와트 kW:킬로와트 kWh:킬로와트시 MW:메가와트
    mAh:밀리암페어시 KB:킬로바이트 MB:메가바이트 GB:기가바이트 TB:테라바이트 Mbps:메가비피에스
    Gbps:기가비피에스
"""
_LETTERS = """
    에이 비 씨 디 이 에프 지 에이치 아이 제이 케이 엘 엠 엔 오 피 큐 알 에스 티 유 브이 더블유 엑스
    와이 제트
"""
UNITS = dict(pair.split(":") for pair in _UNITS.split())
LETTERS = dict(zip(ascii_uppercase, _LETTERS.split(), strict=True))
CURRENCIES = {"$": "달러", "₩": "원", "€": "유로", "£": "파운드", "¥": "엔"}


def counter_in(word: str) -> str:
    """The counter that a word begins with, without its particles. Empty if none is known."""
    found = _NATIVE.match(word) or _RUN_ON.match(word) or _SINO.match(word)
    return found[1] if found else ""


def _counts_natively(number: int, following: str, preceding: str) -> bool:
    if following.startswith("분"):  # Minutes, or people who are spoken of with respect.
        is_time = re.match("분(?:간|쯤| ?(?:[전후뒤]|동안|만에|정도|늦|거리))", following)
        return not is_time and bool(_HONOURS.match(following) or _HONOURED.search(preceding))
    found = _NATIVE.match(following) or _RUN_ON.match(following)
    if not found or _NAMING.match(following):
        return False
    has_noun = following[1:2] == " " and following[2:] and not _AFTER_A_COUNT.match(following)
    match found[1]:
        case "시":
            return number <= 12
        case "시간":
            return number <= 20
        case "번":
            has_noun = has_noun and not _HOW_OFTEN.search(preceding)
            return number <= 20 and not has_noun and not _NAMED_BEFORE.search(preceding)
        case "대":  # 20대 is an age, and 3대 기업 a rank.
            return number % 10 > 0 and (not has_noun or bool(_MACHINES.search(preceding)))
    return True


def before(following: str, number: int, preceding: str = "") -> str:
    """A whole number as it is read before this text, with the space that parts them, if any."""
    if following.startswith("월") and number in _MONTHS:
        return _MONTHS[number]
    if re.match(OR_MORE, following) and number % 10 == 0:
        return sino(number)
    if number == 1 and following.startswith(("번째", "째")):
        return "첫" if following.startswith("째") else "첫 "
    if following.startswith("째"):
        word = native(number)
        return _ORDINALS.get(word) or re.sub("[세네]$", lambda end: _ORDINALS[end[0]], word)
    return (native if _counts_natively(number, following, preceding) else sino)(number) + " "
