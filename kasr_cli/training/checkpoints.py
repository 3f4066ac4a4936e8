"""Checkpoints: the latest whole state, to resume from, and the best epochs' weights, to average."""

import io
import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import NamedTuple

import torch
from torch import nn

from kasr_cli.models.folder import Weights, load_weights, save_weights
from kasr_cli.utils.errors import UserError, check_format
from kasr_cli.utils.files import atomic_file, write_text

FORMAT = 1


@dataclass
class Progress:
    """How far a training has come."""

    dev_errors: list[float] = field(default_factory=list)
    """One for each finished epoch."""
    batch: int = 0
    """Finished batches of the epoch in hand."""
    step: int = 0
    seconds: float = 0

    @property
    def epochs(self) -> int:
        return len(self.dev_errors)


class Optimizers(NamedTuple):
    each: Sequence[torch.optim.Optimizer]
    scaler: torch.amp.GradScaler
    """Enabled only for float16."""


def pack(model: nn.Module, optimizers: Optimizers, progress: Progress) -> bytes:
    state = {
        "format": FORMAT,
        "model": model.state_dict(),
        "optimizers": [optimizer.state_dict() for optimizer in optimizers.each],
        "scaler": optimizers.scaler.state_dict(),
        "progress": asdict(progress),
    }
    buffer = io.BytesIO()
    torch.save(state, buffer)
    return buffer.getvalue()


def unpack(
    packed: bytes, model: nn.Module, optimizers: Optimizers, origin: Path = Path("last.pt")
) -> Progress:
    try:
        state = torch.load(io.BytesIO(packed), map_location="cpu", weights_only=True)
    except Exception:  # Damaged bytes can fail the unpickler in any way.
        raise UserError(f"{origin} is damaged. Restore it, or train in another folder.") from None
    check_format(origin, state.get("format"), FORMAT)
    model.load_state_dict(state["model"])
    for optimizer, saved in zip(optimizers.each, state["optimizers"], strict=True):
        optimizer.load_state_dict(saved)
    if state.get("scaler"):
        optimizers.scaler.load_state_dict(state["scaler"])
    return Progress(*state["progress"].values())


class Checkpoints:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.last = folder / "last.pt"
        self._progress = folder / "progress.json"

    def save(self, model: nn.Module, optimizers: Optimizers, progress: Progress) -> None:
        # Through memory, so that a full disk is reported as one.
        with atomic_file(self.last) as draft:
            draft.write_bytes(pack(model, optimizers, progress))

    def restore(self, model: nn.Module, optimizers: Optimizers) -> Progress:
        progress = unpack(self.last.read_bytes(), model, optimizers, self.last)
        # Without it, the epoch's dev set is only scored again.
        with suppress(OSError, ValueError, TypeError):
            later = Progress(**json.loads(self._progress.read_bytes()))
            if (later.step, later.seconds) == (progress.step, progress.seconds):
                return later
        return progress

    def save_progress(self, progress: Progress) -> None:
        """After dev is scored, when the weights in `last` are still the model's."""
        write_text(self._progress, json.dumps(asdict(progress)))

    def _epoch_file(self, epoch: int) -> Path:
        return self.folder / f"epoch-{epoch}.safetensors"

    def save_epoch(self, epoch: int, weights: Weights) -> None:
        save_weights(weights, self._epoch_file(epoch))

    def load_epoch(self, epoch: int) -> Weights:
        return load_weights(self._epoch_file(epoch))

    def ranked_epochs(self, progress: Progress) -> list[int]:
        """The epochs still on disk, by dev error. Of two equal ones the later goes first."""
        epochs = [n for n in range(progress.epochs, 0, -1) if self._epoch_file(n).exists()]
        return sorted(epochs, key=lambda epoch: progress.dev_errors[epoch - 1])

    def keep_best(self, progress: Progress, count: int) -> None:
        for epoch in self.ranked_epochs(progress)[count:]:
            self._epoch_file(epoch).unlink()


def average(snapshots: Sequence[Weights]) -> Weights:
    return {
        name: torch.stack([weights[name] for weights in snapshots]).mean(dim=0)
        for name in snapshots[0]
    }
