"""An epoch's batches. They follow from (seed, epoch), and augmentation from (seed, epoch, id)."""

from array import array
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch

from kasr_cli.audio.augmenter import Augmenter
from kasr_cli.audio.features import FRAME_SHIFT, compute_features
from kasr_cli.audio.kinds import FRAME_MS
from kasr_cli.manifests.cuts import load_features, load_samples
from kasr_cli.models.config import WHISPER_STRIDE
from kasr_cli.runtime.network import pad_for_delay
from kasr_cli.training.augmentation import (
    equalize,
    silence,
    spec_augment_mask,
    stretch,
    warp_frequencies,
)
from kasr_cli.training.config import Config, FreshAugmentConfig
from kasr_cli.training.example_table import Examples
from kasr_cli.training.examples import frame_targets
from kasr_cli.training.frozen_cache import FrozenCache
from kasr_cli.training.sampler import mix, padded_length, plan_batches
from kasr_cli.utils.seeds import generator, uniform

# In frames: the longest silence before an utterance, and after it.
_LONGEST_SILENCES = (50, 100)
# Untranscribed speech counts towards a step as if it had labels at the usual rate of jamo.
_FRAMES_A_LABEL = 8
# At about this length, attention takes as much memory as the rest of a layer.
_FRAMES_OF_EQUAL_ATTENTION = 3000


class Batch(NamedTuple):
    """A step's batch, or a part of it."""

    ids: list[str]
    step_labels: int  # in the whole of it
    features: torch.Tensor  # [batch, frames, bins]
    lengths: torch.Tensor  # [batch]
    masked: torch.Tensor  # as `features`: true where SpecAugment hides a value
    labels: torch.Tensor  # [batch, labels]
    label_lengths: torch.Tensor  # [batch]
    transcribed: torch.Tensor  # [batch]: false where only distillation learns

    def to(self, device: torch.device) -> "Batch":
        ids, step_labels, *tensors = self
        return Batch(ids, step_labels, *(one.to(device, non_blocking=True) for one in tensors))


