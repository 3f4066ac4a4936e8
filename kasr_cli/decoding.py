"""Stage 6, from files to files: tuning a search's weights, and decoding a manifest."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

from kasr_cli.api import feature_kind_of, files_of, load_recognizer
from kasr_cli.console import log, progress, some_of
from kasr_cli.corpora.cuts import feature_sources, load_features
from kasr_cli.corpora.manifest import Row, files_of_cuts, transcripts
from kasr_cli.corpora.staleness import check_is_fresh
from kasr_cli.errors import UserError
from kasr_cli.files import content_hash, read_text, write_text
from kasr_cli.lang.graph_folder import DESCRIPTION as GRAPH_DESCRIPTION
from kasr_cli.outputs import Outputs
from kasr_cli.runtime.recognizer import Recognizer, Result
from kasr_cli.runtime.tuning import tune
from kasr_cli.scoring.rates import scored_form
from kasr_cli.search.hotwords import read_hotwords
from kasr_cli.search.options import SearchOptions
from kasr_cli.stamps import Stamp
from kasr_cli.text.tables import write_table


def _recognizer(
    model: Path, options: SearchOptions, chunk_ms: int | None, threads: int | None
) -> Recognizer:
    recognizer = load_recognizer(model, options, threads)
    return recognizer.in_chunks(chunk_ms) if chunk_ms else recognizer


def _inputs(model: Path, cuts: Path, rows: Sequence[Row], options: SearchOptions) -> Iterable[Path]:
    """The files that decoding reads. None may be older than the corpus."""
    check_is_fresh(cuts, options.lm, options.graph and options.graph / GRAPH_DESCRIPTION)
    return chain([cuts, *files_of(model), *options.files], files_of_cuts(rows))


def decode_cuts(
    model: Path,
    cuts: Path,
    rows: Sequence[Row],
    hyp: Path,
    options: SearchOptions,
    chunk_ms: int | None = None,
    threads: int | None = None,
    overwrite: bool | None = None,
) -> None:
    kind, lists = feature_kind_of(model), hyp.with_name(f"{hyp.name}.nbest.jsonl")
    inputs, unwanted = _inputs(model, cuts, rows, options), [] if options.nbest else [lists]
    outputs = Outputs("decode", [hyp, lists], inputs, overwrite, optional=unwanted)
    if isinstance(options.hotwords, Path):  # Now, since a pipe could not be both hashed and read.
        options = replace(options, hotwords=read_hotwords(options.hotwords))
    hashes = map(content_hash, files_of(model) + options.files)
    stamp = Stamp(outputs, [options, chunk_ms, *hashes, *feature_sources(rows, kind)])
    with stamp.making() as draft:
        if not draft:
            return
        found = _recognize(_recognizer(model, options, chunk_ms, threads), rows)
        if options.nbest:
            write_text(draft / lists.name, "".join(_nbest_line(*pair) for pair in found.items()))
        write_table(draft / hyp.name, [(name, best[0].text) for name, best in found.items()])
    log.info("%s: %s utterances", hyp, f"{len(rows):,}")
    if unreadable := [row.id for row in rows if row.unreadable]:
        log.warning("With no usable audio, %s got no text.", some_of(unreadable))


def _recognize(recognizer: Recognizer, rows: Sequence[Row]) -> dict[str, list[Result]]:
    audible = [row for row in rows if not row.unreadable]
    found = {row.id: [Result("", 0, ())] for row in rows}
    with progress("Decoding", len(audible)) as advance:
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


def tune_on_cuts(
    model: Path,
    cuts: Path,
    rows: Sequence[Row],
    out: Path,
    options: SearchOptions,
    chunk_ms: int | None = None,
    threads: int | None = None,
    overwrite: bool | None = None,
) -> tuple[float, float]:
    """The language model's weight and the length bonus, which `out` keeps as options."""
    kind, references = feature_kind_of(model), list(transcripts(rows, cuts).values())
    if not any(map(scored_form, references)):
        raise UserError(f"{cuts} has only empty transcripts, so it gives no CER.")
    hashes = map(content_hash, files_of(model) + options.files)
    search = [options.method, options.beam, chunk_ms]
    outputs = Outputs("tune", [out], _inputs(model, cuts, rows, options), overwrite)
    inputs = [*search, *hashes, *references, *feature_sources(rows, kind)]
    with Stamp(outputs, inputs, b"--lm-weight").making() as draft:
        if draft:
            recognizer = _recognizer(model, options, chunk_ms, threads)
            best = tune(recognizer, references, lambda at: load_features(rows[at], kind))
            text = f"--lm-weight={best.lm_weight} --length-bonus={best.length_bonus}\n"
            write_text(draft / out.name, text)
    weight, bonus = (float(option.partition("=")[2]) for option in read_text(out).split())
    return weight, bonus
