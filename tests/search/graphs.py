"""Small graphs, and scores that spell their phones. `make test-k2` runs this for its cases."""

import json
import sys
from pathlib import Path

import kaldifst
import numpy as np
from scipy.special import log_softmax

from kasr_cli.lang.folder import load_units
from kasr_cli.lang.kinds import TokenKind, UnitKind
from kasr_cli.search.graph import DecodingGraph
from kasr_cli.stages.graph import make_graph
from kasr_cli.stages.lm import splitter
from tests.helpers import lang_of, write_lm

# 같이 and 가치 sound alike, as do 낫 and 낮, and 국 begins 국물.
TEXTS = ["같이 먹는 국물", "가치 있는 국", "낫 놓고 밟다", "낮 동안 신라 문고리", "TV 솜이불 3개"]


def build(folder, kind):
    lang_of(TEXTS, folder / "lang", UnitKind.PHONE)
    write_lm(TEXTS, splitter(kind, None), 3, 999, folder / "lm")
    make_graph(folder / "lang", folder / "lm", folder / "graph")
    return load_units(folder / "lang"), DecodingGraph(folder / "graph", None)


def scores_of(labels, units, chance, noise=1.0):
    path = [unit for label in labels for unit in (*[label] * chance.integers(1, 3), 0)]
    scores = 12 * np.eye(len(units))[path] + chance.normal(0, noise, (len(path), len(units)))
    return log_softmax(scores, axis=1)


def write_cases(folder):
    cases, chance = [], np.random.default_rng(0)
    for kind in (TokenKind.SYLLABLE, TokenKind.WORD):
        units, graph = build(folder / kind, kind)
        found = []
        for text in [*TEXTS, "국 동안 국물"]:
            scores, search = (
                scores_of(units.encode(text), units, chance),
                graph.start(np.copy, 1, 0),
            )
            search.advance(scores)
            found.append([scores.tolist(), *search.hypotheses()[0]])
        cases.append(
            [kaldifst.StdVectorFst.read(str(folder / kind / "graph/HLG.fst")).to_str(), found]
        )
    (folder / "cases.json").write_text(json.dumps(cases))


if __name__ == "__main__":
    write_cases(Path(sys.argv[1]))
