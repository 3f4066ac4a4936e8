"""`export.yaml`: what an export folder says of itself."""

from enum import StrEnum
from pathlib import Path

from pydantic import NonNegativeInt, PositiveInt

from kasr_cli.audio.kinds import FeatureKind
from kasr_cli.lang.folder import UNIT_FILES
from kasr_cli.lang.kinds import Topology
from kasr_cli.utils.settings import Settings, read_folder_description

FORMAT = 1
DESCRIPTION = "export.yaml"
MODEL, ENCODER, DECODER, JOINER = "model.onnx", "encoder.onnx", "decoder.onnx", "joiner.onnx"
EXPORT_FILES = (DESCRIPTION, MODEL, ENCODER, DECODER, JOINER, *UNIT_FILES)
# kasr reads none of these.
README, HANGUL_FST, BPE_VOCAB, CTC_GRAPH = "README.md", "hangul.fst", "bpe.vocab", "ctc_graph.fst"
WRITTEN_FST = "written.fst"
SHERPA_FILES = (README, HANGUL_FST, WRITTEN_FST, BPE_VOCAB, CTC_GRAPH)


class ExportKind(StrEnum):
    OFFLINE_CTC = "offline-ctc"
    STREAMING_CTC = "streaming-ctc"
    STREAMING_TRANSDUCER = "streaming-transducer"


class ExportDescription(Settings):
    format: int = FORMAT
    type: ExportKind
    features: FeatureKind = FeatureKind.FBANK
    int8: bool
    parameters: PositiveInt
    frame_ms: PositiveInt
    chunk_ms: PositiveInt | None
    topology: Topology = Topology.CTC
    delay_ms: NonNegativeInt = 0


def is_export(folder: Path) -> bool:
    return (folder / DESCRIPTION).is_file()


def read_export_description(folder: Path) -> ExportDescription:
    return read_folder_description(
        ExportDescription,
        folder,
        DESCRIPTION,
        FORMAT,
        "export",
        "Stage 8 makes it: kasr export MODEL OUT",
    )
