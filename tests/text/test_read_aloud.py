import random
import re

import pytest

from kasr_cli.text.numerals import native, sino
from kasr_cli.text.read_aloud import read_aloud
from tests.helpers import cases, random_hangul

READINGS = """
13시 5분, 09시 05분, 0시 = 십삼 시 오 분 아홉 시 오 분 영 시
24시간 동안 3시간 = 이십사 시간 동안 세 시간
오후 3:30에 12:00 9:05:07 = 오후 세 시 삼십 분에 열두 시 아홉 시 오 분 칠 초
2:1로, 3대 1 = 이 대 일로 삼 대 일
2024-06-10 = 이천이십사 년 유월 십 일
2024. 10. 3. = 이천이십사 년 시월 삼 일
02-123-4567, 1588-1234 = 공이 일이삼 사오육칠 일오팔팔 일이삼사
+82-10-1234-5678 = 플러스 팔이 일공 일이삼사 오육칠팔
119에 신고, 007 = 일일구에 신고 공공칠
3~4명이 = 세 명에서 네 명이
3-4명 = 세 명에서 네 명
10~20% = 십에서 이십 퍼센트
6~10월 = 유월에서 시월
1~2만 원 = 일에서 이만 원
2/3컵 = 삼분의 이 컵
$100, ₩5,000, $3만 = 백 달러 오천 원 삼만 달러
6·25 전쟁, 3·1절, 5.18 민주화, 10·26 = 육이오 전쟁 삼일절 오일팔 민주화 십이육
MP3, 5G, B2층, R&D, U.S.A. = 엠피쓰리 파이브지 비이 층 알앤디 유에스에이
iPhone 15, don't = iPhone 십오 don't
제3장, 3장 = 제삼 장 세 장
1째 2째 13째 11번째 = 첫째 둘째 열셋째 열한 번째
3번 출구, 3번 말했다, 3번지 = 삼 번 출구 세 번 말했다 삼 번지
20대, 차 3대를 = 이십 대 차 세 대를
5달러, 5달, 3개국, 2시즌, 3조각 = 오 달러 다섯 달 삼 개국 이 시즌 세 조각
101명 120명 0개 99마리 1.5개 = 백한 명 백이십 명 영 개 아흔아홉 마리 일 점 오 개
1만 2천 개, 1조, 11만 = 만 이천 개 일조 십일만
100010000 = 일억 일만
1.2.3, .5, 0.05 = 일 점 이 점 삼 영 점 오 영 점 영오
20km~30km, 1.5kg-2kg = 이십 킬로미터에서 삼십 킬로미터 일 점 오 킬로그램에서 이 킬로그램
15번 승강장, 4번 타자로서, 3번 눌러 = 십오 번 승강장 사 번 타자로서 삼 번 눌러
하루 2번 복용, 3번 방문했다, 2번 연속 = 하루 두 번 복용 세 번 방문했다 두 번 연속
어른 2분, 3분이 지났다, 손님 5분 뒤에 = 어른 두 분 삼 분이 지났다 손님 오 분 뒤에
1.5시간 운동, 1/3 절약, 2.5 절감 = 일 점 오 시간 운동 삼분의 일 절약 이 점 오 절감
고객님 10분만, 손님 5분이면 = 고객님 십 분만 손님 오 분이면
1번 가자, 주 3번 운동, 에어컨 2대 설치 = 한 번 가자 주 세 번 운동 에어컨 두 대 설치
벨을 2번 눌렀다, 1번과 2번, 2번이 정답 = 벨을 두 번 눌렀다 일 번과 이 번 이 번이 정답
2번 승강장에서, 경기 3대 도시 = 이 번 승강장에서 경기 삼 대 도시
3할 5푼, 합계는 114입니다, 제2주차장 = 삼 할 오 푼 합계는 백십사입니다 제이 주차장
2시더라고, cctv2대, 오후 7pm, 8인데요 = 두 시더라고 cctv두 대 오후 일곱 시 팔인데요
오후 2시~오후 4시 = 오후 두 시에서 오후 네 시
3시 50분께 = 세 시 오십 분께
5대 영양소, 차 2대 주차, 3대째 = 오 대 영양소 차 두 대 주차 세 대째
05학번, 비밀번호 1234, 번호 1500개 = 공오 학번 비밀번호 일이삼사 번호 천오백 개
4.19 혁명, 6.13 지방선거, 2/4분기 = 사일구 혁명 육일삼 지방선거 이사분기
몇 km, km당, 30명/km², ps4 = 몇 킬로미터 킬로미터당 서른 명 제곱킬로미터 피에스포
2+1, 1+1=2, 10:30am, Ⅲ장 ③을 = 투 플러스 원 일 플러스 일 이 오전 열 시 삼십 분 삼 장 삼을
2만여명, 30여의, 10여성 = 이만여 명 삼십여의 십 여성
1이죠 3인데 2면 중3이라서 = 일이죠 삼인데 이 면 중삼이라서
3을 7이 = 삼을 칠이
36.5℃ 84㎡ 3m² 3만km = 삼십육 점 오 도 팔십사 제곱미터 삼 제곱미터 삼만 킬로미터
2개주세요, 10살때, 9시뉴스, 3개국 = 두 개 주세요 열 살때 아홉 시뉴스 삼 개국
3시30분, 3박4일, 2024년10월6일 = 세 시 삼십 분 삼 박 사 일 이천이십사 년 시월 육 일
2-1로 이겼다, 12-3번지 = 이 대 일로 이겼다 십이 다시 삼 번지
10-20%, 1990-1995, 500-1000 = 십에서 이십 퍼센트 천구백구십에서 천구백구십오 오백에서 천
09:00-18:00, 1월-3월, 3시~5시 = 아홉 시에서 십팔 시 일 월에서 삼 월 세 시에서 다섯 시
좋아요~ 1번 = 좋아요 한 번
2,3명, 3:30분 = 두세 명 세 시 삼십 분
10/6(월) = 시월 육 일 월
-3~5도, 20여 명 = 영하 삼 도에서 오 도 이십여 명
60km/h, 시속 60km/h = 시속 육십 킬로미터 시속 육십 킬로미터
-3.5, 1+1 = 마이너스 삼 점 오 원 플러스 원
"""


