"""The corpora that stage 1 knows, and the reader of each."""

from collections.abc import Mapping
from enum import StrEnum
from pathlib import Path

from kasr_cli.corpora.utterance import Splits
from kasr_cli.text.marks import Side
from kasr_cli.utils.errors import UserError


class Corpus(StrEnum):
    AIHUB = "aihub"
    CLOVACALL = "clovacall"
    CUSTOM = "custom"
    KALDI = "kaldi"
    KSPONSPEECH = "ksponspeech"
    PANSORI = "pansori"
    ZEROTH = "zeroth"


def read_corpus(
    corpus: Corpus,
    source: Path,
    *,
    side: Side,
    split: str | None,
    run_commands: bool,
    columns: Mapping[str, str],
    jobs: int | None,
) -> Splits:
    # Late, since the command line needs only the names.
    from kasr_cli.corpora import aihub, clovacall, custom, kaldi, ksponspeech, pansori, zeroth

    _check_source(corpus, source)
    # A list's paths start where it was named, even if it is a link.
    root = source.resolve() if source.is_dir() else source.parent.resolve() / source.name
    readers = {
        Corpus.AIHUB: lambda: aihub.read_aihub(root, side, jobs),
        Corpus.CLOVACALL: lambda: clovacall.read_clovacall(root),
        Corpus.CUSTOM: lambda: custom.read_custom(root, columns),
        Corpus.KALDI: lambda: kaldi.read_kaldi(root, split=split, run_commands=run_commands),
        Corpus.KSPONSPEECH: lambda: ksponspeech.read_ksponspeech(root, side),
        Corpus.PANSORI: lambda: pansori.read_pansori(root),
        Corpus.ZEROTH: lambda: zeroth.read_zeroth(root),
    }
    return readers[corpus]()


def _check_source(corpus: Corpus, source: Path) -> None:
    if source.is_dir() or (corpus is Corpus.CUSTOM and source.is_file()):
        return
    hint = "Name the folder where it is unpacked."
    if corpus in (Corpus.PANSORI, Corpus.ZEROTH):
        hint = f"Stage 0 fetches it: kasr download {corpus} DIR"
    elif corpus is Corpus.CUSTOM:
        hint = "Name a list of audio files and texts, or a folder."
    raise UserError(
        f"The corpus {source} {'is a file' if source.exists() else 'is missing'}. {hint}"
    )