class Epoch:
    """The batches of one epoch, counted from 1. Any of them can be made without the others.

    A draw is an example's turn in the epoch. With weighted corpora, one may have several or none.
    """

    def __init__(
        self,
        examples: Examples,
        config: Config,
        augmenter: Augmenter,
        number: int,
        cache: FrozenCache | None = None,
    ) -> None:
        # The cache's frames take the place of features, and there are fewer of them.
        self._cache, self._stride = cache, WHISPER_STRIDE if cache else 1
        self._examples, self._number = examples, number
        self._kind, self._seed = config.features, config.training.seed
        self._subsampling = config.model.frontend.subsampling
        self._delay = config.model.delay_ms // FRAME_MS
        clean = number <= config.augment.clean_epochs
        self._augment = FreshAugmentConfig() if clean else config.augment
        self._augmenter = augmenter if self._augment.audio.has_effects else None
        self.consistency = self._augment.consistency
        self._drawn, self._repeats = mix(examples, config.training.weights, self._seed, number)
        self._frames = array("i", map(self._planned_frames, range(len(self._drawn))))
        budget = round(config.training.batch_seconds / FRAME_SHIFT)
        plan = plan_batches(self._frames, budget, self._seed, number)
        self._plan = [array("i", draws) for draws in plan]

    def __len__(self) -> int:
        return len(self._plan)

    def size_of(self, number: int) -> int:
        return len(self._plan[number])

    def largest(self) -> int:
        """The batch that needs most memory. Attention's share grows with the length."""

        def size(number: int) -> float:
            longest = padded_length(max(self._frames[draw] for draw in self._plan[number]))
            return self.size_of(number) * longest * (1 + longest / _FRAMES_OF_EQUAL_ATTENTION)

        return max(range(len(self)), key=size)

    def _id(self, draw: int) -> str:
        return self._examples.id(self._drawn[draw])

    def _is_transcribed(self, draw: int) -> bool:
        return bool(self._examples.transcribed[self._drawn[draw]])

    def _key(self, draw: int) -> str:
        key, repeat = f"{self._number} {self._id(draw)}", self._repeats[draw]
        return f"{key} {repeat}" if repeat else key

    def _planned_frames(self, draw: int) -> int:
        examples, at, key = self._examples, self._drawn[draw], self._key(draw)
        speed = self._augmenter.speed(key) if self._augmenter else 1
        if self._augment.tempo:
            speed *= 1 + self._augment.tempo * (2 * uniform(self._seed, key, "tempo") - 1)
        speech = max(examples.min_frames[at], round(examples.frames[at] / speed))
        return speech + sum(self._silences(key)) + self._delay

    def _silences(self, key: str) -> list[int]:
        if (
            not self._augment.silence
            or uniform(self._seed, key, "silence") >= self._augment.silence
        ):
            return [0, 0]
        return [round(most * uniform(self._seed, key, most)) for most in _LONGEST_SILENCES]

    def _speech_frames(self, draw: int) -> int:
        return self._frames[draw] - sum(self._silences(self._key(draw))) - self._delay

    def _load(self, draw: int) -> np.ndarray:
        row, key = self._examples.row(self._drawn[draw]), self._key(draw)
        if self._cache:
            features = self._cache.load(self._drawn[draw])
        elif self._augmenter and self._augmenter.changes(key):
            features = compute_features(self._augmenter(load_samples(row), key)[0], self._kind)
        else:
            features = load_features(row, self._kind)
        features = stretch(features, self._speech_frames(draw) // self._stride)
        if any(lengths := self._silences(key)):
            random = generator(self._seed, key, "silence")
            before, after = (silence(frames, self._kind, random) for frames in lengths)
            features = np.concatenate([before[::-1], features, after])
        return pad_for_delay(features, self._delay // self._stride * FRAME_MS)

    def _labels(self, draw: int) -> np.ndarray:
        examples, at = self._examples, self._drawn[draw]
        if (ends := examples.ends(at)) is None:
            return examples.labels(at)
        steps = self._frames[draw] // self._subsampling
        lead = self._silences(self._key(draw))[0] + self._delay
        pace = examples.frames[at] / self._speech_frames(draw)
        return frame_targets(examples.labels(at), ends, steps, self._subsampling, lead, pace)

    def _view(self, draw: int, features: np.ndarray, view: int) -> tuple[np.ndarray, np.ndarray]:
        """The features under one draw of the warp, and SpecAugment's mask for them."""
        random = generator(self._seed, self._key(draw), "features", view)
        if self._augment.frequency_warp:
            features = warp_frequencies(features, self._augment.frequency_warp, random)
        if self._augment.equalizer_db:
            features = equalize(features, self._augment.equalizer_db, random)
        shape = (len(features) * self._stride, features.shape[1])
        mask = spec_augment_mask(shape, self._augment.spec_augment, random)
        return features, mask[:: self._stride]

    def parts(self, number: int, count: int = 1, own: slice = slice(None)) -> Iterator[Batch]:
        """A batch dealt into `count` parts, and of those the `own` ones that are not empty."""
        labels = {draw: self._labels(draw) for draw in self._plan[number]}
        views = 2 if self.consistency else 1
        bare = sum(self._frames[draw] for draw in labels if not self._is_transcribed(draw))
        step_labels = max(1, views * (sum(map(len, labels.values())) + bare // _FRAMES_A_LABEL))
        for first in range(count)[own]:
            if draws := self._plan[number][first::count].tolist():
                ids = list(map(self._id, draws)) * views
                yield Batch(ids, step_labels, *self._collate(draws, labels, views))

    def _collate(
        self, draws: list[int], labels_of: dict[int, np.ndarray], views: int
    ) -> Iterator[torch.Tensor]:
        """For the consistency loss, the second half is the first under other warps and masks."""
        loaded, rows = {draw: self._load(draw) for draw in draws}, draws * views
        lengths = [self._frames[draw] for draw in rows]
        label_lengths = [len(labels_of[draw]) for draw in rows]
        size = self._cache.width if self._cache else self._kind.size
        shape = (len(rows), padded_length(max(lengths)) // self._stride, size)
        features, masked = np.zeros(shape, np.float32), np.zeros(shape, bool)
        labels = np.zeros((len(rows), max(1, *label_lengths)), np.int64)
        for row, (draw, length) in enumerate(zip(rows, lengths, strict=True)):
            view = self._view(draw, loaded[draw], row // len(draws))
            features[row, : length // self._stride], masked[row, : length // self._stride] = view
            labels[row, : label_lengths[row]] = labels_of[draw]
        transcribed = list(map(self._is_transcribed, rows))
        return map(torch.as_tensor, (features, lengths, masked, labels, label_lengths, transcribed))
