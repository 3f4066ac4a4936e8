"""Stage 6: recognise every cut of a manifest, into a file of hypotheses."""

import json
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from kasr_cli.audio.loading import AUDIO_ENDINGS
from kasr_cli.lang.folder import GRAPH_DESCRIPTION
from kasr_cli.manifests.cuts import audio_sources, feature_sources, load_features, load_samples
from kasr_cli.manifests.manifest import (
    MADE_BY_FEATURES,
    MANIFEST_ENDINGS,
    CutRecord,
    files_of_cuts,
    read_manifest,
)
from kasr_cli.runtime.model_folder import ModelFolder
from kasr_cli.runtime.recognizer import Recognizer, Result
from kasr_cli.runtime.whisper_folder import WhisperFolder
from kasr_cli.search.hotwords import with_hotwords_read
from kasr_cli.search.options import SearchOptions
from kasr_cli.stages.staleness import check_is_fresh
from kasr_cli.utils.console import first_few, log, progress
from kasr_cli.utils.errors import UserError
from kasr_cli.utils.files import content_hash, write_text
from kasr_cli.utils.outputs import Outputs
from kasr_cli.utils.stamps import Stamp
from kasr_cli.utils.tables import write_table

if TYPE_CHECKING:
    from kasr_cli.runtime.whisper_recognizer import WhisperRecognizer


def decode_cuts(
    model: ModelFolder | WhisperFolder,
    cuts: Path,
    hyp: Path,
    options: SearchOptions,
    chunk_ms: int | None = None,
    threads: int | None = None,
    overwrite: bool | None = None,
) -> list[CutRecord]:
    """Write `hyp`, unless it is up to date. Returns the cuts."""
    if hyp.name.endswith((*AUDIO_ENDINGS, *MANIFEST_ENDINGS)):
        raise UserError(f"{hyp} looks like an input. HYP is the file to write, such as hyp.txt.")
    rows, nbest = read_manifest(cuts, MADE_BY_FEATURES), hyp.with_name(f"{hyp.name}.nbest.jsonl")
    inputs = decoding_inputs(model, cuts, rows, options)
    outputs = Outputs(
        "decode", [hyp, nbest], inputs, overwrite, optional=[] if options.nbest else [nbest]
    )
    options = with_hotwords_read(options)
    hashes = map(content_hash, model.files + options.files)
    sources = (
        feature_sources(rows, model.features)
        if isinstance(model, ModelFolder)
        else audio_sources(rows)
    )
    stamp = Stamp(outputs, [options, chunk_ms, *hashes, *sources])
    with stamp.making() as draft:
        if not draft:  # It is up to date.
            return rows
        results = recognize_cuts(model.load_recognizer(options, threads, chunk_ms), rows)
        if options.nbest:
            write_text(draft / nbest.name, "".join(_nbest_line(*pair) for pair in results.items()))
        write_table(draft / hyp.name, [(name, best[0].text) for name, best in results.items()])
    log.info("%s: %s utterances", hyp, f"{len(rows):,}")
    if unreadable := [row.id for row in rows if row.unreadable]:
        log.warning("With no usable audio, %s got no text.", first_few(unreadable))
    return rows


def decoding_inputs(
    model: ModelFolder | WhisperFolder,
    cuts: Path,
    rows: Sequence[CutRecord],
    options: SearchOptions,
) -> Iterable[Path]:
    """The files that decoding reads. A stale one is refused."""
    check_is_fresh(cuts, options.lm, options.graph and options.graph / GRAPH_DESCRIPTION)
    return chain([cuts, *model.files, *options.files], files_of_cuts(rows))


def recognize_cuts(
    recognizer: "Recognizer | WhisperRecognizer", rows: Sequence[CutRecord]
) -> dict[str, list[Result]]:
    audible = [row for row in rows if not row.unreadable]
    found = {row.id: [Result("", 0, ())] for row in rows}
    with progress("Decoding", len(audible)) as advance:
        if not isinstance(recognizer, Recognizer):
            for row in audible:
                text = recognizer.transcribe([load_samples(row)], words=False).text
                found[row.id] = [Result(text, 0, ())]
                advance(1)
            return found
        durations = [row.duration for row in audible]
        for at, best in recognizer.recognize_all(
            durations, lambda i: load_features(audible[i], recognizer.features)
        ):
            found[audible[at].id] = best[: recognizer.options.nbest or 1]
            advance(1)
    return found


def _nbest_line(name: str, results: Sequence[Result]) -> str:
    texts = [{"text": text, "score": round(score, 4)} for text, score, _ in results]
    return json.dumps({"id": name, "nbest": texts}, ensure_ascii=False) + "\n"
