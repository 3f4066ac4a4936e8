"""The experiment folder. It belongs to one training, and is never overwritten by another."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml

from kasr_cli.training.checkpoints import Checkpoints
from kasr_cli.utils.errors import UserError, check_format
from kasr_cli.utils.files import remove, update_text
from kasr_cli.utils.outputs import Outputs, lock
from kasr_cli.utils.settings import Settings, flatten, load_settings, read_yaml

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
    def has_model(self) -> bool:
        return any(self.model.glob("*"))

    @property
    def has_results(self) -> bool:
        return self.checkpoints.last.exists() or self.has_model

    @property
    def is_final(self) -> bool:
        """A finished model outlives its checkpoints, which users delete to save space."""
        return self.has_model and not self.checkpoints.last.exists()

    @contextmanager
    def claim(
        self, config: Settings, inputs: dict[str, str], is_finished: Callable[[], bool]
    ) -> Iterator[None]:
        """Hold the folder for a training on these inputs: hashes, by the option that gave them.

        `is_finished` tells whether the model has had all the training that the config asks for.
        """
        paths = [self.model, self.checkpoints.folder, *self._records]
        outputs = Outputs(
            "train", paths, is_ours=lambda _: bool(self._read_inputs()), recorded=False
        )
        with lock(
            self.model, f"Another training is running in {self.folder}.", self.folder / ".lock"
        ):
            outputs.check()
            if self.has_results:
                self._check_is_the_same(config, inputs, is_finished)
            try:
                yield
            finally:
                # A log tells why it failed, and a cache took long. Without them nothing is of use.
                if not (self.has_results or self.log.exists() or self.frozen.exists()):
                    for path in paths[1:]:
                        remove(path)

    def _read_inputs(self) -> dict[str, Any]:
        try:
            found = json.loads(self._inputs.read_bytes())
        except (FileNotFoundError, ValueError):
            return {}
        return found if isinstance(found, dict) and "format" in found else {}

    def recorded_setting(self, key: str) -> Any:
        """Of the training that the folder holds, if it has results."""
        is_known = self.has_results and self._config.is_file() and self._read_inputs()
        return flatten(read_yaml(self._config)[0]).get(key) if is_known else None

    def record(self, config: Settings, inputs: dict[str, str]) -> None:
        """Note what is about to be trained."""
        update_text(self._inputs, json.dumps({"format": FORMAT, **inputs}, indent=2) + "\n")
        update_text(self._config, yaml.safe_dump(config.model_dump(mode="json"), sort_keys=False))

    def changes(self, config: Settings, inputs: dict[str, str]) -> dict[str, str]:
        """By key or option, how a training differs from the one on record."""
        old_inputs = self._read_inputs()
        old = _flat(load_settings(type(config), self._config)) if self._config.exists() else {}
        changes = {
            key: f"{key} was {old[key]} and is now {value}"
            for key, value in _flat(config).items()
            if old.get(key, value) != value
        }
        names = sorted((inputs.keys() | old_inputs.keys()) - {"format"})
        return changes | {x: f"{x} differs" for x in names if old_inputs.get(x) != inputs.get(x)}

    def _check_is_the_same(
        self, config: Settings, inputs: dict[str, str], is_finished: Callable[[], bool]
    ) -> None:
        check_format(self._inputs, self._read_inputs().get("format"), FORMAT)
        if not self._config.exists():
            raise UserError(f"{self._config} is missing. Restore it, or give another folder.")
        free = _FREE_KEYS
        if self.is_final:  # Without a checkpoint, no limit can make it train on.
            free = ("recipe.", *PLACEMENT_KEYS, *["training.max_minutes"] * is_finished())
        changes = [
            how for key, how in self.changes(config, inputs).items() if not key.startswith(free)
        ]
        if changes:
            raise UserError(
                f"{self.folder} holds another training: {'; '.join(changes)}. To resume it, undo "
                "the change. To start over, remove it or give another folder (in a recipe, --exp)."
            )


def _flat(config: Settings) -> dict[str, Any]:
    return flatten(config.model_dump(mode="json"))
