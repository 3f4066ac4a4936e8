"""Training and scoring a sweep's runs. Sweeps that share a folder of runs share the work."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from filelock import FileLock, Timeout

from kasr_cli.models.config import PretrainedConfig
from kasr_cli.models.description import read_description
from kasr_cli.models.folder import load_model
from kasr_cli.runtime.model_folder import ModelFolder
from kasr_cli.scoring.rates import paired, tally_errors
from kasr_cli.stages.decode import decode_cuts
from kasr_cli.stages.score import references_of
from kasr_cli.stages.train import train
from kasr_cli.stages.tune import tune_on_cuts
from kasr_cli.sweeps.data import RunInputs
from kasr_cli.sweeps.spec import Variation, Weights
from kasr_cli.sweeps.summary import Outcome
from kasr_cli.training.config import Config
from kasr_cli.training.experiment import PLACEMENT_KEYS
from kasr_cli.utils.console import log
from kasr_cli.utils.errors import UserError
from kasr_cli.utils.settings import flatten
from kasr_cli.utils.stamps import digest

_KEY_LENGTH = 8


def _key(config: Config) -> str:
    """Of what differs from the defaults, so that a later release's new keys change nothing."""
    own, usual = (flatten(one.model_dump(mode="json")) for one in (config, Config()))
    # The defaults have no such section, so these count unless they came after release 0.1.0.
    later = PretrainedConfig().model_dump(
        include={"causal", "pooled_layers", "delay_ms", "layer_decay"}
    )
    usual |= flatten(later, "model.pretrained.")
    free = {"training.seed", *PLACEMENT_KEYS} - {"training.precision"}
    changed = [(k, v) for k, v in sorted(own.items()) if k not in free and usual.get(k, ...) != v]
    return digest(changed)[:_KEY_LENGTH]


def check_all_differ(variations: Sequence[Variation]) -> None:
    names: dict[str, str] = {}
    for one in variations:
        if (first := names.setdefault(_key(one.config), one.name)) != one.name:
            raise UserError(f"The variations {first} and {one.name} are one training. Remove one.")


def folder_of(variation: Variation, runs: Path) -> Path:
    """Equal configs have one folder, named after the first variation that needed it."""
    key = _key(variation.config)
    runs.mkdir(parents=True, exist_ok=True)
    with FileLock(runs / ".lock"):
        name = re.sub(r"\W+", "_", variation.name).strip("_")[:40]
        folder = next(runs.glob(f"*-{key}"), runs / f"{name or 'run'}-{key}")
        folder.mkdir(exist_ok=True)
    return folder


@dataclass(frozen=True)
class Run:
    variation: Variation
    seed: int
    inputs: RunInputs
    folder: Path
    weights: Weights | None

    def __str__(self) -> str:
        return f"{self.variation.name}, seed {self.seed}"

    def complete(self, *, wait: bool) -> Outcome | None:
        """Do what is left of it. Without `wait`, None if another sweep is at it."""
        try:
            lock = FileLock(self.folder.with_name(f".{self.folder.name}.lock"))
            held = lock.acquire(timeout=-1 if wait else 0)
        except Timeout:
            return None
        with held:
            log.info("== %s", self)
            given = self.inputs
            train(
                self.variation.seeded(self.seed), self.folder, [given.train], given.dev, given.lang
            )
            return self._test()

    def _test(self) -> Outcome:
        model, decoded, given = (
            ModelFolder(self.folder / "model"),
            self.folder / "decode",
            self.inputs,
        )
        search, tallies = given.search, {}
        if (search.lm or search.graph) and self.weights:
            search = replace(search, **self.weights.model_dump())
        elif search.lm or search.graph:
            weight, bonus = tune_on_cuts(model, given.dev, decoded / "weights_lm.txt", search)
            search = replace(search, lm_weight=weight, length_bonus=bonus)
        for name, cuts in given.tests.items():
            rows = decode_cuts(model, cuts, hyp := decoded / f"{name}.txt", search)
            references = references_of(rows, cuts)
            if references.note:
                log.warning("%s: %s", cuts, references.note)
            tallies[name] = tally_errors(*paired(references.texts, references.hypotheses(hyp)))
        parameters = load_model(model.path)[0].parameter_count
        return Outcome(parameters, read_description(model.path).trained, tallies)
