"""What the training loop needs to teach a speech model."""

from collections.abc import Iterable, Sequence

from torch import Tensor

from kasr_cli.audio.augmenter import Augmenter
from kasr_cli.models.ctc import Lesson
from kasr_cli.models.model import SpeechModel
from kasr_cli.parallel import usable_cores
from kasr_cli.training.batches import Batch, Epoch
from kasr_cli.training.config import Config
from kasr_cli.training.dev import DevSet
from kasr_cli.training.examples import Example
from kasr_cli.training.frozen import FrozenCache
from kasr_cli.training.sampler import draw_chunk_ms

_MOST_WORKERS = 8


class SpeechCourse:
    measure = "CER"

    def __init__(
        self,
        model: SpeechModel,
        config: Config,
        examples: Sequence[Example],
        augmenter: Augmenter,
        dev: DevSet,
        cache: FrozenCache | None,
    ) -> None:
        self._model, self._config, self._examples = model, config, examples
        self._augmenter, self._dev, self._cache = augmenter, dev, cache

    def begin_epoch(self, number: int) -> int:
        self._epoch = Epoch(self._examples, self._config, self._augmenter, number, self._cache)
        return len(self._epoch)

    def batches(self, start: int) -> Iterable[Batch]:
        device, workers = next(self._model.parameters()).device, self._config.training.workers
        if workers is None:
            # On the CPU, a loader process would only take a core from the model.
            workers = 0 if device.type == "cpu" else min(_MOST_WORKERS, usable_cores() - 1)
        return self._epoch.batches(start, workers, device)

    def loss(self, batch: Batch, step: int) -> Tensor:
        model, settings = self._model, self._config.training
        chunk_ms = draw_chunk_ms(model.config.streaming, settings.seed, step)
        chunking = model.chunking(chunk_ms) if chunk_ms else None
        warmth = min(1, step / settings.warmup_steps)
        lesson = Lesson(batch.labels, batch.label_lengths, self._epoch.consistency, warmth)
        encoded, _ = model.encode(
            batch.features, batch.lengths, chunking=chunking, masked=batch.masked
        )
        return model.head.loss(*encoded, lesson) / batch.label_lengths.sum().clamp(min=1)

    def dev_error(self) -> float:
        return self._dev.cer(self._model)
