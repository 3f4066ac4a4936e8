"""`model.yaml`: what a model folder says of itself. Reading it needs no torch."""

from pathlib import Path

from kasr_cli.audio.kinds import FeatureKind
from kasr_cli.errors import UserError
from kasr_cli.lang.folder import UNIT_FILES
from kasr_cli.models.config import ModelConfig
from kasr_cli.settings import Settings, load_description

FORMAT = 1
DESCRIPTION, WEIGHTS = "model.yaml", "model.safetensors"
MODEL_FILES = (DESCRIPTION, WEIGHTS, *UNIT_FILES)


class TrainingSummary(Settings):
    epochs: int
    steps: int
    minutes: float
    averaged: int
    dev_cer: float | None = None
    dev_frame_accuracy: float | None = None
    dev_by_epoch: tuple[float, ...] = ()
    """The one of those two that the model has, after each epoch."""


class Description(Settings):
    format: int = FORMAT
    features: FeatureKind
    model: ModelConfig
    trained: TrainingSummary


def read_description(folder: Path) -> Description:
    path = folder / DESCRIPTION
    if (folder / "model" / DESCRIPTION).is_file() and not path.is_file():
        raise UserError(f"{folder} is an experiment. Its model is {folder / 'model'}.")
    if not path.is_file():
        problem = f"is no model folder: it lacks {DESCRIPTION}" if folder.exists() else "is missing"
        raise UserError(f"{folder} {problem}. Stage 5, kasr train, makes one as EXP/model.")
    return load_description(Description, path, FORMAT)
