"""A G2P training's YAML config."""

from typing import Self

from pydantic import Field, PositiveInt, ValidationInfo, field_validator

from kasr_cli.g2p.description import NetworkConfig, NetworkSize
from kasr_cli.g2p.kinds import DEFAULT_BEAM, Level, NetworkKind, Target
from kasr_cli.training.config import LoopConfig
from kasr_cli.utils.settings import Settings


class G2pTrainingConfig(LoopConfig):
    batch_words: PositiveInt = 256
    label_smoothing: float = Field(0, ge=0, lt=1)


class DistillationConfig(Settings):
    level: Level = Level.TOKEN
    weight: float = Field(0.9, ge=0, le=1)
    dropout: float | None = Field(None, ge=0, le=0.9)
    unlabeled_words: PositiveInt = 300_000
    spliced_words: int = Field(0, ge=0, le=10_000_000)
    table_copies: int = Field(1, ge=1, le=100)
    beam: int = Field(DEFAULT_BEAM, ge=1, le=256)


class TeachersConfig(Settings):
    transformer: NetworkSize = NetworkSize()
    lstm: NetworkSize = NetworkSize()
    conv: NetworkSize = NetworkSize()


class FineTuningConfig(Settings):
    teacher: NetworkKind | None = None
    """The recipe gives this one to its students as `--init`."""
    epochs: PositiveInt | None = None
    """In place of `training.epochs`, for a training with `--init`."""


class G2pConfig(Settings):
    target: Target = Target.PHONES
    model: NetworkConfig = NetworkConfig()
    teachers: TeachersConfig = TeachersConfig()
    training: G2pTrainingConfig = G2pTrainingConfig()
    distillation: DistillationConfig = DistillationConfig()
    fine_tuning: FineTuningConfig = FineTuningConfig()

    @field_validator("fine_tuning")
    @classmethod
    def _teacher_fits(cls, value: FineTuningConfig, info: ValidationInfo) -> FineTuningConfig:
        """A student of another kind or size starts from scratch."""
        if value.teacher and {"model", "teachers"} <= info.data.keys():
            student, size = info.data["model"], getattr(info.data["teachers"], value.teacher)
            if dict(student) != dict(size, type=value.teacher, dropout=student.dropout):
                return value.model_copy(update={"teacher": None})
        return value

    def for_fine_tuning(self) -> Self:
        epochs = self.fine_tuning.epochs or self.training.epochs
        training = self.training.model_copy(update={"epochs": epochs})
        return self.model_copy(update={"training": training})

    # An experiment records only the sections that it reads, so that the others may change.

    def for_training(self, teacher: NetworkKind | None) -> Self:
        model = self.model
        if teacher:
            model = NetworkConfig(type=teacher, **dict(getattr(self.teachers, teacher)))
        return type(self)(target=self.target, model=model, training=self.training)

    def for_distilling(self) -> Self:
        model, dropout = self.model, self.distillation.dropout
        if dropout is not None:
            model = model.model_copy(update={"dropout": dropout})
        return type(self)(
            target=self.target, model=model, training=self.training, distillation=self.distillation
        )
