import re
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from kasr_cli.cli.options import Jobs, MaxSkipped, Overwrite
from kasr_cli.corpora.skips import USUAL_MOST_SKIPPED
from kasr_cli.errors import UserError
from kasr_cli.text.marks import Side


class Corpus(StrEnum):
    AIHUB = "aihub"
    CLOVACALL = "clovacall"
    CUSTOM = "custom"
    KALDI = "kaldi"
    KSPONSPEECH = "ksponspeech"
    PANSORI = "pansori"
    ZEROTH = "zeroth"


def _column(role: str) -> Any:
    return Option(metavar="NAME", help=f"custom: the {role}'s column.  [default: a usual name]")


def prepare(
    corpus: Annotated[Corpus, Argument(metavar="CORPUS", help=f"{', '.join(Corpus)}.")],
    source: Annotated[
        Path, Argument(metavar="SOURCE", help="The corpus's folder, or for custom its list.")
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
    max_skipped: MaxSkipped = USUAL_MOST_SKIPPED,
    jobs: Jobs = None,
    overwrite: Overwrite = False,
) -> None:
    """Stage 1: turn a corpus into lhotse manifests, and list what was skipped."""
    from kasr_cli.corpora import aihub, clovacall, custom, kaldi, ksponspeech, pansori, zeroth
    from kasr_cli.corpora.prepare import prepare_splits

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
    _check_source(corpus, source)

    # A list's paths start where it was named, even if it is a link.
    root = source.resolve() if source.is_dir() else source.parent.resolve() / source.name
    readers = {
        Corpus.AIHUB: lambda: aihub.read_aihub(root, side or Side.SPELLING, jobs),
        Corpus.CLOVACALL: lambda: clovacall.read_clovacall(root),
        Corpus.CUSTOM: lambda: custom.read_custom(root, columns),
        Corpus.KALDI: lambda: kaldi.read_kaldi(root, split=split, run_commands=run_commands),
        Corpus.KSPONSPEECH: lambda: ksponspeech.read_ksponspeech(root, side or Side.SPELLING),
        Corpus.PANSORI: lambda: pansori.read_pansori(root),
        Corpus.ZEROTH: lambda: zeroth.read_zeroth(root),
    }
    prepare_splits(
        readers[corpus](),
        out,
        jobs,
        max_skipped,
        source=root,
        side=side or Side.SPELLING,
        overwrite=overwrite,
    )


def _check_source(corpus: Corpus, source: Path) -> None:
    if source.is_dir() or (corpus is Corpus.CUSTOM and source.is_file()):
        return
    mend = "Name the folder where it is unpacked."
    if corpus in (Corpus.PANSORI, Corpus.ZEROTH):
        mend = f"Stage 0 fetches it: kasr download {corpus} DIR"
    elif corpus is Corpus.CUSTOM:
        mend = "Name a list of audio files and texts, or a folder."
    raise UserError(
        f"The corpus {source} {'is a file' if source.exists() else 'is missing'}. {mend}"
    )
