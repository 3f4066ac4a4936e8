import re
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from kasr_cli.cli.options import Jobs, MaxSkipped, Overwrite
from kasr_cli.corpora.readers import Corpus, read_corpus
from kasr_cli.corpora.utterance import DEFAULT_MAX_SKIPPED
from kasr_cli.text.marks import Side
from kasr_cli.utils.errors import UserError


def _column(role: str) -> Any:
    return Option(metavar="NAME", help=f"custom: the {role}'s column.  [default: a usual name]")


def prepare(
    corpus: Annotated[Corpus, Argument(metavar="CORPUS", help=f"{', '.join(Corpus)}.")],
    source: Annotated[
        Path,
        Argument(metavar="SOURCE", help="The corpus's folder, or for custom its list or cuts."),
    ],
    out: Annotated[Path, Argument(metavar="OUT", help="The folder for cuts_<split>.jsonl.gz.")],
    side: Annotated[
        Side | None,
        Option(help="aihub, custom, ksponspeech: the transcripts' side.  [default: spelling]"),
    ] = None,
    split: Annotated[
        str | None, Option(help="kaldi: the split's name.  [default: the folder's]")
    ] = None,
    run_commands: Annotated[
        bool, Option("--run-commands", help="kaldi: run the shell commands in wav.scp.")
    ] = False,
    audio_column: Annotated[str | None, _column("audio")] = None,
    text_column: Annotated[str | None, _column("text")] = None,
    speaker_column: Annotated[str | None, _column("speaker")] = None,
    labelled: Annotated[
        Path | None, Option(metavar="CUTS", help="Add the cuts from kasr label to train.")
    ] = None,
    max_skipped: MaxSkipped = DEFAULT_MAX_SKIPPED,
    jobs: Jobs = None,
    overwrite: Overwrite = False,
) -> None:
    """Stage 1: turn a corpus into lhotse manifests, and list what was skipped."""
    from kasr_cli.manifests.manifest import holds_cuts
    from kasr_cli.stages.prepare import prepare_splits
    from kasr_cli.stages.prepare_labelled import with_labelled

    named = {"audio": audio_column, "text": text_column, "speaker": speaker_column}
    columns = {role: name for role, name in named.items() if name}
    if side and corpus not in (Corpus.KSPONSPEECH, Corpus.AIHUB, Corpus.CUSTOM):
        raise UserError("--side is for the aihub, custom or ksponspeech corpus only.")
    if (split or run_commands) and corpus is not Corpus.KALDI:
        raise UserError("--split and --run-commands are for the kaldi corpus only.")
    if columns and corpus is not Corpus.CUSTOM:
        raise UserError(f"--{next(iter(columns))}-column is for the custom corpus only.")
    if split and not re.fullmatch(r"[\w.-]+", split):
        raise UserError(f"--split {split}: use letters, digits, '_', '-' and '.' only.")
    side = side or Side.SPELLING
    if corpus is Corpus.CUSTOM and holds_cuts(source):
        splits = with_labelled({}, source, side)
    else:
        splits = read_corpus(
            corpus,
            source,
            side=side,
            split=split,
            run_commands=run_commands,
            columns=columns,
            jobs=jobs,
        )
    if labelled:
        splits = with_labelled(splits, labelled, side)
    prepare_splits(
        splits, out, jobs, max_skipped, sources=[source, labelled], side=side, overwrite=overwrite
    )
