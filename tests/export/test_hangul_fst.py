"""`hangul.fst`, in the library that sherpa-onnx runs it with."""

import random

import kaldifst
import pytest

from kasr_cli.export.hangul_fst import write_hangul_fst
from kasr_cli.lang.kinds import UnitKind
from kasr_cli.lang.units import learn_units
from kasr_cli.text.hangul import decompose


@pytest.fixture(scope="module")
def rule(tmp_path_factory):
    write_hangul_fst(path := tmp_path_factory.mktemp("rule") / "hangul.fst")
    return kaldifst.TextNormalizer(str(path))


def test_it_writes_every_syllable(rule):
    text = "".join(map(chr, range(ord("가"), ord("힣") + 1)))
    assert rule(decompose(text)) == text


def test_it_drops_unknown_units(rule):
    assert rule(decompose("<unk> 아이 <unk> TV<unk>")) == "아이 TV"


def test_it_agrees_with_kasr_on_any_sequence_of_units(rule):
    units, rng = learn_units(UnitKind.JAMO, ["Az 09 é 韓"], 0), random.Random(0)
    choices = [*range(2, len(units)), *[units.ids["▁"]] * 10]
    for _ in range(500):
        ids = rng.choices(choices, k=rng.randrange(20))
        joined = "".join(units.symbols[i] for i in ids).replace("▁", " ")
        assert rule(joined) == units.decode(ids)
