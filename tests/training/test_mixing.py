from collections import Counter

import numpy as np
import pytest

from kasr_cli.audio.augmenter import Augmenter
from kasr_cli.lang.folder import load_units
from kasr_cli.training import batches
from kasr_cli.training.config import Config
from kasr_cli.training.examples import read_examples
from kasr_cli.training.sampler import mix
from tests.helpers import kaldi_folder


@pytest.fixture(scope="module")
def corpora(kasr, small, tmp_path_factory):
    """The small set, and ten short utterances."""
    work = tmp_path_factory.mktemp("other")
    kasr(
        "prepare",
        "kaldi",
        kaldi_folder(work / "train", {f"x{n}": "가" for n in range(10)}, 0.5),
        work,
    )
    kasr("features", work / "cuts_train.jsonl.gz", work / "fbank.jsonl")
    return [small.features, work / "fbank.jsonl"]


def test_weights_share_out_the_hours_and_each_corpus_is_gone_through_evenly(small, corpora):
    examples, _ = read_examples(corpora, load_units(small.lang), Config())
    drawn = [at for epoch in range(1, 21) for at in mix(examples, [3, 1], 0, epoch)[0]]
    seconds = np.bincount(
        [examples[at].corpus for at in drawn], [examples[at].row.duration for at in drawn]
    )
    assert seconds / 20 == pytest.approx(
        np.array([0.75, 0.25]) * sum(x.row.duration for x in examples), rel=0.02
    )
    turns = Counter(drawn)
    for own in (range(40), range(40, 50)):
        assert np.ptp([turns[at] for at in own]) <= 1


def test_an_utterance_that_comes_twice_in_an_epoch_is_augmented_anew(small, corpora):
    config = Config(training={"weights": [1, 1]}, augment={"frequency_warp": 0.1})
    examples, _ = read_examples(corpora, load_units(small.lang), config)
    epoch = batches.Epoch(examples, config, Augmenter(config.augment.audio, 0), 1)
    parts = [part for number in range(len(epoch)) for part in epoch.parts(number)]
    heard = [
        x[:50].sum().item()
        for part in parts
        for name, x in zip(part.ids, part.features, strict=True)
        if name == "x0"
    ]
    assert len(set(heard)) == len(heard) > 3


def test_a_subset_has_its_hours_and_lies_within_a_larger_one_whatever_the_seed(small):
    def subset(seconds, seed):
        config = Config(training={"hours": seconds / 3600, "seed": seed})
        return {
            x.row.id: x.row.duration
            for x in read_examples([small.features], load_units(small.lang), config)[0]
        }

    assert 30 <= sum(subset(30, 0).values()) < 35
    assert subset(30, 0).keys() < subset(60, 1).keys()
    assert len(subset(9999, 0)) == 40


def test_weights_must_match_the_manifests(kasr, train_command, corpora, tmp_path):
    command = train_command(tmp_path / "exp", "training.weights=2,1")
    assert "2 numbers, for 1" in kasr.refuses(*command)
    kasr(*command, "--train", corpora[1])


def test_a_step_that_is_not_finite_is_skipped_and_its_utterance_named(
    kasr, train_command, tmp_path, monkeypatch
):
    load = batches.load_features
    monkeypatch.setattr(
        batches,
        "load_features",
        lambda row, kind: load(row, kind) * (np.nan if row.id == "m5-004" else 1),
    )
    assert kasr(*train_command(tmp_path)).err.count("not finite for m5-004.\n") == 2
    assert "not finite for m5-004\n" in (tmp_path / "train.log").read_text()
