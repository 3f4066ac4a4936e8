from collections import Counter

import numpy as np
import pytest
import torch

from kasr_cli.audio.augmenter import Augmenter
from kasr_cli.audio.features import compute_features
from kasr_cli.audio.kinds import FeatureKind
from kasr_cli.lang.folder import load_units
from kasr_cli.models.config import StreamingConfig
from kasr_cli.training.augmentation import equalize, spec_augment_mask, warp_frequencies
from kasr_cli.training.batches import Epoch
from kasr_cli.training.config import Config, SpecAugmentConfig
from kasr_cli.training.distributed import DistributedContext
from kasr_cli.training.examples import read_examples
from kasr_cli.training.loader import load_steps
from kasr_cli.training.sampler import draw_chunk_ms, padded_length, plan_batches
from tests.helpers import hiss

AUGMENTATIONS = [
    {"audio": {"white": True, "speed": [0.9, 1.1]}},
    {"tempo": 0.3},
    {"frequency_warp": 0.1},
    {"spec_augment": {"frequency_masks": 3, "time_masks_per_second": 2}},
    {"silence": 1},
]


def test_an_epoch_holds_each_utterance_once_within_the_budget():
    frames = [*np.random.default_rng(0).integers(4, 1500, size=2000).tolist(), 9000]
    plan = plan_batches(frames, 6000, seed=0, epoch=1)
    assert sorted(index for batch in plan for index in batch) == list(range(len(frames)))
    sizes = [len(batch) * padded_length(max(frames[i] for i in batch)) for batch in plan]
    assert all(size <= 6000 or len(batch) == 1 for size, batch in zip(sizes, plan, strict=True))
    assert sum(frames) / sum(sizes) > 0.9
    assert plan == plan_batches(frames, 6000, seed=0, epoch=1)
    assert plan_batches(frames, 6000, 0, 2) != plan != plan_batches(frames, 6000, 1, 1)


def batches_of(epoch, workers=0):
    return [
        batch
        for (batch,) in load_steps(epoch, 0, DistributedContext(torch.device("cpu")), 1, workers)
    ]


def heard(small, number, augment, *, order=1, workers=0, **training):
    """Each utterance as the model gets it in an epoch."""
    config = Config(augment=augment, training=training)
    examples = read_examples([small.features], load_units(small.lang), config)[0][:8][::order]
    epoch = Epoch(examples, config, Augmenter(config.augment.audio, config.training.seed), number)
    return {
        name: batch.features.masked_fill(batch.masked, 0)[row, : batch.lengths[row]].tolist()
        for batch in batches_of(epoch, workers)
        for row, name in enumerate(batch.ids)
    }


@pytest.mark.parametrize("augment", AUGMENTATIONS, ids=str)
def test_augmentation_follows_from_seed_epoch_and_id(small, augment):
    first = heard(small, 1, augment)
    assert first == heard(small, 1, augment, order=-1, batch_seconds=5, workers=1)
    for other in (heard(small, 2, augment), heard(small, 1, augment, seed=1), heard(small, 1, {})):
        assert sum(first[name] != other[name] for name in first) >= 7


def test_clean_epochs_come_first(small):
    augment = {"clean_epochs": 1, **AUGMENTATIONS[0], **AUGMENTATIONS[3]}
    assert heard(small, 1, augment) == heard(small, 1, {}) != heard(small, 2, augment)


def test_silence_goes_around_the_speech_and_leaves_it_as_it_is(small):
    clean, padded = heard(small, 1, {}), heard(small, 1, {"silence": 1})
    for name, speech in clean.items():
        start = next(at for at in range(51) if padded[name][at : at + len(speech)] == speech)
        assert 0 <= len(padded[name]) - start - len(speech) <= 100


def test_chunk_sizes_are_drawn_in_their_shares():
    config = StreamingConfig(chunk_ms=[160, 640], whole_share=0.2)
    drawn = Counter(draw_chunk_ms(config, 0, step) for step in range(2000))
    assert drawn == pytest.approx({None: 400, 160: 800, 640: 800}, abs=70)
    assert {draw_chunk_ms(StreamingConfig(), 0, step) for step in range(20)} == {None}


def test_no_speed_makes_an_utterance_too_short_for_its_labels(small):
    config = Config(augment={"tempo": 0.5, "audio": {"speed": 2}})
    examples, _ = read_examples([small.features], load_units(small.lang), config)
    epoch = Epoch(examples, config, Augmenter(config.augment.audio, 0), 1)
    for batch in batches_of(epoch):
        scores = torch.zeros(batch.features.shape[1] // 4, len(batch.ids), 100)
        loss = torch.nn.functional.ctc_loss(
            scores, batch.labels, batch.lengths // 4, batch.label_lengths
        )
        assert loss.isfinite()


def test_spec_augment_hides_whole_bands_and_spans_within_their_widths():
    config = SpecAugmentConfig(
        frequency_masks=1, frequency_width=10, time_masks_per_second=1, time_width=12
    )
    random = np.random.default_rng(0)
    masks = [spec_augment_mask((100, 80), config, random) for _ in range(200)]
    for mask in masks:
        assert np.array_equal(mask, mask.all(axis=0) | mask.all(axis=1)[:, None])
    assert {mask.all(axis=0).sum() for mask in masks} == set(range(11))
    assert {mask.all(axis=1).sum() for mask in masks} == set(range(13))


def test_warping_keeps_the_order_and_the_ends_of_the_frequencies():
    random, bins = np.random.default_rng(0), np.arange(80, dtype=np.float32)[None]
    for _ in range(200):
        (warped,) = warp_frequencies(bins, 0.3, random)
        assert (np.diff(warped) >= 0).all()
        assert (warped[0], warped[-1]) == (0, 79)


def test_the_equalizer_changes_fbank_as_a_filter_of_so_many_decibels_would():
    random, fbank = np.random.default_rng(0), compute_features(hiss(), FeatureKind.FBANK)
    six_db = (compute_features(hiss() * 10 ** (6 / 20), FeatureKind.FBANK) - fbank).mean()
    changes = np.stack([equalize(fbank, 6, random) - fbank for _ in range(100)])
    assert np.abs(changes).max() == pytest.approx(six_db, rel=0.02)
    assert changes.std(axis=1).max() < 1e-4 < changes.std(axis=2).min()


def test_consistency_pairs_each_utterance_with_another_view_of_itself(small):
    config = Config(augment={"consistency": 0.2, "tempo": 0.2, "frequency_warp": 0.1})
    examples, _ = read_examples([small.features], load_units(small.lang), config)
    (batch,) = Epoch(examples, config, Augmenter(config.augment.audio, 0), 1).parts(0)
    half = len(batch.ids) // 2
    assert batch.ids[:half] == batch.ids[half:]
    assert torch.equal(*batch.lengths.chunk(2))
    assert not any(map(torch.equal, *batch.features.chunk(2)))
