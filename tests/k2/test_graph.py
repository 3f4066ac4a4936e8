"""k2 must find kaldi-decoder's paths, in graphs that kasr builds in its own environment."""

import json
import subprocess
from pathlib import Path

import numpy as np
import pytest

from kasr_cli.search.k2_graph import K2Graph

ROOT = Path(__file__).parents[2]


def test_k2_finds_the_same_paths_and_scores(tmp_path):
    command = [ROOT / ".venv/bin/python", "-m", "tests.search.graphs", tmp_path]
    subprocess.run(command, cwd=ROOT, check=True)
    cases = json.loads((tmp_path / "cases.json").read_text())
    assert len(cases) == 2
    for text, utterances in cases:
        graph = K2Graph(text)
        for scores, labels, score in utterances:
            found = graph(np.array(scores, np.float32), 14, 3000)
            assert found == (labels, pytest.approx(score, abs=0.02))
