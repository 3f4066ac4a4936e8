from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from kasr_cli.cli.options import Overwrite, chunk_option
from kasr_cli.console import log
from kasr_cli.errors import UserError
from kasr_cli.files import content_hash
from kasr_cli.outputs import Outputs
from kasr_cli.stamps import Stamp


def export(
    model: Annotated[Path, Argument(metavar="MODEL", help="A model folder, such as EXP/model.")],
    out: Annotated[Path, Argument(metavar="OUT", help="The export folder to write.")],
    int8: Annotated[
        bool, Option("--int8", help="Weights of one byte: smaller and faster.")
    ] = False,
    offline: Annotated[
        bool, Option("--offline", help="For sherpa-onnx's OfflineRecognizer, though it can stream.")
    ] = False,
    ctc: Annotated[
        bool, Option("--ctc", help="Only the CTC head of a Transducer or attention model.")
    ] = False,
    chunk_ms: Annotated[int | None, chunk_option("A stream's chunk.  [default: 320]")] = None,
    overwrite: Overwrite = False,
) -> None:
    """Stage 8: write a model as ONNX, for sherpa-onnx and for kasr without torch."""
    from kasr_cli.export.plan import plan_export
    from kasr_cli.lang.folder import load_units
    from kasr_cli.lang.kinds import UnitKind
    from kasr_cli.models.description import MODEL_FILES, read_description
    from kasr_cli.runtime.export_folder import EXPORT_FILES, is_export

    if is_export(model):
        raise UserError(f"{model} is an export already. Name the model folder, such as EXP/model.")
    description = read_description(model)
    kind, chunk_ms = plan_export(description, ctc=ctc, offline=offline, chunk_ms=chunk_ms)
    files, sources = [out / name for name in EXPORT_FILES], [model / name for name in MODEL_FILES]
    outputs = Outputs(
        "export", files, sources, overwrite, lambda _: is_export(out), description=files[0]
    )
    with Stamp(
        outputs, [kind.value, int8, chunk_ms, *map(content_hash, sources)]
    ).making() as draft:
        if not draft:
            return

        from kasr_cli.export.export import export_model

        export_model(model, draft, kind, int8=int8, chunk_ms=chunk_ms)
    megabytes = sum(file.stat().st_size for file in files if file.exists()) / 1e6
    log.info("%s: %s, %s, %.1f MB", out, kind, "int8" if int8 else "float", megabytes)
    if description.model.pretrained:
        log.warning("Only kasr runs this export: sherpa-onnx would not give it Whisper's features.")
        return
    if load_units(out).kind is UnitKind.JAMO:
        log.warning("sherpa-onnx leaves jamo uncomposed. Syllable and BPE units give it text.")
    if description.model.frontend.subsampling != 4:
        log.warning("sherpa-onnx assumes subsampling 4, so its times and pauses will be off.")
