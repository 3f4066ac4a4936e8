import kaldi_decoder
import kaldifst
import numpy as np
import pytest

from kasr_cli.export.ctc_graph import write_ctc_graph
from kasr_cli.lang.kinds import TokenKind, UnitKind
from kasr_cli.lang.ngram_model import NgramModel
from kasr_cli.lang.units import BLANK_ID, learn_units
from kasr_cli.stages.lm import estimate_lm, splitter
from kasr_cli.text.hangul import decompose

TEXTS = ["사과 두 개", "사과 세 개 주세요", "아이가 사과를 먹어요"]


@pytest.mark.parametrize("kind", [UnitKind.JAMO, UnitKind.SYLLABLE])
@pytest.mark.parametrize("text", [*TEXTS, "두 아이 주세요", "개 콩"])
def test_a_path_costs_what_kasrs_search_adds(tmp_path, kind, text):
    units, split = learn_units(kind, [*TEXTS, "콩"], 0), splitter(TokenKind(kind), None)
    ngrams = estimate_lm(TEXTS, split, 3, 999)
    write_ctc_graph(ngrams, units, 0.7, 0.1, tmp_path / "graph")
    graph = kaldifst.StdVectorFst.read(str(tmp_path / "graph"))
    frames = [BLANK_ID]
    for at, unit in enumerate(units.encode(text)):
        is_known = units.symbols[unit] in ngrams.symbols
        frames += [unit] * (1 + at % 3 * is_known) + [BLANK_ID] * (at % 2)
    decoder = kaldi_decoder.FasterDecoder(graph, kaldi_decoder.FasterDecoderOptions(beam=50))
    decoder.decode(kaldi_decoder.DecodableCtc(99 * (np.eye(len(units), dtype="f")[frames] - 1)))
    _, inputs, _, cost = kaldifst.get_linear_symbol_sequence(decoder.get_best_path()[1])
    assert [label - 1 for label in inputs] == frames
    expected = 0.7 * NgramModel(ngrams).sentence_score(split(text)) + 0.1 * len(decompose(text))
    assert -cost.value1 == pytest.approx(expected, abs=0.03)
