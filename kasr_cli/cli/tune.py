from pathlib import Path
from typing import Annotated

from typer import Argument

from kasr_cli.cli.options import Beam, Graph, Lm, Model, SearchMethod, Threads, chunk_option
from kasr_cli.corpora.manifest import MADE_BY_FEATURES, read_manifest, transcripts
from kasr_cli.errors import UserError
from kasr_cli.files import read_text, write_text
from kasr_cli.search.options import SearchOptions
from kasr_cli.stamps import Stamp, content_hash


def tune(
    model: Model,
    cuts: Annotated[Path, Argument(metavar="CUTS", help="The dev cuts, with transcripts.")],
    out: Annotated[Path, Argument(metavar="OUT", help="The file to keep the options in.")],
    lm: Lm = None,
    graph: Graph = None,
    method: SearchMethod = None,
    beam: Beam = None,
    chunk_ms: Annotated[int | None, chunk_option("Stream each cut, in such chunks.")] = None,
    threads: Threads = None,
) -> None:
    """Find the --lm-weight and --length-bonus with the lowest CER, and print them as options."""
    from kasr_cli.api import feature_kind_of, files_of, load_recognizer
    from kasr_cli.runtime.tuning import tune
    from kasr_cli.scoring.rates import scored_form

    if not lm and not graph:
        raise UserError("Give what is to be weighed: --lm FILE or --graph DIR.")
    kind, options = feature_kind_of(model), SearchOptions(method, beam, lm=lm, graph=graph)
    rows = read_manifest(cuts, MADE_BY_FEATURES)
    references = list(transcripts(rows, cuts).values())
    if not any(map(scored_form, references)):
        raise UserError(f"{cuts} has only empty transcripts, so it gives no CER.")

    from kasr_cli.corpora.cuts import feature_sources, load_features

    hashes = map(content_hash, files_of(model) + options.files)
    stamp = Stamp(out, [method, beam, chunk_ms, *hashes, *references, *feature_sources(rows, kind)])
    stamp.check_overwrites_its_own(b"--lm-weight", "kasr tune")
    if not stamp.is_current():
        recognizer = load_recognizer(model, options, threads)
        if chunk_ms:
            recognizer = recognizer.in_chunks(chunk_ms)
        with stamp.making():
            best = tune(recognizer, references, lambda at: load_features(rows[at], kind))
            write_text(out, f"--lm-weight={best.lm_weight} --length-bonus={best.length_bonus}\n")
    print(read_text(out), end="")
