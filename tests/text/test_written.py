import random
import subprocess
import sys
import unicodedata
from decimal import Decimal

import pytest

from kasr_cli.text.numerals import native, sino
from kasr_cli.text.read_aloud import read_aloud
from kasr_cli.text.written import GRAMMAR, write_numbers
from local.written.measure import value
from tests.helpers import ROOT, random_hangul

WRITTEN = """
삼만 오천 원 = 35,000원
가격은삼만오천원입니다 = 가격은35,000원입니다
만 원, 백만 원, 일억 이천만 원, 삼억원 = 10,000원, 100만 원, 1억 2,000만 원, 3억 원
이천 이십 사 년 시월 삼 일 = 2024년 10월 3일
유월 십일, 오월 오일, 시월 이십일 일 = 6월 10일, 5월 5일, 10월 21일
사 일부터 삼십일 일 부로 = 4일부터 31일 부로
구십 일 만에, 삼 일 후 = 90일 만에, 3일 후
오후 두시반, 열두 시 이 분, 두 시간 삼십 분 = 오후 2시 반, 12시 2분, 두 시간 30분
공일공일이삼사오육칠팔로 = 010-1234-5678로
공이에 일이삼에 사오육칠, 일오팔팔 일이삼사, 일일구에 = 02-123-4567, 1588-1234, 119에
삼 점 일사, 영 점 오 퍼센트, 삼십육점오도 = 3.14, 0.5%, 36.5도
백 점이다, 이 점 영팔이며 = 100점이다, 2.08이며
오십 프로, 오 킬로그램, 팔십사 제곱미터 = 50%, 5kg, 84m²
영하 사 점 육 도에서, 마이너스 십 도 = 영하 4.6도에서, -10도
스물다섯 살, 열 두 명, 백한 명, 스무 번째 = 25살, 12명, 101명, 20번째
만 오 세, 만육 세, 만 육천에서 = 만 5세, 만 6세, 16,000에서
제이 차 세계대전, 삼분의 이, 삼 대 일 = 제2차 세계대전, 3분의 2, 3 대 1
이 분 동안, 이 년 전, 이 인분 = 2분 동안, 2년 전, 2인분
“삼만 오천원짜리옷” = “35,000원짜리옷”
이십 대 이 여성, 백 점 이 학생 = 20대 이 여성, 100점 이 학생
일 남 이 녀, 일부터 육까지 = 1남 2녀, 1부터 6까지
팔 일 경기, 지난 이 일, 이 일에서 삼 일 = 8일 경기, 지난 2일, 2일에서 3일
삼조원, 천구백사 조회 = 3조 원, 1904 조회
팔십이 넘으신, 사십일 동안 = 80이 넘으신, 40일 동안
삼사 년, 이 삼 일 = 3~4년, 2~3일
오십이에요, 육십이요, 사 점 삼이야, 일이삼칠이에요 = 50이에요, 60이요, 4.3이야, 1237이에요
공삼일 칠팔구 일이삼육이에요 = 031-789-1236이에요
공일공 일이삼 사오육칠 이 번호로 = 010-123-4567 이 번호로
공일공 일이삼사 오육칠팔번으로 = 010-1234-5678번으로
계좌번호 일일공 이삼사 오육칠팔구공 = 계좌번호 110-234-567890
이십여 만 명, 백여 만 원 = 20여만 명, 100여만 원
사 점 오 만점에, 만 십팔 살, 삼 점 이십오 프로 = 4.5 만점에, 만 18살, 3.25%
삼십일 정도, 주 오 일 일 해요 = 30일 정도, 주 5일 일 해요
오천 원이거든요, 세 시잖아, 오만 원이구요 = 5,000원이거든요, 3시잖아, 50,000원이구요
백일 동 천이백삼 호, 삼 학년 이 반, 구오 년생 = 101동 1203호, 3학년 2반, 95년생
일쩜오 리터, 이공이사 년 = 1.5L, 2024년
팔천 서른여섯 명에서, 구천 세 명, 천 이백여 명도 = 8,036명에서, 9,003명, 1,200여 명도
삼십 일 개막한, 이십 일 명동에서, 삼십오 개막식 = 30일 개막한, 20일 명동에서, 35 개막식
열세 명이나되는, 팔 퍼센트증가, 오 분정도합니다 = 13명이나되는, 8%증가, 5분정도합니다
조회 수 백이십육만 회, 새벽한 시 이십 분 = 조회 수 126만 회, 새벽1시 20분
평점 칠 점이 적당, 평점칠 점 오 = 평점 7점이 적당, 평점7.5
육십이라는 = 60이라는
"삼천 원"이요. (오천 원) = "3,000원"이요. (5,000원)
"""
UNCHANGED = """
이 사람|이 분이|사장|천사|만일|구조|일이 많다|네 말|한 번|두 사람|열 명|한 시간 반|한 시도|이번 일
사회 사원 구원 공원 영원|오이 사이 이사 일일이|백조 천장 만점 만세 십자가|팔 수 있다|사 주세요
오일을 넣고|만원 버스|천만에요|이만 가볼게요|이천에 산다|오만 가지|제일 좋아|제일 위에|제사 중에
제천 국제|이월 상품|이 일을 어쩌나|이 세 가지|이 점이 문제가|이 점 이해해 주세요|이 프로 재밌다
이 조건은|이 조사를|이 만화는|이 기간|이 부작용은|이 위에는|구조이다|구분하다|십분 이해|만한 곳이다
이 만한 명작|백두대간이|오십시오|만일 개가|수 백 명|몇 천 원|3 만 원|이삼십 명|사이사이|오오오오
삼을 수 있다
수백 만 명|이삼십 만 원|삼 사십 분|삼만 몇천 원|이십 몇 년|십 수 년|오 오 오|오이구이|이사일이
이 세트로|이 도움은|이 회는|이 차 사고 싶어요|이 일 오후에|일일이 전화했어요|이만 회의를
집 팔 일 없어|제일 차가 좋다
일만 가지고|오 선생은|이 주전자는|일층 더
"""


