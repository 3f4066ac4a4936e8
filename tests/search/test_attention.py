import itertools
from functools import partial

import numpy as np
import pytest
import torch
from scipy.special import logsumexp

from kasr_cli.models.attention_head import AttentionHead
from kasr_cli.models.config import AttentionConfig
from kasr_cli.runtime.torch_network import TorchAttentionDecoder, TorchCtc
from kasr_cli.search.attention import CtcPrefixScorer, beam_search, rescore
from tests.search.helpers import ctc_texts, random_log_probs

FRAMES = np.random.default_rng(0).normal(size=(4, 6)).astype(np.float32)
TEXTS = [text for length in range(5) for text in itertools.product([1, 2], repeat=length)]


@pytest.fixture
def head():
    torch.manual_seed(0)
    return AttentionHead(AttentionConfig(width=8, layers=2, heads=2), width=6, units=3).eval()


def mixed_scores(head, weight):
    own = dict(zip(TEXTS, TorchAttentionDecoder(head, FRAMES).score(TEXTS).tolist(), strict=True))
    by_ctc = ctc_texts(TorchCtc(head.ctc)(FRAMES))
    return {t: weight * by_ctc[t] + (1 - weight) * own[t] for t in by_ctc} if weight else own


@pytest.mark.parametrize("weight", [0, 0.3, 1])
def test_a_wide_beam_gives_every_text_its_teacher_forced_score(head, weight):
    found = beam_search(TorchAttentionDecoder(head, FRAMES), TorchCtc(head.ctc), FRAMES, 64, weight)
    assert dict(found) == pytest.approx(mixed_scores(head, weight), abs=1e-4)
    assert found == sorted(found, key=lambda hypothesis: -hypothesis.score)


def test_rescoring_ranks_ctcs_list_by_both_heads(head):
    search = partial(rescore, TorchAttentionDecoder(head, FRAMES), TorchCtc(head.ctc), FRAMES)
    assert dict(search(64, 0.3)) == pytest.approx(mixed_scores(head, 0.3), abs=1e-4)
    by_ctc, by_decoder = ([text for text, _ in search(6, weight)] for weight in (1, 0))
    assert by_ctc != by_decoder == sorted(by_ctc, key=mixed_scores(head, 0).get, reverse=True)


@pytest.mark.parametrize("weight", [0, 0.5])
@pytest.mark.parametrize("beam", [1, 2])
def test_a_decoder_that_never_ends_is_stopped(head, beam, weight):
    head.output.bias.data[0] = -1000
    found = beam_search(
        TorchAttentionDecoder(head, FRAMES), TorchCtc(head.ctc), FRAMES, beam, weight
    )
    assert 1 <= len(found) <= beam
    assert 2 <= len(found[0].labels) <= len(FRAMES)


def test_a_prefix_score_is_the_sum_over_the_texts_that_begin_so():
    random = np.random.default_rng(0)
    for _ in range(20):
        log_probs = random_log_probs(random, 5, 3)
        texts, scorer, prefix = ctc_texts(log_probs), CtcPrefixScorer(log_probs), ()
        for label in random.integers(1, 3, size=4).tolist():
            longer = [
                logsumexp([-np.inf, *(texts[t] for t in texts if t[: len(start)] == start)])
                for start in [(*prefix, 1), (*prefix, 2)]
            ]
            (scores,) = scorer.score(np.array([[0, 1, 2]]))
            assert scores.tolist() == pytest.approx([texts.get(prefix, -np.inf), *longer])
            scorer.extend(np.array([0]), np.array([label]))
            prefix += (label,)
