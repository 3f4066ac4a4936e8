import json
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from kasr_cli.cli.options import (
    Beam,
    CtcWeight,
    Cuts,
    Graph,
    GraphBackend,
    HotwordBoost,
    Hotwords,
    LengthBonus,
    Lm,
    LmWeight,
    MaxSymbols,
    Model,
    SearchMethod,
    Threads,
    check_not_input,
    chunk_option,
)
from kasr_cli.console import log, progress
from kasr_cli.corpora.manifest import MADE_BY_FEATURES, MANIFEST_ENDINGS, read_manifest
from kasr_cli.errors import UserError
from kasr_cli.files import write_text
from kasr_cli.search.options import SearchOptions
from kasr_cli.stamps import Stamp, content_hash
from kasr_cli.text.tables import write_table


def decode(
    model: Model,
    cuts: Cuts,
    hyp: Annotated[Path, Argument(metavar="HYP", help="The file to write: `id text` a line.")],
    method: SearchMethod = None,
    beam: Beam = None,
    max_symbols: MaxSymbols = None,
    ctc_weight: CtcWeight = None,
    lm: Lm = None,
    lm_weight: LmWeight = None,
    length_bonus: LengthBonus = None,
    hotwords: Hotwords = None,
    hotword_boost: HotwordBoost = None,
    graph: Graph = None,
    backend: GraphBackend = None,
    chunk_ms: Annotated[int | None, chunk_option("Stream each cut, in such chunks.")] = None,
    nbest: Annotated[
        int | None,
        Option(min=1, metavar="N", help="Write each cut's N best texts to HYP.nbest.jsonl too."),
    ] = None,
    threads: Threads = None,
) -> None:
    """Stage 6: recognise every cut of a manifest."""
    from kasr_cli.api import feature_kind_of, files_of, load_recognizer
    from kasr_cli.search.hotwords import read_hotwords

    kind, model_files = feature_kind_of(model), files_of(model)
    lists = hyp.with_name(f"{hyp.name}.nbest.jsonl")
    _check_is_no_corpus_file(hyp)
    options = SearchOptions(
        method,
        beam,
        max_symbols,
        ctc_weight,
        nbest,
        lm=lm,
        lm_weight=lm_weight,
        length_bonus=length_bonus,
        hotwords=read_hotwords(hotwords) if hotwords else None,
        hotword_boost=hotword_boost,
        graph=graph,
        backend=backend,
    )
    check_not_input(hyp, *model_files, *options.files, *filter(None, [hotwords]))
    rows = read_manifest(cuts, MADE_BY_FEATURES)

    from kasr_cli.corpora.cuts import feature_sources, load_features

    inputs: list[object] = [options, chunk_ms, *map(content_hash, model_files + options.files)]
    inputs += feature_sources(rows, kind)
    stamp = Stamp(hyp, inputs, lists)
    if stamp.is_current():
        return
    recognizer = load_recognizer(model, options, threads)
    if chunk_ms:
        recognizer = recognizer.in_chunks(chunk_ms)
    with stamp.making(), progress("Decoding", len(rows)) as advance:
        durations = [row.duration for row in rows]
        found = {}
        for at, best in recognizer.recognize_all(durations, lambda i: load_features(rows[i], kind)):
            found[at] = best[: nbest or 1]
            advance(1)
        ranked = [(row.id, found[at]) for at, row in enumerate(rows)]
        if nbest:
            write_text(lists, "".join(_nbest_line(*pair) for pair in ranked))
        elif stamp.exists:
            # An earlier run's lists would pass for this one's.
            lists.unlink(missing_ok=True)
        write_table(hyp, [(name, best[0].text) for name, best in ranked])
    log.info("%s: %s utterances", hyp, f"{len(rows):,}")


def _nbest_line(name: str, results: Sequence[tuple[str, float, object]]) -> str:
    texts = [{"text": text, "score": round(score, 4)} for text, score, _ in results]
    return json.dumps({"id": name, "nbest": texts}, ensure_ascii=False) + "\n"


def _check_is_no_corpus_file(hyp: Path) -> None:
    from kasr_cli.audio.loading import AUDIO_ENDINGS

    in_data_folder = hyp.name in ("text", "wav.scp") and hyp.with_name("wav.scp").exists()
    if in_data_folder or hyp.name.endswith((".trans.txt", *AUDIO_ENDINGS, *MANIFEST_ENDINGS)):
        raise UserError(f"{hyp} looks like an input. HYP is the file to write, such as hyp.txt.")
