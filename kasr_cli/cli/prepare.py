import re
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from kasr_cli.cli.options import Jobs
from kasr_cli.corpora.kaldi import read_kaldi
from kasr_cli.corpora.ksponspeech import read_ksponspeech
from kasr_cli.corpora.pansori import read_pansori
from kasr_cli.errors import UserError
from kasr_cli.text.ksponspeech import Side


class Corpus(StrEnum):
    PANSORI = "pansori"
    KSPONSPEECH = "ksponspeech"
    KALDI = "kaldi"


def prepare(
    corpus: Annotated[Corpus, Argument(metavar="CORPUS", help="pansori, ksponspeech or kaldi.")],
    source: Annotated[Path, Argument(metavar="SOURCE", help="The corpus's folder.")],
    out: Annotated[Path, Argument(metavar="OUT", help="The folder for cuts_<split>.jsonl.gz.")],
    side: Annotated[
        Side | None, Option(help="ksponspeech: the transcripts' side.  [default: spelling]")
    ] = None,
    split: Annotated[
        str | None, Option(help="kaldi: the split's name.  [default: the folder's]")
    ] = None,
    run_commands: Annotated[
        bool, Option("--run-commands", help="kaldi: run the shell commands in wav.scp.")
    ] = False,
    jobs: Jobs = None,
) -> None:
    """Stage 1: turn a corpus into lhotse manifests, and list what was skipped."""
    if side and corpus is not Corpus.KSPONSPEECH:
        raise UserError("--side is for the ksponspeech corpus only.")
    if (split or run_commands) and corpus is not Corpus.KALDI:
        raise UserError("--split and --run-commands are for the kaldi corpus only.")
    if split and not re.fullmatch(r"[\w.-]+", split):
        raise UserError(f"--split {split}: use letters, digits, '_', '-' and '.' only.")
    if not source.is_dir():
        problem = "is a file" if source.exists() else "is missing"
        mend = (
            "Stage 0 fetches it: kasr download pansori DIR"
            if corpus is Corpus.PANSORI
            else "Name the folder where it is unpacked."
        )
        raise UserError(f"The corpus folder {source} {problem}. {mend}")

    source = source.resolve()
    if corpus is Corpus.PANSORI:
        splits = read_pansori(source)
    elif corpus is Corpus.KSPONSPEECH:
        splits = read_ksponspeech(source, side or Side.SPELLING)
    else:
        splits = read_kaldi(source, split=split, run_commands=run_commands)

    from kasr_cli.corpora.prepare import prepare_splits

    prepare_splits(splits, out, jobs)
