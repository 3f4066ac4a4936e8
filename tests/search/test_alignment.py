import itertools

import numpy as np
import torch
from torchaudio.functional import forced_align

from kasr_cli.search.alignment import align, viterbi
from tests.search.helpers import collapse, random_log_probs


def test_marks_are_those_of_the_likeliest_path():
    random = np.random.default_rng(0)
    for _ in range(30):
        log_probs, best = random_log_probs(random, 5, 3), {}
        paths = itertools.product(range(3), repeat=5)
        for path in sorted(paths, key=lambda path: log_probs[range(5), path].sum()):
            best[collapse(path)] = path
        for labels, path in best.items():
            runs = [
                list(run) for unit, run in itertools.groupby(range(5), path.__getitem__) if unit
            ]
            expected = [(run[0], run[-1] + 1, log_probs[run, path[run[0]]].max()) for run in runs]
            assert list(align(log_probs, labels)) == expected
    assert align(log_probs, (1, 1, 1, 1)) == ()


def test_the_path_is_torchaudios():
    random = np.random.default_rng(1)
    for _ in range(30):
        log_probs, labels = random_log_probs(random, 40, 5), random.integers(1, 5, 12).tolist()
        path = np.zeros(40, int)
        for label, frames in zip(labels, viterbi(log_probs, tuple(labels)), strict=True):
            path[frames] = label
        expected, _ = forced_align(torch.tensor(log_probs)[None], torch.tensor([labels]))
        assert path.tolist() == expected[0].tolist()
