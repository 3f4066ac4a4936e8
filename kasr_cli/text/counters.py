"""Which numerals a counter takes, and the names of units and letters."""

import re
from string import ascii_uppercase

from kasr_cli.text.numerals import native, sino

NATIVE_COUNTERS = """
    가닥 가마 가지 갈래 갑 개 개비 걸음 겹 곡 골 곳 공기 과목 군데 권 그루 그릇 글자 꼬치 끼 건 낱말
    다발 단어 달 대 덩어리 덩이 돌 땀 마디 마리 명 모 모금 묶음 문장 문제 바가지 바구니 바늘 바퀴
    박스 발 발짝 방울 배 뿌리 번 번째 벌 병 보루 보따리 봉 봉지 봉투 뼘 사람 사발 살 상자 송이 수레
    숟가락 숟갈 스푼 시 시간 식구 쌍 알 움큼 자루 자리 작은술 잔 장 접시 정거장 조각 주먹 줄 줌 차례
    채 척 칸 캔 컵 켤레 큰술 토막 톨 통 트럭 판 팩 편 포기 포대 표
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
    "주세|주시|주실|줘|사[서고와]|샀|[먹마][어었고셨시]|있|없|남[았아은]|넣|봤|읽|시[켜켰]|팔[아았]"
)
RUN_ON_VERB = f"(?:{'|'.join(NATIVE_COUNTERS.split())})(?={_VERBS})"
# Before these the number names or ranks a thing, and counts nothing: 3번 출구, 3대 기업.
_NUMBERED = """
    출구 출입구 버스 문제 문항 항목 국도 도로 게이트 방 채널 트랙 타자 선수 자리 좌석 창구 창고 레인
    라인 코스 노선 칸 홈 홀 후보 그림 사진 카메라 염색체 아이언 터미널 테이블 고객 손님 환자 학생
    참가자 지원자 승강장 플랫폼 탑승구 정류장 계산대 카운터 부스 룸 교실 병실 강의실 진료실 사물함
    엘리베이터 객차 열차 마을 메뉴 세트 버튼 보기 예제 슬라이드 파일 서버 시드 유니폼 교향곡 협주곡
    소나타 선거구 확진자 기둥 구역 차선 코트
"""
_RANKED = """
    기업 그룹 재벌 은행 국회 총선 대선 대통령 총리 의원 국왕 왕 군주 황제 교황 시장 회장 총장 사장
    감독 주주 도시 강국 영양소 요소 원칙 과제 비극 불가사의 문명 종교 영화제 리그 대회 명산 사찰
    미녀 천왕 개혁 보험 질환 암 악 맛집 성인 발명품
"""
_NAMING = re.compile(
    rf"번지|번\s*[가-힣]{{0,2}}(?:{'|'.join(_NUMBERED.split())})(?![하해했되문송])|장\s*\d+\s*절"
    rf"|대\s*(?:\d|[가-힣]{{0,2}}(?:{'|'.join(_RANKED.split())})(?![하해했되]))"
    r"|번(?: ?선(?![가-힣]{2})|부터|[과와] \d|이?랑 \d|에게"
    r"|[이은] 정?답|[을를] ?(?:선택|고르|골[라랐]))"
)
_NAMED_BEFORE = re.compile(
    r"(?:정답|답|번호|기호|보기|내선|교향곡|협주곡|소나타|\d번(?:과|이랑|부터))[은는이가]? ?$"
)
_RANKED_IN = re.compile(r"(?:세계|국내|한국|조선|고려|역대|아시아|유럽)의? $")
# 1번을 누르세요 names a key, and 벨을 2번 누르세요 counts.
_PRESSED, _OBJECT = re.compile("번[을를]? ?(?:누[르른를]|눌[러렀])"), re.compile("[을를] $")
_PEOPLE = re.compile(r"(?:손님|어르신|어른|성인|일행|남자|여자|남성|여성)[이은]? $")
_HONOURS = re.compile(
    r"분(?:께서|이세요|이신|이십|[이은을] ?(?:오[셨시세실신]|계[셨시신]|모[시셨셔십]))"
)
_MINUTES = re.compile("분(?:간|쯤|만|이면| ?(?:[전후뒤]|동안|정도|늦|거리|걸|지[났나]|기다|남))")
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
        is_people = _HONOURS.match(following) or _PEOPLE.search(preceding)
        return number <= 10 and bool(is_people) and not _MINUTES.match(following)
    found = _NATIVE.match(following) or _RUN_ON.match(following)
    if not found or _NAMING.match(following):
        return False
    match found[1]:
        case "시":
            return number <= 12
        case "시간":
            return number <= 20
        case "번":
            is_key = _PRESSED.match(following) and not _OBJECT.search(preceding)
            return number <= 20 and not (is_key or _NAMED_BEFORE.search(preceding))
        case "대":  # 20대 is an age
            return number % 10 > 0 and not _RANKED_IN.search(preceding)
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
