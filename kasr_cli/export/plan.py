"""Which export a model allows. Deciding needs no torch, so a refusal is quick."""

from contextlib import suppress

from kasr_cli.audio.kinds import FeatureKind
from kasr_cli.models.config import AttentionConfig, ConformerConfig, ModelConfig, TransducerConfig
from kasr_cli.models.description import Description
from kasr_cli.runtime.export_folder import ExportKind
from kasr_cli.runtime.network import check_chunk_ms
from kasr_cli.utils.errors import UserError


def plan_export(
    description: Description, *, ctc: bool, offline: bool, chunk_ms: int | None
) -> tuple[ExportKind, int | None]:
    """The kind, and its chunk size if it streams."""
    config = description.model
    if description.features is FeatureKind.SPECTROGRAM:
        raise UserError(
            "A model on spectrogram features cannot be exported: sherpa-onnx gives it fbank. "
            "Train on fbank or mfcc."
        )
    if ctc and not config.has_ctc:
        raise UserError("--ctc needs a CTC head, and this model has model.head.ctc_weight 0.")
    if not ctc and (reason := _why_not_own_head(config, offline)):
        other = " Its CTC head can be: add --ctc." if config.has_ctc else ""
        raise UserError(
            f"This model's {config.head.type} head cannot be exported: {reason}.{other}"
        )
    if reason := _why_no_stream(config, offline):
        if chunk_ms:
            raise UserError(f"--chunk-ms is for a streaming export, but {reason}.")
        return ExportKind.OFFLINE_CTC, None
    chunk_ms = chunk_ms or config.streaming.default_chunk_ms
    check_chunk_ms(chunk_ms, config.frame_ms)
    if isinstance(config.head, TransducerConfig) and not ctc:
        return ExportKind.STREAMING_TRANSDUCER, chunk_ms
    return ExportKind.STREAMING_CTC, chunk_ms


def exportable_head(description: Description) -> str:
    """What a recipe can export: the model's `own` head, only its `ctc` head, or `none`."""
    for head in ("own", "ctc"):
        with suppress(UserError):
            plan_export(description, ctc=head == "ctc", offline=False, chunk_ms=None)
            return head
    return "none"


def _why_no_stream(config: ModelConfig, offline: bool) -> str:
    reasons = ["--offline is given"] if offline else config.encoder_needs_future
    encoder = config.encoder
    if not reasons and isinstance(encoder, ConformerConfig) and encoder.positions == "absolute":
        return "sherpa-onnx would count its absolute positions on past all that it was trained on"
    return ", and ".join(reasons)


def _why_not_own_head(config: ModelConfig, offline: bool) -> str:
    if isinstance(config.head, AttentionConfig):
        return "kasr has no export for an attention decoder"
    if not isinstance(config.head, TransducerConfig):
        return ""
    if config.head.predictor.type == "lstm":
        return "sherpa-onnx's streaming Transducer takes only a stateless prediction network"
    reason = _why_no_stream(config, offline)
    return reason and f"a Transducer is exported only for streaming, but {reason}"
