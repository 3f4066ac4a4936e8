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
from kasr_cli.corpora.manifest import MADE_BY_FEATURES, MANIFEST_ENDINGS, read_manifest
from kasr_cli.errors import UserError
from kasr_cli.search.options import SearchOptions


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
    from kasr_cli.api import feature_kind_of, files_of
    from kasr_cli.search.hotwords import read_hotwords

    feature_kind_of(model)  # A wrong folder is refused before torch loads.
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
    check_not_input(hyp, *files_of(model), *options.files, *filter(None, [hotwords]))
    rows = read_manifest(cuts, MADE_BY_FEATURES)

    from kasr_cli.decoding import decode_cuts

    decode_cuts(model, rows, hyp, options, chunk_ms, threads)


def _check_is_no_corpus_file(hyp: Path) -> None:
    from kasr_cli.audio.loading import AUDIO_ENDINGS

    in_data_folder = hyp.name in ("text", "wav.scp") and hyp.with_name("wav.scp").exists()
    if in_data_folder or hyp.name.endswith((".trans.txt", *AUDIO_ENDINGS, *MANIFEST_ENDINGS)):
        raise UserError(f"{hyp} looks like an input. HYP is the file to write, such as hyp.txt.")
