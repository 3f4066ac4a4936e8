"""Stage 8: from a model folder to an export folder. `export/` makes the ONNX graphs."""

from itertools import chain
from pathlib import Path

from kasr_cli.audio.kinds import FeatureKind
from kasr_cli.export.plan import plan_export
from kasr_cli.lang.folder import GRAPH_DESCRIPTION
from kasr_cli.models.description import MODEL_FILES, read_description
from kasr_cli.runtime.export_folder import DESCRIPTION, EXPORT_FILES, SHERPA_FILES, is_export
from kasr_cli.runtime.export_search import SEARCH, SEARCH_FILES, describe_search, write_search
from kasr_cli.runtime.model_folder import ModelFolder
from kasr_cli.search.options import SearchOptions
from kasr_cli.stages.staleness import check_is_fresh
from kasr_cli.utils.console import log
from kasr_cli.utils.errors import UserError
from kasr_cli.utils.files import content_hash
from kasr_cli.utils.outputs import Outputs, read_record
from kasr_cli.utils.stamps import Stamp


def _is_users(path: Path) -> bool:
    """A file of the user's own stays, and so does one of ours that they have edited."""
    record = read_record(path.with_name(DESCRIPTION))
    return path.exists() and not (record and record.vouches_for(path))


def make_export(
    model: Path,
    out: Path,
    options: SearchOptions,
    *,
    int8: bool,
    offline: bool,
    ctc: bool,
    chunk_ms: int | None,
    overwrite: bool,
) -> None:
    if is_export(model):
        raise UserError(f"{model} is an export already. Name the model folder, such as EXP/model.")
    description = read_description(model)
    kind, chunk_ms = plan_export(description, ctc=ctc, offline=offline, chunk_ms=chunk_ms)
    if (search := describe_search(options)) is None and options.beam:
        raise UserError("--beam is for an export that holds a language model. Add --lm FILE.")
    if options.lm and not options.lm.is_file():
        raise UserError(f"{options.lm} is no file. Give --lm an ARPA file, as kasr lm writes.")
    check_is_fresh(options.lm, options.graph and options.graph / GRAPH_DESCRIPTION)
    files = [out / name for name in (*EXPORT_FILES, *(search.files if search else ()))]
    if not search and _is_users(out / SEARCH):  # Left there, it would apply to the new model.
        files.append(out / SEARCH)
    others = [out / name for name in chain(SHERPA_FILES, *SEARCH_FILES.values())]
    sources = [*(model / name for name in MODEL_FILES), *options.files]
    outputs = Outputs(
        "export",
        files,
        sources,
        overwrite,
        is_ours=lambda path: path.name in EXPORT_FILES and is_export(out),
        optional=[path for path in others if path not in files and not _is_users(path)],
        description=files[0],
    )
    settings = [kind.value, int8, chunk_ms, *([search.model_dump()] if search else [])]
    with Stamp(outputs, [*settings, *map(content_hash, sources)]).making() as draft:
        if not draft:  # It is up to date.
            return

        from kasr_cli.export.export import export_model

        export_model(model, draft, kind, int8=int8, chunk_ms=chunk_ms)
        if search:
            ModelFolder(draft).load_recognizer(options)  # refuses what does not fit the model
            write_search(draft, search, options)
    megabytes = sum(file.stat().st_size for file in files if file.exists()) / 1e6
    log.info("%s: %s, %s, %.1f MB", out, kind, "int8" if int8 else "float", megabytes)
    if description.features is FeatureKind.WHISPER:
        log.warning("Only kasr runs this export: sherpa-onnx would not give it Whisper's features.")
        return
    if description.model.frontend.subsampling != 4:
        log.warning("sherpa-onnx assumes subsampling 4, so its times and pauses will be off.")
