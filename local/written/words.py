"""The words that the grammar of written forms knows: counters, particles, and look-alikes.

A numeral of one syllable is also a word: 이 is "this", 일 "work" and 팔 "arm". So each is converted
only before the counters that leave no doubt.
"""

# Written as their symbols. The names are those of kasr_cli/text/counters.py.
SYMBOLS = """
    % %p nm μm mm cm m km cm2 m2 km2 cm3 m3 ha μg mg g kg mL L cc kcal Hz kHz MHz GHz dB hPa kW
    kWh MW mAh KB MB GB TB Mbps Gbps rpm ppm
"""
SHORT_NAMES = {"프로": "%", "센티": "cm", "센치": "cm", "센치미터": "cm", "키로미터": "km"}

CURRENCIES = "원 달러 엔 위안 유로 파운드 센트 루블 루피 페소 프랑 마르크"
# These measure, so any numeral before them is a number, even 이.
MEASURES = """
    년 년대 년도 개월 주년 주일 학년 인분 인조 인승 인용 인실 인칭 인치 피트 마일 야드 광년 마력 톤
    비트 바이트 기가 메가 테라 킬로 키로 칼로리 볼트 와트 온스 호선 번지 번길 개국 개소 개년 분기
    루수 루타 연승 연패 연전 차전 차원 차선 기통 관왕 중주 부작 각형 진법 진수 타수 타점 안타 실점
    개조 개교 순위 등급 평방미터 호봉 박 루 강전 륜 평 남매 인당 호차 호기 호점 호실 분음표 차적
"""
# These are nouns that 이 may point at, as in 이 층.
NOUNS = """
    세기 세대 세 층 위 차 회 호 번 초 분 일 주 점 도 급 단계 단 기 부 집 화 장 절 항 조 편 권 막
    악장 학기 교시 학점 시즌 라운드 쿼터 세트 이닝 경기 연속 강 군 선 면 동 리 읍 남 녀 무 할 푼 심
    촌 등 종 석 인 대 량 형 탄 성 중 열 행 쪽 페이지 포인트 박자 홈런 득점 도움 도루 탈삼진 세이브
    홀드 볼넷 피안타 어시스트 리바운드 사단 군단 연대 여단 대대 중대 소대 함대 공화국 구역 단지 지구
    터미널 승 패 불 회전 음계 분위 선발 블록 선거구 대강 류 매 폭 성급 부리그 차분 주기 주택 종목 컷
    타 역 배럴 페니 기압 제곱 극 종류 왕조 주제 대손 국 당 품사 방향 가구 팀 편성 도어 레벨 채널
    학번 시 시간 자 계 구 사 문 발 현 품 책 속 과 가
"""
# Of those, the ones that only a number of several syllables takes.
AFTER_LONG_NUMBERS = "시 시간 자 계 구 사 문 발 현 책 속 과 가 중 열 학번 불 매 폭"
# Those that a round hundred or thousand takes, though 천 is also cloth and 만 "only".
AFTER_ROUND_NUMBERS = """
    년 년대 명 개 번 점 회 대 장 권 마리 곳 배 살 세 평 톤 석 표 건 호 도 경기 배럴 량 불 발 단어 인
    형 분 시간 포인트 팀 위
"""
# Each numeral's nouns that make an everyday phrase with it.
NOT_AFTER = {
    "일": """
        등 대 도 편 장 집 할 인 쪽 남 리 팀 단지 종류 주제 방향
    """,
    "사": "주 도 할 등 집 쪽 편 장 남",
    "팔": "등 쪽 도 할 부 선 장 점",
    "오": "형 군 조 절",
    "구": "집 도 동 선 형 등 할 시 군 면 조",
    "칠": "할",
}
# A doubtful numeral and its noun are a number when one of these follows.
BEFORE = {
    "이 분": """
        걸려 걸려요 걸리는 걸린다 걸립니다 여 간 동안 만에 후 뒤 전 쯤 정도 이내 안에 거리 짜리 씩
    """,
    "이 일": """
        간 째 차 만에 이내 현지시각 현지시간 밝혔다
    """,
    "일 일": "간 째 차 부터 자 부 이내 전 후 평균 기준 권장량 섭취량",
    "이 주": "간 동안 만에 후 뒤 전 쯤 정도 연속 째 차 이내 안에 마다",
    "이 초": "간 동안 만에 후 뒤 전 쯤 정도",
    "이 차": """
        세계 세계대전 대전 대회 시험 시기 예선 전지 산업 피해 가해 접종 회의 라운드 지명 드래프트
        방정식 성징 창작 공격 조사 심사 면접 감염 오염 평가 합격 모집 발표 투표 선거 협상 회담 원정
        침공 작전 전투 대전 개정 계획 사업 공판 자료 저작물 함수 곡선 대사 코일 추경 유행 술자리
        대유행
    """,
    "사 주": "간 동안 만에 후 뒤 전 쯤 정도 연속 째 차 이내 안에 마다 진단",
    "이 번": "출구 버스 타자 선 트랙 승강장 홀 테이블 국도",
    "이 점": "차 홈런 슛 대",
    "일 점": "차 홈런 대",
    "이 집": "앨범 음반 활동 타이틀곡 수록곡",
    "일 집": "앨범 음반 활동 타이틀곡 수록곡",
    "일 등": "했다 했어 했어요 하는 공신 당첨 상품 석",
    "일 인": "이_역 가구 기준 회사 시위 기획사 미디어 방송 기업",
    "이 인": "가족 정도 가구 이상 기준",
    "이 부": "리그 순서 방송",
    "이 경기": "연속 만에 째",
    "이 기": "의 를 로 에",
    "이 군": "에 에서 으로 리그 감독 경기 선수",
    "이 세": "에 인 이며 가 는 의 를 와 에게 로 때 이다 였다",
    "이 위에": "오르 올랐 머물 그쳤",
    "이 회": "남았다 남았지만 연속 초 말 째 우승 수상 대회 이상",
    "이 단": "변속 기어",
}
NOT_AFTER_TWO = """
    톤 평 등급 부작 순위 비트 기가 볼트 마력 안타 개조 개교 남매
"""
ALWAYS_AFTER_TWO = """
    주기 탄 막 대 녀 량 세기 볼넷 터미널 연속 회전 부리그 차분 어시스트 위 층 호 급 학기 교시 라운드
    쿼터 이닝 심 할 푼 득점 홈런 도루 승 패
"""
# Everyday phrases that begin as a number and its counter do.
PHRASES = "이_위에 이_위로 이_위의 팔_위에 팔_위로 이_대로 이_회의 이_도움이 일_면서 일_연속이"
# After a digit but 이, any word that begins so: 사 년제, 칠 번출구.
BEGINNINGS = """
    년 륜 촌 량 층 호선 호차 번길 번출 번선 점대 차전 차장 각형 체질 자책 아웃 기계화 보병 기갑
    분거리 분안 점주 점줬 중주 인제 인방 인자 위팀
    인가족 인가구 차산업 차관 차예선 번홀 번타자 회용 호골 회분 위권
"""
# Counts that come in a row: the first counter, and the later ones.
TALLIES = (
    "남 녀 승 무 패 면 타수 안타 홈런 할 푼 읍 동 군",
    "녀 무 패 선 안타 홈런 타점 푼 리 면 동 도움",
)
# After 제, where 제일 is also "most".
ORDINALS = """
    심 단 주제 차 회 대 호 조 항 장 절 권 기 부 편 막 악장 공화국 군 군단 사단 연대 함대 종 세대
    터미널 법칙
"""
FIRST_OR_SECOND = """
    외국어 언어 금융권 비서 서기 야당 당 원리 형 위원장 부총리 차관 여단 보병사단 원전 전시장
"""
# The numerals that a counter may be written together with. 오일, 구분 and 만원 are words.
TOGETHER = {
    "년": "일삼사오육칠팔구십",
    "분": "일삼오육칠팔",
    "초": "일삼오육십",
    "층": "이삼사오육칠팔구십",
    "원": "십백천",
    "명": "백",
    "개": "백천",
    "점": "백",
    "프로": "일삼사오육칠팔구십백",
}
ALWAYS_TOGETHER = """
    개월 주년 학년 학기 인분 호선 달러 킬로 인치 번지 교시
"""
# Numerals of two syllables that are words too. The first are numbers before a counter.
ROUND_WORDS = "이천 사천 구천 오만 이만 일만 사만 구만 팔만 천만 백만 일천 일백 이백"
OTHER_WORDS = "천사 백일 천일 백이 천이 백구 백사 천구 만오 만구 만천 만백 만삼"
NEVER_NUMBERS = "만일 만사 만이 사만사"
# Phrases that hold a numeral and are no number.
IDIOMS = """
    오만_가지 한날_한시 십팔번 삼십육계 백팔_번뇌 사이사이 삼삼오오 구구구구 구사일생 십이지 오십보
    오십_보_백_보 일_대_다
"""

