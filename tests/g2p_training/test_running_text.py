"""The junctures that training finds for running text, with the real analyser."""

import pytest

from kasr_cli.g2p.consonants import Juncture
from kasr_cli.g2p.kinds import Target
from kasr_cli.g2p.korean import open_choices, pronounce
from kasr_cli.g2p_training.data import TrainingData
from kasr_cli.g2p_training.running_text import RunningText
from kasr_cli.utils.errors import UserError
from tests.helpers import write

pytestmark = pytest.mark.slow

TABLE = """
철도:철또 수가:수까 평가:평까 호수:호쑤|호수 공부:공부 방법:방법 집안:지반 매력:매력
옮기다:옴기다 모질다:모질다
"""
SPOKEN = """
수가:수가 받으세요:바드세요 철도를:철또를 호수에:호수에 평가가:평까가 옮겼다:옴겯따
안고:안꼬 읽고:일꼬 올지도:올찌도 모질게:모질게 공부방법:공부방법 집안일:지반닐
매력있는:매려긴는
"""
TEXT = """
그럴 수가 없다. 선물을 받으세요.
철도를 따라 호수에 갔다.
좋은 평가가 나왔다. 짐을 옮겼다.
아이를 안고 책을 읽고 신발을 신는다.
비가 올지도 모르니 읽을 책을 챙겨라.
그렇게 모질게 말하지 마라.
새로운 공부 방법을 찾는다. 집안 일이 많다.
매력있는 사람이 과학적으로 말한다.
"""


@pytest.fixture(scope="module")
def junctures(tmp_path_factory):
    rows = (row.split(":") for row in TABLE.split())
    table = {word: [(one,) for one in prons.split("|")] for word, prons in rows}
    return RunningText([write(tmp_path_factory.mktemp("text") / "a", TEXT * 3)]).junctures(table)


@pytest.mark.parametrize("pair", SPOKEN.split())
def test_inside_a_word(junctures, pair):
    word, spoken = pair.split(":")
    inside = junctures[word][:-1]
    assert all(
        one is not None or len(x) == 1 for one, x in zip(inside, open_choices(word), strict=True)
    )
    assert "".join(map(str, pronounce([word], [x or Juncture.PLAIN for x in inside]))) == spoken


def test_only_the_adnominal_ending_tenses_the_next_word(junctures):
    assert {word for word, own in junctures.items() if own[-1] is Juncture.TENSE} == {
        "그럴",
        "읽을",
    }


def test_a_noun_that_the_table_lacks_is_not_guessed(junctures):
    assert junctures["신발을"][0] is None


def test_a_common_word_keeps_its_second_pronunciation(tmp_path):
    train, dev = write(tmp_path / "t", "검열\t검녈|거멸\n"), write(tmp_path / "d", "공부\t공부\n")
    data = TrainingData(Target.JUNCTURES, train, dev, [write(tmp_path / "a", "심한 검열\n" * 200)])
    rows = [x.targets[0] for x in data.examples(data.symbols()) if x.word == "검열"]
    second, first = sorted(sum(row / row.sum() for row in rows) / len(rows))[-2:]
    assert 0.3 < second < 0.4 < first


def test_a_text_without_korean_is_refused(tmp_path):
    with pytest.raises(UserError, match="No Korean word"):
        RunningText([write(tmp_path / "a", "one two\n" * 5)])
