"""A training's first weights: from another model, or from data statistics."""

from pathlib import Path

import numpy as np
import torch

from kasr_cli.lang.units import Units
from kasr_cli.manifests.cuts import load_features
from kasr_cli.models.config import ModelConfig
from kasr_cli.models.folder import load_model
from kasr_cli.models.model import SpeechModel
from kasr_cli.training.config import Config
from kasr_cli.training.example_table import Examples
from kasr_cli.training.sampler import mix
from kasr_cli.utils.console import log
from kasr_cli.utils.errors import UserError
from kasr_cli.utils.seeds import generator
from kasr_cli.utils.settings import flatten

_SAMPLED_UTTERANCES = 2000


def _encoder_settings(config: ModelConfig) -> dict[str, object]:
    """Those that the weights were learnt for."""
    values = flatten(config.model_dump(mode="json", include={"frontend", "pretrained", "encoder"}))
    free = ("dropout", "source", "tuned_layers", "learning_rate_share", "layer_decay", "cache")
    return {key: value for key, value in values.items() if not key.endswith(free)}


def start_from(model: SpeechModel, units: Units, folder: Path) -> None:
    """Take another model's weights: of its head what fits, and of its units the shared ones."""
    old, old_units = load_model(folder)
    if old.features is not model.features:
        raise UserError(f"{folder} takes {old.features} features. Set features to that.")
    before, now = (_encoder_settings(one.config) for one in (old, model))
    if changed := [key for key in before | now if before.get(key) != now.get(key)]:
        raise UserError(
            f"{folder} has another front end or encoder: its model.{changed[0]} is "
            f"{before.get(changed[0])}, and the config's is {now.get(changed[0])}. "
            f"Take the settings from kasr info {folder}."
        )
    theirs, ours = old.state_dict(), model.state_dict()
    if old.ctc and model.ctc:  # It has another name under each kind of head.
        own = next(name for name, module in model.named_modules() if module is model.ctc)
        theirs |= {f"{own}.{name}": value for name, value in old.ctc.state_dict().items()}
    ids = {symbol: number for number, symbol in enumerate(old_units.symbols)}
    shared = [(at, ids[symbol]) for at, symbol in enumerate(units.symbols) if symbol in ids]
    new_rows, old_rows = map(list, zip(*shared, strict=True))
    with torch.device("meta"):
        # The tensors with a row for each unit are those that grow with one more unit.
        larger = SpeechModel(model.config, model.features, len(units) + 1).state_dict()
    for name, weights in ours.items():
        if (given := theirs.get(name)) is None or given.shape[1:] != weights.shape[1:]:
            continue
        if larger[name].shape != weights.shape:
            weights[new_rows] = given[old_rows].to(weights.device)
        elif given.shape == weights.shape:
            weights.copy_(given)
    log.info(f"Starting from {folder}, which has {len(shared):,} of the {len(units):,} units.")


def feature_statistics(examples: Examples, config: Config) -> tuple[torch.Tensor, torch.Tensor]:
    """Each bin's mean and standard deviation, over a seeded sample of the training set."""
    moments = np.zeros((2, config.features.size))
    frames = 0
    order = generator(config.training.seed, "statistics").permutation(len(examples))
    for index in order[:_SAMPLED_UTTERANCES]:
        features = load_features(examples.row(index), config.features).astype(np.float64)
        moments += features.sum(axis=0), np.square(features).sum(axis=0)
        frames += len(features)
    mean, square = torch.from_numpy(moments / frames)
    return mean.float(), (square - mean**2).clamp(min=0).sqrt().float()


def frames_by_unit(examples: Examples, config: Config, units: int) -> torch.Tensor:
    """In the alignments of an epoch, which has the corpora in their weights."""
    counts = np.zeros(units)
    for index in mix(examples, config.training.weights, config.training.seed, 1)[0]:
        ends = examples.ends(index)
        assert ends is not None
        np.add.at(counts, examples.labels(index), np.diff(ends, prepend=0))
    return torch.from_numpy(counts)


def label_counts(examples: Examples, units: int) -> torch.Tensor:
    labels = np.concatenate(list(map(examples.labels, range(len(examples)))))
    return torch.from_numpy(np.bincount(labels, minlength=units))
