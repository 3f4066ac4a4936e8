"""A training's YAML config."""

from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from kasr_cli.audio.config import AugmentConfig
from kasr_cli.audio.kinds import FeatureKind
from kasr_cli.audio.loading import MAX_UTTERANCE_SECONDS
from kasr_cli.lang.kinds import DEFAULT_BPE_SIZE, UnitKind
from kasr_cli.models.config import ModelConfig
from kasr_cli.search.options import DEFAULT_BEAM, RANGES
from kasr_cli.utils.settings import Listed, Settings

# Stand-ins for counting parameters before a lang folder exists: about KsponSpeech's.
_DEFAULT_UNIT_COUNTS = {UnitKind.JAMO: 130, UnitKind.SYLLABLE: 2400, UnitKind.PHONE: 49}


class RecipeConfig(Settings):
    """What a recipe's other stages do for this config. `kasr train` does not read it."""

    units: UnitKind = UnitKind.JAMO
    vocab_size: PositiveInt = DEFAULT_BPE_SIZE
    copies: NonNegativeInt = 1
    lm: bool = False
    beam: int = Field(DEFAULT_BEAM, ge=1, le=RANGES["beam"][1])

    @property
    def default_unit_count(self) -> int:
        return _DEFAULT_UNIT_COUNTS.get(self.units, self.vocab_size)


class LoopConfig(Settings):
    """What the training loop reads, whatever it trains."""

    seed: NonNegativeInt = 0
    epochs: PositiveInt = 30
    max_minutes: PositiveFloat | None = None
    optimizer: Literal["adam", "adamw", "muon"] = "adamw"
    learning_rate: PositiveFloat = 1e-3
    weight_decay: float = Field(0.01, ge=0)
    schedule: Literal["transformer", "linear", "constant"] = "transformer"
    warmup_steps: PositiveInt = 500
    clip_norm: PositiveFloat = 2
    average: NonNegativeInt = 5
    device: Literal["auto", "cpu", "cuda"] = "auto"
    precision: Literal["auto", "float32", "bfloat16", "float16"] = "auto"
    checkpoint_minutes: PositiveFloat = 10


class TrainingConfig(LoopConfig):
    batch_seconds: PositiveFloat = 60
    accumulation: PositiveInt = 1
    weights: Annotated[tuple[PositiveFloat, ...], Listed] = ()
    hours: PositiveFloat | None = None
    max_utterance_seconds: float = Field(
        float(MAX_UTTERANCE_SECONDS), gt=0, le=MAX_UTTERANCE_SECONDS
    )
    workers: NonNegativeInt | None = None
    prior_scale: float = Field(0, ge=0, le=1)
    intermediate_ctc: float = Field(0, ge=0, lt=1)


class SpecAugmentConfig(Settings):
    frequency_masks: NonNegativeInt = 0
    frequency_width: NonNegativeInt = 15
    time_masks_per_second: float = Field(0, ge=0, le=100)
    time_width: NonNegativeInt = 15


class FreshAugmentConfig(Settings):
    """What is drawn anew for each utterance in each epoch."""

    clean_epochs: NonNegativeInt = 0
    audio: AugmentConfig = AugmentConfig()
    tempo: float = Field(0, ge=0, le=0.5)
    silence: float = Field(0, ge=0, le=1)
    frequency_warp: float = Field(0, ge=0, le=0.3)
    equalizer_db: float = Field(0, ge=0, le=30)
    spec_augment: SpecAugmentConfig = SpecAugmentConfig()
    consistency: float = Field(0, ge=0)


class DistillationConfig(Settings):
    weight: float = Field(0, ge=0)
    teacher: str | None = None
    """By default `model.pretrained.source`."""


class Config(Settings):
    recipe: RecipeConfig = RecipeConfig()
    features: FeatureKind = FeatureKind.FBANK
    model: ModelConfig = ModelConfig()
    training: TrainingConfig = TrainingConfig()
    augment: FreshAugmentConfig = FreshAugmentConfig()
    distillation: DistillationConfig = DistillationConfig()

    @model_validator(mode="after")
    def _warp_needs_frequencies(self) -> Self:
        if self.augment.frequency_warp and self.features is FeatureKind.MFCC:
            raise ValueError("MFCC has no frequency axis to warp. Set augment.frequency_warp to 0")
        if self.augment.equalizer_db and self.features is not FeatureKind.FBANK:
            raise ValueError("augment.equalizer_db is for `features: fbank`. Set it to 0")
        return self

    @model_validator(mode="after")
    def _whisper_has_its_own_features(self) -> Self:
        pretrained = self.model.pretrained
        if pretrained and pretrained.causal:
            if self.features is not FeatureKind.FBANK:
                raise ValueError("model.pretrained.causal needs `features: fbank`")
        elif bool(pretrained) != (self.features is FeatureKind.WHISPER):
            raise ValueError(
                "model.pretrained and `features: whisper` go together. Set both, or for an "
                "encoder that takes fbank and streams, model.pretrained.causal"
            )
        elif self.distillation.weight:
            raise ValueError("distillation is for model.pretrained.causal. Set its weight to 0")
        return self

    @model_validator(mode="after")
    def _cache_needs_fixed_audio(self) -> Self:
        augment = self.augment
        changes_input = augment.audio.has_effects or augment.frequency_warp or augment.silence
        if self.model.pretrained and self.model.pretrained.is_cached and changes_input:
            raise ValueError(
                "augment.audio, frequency_warp and silence change the frozen layers' input. "
                "Use stage 3's copies instead, or set model.pretrained.cache to false"
            )
        return self

    @model_validator(mode="after")
    def _prior_needs_ctc(self) -> Self:
        if self.training.prior_scale and self.model.head.type != "ctc":
            raise ValueError("training.prior_scale is for a ctc head. Set it to 0")
        return self

    @model_validator(mode="after")
    def _intermediate_ctc_needs_blocks(self) -> Self:
        fits = self.model.encoder.type == "conformer" and self.model.head.type != "hybrid"
        if self.training.intermediate_ctc and not fits:
            raise ValueError(
                "training.intermediate_ctc is for a conformer encoder, and not for a hybrid head. "
                "Set it to 0"
            )
        return self

    @model_validator(mode="after")
    def _consistency_needs_ctc(self) -> Self:
        if self.augment.consistency and not self.model.has_ctc:
            raise ValueError(
                "augment.consistency is a loss on CTC's output. Set it to 0, "
                "or model.head.ctc_weight above 0"
            )
        return self
