"""Whether a stage's output is older than the corpus: stage 1 has changed what it was made from."""

import os
from collections.abc import Iterable
from pathlib import Path

from kasr_cli.manifests.manifest import is_manifest, read_manifest
from kasr_cli.utils.errors import UserError
from kasr_cli.utils.files import content_hash
from kasr_cli.utils.outputs import Record, read_record
from kasr_cli.utils.stamps import digest, has_stamp

_STAGES = {"features": 2, "augment": 3, "lexicon": 4, "lm": 4, "graph": 4, "align": 5}
_UNKNOWN = ""


def _version(manifest: Path) -> str:
    record = read_record(manifest)
    return digest([content_hash(manifest), record.audio if record else ""])


def _place(output: Path, relative: str) -> Path:
    return Path(os.path.normpath(output.parent.resolve() / relative))


def _record_of(output: Path) -> Record | None:
    """Release 0.1.0 kept no record. In a recipe's work folder, the layout tells the sources."""
    if (record := read_record(output)) or not has_stamp(output):
        return record
    train = "../../data/cuts_train.jsonl.gz"
    match output.resolve().parts:
        case (*_, "features", _, name):
            return Record("features", corpora={f"../../data/{name}": _UNKNOWN})
        case (*_, "augmented", kind, "cuts_train.jsonl.gz" as name):
            features = f"../../features/{kind.rpartition('_x')[0]}/{name}"
            return Record("augment", sources=[features], corpora={train: _UNKNOWN})
        case (*_, "lang", _, "tokens.txt" | "lm.arpa" as name):
            return Record("lm" if name == "lm.arpa" else "lexicon", corpora={train: _UNKNOWN})
        case (*_, "lang", _, _, "graph.yaml"):
            return Record("graph", corpora={f"../{train}": _UNKNOWN})
    return Record("prepare") if output.name.startswith("cuts_") else None


def _has_changed(output: Path, corpus: Path, version: str) -> bool:
    if not corpus.is_file():
        return False
    if version != _UNKNOWN:
        return version != _version(corpus)
    if (record := read_record(corpus)) and record.audio:
        return True
    if not is_manifest(output) or corpus.stat().st_mtime <= output.stat().st_mtime:
        return False
    own, theirs = (read_manifest(path, text_only=True) for path in (output, corpus))
    return bool({(row.id, row.text) for row in theirs} - {(row.id, row.text) for row in own})


def check_is_fresh(*outputs: Path | None) -> None:
    """Refuse an input that is stale, and name the first stage to run again."""
    for output in filter(None, outputs):
        if not (output.exists() and (record := _record_of(output))):
            continue
        for relative, version in record.corpora.items():
            if _has_changed(output, corpus := _place(output, relative), version):
                check_is_fresh(*(_place(output, source) for source in record.sources))
                stage = _STAGES[record.command]
                raise UserError(
                    f"{output} is stale: {corpus} has changed since it was made. Run stage {stage} "
                    f"(kasr {record.command}) again. In a recipe, that is --stage {stage}."
                )


def made_from(command: str, output: Path, sources: Iterable[Path]) -> Record:
    """The record for an output of these sources, which must be fresh."""
    names, corpora, folder = [], {}, output.parent.resolve()
    for source in sources:
        check_is_fresh(source)
        if source.is_file() and (record := _record_of(source)):
            names.append(os.path.relpath(source.resolve(), folder))
            own = [source.resolve()] * (record.command == "prepare")
            for corpus in [*own, *(_place(source, relative) for relative in record.corpora)]:
                corpora[os.path.relpath(corpus, folder)] = _version(corpus)
    return Record(command, sources=names, corpora=corpora)
