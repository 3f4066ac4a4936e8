import numpy as np
import pytest
import torch

from kasr_cli.models.config import TransducerConfig
from kasr_cli.models.ctc import Targets
from kasr_cli.models.transducer import TransducerHead
from kasr_cli.runtime.torch_network import TorchTransducer
from kasr_cli.search.transducer import TransducerBeamSearch, TransducerGreedySearch
from tests.search.helpers import search_in_pieces

VARIANTS = [
    {},
    {"predictor": {"context": 1, "width": 6}},
    {"predictor": {"context": 3, "width": 6}, "joint": "concatenate"},
    {"predictor": {"type": "lstm", "width": 6}},
]


def build(units=3, **changes):
    torch.manual_seed(0)
    config = TransducerConfig(**{"width": 8, "ctc_weight": 0, **changes})
    head = TransducerHead(config, width=4, units=units).eval()
    head.joint.output.weight.data *= 4
    return head


def log_probability(head, frames, labels):
    targets = Targets(torch.tensor([[*labels, 0]]), torch.tensor([len(labels)]))
    return -head.loss(torch.from_numpy(frames[None]), torch.tensor([len(frames)]), targets).item()


@pytest.mark.parametrize("changes", VARIANTS, ids=str)
def test_a_wide_beam_gives_every_text_the_probability_that_training_gives_it(changes):
    head, random = build(**changes), np.random.default_rng(0)
    frames = random.normal(size=(4, 4)).astype(np.float32)
    found = search_in_pieces(TransducerBeamSearch(TorchTransducer(head), 1, 100), frames, random)
    assert len(dict(found)) == len(found) == 1 + 2 + 4 + 8 + 16
    assert sum(np.exp(score) for _, score in found) == pytest.approx(1)
    for labels, score in found:
        assert score == pytest.approx(log_probability(head, frames, labels), abs=1e-4)


def test_with_several_symbols_a_frame_it_sums_the_standard_lattice():
    head, random = build(alignments="standard"), np.random.default_rng(0)
    frames = random.normal(size=(2, 4)).astype(np.float32)
    found = search_in_pieces(TransducerBeamSearch(TorchTransducer(head), 3, 200), frames, random)
    assert max(len(labels) for labels, _ in found) == 6
    # No alignment of a shorter text meets the limit.
    short = [hypothesis for hypothesis in found if len(hypothesis.labels) < 3]
    assert len(short) == 7
    for labels, score in short:
        assert score == pytest.approx(log_probability(head, frames, labels), abs=1e-4)


@pytest.mark.parametrize("changes", VARIANTS, ids=str)
def test_greedy_search_is_a_beam_of_one_however_the_frames_are_cut(changes):
    network, random = TorchTransducer(build(units=4, **changes)), np.random.default_rng(0)
    for _ in range(10):
        frames = random.normal(size=(20, 4)).astype(np.float32)
        (greedy,) = search_in_pieces(TransducerGreedySearch(network, 1), frames, random)
        (beam,) = search_in_pieces(TransducerBeamSearch(network, 1, 1), frames, random)
        assert greedy.labels == beam.labels
        assert greedy.score == pytest.approx(beam.score, abs=1e-3)


@pytest.mark.parametrize("max_symbols", [1, 3])
def test_a_frame_gives_at_most_max_symbols(max_symbols):
    head, random = build(), np.random.default_rng(0)
    head.joint.output.bias.data[0] = -100
    search = TransducerGreedySearch(TorchTransducer(head), max_symbols)
    ((labels, _),) = search_in_pieces(search, np.ones((5, 4), np.float32), random)
    assert len(labels) == 5 * max_symbols


def test_greedy_search_and_a_beam_of_one_mark_the_same_frames():
    network, random = TorchTransducer(build(units=4)), np.random.default_rng(0)
    frames = random.normal(size=(30, 4)).astype(np.float32)
    greedy, beam = (
        search.spans(search_in_pieces(search, frames, random)[0].labels)
        for search in (TransducerGreedySearch(network, 1), TransducerBeamSearch(network, 1, 1))
    )
    assert 0 < len({mark.start for mark in greedy}) == len(greedy) < 30
    np.testing.assert_allclose(greedy, beam, atol=1e-4)
