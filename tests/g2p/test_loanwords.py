import random
import re

import pytest

from kasr_cli.g2p.exported import shipped_student
from kasr_cli.g2p.kinds import Language
from kasr_cli.g2p.loanwords import in_hangul

# By article. Most words are the orthography's own examples.
EXAMPLES = """
gap G AE P 갭, cat K AE T 캣, book B UH K 북, apt AE P T 앱트, setback S EH T B AE K 셋백,
stamp S T AE M P 스탬프, cape K EY P 케이프, part P AA R T 파트, apple AE P AH L 애플,
mattress M AE T R IH S 매트리스, sickness S IH K N IH S 시크니스,
bulb B AH L B 벌브, zigzag Z IH G Z AE G 지그재그, signal S IH G N AH L 시그널,
jazz JH AE Z 재즈, graph G R AE F 그래프, thrill TH R IH L 스릴, bathe B EY DH 베이드,
flash F L AE SH 플래시, shrub SH R AH B 슈러브, shark SH AA R K 샤크, fashion F AE SH AH N 패션,
shopping SH AA P IH NG 쇼핑, shoe SH UW 슈, shim SH IH M 심, vision V IH ZH AH N 비전,
keats K IY T S 키츠, odds AA D Z 오즈, switch S W IH CH 스위치, bridge B R IH JH 브리지,
hitchhike HH IH CH HH AY K 히치하이크, virgin V ER JH IH N 버진,
corn K AO R N 콘, ink IH NG K 잉크, hanging HH AE NG IH NG 행잉,
hotel HH OW T EH L 호텔, slide S L AY D 슬라이드, film F IH L M 필름, hamlet HH AE M L IH T 햄릿,
house HH AW S 하우스, oil OY L 오일, boat B OW T 보트, tower T AW ER 타워,
word W ER D 워드, woe W OW 워, wag W AE G 왜그, wool W UH L 울, twist T W IH S T 트위스트,
penguin P EH NG G W IH N 펭귄, whistle HH W IH S AH L 휘슬, quarter K W AO R T ER 쿼터,
yard Y AA R D 야드, yellow Y EH L OW 옐로, year Y IH R 이어, union Y UW N Y AH N 유니언,
store S T AO R 스토어, camera K AE M ER AH 캐머라, cute K Y UW T 큐트
"""


@pytest.mark.parametrize("example", EXAMPLES.split(","), ids=lambda text: text.split()[0])
def test_the_orthography(example):
    word, *phones, hangul = example.split()
    assert in_hangul(word, phones) == hangul


def test_any_phones_of_the_english_student_become_hangul():
    chance, phones = random.Random(0), shipped_student(Language.ENGLISH).symbols.phones
    for _ in range(5000):
        said = chance.choices(phones, k=chance.randint(1, 6))
        assert re.fullmatch("[가-힣]+", in_hangul(chance.choice(["o", "table", "via"]), said)), said
