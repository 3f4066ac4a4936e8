"""Stage 8: from a model folder to an export folder. `export/` makes the ONNX graphs."""

import math
from collections.abc import Sequence
from functools import partial
from itertools import chain
from pathlib import Path

from kasr_cli.audio.kinds import FeatureKind
from kasr_cli.export.plan import plan_export
from kasr_cli.lang.folder import GRAPH_DESCRIPTION
from kasr_cli.manifests.cuts import feature_sources
from kasr_cli.manifests.manifest import MADE_BY_FEATURES, CutRecord, read_manifest, references
from kasr_cli.models.description import MODEL_FILES, read_description
from kasr_cli.runtime.export_folder import DESCRIPTION, EXPORT_FILES, SHERPA_FILES, is_export
from kasr_cli.runtime.export_search import SEARCH, SEARCH_FILES, describe_search, write_search
from kasr_cli.runtime.recognizer import Recognizer
from kasr_cli.scoring.rates import ErrorCount, character_errors
from kasr_cli.search.options import SearchOptions
from kasr_cli.stages.decode import recognize_cuts
from kasr_cli.stages.staleness import check_is_fresh
from kasr_cli.utils.console import log
from kasr_cli.utils.errors import UserError
from kasr_cli.utils.files import content_hash
from kasr_cli.utils.outputs import Outputs, read_record
from kasr_cli.utils.stamps import Stamp

_DEV_SECONDS = 1800


def _is_users(path: Path) -> bool:
    """A file of the user's own stays, and so does one of ours that they have edited."""
    record = read_record(path.with_name(DESCRIPTION))
    return path.exists() and not (record and record.vouches_for(path))


def _spread(rows: Sequence[CutRecord]) -> Sequence[CutRecord]:
    """Enough to tell a point of CER, since it may be decoded several times."""
    return rows[:: math.ceil(sum(row.duration for row in rows) / _DEV_SECONDS) or 1]


def _cer(rows: Sequence[CutRecord], refs: Sequence[str], recognizer: Recognizer) -> float:
    found = recognize_cuts(recognizer, rows)
    pairs = zip(rows, refs, strict=True)
    return sum((character_errors(x, found[row.id][0].text) for row, x in pairs), ErrorCount()).rate


def make_export(
    model: Path,
    out: Path,
    options: SearchOptions,
    *,
    int8: bool,
    offline: bool,
    ctc: bool,
    chunk_ms: int | None,
    dev: Path | None,
    overwrite: bool,
) -> None:
    if is_export(model):
        raise UserError(f"{model} is an export already. Name the model folder, such as EXP/model.")
    description = read_description(model)
    kind, chunk_ms = plan_export(description, ctc=ctc, offline=offline, chunk_ms=chunk_ms)
    if (search := describe_search(options)) is None and options.beam:
        raise UserError("--beam is for an export that holds a language model. Add --lm FILE.")
    if options.lm and not options.lm.is_file():
        raise UserError(f"{options.lm} is no file. Give --lm one that kasr lm wrote.")
    if dev and not int8:
        raise UserError("--dev tells what int8 costs. Add --int8, or drop it.")
    rows = _spread(read_manifest(dev, MADE_BY_FEATURES)) if dev else []
    refs = references(rows, dev) if dev else []
    check_is_fresh(dev, options.lm, options.graph and options.graph / GRAPH_DESCRIPTION)
    files = [out / name for name in (*EXPORT_FILES, *(search.files if search else ()))]
    if not search and _is_users(out / SEARCH):  # Left there, it would apply to the new model.
        files.append(out / SEARCH)
    others = [out / name for name in chain(SHERPA_FILES, *SEARCH_FILES.values())]
    sources = [*(model / name for name in MODEL_FILES), *options.files]
    outputs = Outputs(
        "export",
        files,
        [*sources, *([dev] if dev else [])],
        overwrite,
        is_ours=lambda path: path.name in EXPORT_FILES and is_export(out),
        optional=[path for path in others if path not in files and not _is_users(path)],
        description=files[0],
    )
    settings: list[object] = [kind.value, int8, chunk_ms]
    settings += [search.model_dump()] if search else []
    settings += [*refs, *feature_sources(rows, description.features)]
    with Stamp(outputs, [*settings, *map(content_hash, sources)]).making() as draft:
        if not draft:  # It is up to date.
            return

        from kasr_cli.export.export import export_model

        dev_cer = partial(_cer, rows, refs) if dev else None
        export_model(
            model, draft, kind, int8=int8, chunk_ms=chunk_ms, search=options, dev_cer=dev_cer
        )
        if search:
            write_search(draft, search, options)
    megabytes = sum(file.stat().st_size for file in files if file.exists()) / 1e6
    log.info("%s: %s, %s, %.1f MB", out, kind, "int8" if int8 else "float", megabytes)
    if description.features is FeatureKind.WHISPER:
        log.warning("Only kasr runs this export: sherpa-onnx would not give it Whisper's features.")
        return
    if description.model.frontend.subsampling != 4:
        log.warning("sherpa-onnx assumes subsampling 4, so its times and pauses will be off.")
