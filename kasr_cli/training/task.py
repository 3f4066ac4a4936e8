"""Speech recognition as a task for the trainer, and the data loader of its batches."""

import os
import signal
from collections.abc import Generator, Iterator, Sequence
from functools import lru_cache, partial

import torch
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from kasr_cli.audio.augmenter import Augmenter
from kasr_cli.models.ctc import Targets
from kasr_cli.models.model import SpeechModel
from kasr_cli.models.whisper import POSITIONS, WhisperFrontendState
from kasr_cli.training.batches import Batch, Epoch
from kasr_cli.training.config import Config
from kasr_cli.training.dev import AlignedDevSet, DevSet
from kasr_cli.training.distillation import Distillation
from kasr_cli.training.distributed import DistributedContext
from kasr_cli.training.examples import Example
from kasr_cli.training.frozen_cache import FrozenCache
from kasr_cli.training.sampler import draw_chunk_ms
from kasr_cli.utils.errors import UserError
from kasr_cli.utils.parallel import usable_cores
from kasr_cli.utils.seeds import generator

_MAX_WORKERS = 8


class _Steps(Dataset[list[Batch] | UserError]):
    def __init__(self, epoch: Epoch, dist: DistributedContext, accumulation: int) -> None:
        self._epoch, self._count = epoch, dist.size * accumulation
        self._own = slice(dist.rank, None, dist.size)

    def __getitem__(self, number: int) -> list[Batch] | UserError:
        """A user's error is returned: raised in a worker, it would come wrapped in a traceback."""
        try:
            return list(self._epoch.parts(number, self._count, self._own))
        except UserError as error:
            return error


def _ignore_signals(_: int) -> None:
    """They reach every process of a job, and the training must save before its loaders end."""
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.SIG_IGN)


def load_steps(
    epoch: Epoch, start: int, dist: DistributedContext, accumulation: int = 1, workers: int = 0
) -> Generator[list[Batch], None, None]:
    """This rank's parts of each batch from `start` on. Earlier ones are never read."""
    loader = DataLoader(
        _Steps(epoch, dist, accumulation),
        batch_size=None,
        sampler=range(start, len(epoch)),
        num_workers=workers,
        pin_memory=dist.device.type == "cuda",
        worker_init_fn=_ignore_signals,
    )
    steps = iter(loader)
    try:
        for parts in steps:
            if isinstance(parts, UserError):
                raise parts
            yield [part.to(dist.device) for part in parts]
    finally:
        # Left to Python's exit, they would be sent the signal that they ignore, and waited for.
        getattr(steps, "_shutdown_workers", lambda: None)()


class AsrTask:
    """The batches, loss and dev metric of a speech model."""

    def __init__(
        self,
        model: SpeechModel,
        config: Config,
        examples: Sequence[Example],
        augmenter: Augmenter,
        dev: DevSet | AlignedDevSet,
        cache: FrozenCache | None,
        distillation: Distillation | None,
        dist: DistributedContext,
    ) -> None:
        self._model, self._config, self._dev, self._dist = model, config, dev, dist
        self.metric, self._distillation = dev.metric, distillation
        # The first epoch is asked for twice, and a large one takes seconds to plan.
        self._plan = lru_cache(1)(partial(Epoch, examples, config, augmenter, cache=cache))

    def begin_epoch(self, number: int) -> int:
        self._epoch = self._plan(number)
        return len(self._epoch)

    def batches(self, start: int) -> Generator[list[Batch], None, None]:
        settings, dist = self._config.training, self._dist
        if (workers := settings.workers) is None:
            # On the CPU, a loader process would only take a core from the model.
            here = int(os.environ.get("LOCAL_WORLD_SIZE", 1))
            spare = usable_cores() // here - 1 if dist.device.type == "cuda" else 0
            workers = max(0, min(_MAX_WORKERS, spare))
        return load_steps(self._epoch, start, dist, settings.accumulation, workers)

    def single_examples(self, number: int) -> Iterator[Batch]:
        parts = self._epoch.parts(number, self._epoch.size_of(number))
        return (part.to(self._dist.device) for part in parts)

    def loss(self, batch: Batch, step: int) -> Tensor:
        model, settings = self._model, self._config.training
        chunk_ms = draw_chunk_ms(model.config.streaming, settings.seed, step)
        chunking = model.chunking(chunk_ms) if chunk_ms else None
        warmup_fraction, own = min(1, step / settings.warmup_steps), batch.transcribed
        targets = Targets(
            batch.labels[own], batch.label_lengths[own], self._epoch.consistency, warmup_fraction
        )
        features, lengths, state = (
            batch.features,
            batch.lengths,
            model.initial_state(len(batch.ids)),
        )
        if not isinstance(state.frontend, WhisperFrontendState):
            encoded, _ = model.encode(features, lengths, chunking=chunking, masked=batch.masked)
            return model.head.loss(*encoded, targets) / batch.step_labels
        position = state.frontend.pretrained.position
        if model.config.pretrained and model.config.pretrained.causal:
            # A stream reaches every position, and utterances only the first few.
            position += int(generator(settings.seed, step, "position").integers(POSITIONS))
        x, state = model.encode_pretrained(features, lengths, state, chunking, batch.masked)
        (frames, counts), _ = model.encode_rest(x, lengths, state, chunking)
        if len(targets.labels):
            loss = model.head.loss(frames[own], counts[own], targets)
        else:  # Muon needs a gradient for every weight.
            loss = 0 * torch.stack([weight.sum() for weight in model.parameters()]).sum()
        if self._distillation:
            weight = self._config.distillation.weight
            loss = loss + weight * self._distillation.loss(x, features, lengths, position)
        return loss / batch.step_labels

    def dev_error(self) -> float:
        return self._dev.error(self._model)
