from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from kasr_cli.cli.options import Cuts, Model
from kasr_cli.console import log, progress
from kasr_cli.corpora.manifest import MADE_BY_FEATURES, is_manifest, read_manifest
from kasr_cli.errors import UserError
from kasr_cli.stamps import Stamp, content_hash
from kasr_cli.text.tables import write_table


class Method(StrEnum):
    GREEDY = "greedy"


def decode(
    model: Model,
    cuts: Cuts,
    hyp: Annotated[Path, Argument(metavar="HYP", help="The file to write: `id text` a line.")],
    method: Annotated[Method, Option(help="The search.")] = Method.GREEDY,
) -> None:
    """Stage 6: recognise every cut of a manifest."""
    from kasr_cli.models.description import read_description

    if is_manifest(hyp):
        raise UserError(f"{hyp} is named like a manifest. HYP is a text file, such as test.txt.")
    kind = read_description(model).features
    rows = read_manifest(cuts, MADE_BY_FEATURES)

    from kasr_cli.corpora.cuts import feature_sources, load_features
    from kasr_cli.models.backend import load_recognizer

    files = [path for path in sorted(model.iterdir()) if path.is_file() and path.name[0] != "."]
    model_files = [content_hash(path) for path in files if path.resolve() != hyp.resolve()]
    stamp = Stamp(hyp, [method.value, *model_files, *feature_sources(rows, kind)])
    if stamp.is_current():
        return
    recognizer = load_recognizer(model)
    texts = [""] * len(rows)
    with stamp.making(), progress("Decoding", len(rows)) as advance:
        durations = [row.duration for row in rows]
        for at, text in recognizer.recognize_all(durations, lambda i: load_features(rows[i], kind)):
            texts[at] = text
            advance(1)
        write_table(hyp, zip((row.id for row in rows), texts, strict=True))
    log.info("%s: %s utterances", hyp, f"{len(rows):,}")
