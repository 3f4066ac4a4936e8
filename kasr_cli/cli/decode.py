from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from kasr_cli.cli.options import Cuts, Model, check_not_input
from kasr_cli.console import log, progress
from kasr_cli.corpora.manifest import MADE_BY_FEATURES, MANIFEST_ENDINGS, read_manifest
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
    from kasr_cli.models.description import MODEL_FILES, read_description

    kind = read_description(model).features
    model_files = [model / name for name in MODEL_FILES]
    check_not_input(hyp, *model_files)
    _check_is_no_corpus_file(hyp)
    rows = read_manifest(cuts, MADE_BY_FEATURES)

    from kasr_cli.corpora.cuts import feature_sources, load_features
    from kasr_cli.models.backend import load_recognizer

    stamp = Stamp(
        hyp, [method.value, *map(content_hash, model_files), *feature_sources(rows, kind)]
    )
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


def _check_is_no_corpus_file(hyp: Path) -> None:
    from kasr_cli.audio.loading import AUDIO_ENDINGS

    in_data_folder = hyp.name in ("text", "wav.scp") and hyp.with_name("wav.scp").exists()
    if in_data_folder or hyp.name.endswith((".trans.txt", *AUDIO_ENDINGS, *MANIFEST_ENDINGS)):
        raise UserError(f"{hyp} looks like an input. HYP is the file to write, such as hyp.txt.")
