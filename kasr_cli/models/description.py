"""`model.yaml`: what a model folder says of itself. Reading it needs no torch."""

from pathlib import Path

from kasr_cli.audio.kinds import FeatureKind
from kasr_cli.lang.folder import UNIT_FILES
from kasr_cli.models.config import ModelConfig
from kasr_cli.utils.settings import Settings, read_folder_description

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
    made_by = "Stage 5, kasr train, makes one as EXP/model."
    return read_folder_description(
        Description, folder, DESCRIPTION, FORMAT, "model folder", made_by
    )
