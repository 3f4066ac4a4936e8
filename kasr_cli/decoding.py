"""Stage 6, from files to files: tuning a search's weights, and decoding a manifest."""

import json
from collections.abc import Sequence
from pathlib import Path

from kasr_cli.api import feature_kind_of, files_of, load_recognizer
from kasr_cli.console import log, progress, some_of
from kasr_cli.corpora.cuts import feature_sources, load_features
from kasr_cli.corpora.manifest import Row, transcripts
from kasr_cli.errors import UserError
from kasr_cli.files import read_text, write_text
from kasr_cli.runtime.recognizer import Recognizer, Result
from kasr_cli.runtime.tuning import tune
from kasr_cli.scoring.rates import scored_form
from kasr_cli.search.options import SearchOptions
from kasr_cli.stamps import Stamp, content_hash
from kasr_cli.text.tables import write_table


def _recognizer(
    model: Path, options: SearchOptions, chunk_ms: int | None, threads: int | None
) -> Recognizer:
    recognizer = load_recognizer(model, options, threads)
    return recognizer.in_chunks(chunk_ms) if chunk_ms else recognizer


def decode_cuts(
    model: Path,
    rows: Sequence[Row],
    hyp: Path,
    options: SearchOptions,
    chunk_ms: int | None = None,
    threads: int | None = None,
) -> None:
    kind, lists = feature_kind_of(model), hyp.with_name(f"{hyp.name}.nbest.jsonl")
    hashes = map(content_hash, files_of(model) + options.files)
    stamp = Stamp(hyp, [options, chunk_ms, *hashes, *feature_sources(rows, kind)], lists)
    if stamp.is_current():
        return
    recognizer = _recognizer(model, options, chunk_ms, threads)
    audible = [row for row in rows if not row.unreadable]
    found = {row.id: [Result("", 0, ())] for row in rows}
    with stamp.making(), progress("Decoding", len(audible)) as advance:
        durations = [row.duration for row in audible]
        for at, best in recognizer.recognize_all(
            durations, lambda i: load_features(audible[i], kind)
        ):
            found[audible[at].id] = best[: options.nbest or 1]
            advance(1)
        if options.nbest:
            write_text(lists, "".join(_nbest_line(*pair) for pair in found.items()))
        elif stamp.exists:
            # An earlier run's lists would pass for this one's.
            lists.unlink(missing_ok=True)
        write_table(hyp, [(name, best[0].text) for name, best in found.items()])
    log.info("%s: %s utterances", hyp, f"{len(rows):,}")
    if unreadable := [row.id for row in rows if row.unreadable]:
        log.warning("With no usable audio, %s got no text.", some_of(unreadable))


def _nbest_line(name: str, results: Sequence[Result]) -> str:
    texts = [{"text": text, "score": round(score, 4)} for text, score, _ in results]
    return json.dumps({"id": name, "nbest": texts}, ensure_ascii=False) + "\n"


def tune_on_cuts(
    model: Path,
    rows: Sequence[Row],
    origin: Path,
    out: Path,
    options: SearchOptions,
    chunk_ms: int | None = None,
    threads: int | None = None,
) -> tuple[float, float]:
    """The language model's weight and the length bonus, which `out` keeps as options."""
    kind, references = feature_kind_of(model), list(transcripts(rows, origin).values())
    if not any(map(scored_form, references)):
        raise UserError(f"{origin} has only empty transcripts, so it gives no CER.")
    hashes = map(content_hash, files_of(model) + options.files)
    search = [options.method, options.beam, chunk_ms]
    stamp = Stamp(out, [*search, *hashes, *references, *feature_sources(rows, kind)])
    stamp.check_overwrites_its_own(b"--lm-weight", "kasr tune")
    if not stamp.is_current():
        recognizer = _recognizer(model, options, chunk_ms, threads)
        with stamp.making():
            best = tune(recognizer, references, lambda at: load_features(rows[at], kind))
            write_text(out, f"--lm-weight={best.lm_weight} --length-bonus={best.length_bonus}\n")
    weight, bonus = (float(option.partition("=")[2]) for option in read_text(out).split())
    return weight, bonus