# What may follow a counter in its word. Anything else makes another word: 오 분위기, 이 년놈.
SUFFIXES = """
    간 경 께 쯤 째 씩 짜리 어치 가량 정도 동안 이상 이하 이내 미만 여 대 생 말 초 전 후 뒤 차 당 형
    식 제 산 판 작 분 치 권 급 반 날 자 때 만 용 선 기 들 중 내내 팀
"""
PARTICLES = """
    이 가 은 는 을 를 의 에 도 만 과 와 로 으로 나 이나 랑 이랑 하고 한테 에게 에서 엔 부터 까지
    마다 밖에 보다 처럼 조차 뿐 로서 으로서 로써 으로써 야 요 서
"""
# Those that are safe after one syllable, where 이 패치 and 구월산 would be numbers.
SURE_SUFFIXES = """
    간 경 쯤 째 씩 짜리 어치 가량 정도 동안 이상 이하 이내 말 초 전 후 뒤 차 당 급 반
"""
# The copula's forms begin so.
COPULAS = """
    이다 이었 였 입니 이에요 예요 이야 이라 이며 이고 이면 이니 이지 이죠 이네 이어 이요 인데 인가
    인지 일까 이거든 이잖 이구 이래 이던 이든 이겠 이냐 이므로 인걸 거든 잖 구요 던데
"""
SHORT_COPULAS = "다 라 라고 라는 라서 라면 며 고 죠 네요 인 일 임"

# After 이, these are the rest of the copula or of a particle.
AFTER_A_COPULAS_I = "에요 요 야 나 랑 다 라 며 고 죠 네 서 거든 잖 구요 던데"

# A number may follow these without a space.
WORD_ENDS = "보 계 물 은 는 을 를 에 약 총 고 후 전 서 로 의 어"

# Digits that are read one by one.
EVENTS = {"육이오": "6·25", "오일팔": "5·18", "사일구": "4·19", "팔일오": "8·15", "오일육": "5·16"}
EVENTS |= {"육일오": "6·15", "삼일오": "3·15", "십이육": "10·26", "십이십이": "12·12"}
EVENTS_BEFORE = {"삼일 운동": "3·1 운동", "사삼 사건": "4·3 사건", "구일일 테러": "9·11 테러"}