@pytest.mark.parametrize("row", WRITTEN.strip().splitlines())
def test_written_forms(row):
    spoken, written = row.split(" = ")
    assert write_numbers(spoken) == written


@pytest.mark.parametrize("text", UNCHANGED.strip().replace("\n", "|").split("|"))
def test_words_that_look_like_numbers_stay(text):
    assert write_numbers(text) == text


def respaced(text, chance):
    return "".join(
        letter + " " * (chance.random() < 0.3) for letter in text.replace(" ", "")
    ).strip()


def test_an_amount_keeps_its_value_in_any_spacing():
    chance = random.Random(0)
    for _ in range(1000):
        number = round(int(10 ** chance.uniform(3, 15)), -chance.randrange(3)) + 110
        counter = chance.choice(["원", "달러", "명"])
        spoken = respaced(sino(number), chance) + chance.choice(["", " "]) + counter
        written = write_numbers(f"모두 {spoken}입니다")
        amount = written.removeprefix("모두 ").removesuffix(f"{counter}입니다").strip()
        assert set(amount) <= set("0123456789, 조억만"), spoken
        assert value(amount) == number, spoken


def test_what_is_read_aloud_comes_back():
    chance = random.Random(0)
    for _ in range(300):
        number = chance.randrange
        for text in (
            f"{number(1900, 2100)}년 {number(1, 13)}월 {number(1, 32)}일에",
            f"{number(1, 24)}시 {number(1, 60)}분",
            f"010-{number(10000):04}-{number(10000):04}",
            f"{Decimal(number(1, 100000)) / 1000}%",
            f"{number(11, 100)}마리를",
        ):
            assert write_numbers(read_aloud(text)) == text


def test_small_native_counts_stay_in_words():
    assert all(write_numbers(text := f"{native(n)} 개") == text for n in range(1, 11))


def test_any_other_text_passes_through():
    chance = random.Random(0)
    for _ in range(200):
        text = random_hangul(chance) + chance.choice(["", " é😀漢", " <a>[b]\\", "…"])
        assert write_numbers(text) == text
    assert write_numbers("") == ""


def test_the_command(kasr):
    lines = unicodedata.normalize("NFD", "u1  삼만\t오천 원이요?\r\nu2\r\n").encode()
    assert kasr("normalize", "--written", "--keep-ids", stdin=lines).out == "u1 35,000원이요?\nu2\n"
    assert "undoes" in kasr.refuses("normalize", "--written", "--read-aloud")


def test_the_shipped_file_is_the_compiled_grammar(tmp_path):
    pytest.importorskip("pynini")
    command = [sys.executable, "-m", "local.written.grammar", tmp_path / "written.fst"]
    subprocess.run(command, cwd=ROOT, check=True)
    assert (tmp_path / "written.fst").read_bytes() == GRAMMAR.read_bytes()
