"""What the training loop needs to teach a G2P model."""

from collections import defaultdict
from collections.abc import Generator, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from kasr_cli.distillation.config import G2pTrainingConfig
from kasr_cli.distillation.folder import as_network
from kasr_cli.distillation.lessons import Lesson
from kasr_cli.distillation.model import G2pModel
from kasr_cli.g2p.converter import Converter
from kasr_cli.g2p.rates import error_rates
from kasr_cli.g2p.table import Table
from kasr_cli.seeds import generator
from kasr_cli.training.journal import Measure
from kasr_cli.training.sampler import lap_order

# This many batches are sorted by their phones' count together, to spare padding.
_BATCHES_A_POOL = 4


class Batch(NamedTuple):
    """A `Lesson`'s fields for several words. In the padding, no label is right."""

    ids: list[str]
    letters: Tensor
    cues: Tensor
    right: Tensor
    taught: Tensor | None
    weights: Tensor


def padded(arrays: Sequence[np.ndarray]) -> np.ndarray:
    first = arrays[0]
    stack = np.zeros((len(arrays), max(map(len, arrays)), *first.shape[1:]), first.dtype)
    for row, array in zip(stack, arrays, strict=True):
        row[: len(array)] = array
    return stack


def collate(lessons: Sequence[Lesson], device: torch.device) -> Batch:
    words, letters, cues, right, taught, weights = zip(*lessons, strict=True)

    def tensor(arrays: Sequence[np.ndarray]) -> Tensor:
        return torch.as_tensor(padded(arrays), device=device)

    return Batch(
        list(words),
        tensor(letters),
        tensor(cues),
        tensor(right),
        None if taught[0] is None else tensor(taught),
        torch.tensor(weights, dtype=torch.float32, device=device)[:, None],
    )


def token_losses(scores: Tensor, batch: Batch, smoothing: float) -> Tensor:
    """λ · CE(ensemble, student) + (1 − λ) · NLL for each token that is not padding."""
    log_probs = scores.log_softmax(dim=2)
    losses = -(log_probs * batch.right).sum(dim=2) / batch.right.sum(dim=2).clamp(min=1)
    if smoothing:
        is_open = log_probs > -1e3
        losses = losses.lerp(-(log_probs * is_open).sum(dim=2) / is_open.sum(dim=2), smoothing)
    if batch.taught is not None:
        losses = losses.lerp(-(batch.taught * log_probs).sum(dim=2), batch.weights)
    return losses[batch.right.any(dim=2)]


class G2pCourse:
    """An epoch has `size` lessons, so unlabeled words bring variety and no extra steps."""

    measure = Measure("WER")

    def __init__(
        self,
        model: G2pModel,
        settings: G2pTrainingConfig,
        lessons: Sequence[Lesson],
        size: int,
        dev: Table,
    ) -> None:
        self._model, self._settings, self._lessons = model, settings, lessons
        self._size, self._dev, self._device = size, dev, next(model.parameters()).device

    def begin_epoch(self, number: int) -> int:
        by_length, batches = defaultdict(list), []
        start, seed = (number - 1) * self._size, self._settings.seed
        for at in lap_order(len(self._lessons), start, self._size, seed, "lap"):
            by_length[len(self._lessons[at].word)].append(self._lessons[at])
        size = self._settings.batch_words
        for group in by_length.values():
            for start in range(0, len(group), size * _BATCHES_A_POOL):
                pool = group[start : start + size * _BATCHES_A_POOL]
                pool.sort(key=lambda lesson: len(lesson.cues))
                batches += [pool[at : at + size] for at in range(0, len(pool), size)]
        order = generator(self._settings.seed, "epoch", number).permutation(len(batches))
        self._batches = [batches[at] for at in order]
        tokens = sum(len(lesson.cues) for batch in batches for lesson in batch)
        self._usual_tokens = tokens / len(batches)
        return len(batches)

    def batches(self, start: int) -> Generator[list[Batch], None, None]:
        return ([collate(lessons, self._device)] for lessons in self._batches[start:])

    def one_by_one(self, number: int) -> Iterator[Batch]:
        return (collate([lesson], self._device) for lesson in self._batches[number])

    def loss(self, batch: Batch, step: int) -> Tensor:
        scores = self._model(batch.letters, batch.cues)
        # Not the batch's own mean: the few words of a rare length must not count as a full batch.
        losses = token_losses(scores, batch, self._settings.label_smoothing)
        return losses.sum() / self._usual_tokens

    def dev_error(self) -> float:
        converter = Converter(as_network(self._model), self._model.symbols)
        return error_rates(self._dev, converter.pronounce(self._dev, beam=1)).wer