@pytest.mark.parametrize(("text", "accepted"), cases("reading.tsv"))
def test_the_cases(text, accepted):
    assert read_aloud(text).replace(" ", "") in accepted.replace(" ", "").split("|")


@pytest.mark.parametrize("line", READINGS.strip().splitlines())
def test_their_kinds(line):
    text, reading = line.split(" = ")
    assert read_aloud(text) == reading


def value_of(words):
    total = group = digit = 0
    for letter in words.replace(" ", ""):
        if letter in "십백천":
            group, digit = group + (digit or 1) * 10 ** ("십백천".index(letter) + 1), 0
        elif letter in "만억조경":
            total += (group + digit or 1) * 10_000 ** ("만억조경".index(letter) + 1)
            group = digit = 0
        else:
            digit = "영일이삼사오육칠팔구".index(letter)
    return total + group + digit


def test_a_sino_korean_numeral_reads_back_as_its_number():
    chance = random.Random(0)
    for _ in range(3000):
        number = int("".join(chance.choices("0001159", k=chance.randint(1, 20))))
        assert value_of(sino(number)) == number
        assert not re.search("일[십백천]", sino(number))
        assert read_aloud(f"{number:,}원") == f"{sino(number)} 원"


def test_native_numerals_all_differ():
    assert len({native(number) for number in range(1000)}) == 1000


def test_no_digit_is_left_and_plain_hangul_is_untouched():
    chance = random.Random(0)
    parts = [*"0011234569.,:-~/·+% ", "kg", "A", "$", "개", "월", "만", "제", "째", "9" * 5000, "٣"]
    for _ in range(2000):
        text = "".join(chance.choices(parts, k=chance.randint(1, 10)))
        assert not re.search("[0-9%]", read_aloud(text)), text
        words = random_hangul(chance)
        assert read_aloud(words) == words


def test_the_command_reads_ksponspeechs_spelling_side(kasr):
    line = "b/ (3시)/(세 시)에\r\n\r\n１２명\r\n".encode("cp949")
    outcome = kasr("normalize", "--corpus=ksponspeech", "--read-aloud", stdin=line)
    assert outcome.out == "세 시에\n\n열두 명\n"


@pytest.mark.parametrize(("text", "accepted", "kind"), cases("reading-everyday.tsv"))
def test_everyday_numbers(text, accepted, kind):
    assert read_aloud(text) in accepted.split("|")
