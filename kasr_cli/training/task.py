"""Speech recognition as a task for the trainer."""

import os
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from functools import lru_cache, partial

import torch
from torch import Tensor

from kasr_cli.audio.augmenter import Augmenter
from kasr_cli.models.conformer import Conformer
from kasr_cli.models.ctc import Targets
from kasr_cli.models.model import Encoded, SpeechModel
from kasr_cli.models.whisper import POSITIONS, WhisperFrontendState
from kasr_cli.training.batches import Batch, Epoch
from kasr_cli.training.config import Config
from kasr_cli.training.dev import AlignedDevSet, DevSet
from kasr_cli.training.distillation import Distillation
from kasr_cli.training.distributed import DistributedContext
from kasr_cli.training.example_table import Examples
from kasr_cli.training.frozen_cache import FrozenCache
from kasr_cli.training.intermediate_ctc import IntermediateCtc
from kasr_cli.training.loader import load_steps, own_parts
from kasr_cli.training.sampler import draw_chunk_ms
from kasr_cli.utils.parallel import usable_cores
from kasr_cli.utils.seeds import generator

_MAX_WORKERS = 8


class AsrTask:
    """The batches, loss and dev metric of a speech model."""

    def __init__(
        self,
        model: SpeechModel,
        config: Config,
        examples: Examples,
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

    def largest_batch(self) -> list[Batch]:
        """Of the first epoch with augmentation, which may double a batch."""
        settings = self._config.training
        self.begin_epoch(min(settings.epochs, self._config.augment.clean_epochs + 1))
        parts = own_parts(self._epoch, self._epoch.largest(), self._dist, settings.accumulation)
        return [part.to(self._dist.device) for part in parts]

    def single_examples(self, number: int) -> Iterator[Batch]:
        parts = self._epoch.parts(number, self._epoch.size_of(number))
        return (part.to(self._dist.device) for part in parts)

    def loss(self, batch: Batch, step: int) -> Tensor:
        model, settings, own = self._model, self._config.training, batch.transcribed
        warmup_fraction = min(1, step / settings.warmup_steps)
        targets = Targets(
            batch.labels[own], batch.label_lengths[own], self._epoch.consistency, warmup_fraction
        )
        with _middle_output(model) as middle:
            (frames, lengths), loss = self._encode(batch, step)
        if not len(targets.labels):  # Muon needs a gradient for every weight.
            loss = loss + 0 * torch.stack([weight.sum() for weight in model.parameters()]).sum()
            return loss / batch.step_labels
        of_labels = model.head.loss(frames[own], lengths[own], targets)
        if isinstance(model.intermediate_ctc, IntermediateCtc):
            of_jamo = model.intermediate_ctc.loss(middle[0][own], lengths[own], targets)
            of_labels = of_labels.lerp(of_jamo, settings.intermediate_ctc)
        return (of_labels + loss) / batch.step_labels

    def _encode(self, batch: Batch, step: int) -> tuple[Encoded, Tensor | float]:
        """The encoder's output, and its distillation loss."""
        model, seed = self._model, self._config.training.seed
        chunk_ms = draw_chunk_ms(model.config.streaming, seed, step)
        chunking = model.chunking(chunk_ms) if chunk_ms else None
        features, lengths = batch.features, batch.lengths
        state = model.initial_state(len(batch.ids))
        if not isinstance(state.frontend, WhisperFrontendState):
            return model.encode(features, lengths, chunking=chunking, masked=batch.masked)[0], 0
        position = state.frontend.pretrained.position
        if model.config.pretrained and model.config.pretrained.causal:
            # A stream reaches every position, and utterances only the first few.
            position += int(generator(seed, step, "position").integers(POSITIONS))
        x, state = model.encode_pretrained(features, lengths, state, chunking, batch.masked)
        encoded, _ = model.encode_rest(x, lengths, state, chunking)
        if not self._distillation:
            return encoded, 0
        loss = self._distillation.loss(x, features, lengths, position)
        return encoded, self._config.distillation.weight * loss

    def dev_error(self) -> float:
        return self._dev.error(self._model)


@contextmanager
def _middle_output(model: SpeechModel) -> Iterator[list[Tensor]]:
    """Collects what the middle Conformer block gives, if intermediate CTC needs it."""
    outputs: list[Tensor] = []
    if model.intermediate_ctc is None:
        yield outputs
        return
    assert isinstance(model.encoder, Conformer)
    block = model.encoder.blocks[(len(model.encoder.blocks) - 1) // 2]
    with block.register_forward_hook(lambda _, __, output: outputs.append(output[0])):
        yield outputs
