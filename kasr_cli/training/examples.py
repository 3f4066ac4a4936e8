"""The index of the training manifests: what can be trained on, and what cannot and why."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from kasr_cli.audio.features import count_frames
from kasr_cli.audio.loading import SAMPLE_RATE
from kasr_cli.corpora.manifest import MADE_BY_FEATURES, Row, read_manifest, transcripts
from kasr_cli.errors import UserError
from kasr_cli.lang.units import UNKNOWN_ID, Units
from kasr_cli.models.ctc import frames_needed
from kasr_cli.training.config import Config


@dataclass(frozen=True, slots=True)
class Example:
    row: Row
    labels: np.ndarray
    frames: int
    fewest_frames: int
    """The feature frames that its labels need."""


def read_examples(
    manifests: Sequence[Path], units: Units, config: Config
) -> tuple[list[Example], dict[str, str]]:
    """The usable examples, and for the others their reasons by id."""
    examples, skipped = [], {}
    subsampling, longest = config.model.frontend.subsampling, config.training.max_utterance_seconds
    for manifest in manifests:
        rows = read_manifest(manifest, MADE_BY_FEATURES)
        for row, text in zip(rows, transcripts(rows, manifest).values(), strict=True):
            if row.features is not config.features:
                raise UserError(
                    f"{manifest}: the config needs {config.features} features, and {row.id} has "
                    f"{row.features or 'none that kasr knows'}. "
                    f"{MADE_BY_FEATURES} --type {config.features}"
                )
            labels = np.array(units.encode(text), dtype=np.int32)
            frames, needed = count_frames(round(row.duration * SAMPLE_RATE)), frames_needed(labels)
            if frames // subsampling < needed:
                skipped[row.id] = (
                    f"too short for its labels: they need {needed} output frames, "
                    f"and it has {frames // subsampling}"
                )
            elif row.duration > longest:
                skipped[row.id] = f"longer than training.max_utterance_seconds, {longest:g}"
            else:
                examples.append(Example(row, labels, frames, needed * subsampling))
    if not examples:
        name, reason = next(iter(skipped.items()))
        raise UserError(f"No utterance can be trained on. The first, {name}, is {reason}.")
    return examples, skipped


def with_unknown_units(examples: Sequence[Example]) -> list[str]:
    return [example.row.id for example in examples if UNKNOWN_ID in example.labels]
