"""What the training loop needs to teach a speech model."""

import os
from collections.abc import Generator, Iterator, Sequence
from functools import lru_cache, partial

from torch import Tensor

from kasr_cli.audio.augmenter import Augmenter
from kasr_cli.models.ctc import Lesson
from kasr_cli.models.model import SpeechModel
from kasr_cli.parallel import usable_cores
from kasr_cli.training.batches import Batch, Epoch
from kasr_cli.training.config import Config
from kasr_cli.training.dev import AlignedDevSet, DevSet
from kasr_cli.training.examples import Example
from kasr_cli.training.frozen import FrozenCache
from kasr_cli.training.loader import load_steps
from kasr_cli.training.sampler import draw_chunk_ms
from kasr_cli.training.team import Team

_MOST_WORKERS = 8


class SpeechCourse:
    def __init__(
        self,
        model: SpeechModel,
        config: Config,
        examples: Sequence[Example],
        augmenter: Augmenter,
        dev: DevSet | AlignedDevSet,
        cache: FrozenCache | None,
        team: Team,
    ) -> None:
        self._model, self._config, self._dev, self._team = model, config, dev, team
        self.measure = dev.measure
        # The first epoch is asked for twice, and a large one takes seconds to plan.
        self._plan = lru_cache(1)(partial(Epoch, examples, config, augmenter, cache=cache))

    def begin_epoch(self, number: int) -> int:
        self._epoch = self._plan(number)
        return len(self._epoch)

    def batches(self, start: int) -> Generator[list[Batch], None, None]:
        settings, team = self._config.training, self._team
        if (workers := settings.workers) is None:
            # On the CPU, a loader process would only take a core from the model.
            here = int(os.environ.get("LOCAL_WORLD_SIZE", 1))
            spare = usable_cores() // here - 1 if team.device.type == "cuda" else 0
            workers = max(0, min(_MOST_WORKERS, spare))
        return load_steps(self._epoch, start, team, settings.accumulation, workers)

    def one_by_one(self, number: int) -> Iterator[Batch]:
        parts = self._epoch.parts(number, self._epoch.size_of(number))
        return (part.to(self._team.device) for part in parts)

    def loss(self, batch: Batch, step: int) -> Tensor:
        model, settings = self._model, self._config.training
        chunk_ms = draw_chunk_ms(model.config.streaming, settings.seed, step)
        chunking = model.chunking(chunk_ms) if chunk_ms else None
        warmth = min(1, step / settings.warmup_steps)
        lesson = Lesson(batch.labels, batch.label_lengths, self._epoch.consistency, warmth)
        encoded, _ = model.encode(
            batch.features, batch.lengths, chunking=chunking, masked=batch.masked
        )
        return model.head.loss(*encoded, lesson) / batch.step_labels

    def dev_error(self) -> float:
        return self._dev.error(self._model)
