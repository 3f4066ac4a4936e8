"""An epoch's batches. They follow from (seed, epoch), and augmentation from (seed, epoch, id)."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch.utils.data import DataLoader, Dataset

from kasr_cli.audio.augmenter import Augmenter
from kasr_cli.audio.features import FRAME_SHIFT, compute_features
from kasr_cli.corpora.cuts import as_cut, load_features, load_samples
from kasr_cli.errors import UserError
from kasr_cli.models.config import WHISPER_STRIDE
from kasr_cli.seeds import generator, uniform
from kasr_cli.training.config import Config, FreshAugmentConfig
from kasr_cli.training.distortions import silence, spec_augment_mask, stretch, warp_frequencies
from kasr_cli.training.examples import Example
from kasr_cli.training.frozen import FrozenCache
from kasr_cli.training.sampler import padded_length, plan_batches

# In frames: the longest silence before an utterance, and after it.
_LONGEST_SILENCES = (50, 100)


class Batch(NamedTuple):
    ids: list[str]
    features: torch.Tensor  # [batch, frames, bins]
    lengths: torch.Tensor  # [batch]
    masked: torch.Tensor  # as `features`: true where SpecAugment hides a value
    labels: torch.Tensor  # [batch, labels]
    label_lengths: torch.Tensor  # [batch]


class Epoch(Dataset[Batch | UserError]):
    """The batches of one epoch, counted from 1. Any of them can be made without the others."""

    def __init__(
        self,
        examples: Sequence[Example],
        config: Config,
        augmenter: Augmenter,
        number: int,
        cache: FrozenCache | None = None,
    ) -> None:
        # The cache's frames take the place of features, and there are fewer of them.
        self._cache, self._stride = cache, WHISPER_STRIDE if cache else 1
        self._examples = examples
        self._kind = config.features
        self._seed = config.training.seed
        self._number = number
        clean = number <= config.augment.clean_epochs
        self._augment = FreshAugmentConfig() if clean else config.augment
        self._augmenter = augmenter if self._augment.audio.has_effects else None
        self._frames = [self._planned_frames(example) for example in examples]
        self.consistency = self._augment.consistency
        budget = round(config.training.batch_seconds / FRAME_SHIFT)
        self._plan = plan_batches(self._frames, budget, self._seed, number)

    def __len__(self) -> int:
        return len(self._plan)

    def _key(self, example: Example) -> str:
        return f"{self._number} {example.row.id}"

    def _planned_frames(self, example: Example) -> int:
        key = self._key(example)
        speed = self._augmenter.speed(key) if self._augmenter else 1
        if self._augment.tempo:
            speed *= 1 + self._augment.tempo * (2 * uniform(self._seed, key, "tempo") - 1)
        speech = max(example.fewest_frames, round(example.frames / speed))
        return speech + sum(self._silences(key))

    def _silences(self, key: str) -> list[int]:
        if (
            not self._augment.silence
            or uniform(self._seed, key, "silence") >= self._augment.silence
        ):
            return [0, 0]
        return [round(most * uniform(self._seed, key, most)) for most in _LONGEST_SILENCES]

    def _load(self, index: int) -> np.ndarray:
        example = self._examples[index]
        key = self._key(example)
        if self._cache:
            return stretch(self._cache.load(index), self._frames[index] // self._stride)
        if self._augmenter:
            samples, _ = self._augmenter(load_samples(as_cut(example.row)), key)
            features = compute_features(samples, self._kind)
        else:
            features = load_features(example.row, self._kind)
        lengths = self._silences(key)
        features = stretch(features, self._frames[index] - sum(lengths))
        if not any(lengths):
            return features
        random = generator(self._seed, key, "silence")
        before, after = (silence(frames, self._kind, random) for frames in lengths)
        return np.concatenate([before[::-1], features, after])

    def _view(
        self, example: Example, features: np.ndarray, view: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """The features under one draw of the warp, and SpecAugment's mask for them."""
        random = generator(self._seed, self._key(example), "features", view)
        if self._augment.frequency_warp:
            features = warp_frequencies(features, self._augment.frequency_warp, random)
        shape = (len(features) * self._stride, features.shape[1])
        mask = spec_augment_mask(shape, self._augment.spec_augment, random)
        return features, mask[:: self._stride]

    def __getitem__(self, number: int) -> Batch | UserError:
        """A user's error is returned: raised in a worker, it would come wrapped in a traceback."""
        planned = self._plan[number]
        try:
            loaded = {index: self._load(index) for index in planned}
        except UserError as error:
            return error
        # For the consistency loss, the second half is the first under other warps and masks.
        indices = planned * 2 if self.consistency else planned
        examples = [self._examples[index] for index in indices]
        lengths = [self._frames[index] for index in indices]
        label_lengths = [len(example.labels) for example in examples]
        size = self._cache.width if self._cache else self._kind.size
        shape = (len(indices), padded_length(max(lengths)) // self._stride, size)
        features, masked = np.zeros(shape, np.float32), np.zeros(shape, bool)
        labels = np.zeros((len(indices), max(1, *label_lengths)), np.int64)
        for row, (index, length) in enumerate(zip(indices, lengths, strict=True)):
            view = self._view(examples[row], loaded[index], row // len(planned))
            features[row, : length // self._stride], masked[row, : length // self._stride] = view
            labels[row, : label_lengths[row]] = examples[row].labels
        tensors = map(torch.as_tensor, (features, lengths, masked, labels, label_lengths))
        return Batch([example.row.id for example in examples], *tensors)

    def batches(self, start: int, workers: int, device: torch.device) -> Iterator[Batch]:
        loader = DataLoader(
            self,
            batch_size=None,
            sampler=range(start, len(self)),
            num_workers=workers,
            pin_memory=device.type == "cuda",
        )
        for batch in loader:
            if isinstance(batch, UserError):
                raise batch
            yield Batch(batch.ids, *(tensor.to(device, non_blocking=True) for tensor in batch[1:]))


def feature_statistics(
    examples: Sequence[Example], config: Config, utterances: int = 2000
) -> tuple[torch.Tensor, torch.Tensor]:
    """Each bin's mean and standard deviation, over a seeded sample of the training set."""
    moments = np.zeros((2, config.features.size))
    frames = 0
    order = generator(config.training.seed, "statistics").permutation(len(examples))
    for index in order[:utterances]:
        features = load_features(examples[index].row, config.features).astype(np.float64)
        moments += features.sum(axis=0), np.square(features).sum(axis=0)
        frames += len(features)
    mean, square = torch.from_numpy(moments / frames)
    return mean.float(), (square - mean**2).clamp(min=0).sqrt().float()
