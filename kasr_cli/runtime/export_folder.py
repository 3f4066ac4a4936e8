"""`export.yaml`: what an export folder says of itself."""

from enum import StrEnum
from pathlib import Path

from pydantic import PositiveInt

from kasr_cli.errors import check_format
from kasr_cli.lang.folder import UNIT_FILES
from kasr_cli.settings import Settings, read_yaml, validate

FORMAT = 1
DESCRIPTION = "export.yaml"
MODEL, ENCODER, DECODER, JOINER = "model.onnx", "encoder.onnx", "decoder.onnx", "joiner.onnx"
EXPORT_FILES = (DESCRIPTION, MODEL, ENCODER, DECODER, JOINER, *UNIT_FILES)


class ExportKind(StrEnum):
    OFFLINE_CTC = "offline-ctc"
    STREAMING_CTC = "streaming-ctc"
    STREAMING_TRANSDUCER = "streaming-transducer"


class ExportDescription(Settings):
    format: int = FORMAT
    type: ExportKind
    int8: bool
    parameters: PositiveInt
    frame_ms: PositiveInt
    chunk_ms: PositiveInt | None


def is_export(folder: Path) -> bool:
    return (folder / DESCRIPTION).is_file()


def read_export_description(folder: Path) -> ExportDescription:
    path = folder / DESCRIPTION
    values, places = read_yaml(path)
    check_format(path, values.get("format"), FORMAT)
    return validate(ExportDescription, values, places, str(path))
