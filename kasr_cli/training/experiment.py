"""The experiment folder. It belongs to one training, and is never overwritten by another."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml
from filelock import FileLock, Timeout

from kasr_cli.errors import UserError, check_format
from kasr_cli.files import remove, tentative_folder, update_text
from kasr_cli.settings import Settings, flatten, load_settings
from kasr_cli.training.checkpoints import Checkpoints

FORMAT = 1
# They say how a training is carried out, and not what it is.
PLACEMENT_KEYS = tuple(
    f"training.{key}"
    for key in ("device", "precision", "workers", "accumulation", "checkpoint_minutes")
)
# What may differ when a training is resumed.
_FREE_KEYS = ("recipe.", "training.epochs", "training.max_minutes", *PLACEMENT_KEYS)


class Experiment:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.model = folder / "model"
        self.tensorboard = folder / "tensorboard"
        self.log = folder / "train.log"
        self.skipped = folder / "skipped.txt"
        self.frozen = folder / "frozen.cache"
        self.checkpoints = Checkpoints(folder / "checkpoints")
        self._config = folder / "experiment.yaml"
        self._inputs = folder / "inputs.json"
        self._records = (
            self._config,
            self.tensorboard,
            self.log,
            self.skipped,
            self.frozen,
            self._inputs,
        )

    @property
    def has_results(self) -> bool:
        return self.checkpoints.last.exists() or self.model.exists()

    @property
    def is_final(self) -> bool:
        """A finished model outlives its checkpoints, which users delete to save space."""
        return self.model.exists() and not self.checkpoints.last.exists()

    @contextmanager
    def claim(self, config: Settings, inputs: dict[str, str]) -> Iterator[None]:
        """Hold the folder for a training on these inputs: hashes, by the option that gave them."""
        lock_file = self.folder / ".lock"
        with tentative_folder(self.folder):
            try:
                lock = FileLock(lock_file).acquire(timeout=0)
            except Timeout:
                raise UserError(f"Another training is running in {self.folder}.") from None
            with lock:
                try:
                    self._check(config, inputs)
                    with self._undone_if_fruitless():
                        yield
                finally:
                    if not self._inputs.exists():
                        remove(lock_file)

    @contextmanager
    def _undone_if_fruitless(self) -> Iterator[None]:
        try:
            yield
        except BaseException:
            if not self.has_results:
                for path in (self.checkpoints.folder, *self._records):
                    remove(path)
            raise

    def record(self, config: Settings, inputs: dict[str, str]) -> None:
        """Note what is about to be trained."""
        update_text(self._inputs, json.dumps({"format": FORMAT, **inputs}, indent=2) + "\n")
        update_text(self._config, yaml.safe_dump(config.model_dump(mode="json"), sort_keys=False))

    def _check(self, config: Settings, inputs: dict[str, str]) -> None:
        taken = [p for p in (self.model, self.checkpoints.folder, *self._records) if p.exists()]
        if not taken:
            return
        try:
            old_inputs = json.loads(self._inputs.read_bytes())
            version = old_inputs["format"]
        except (FileNotFoundError, ValueError, LookupError, TypeError):
            raise UserError(
                f"{taken[0]} is of unknown origin, and training would overwrite it. "
                "Move it away, or give another folder."
            ) from None
        if not self.has_results:
            return
        check_format(self._inputs, version, FORMAT)
        old, new = _flat(load_settings(type(config), self._config)), _flat(config)
        # Without a checkpoint the model is final, so not even its limits can change.
        free = _FREE_KEYS if self.checkpoints.last.exists() else ("recipe.", *PLACEMENT_KEYS)
        changes = [
            f"{key} was {old[key]} and is now {value}"
            for key, value in new.items()
            if old.get(key, value) != value and not key.startswith(free)
        ]
        names = sorted((inputs.keys() | old_inputs.keys()) - {"format"})
        changes += [f"{name} differs" for name in names if old_inputs.get(name) != inputs.get(name)]
        if changes:
            raise UserError(
                f"{self.folder} holds another training: {'; '.join(changes)}. To resume it, undo "
                "the change. To start over, remove it or give another folder (in a recipe, --exp)."
            )


def _flat(config: Settings) -> dict[str, Any]:
    return flatten(config.model_dump(mode="json"))
