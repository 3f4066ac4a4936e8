"""G2P as a task for the trainer: its batches, distillation loss and dev WER."""

from collections import defaultdict
from collections.abc import Generator, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from kasr_cli.g2p.converter import Converter
from kasr_cli.g2p.rates import error_rates
from kasr_cli.g2p.table import Table
from kasr_cli.g2p_training.config import G2pTrainingConfig
from kasr_cli.g2p_training.examples import Example
from kasr_cli.g2p_training.folder import as_network
from kasr_cli.g2p_training.model import G2pModel
from kasr_cli.training.logger import Metric
from kasr_cli.training.sampler import lap_order
from kasr_cli.utils.seeds import generator

# This many batches are sorted by their phones' count together, to spare padding.
_BATCHES_A_POOL = 4
# The activations of this many words fit in a CPU's cache, which saves a fifth of the time.
_CPU_MICRO_BATCH = 128


class Batch(NamedTuple):
    """A `Example`'s fields for several words. In the padding, no label is right."""

    ids: list[str]
    letters: Tensor
    decoder_inputs: Tensor
    targets: Tensor
    teacher_probs: Tensor | None
    weights: Tensor


def padded(arrays: Sequence[np.ndarray]) -> np.ndarray:
    first = arrays[0]
    stack = np.zeros((len(arrays), max(map(len, arrays)), *first.shape[1:]), first.dtype)
    for row, array in zip(stack, arrays, strict=True):
        row[: len(array)] = array
    return stack


def collate(examples: Sequence[Example], device: torch.device) -> Batch:
    words, letters, decoder_inputs, targets, teacher_probs, weights = zip(*examples, strict=True)

    def tensor(arrays: Sequence[np.ndarray]) -> Tensor:
        return torch.as_tensor(padded(arrays), device=device)

    return Batch(
        list(words),
        tensor(letters),
        tensor(decoder_inputs),
        tensor(targets),
        None if teacher_probs[0] is None else tensor(teacher_probs),
        torch.tensor(weights, dtype=torch.float32, device=device)[:, None],
    )


def token_losses(scores: Tensor, batch: Batch, smoothing: float) -> Tensor:
    """λ · CE(ensemble, student) + (1 − λ) · NLL for each token that is not padding."""
    log_probs = scores.log_softmax(dim=2)
    losses = -(log_probs * batch.targets).sum(dim=2) / batch.targets.sum(dim=2).clamp(min=1)
    if smoothing:
        is_open = log_probs > -1e3
        losses = losses.lerp(-(log_probs * is_open).sum(dim=2) / is_open.sum(dim=2), smoothing)
    is_labelled = batch.targets.any(dim=2)
    if batch.teacher_probs is not None:
        # Where the table is silent, as on a word's last ㄹ, the teachers still have an answer.
        is_labelled = batch.teacher_probs.any(dim=2)
        losses = losses.lerp(-(batch.teacher_probs * log_probs).sum(dim=2), batch.weights)
    return losses[is_labelled]


class G2pTask:
    """An epoch has `size` examples, so unlabeled words bring variety and no extra steps."""

    metric = Metric("WER")

    def __init__(
        self,
        model: G2pModel,
        settings: G2pTrainingConfig,
        examples: Sequence[Example],
        size: int,
        dev: Table,
    ) -> None:
        self._model, self._settings, self._examples = model, settings, examples
        self._size, self._dev, self._device = size, dev, next(model.parameters()).device

    def begin_epoch(self, number: int) -> int:
        by_length, batches = defaultdict(list), []
        start, seed = (number - 1) * self._size, self._settings.seed
        for at in lap_order(len(self._examples), start, self._size, seed, "lap"):
            by_length[len(self._examples[at].word)].append(self._examples[at])
        size = self._settings.batch_words
        for group in by_length.values():
            for start in range(0, len(group), size * _BATCHES_A_POOL):
                pool = group[start : start + size * _BATCHES_A_POOL]
                pool.sort(key=lambda example: len(example.decoder_inputs))
                batches += [pool[at : at + size] for at in range(0, len(pool), size)]
        order = generator(self._settings.seed, "epoch", number).permutation(len(batches))
        self._batches = [batches[at] for at in order]
        tokens = sum(len(example.decoder_inputs) for batch in batches for example in batch)
        self._usual_tokens = tokens / len(batches)
        return len(batches)

    def batches(self, start: int) -> Generator[list[Batch], None, None]:
        for examples in self._batches[start:]:
            size = _CPU_MICRO_BATCH if self._device.type == "cpu" else len(examples)
            starts = range(0, len(examples), size)
            yield [collate(examples[at : at + size], self._device) for at in starts]

    def largest_batch(self) -> list[Batch]:
        return []

    def single_examples(self, number: int) -> Iterator[Batch]:
        return (collate([example], self._device) for example in self._batches[number])

    def loss(self, batch: Batch, step: int) -> Tensor:
        scores = self._model(batch.letters, batch.decoder_inputs)
        # Not the batch's own mean: the few words of a rare length must not count as a full batch.
        losses = token_losses(scores, batch, self._settings.label_smoothing)
        return losses.sum() / self._usual_tokens

    def dev_error(self) -> float:
        converter = Converter(as_network(self._model), self._model.symbols)
        return error_rates(self._dev, converter.pronounce(self._dev, beam=1)).wer
