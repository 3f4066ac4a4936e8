"""What a model takes from its training set before the first step."""

from collections.abc import Sequence

import numpy as np
import torch

from kasr_cli.corpora.cuts import load_features
from kasr_cli.seeds import generator
from kasr_cli.training.config import Config
from kasr_cli.training.examples import Example
from kasr_cli.training.sampler import mix

_SAMPLED_UTTERANCES = 2000


def feature_statistics(
    examples: Sequence[Example], config: Config
) -> tuple[torch.Tensor, torch.Tensor]:
    """Each bin's mean and standard deviation, over a seeded sample of the training set."""
    moments = np.zeros((2, config.features.size))
    frames = 0
    order = generator(config.training.seed, "statistics").permutation(len(examples))
    for index in order[:_SAMPLED_UTTERANCES]:
        features = load_features(examples[index].row, config.features).astype(np.float64)
        moments += features.sum(axis=0), np.square(features).sum(axis=0)
        frames += len(features)
    mean, square = torch.from_numpy(moments / frames)
    return mean.float(), (square - mean**2).clamp(min=0).sqrt().float()


def frames_by_unit(examples: Sequence[Example], config: Config, units: int) -> torch.Tensor:
    """In the alignments of an epoch, which has the corpora in their weights."""
    counts = np.zeros(units)
    for index in mix(examples, config.training.weights, config.training.seed, 1)[0]:
        example = examples[index]
        assert example.ends is not None
        np.add.at(counts, example.labels, np.diff(example.ends, prepend=0))
    return torch.from_numpy(counts)
