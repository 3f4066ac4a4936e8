"""Pansori TEDxKR: `<speaker>/<talk>/<id>.flac` or `.opus`, beside a `.trans.txt` for the talk."""

from pathlib import Path

from kasr_cli.corpora.librispeech_layout import read_talk
from kasr_cli.corpora.utterance import Splits
from kasr_cli.utils.errors import UserError
from kasr_cli.utils.files import files_under

# The corpus has no split of its own. This one is by speaker.
_HELD_OUT = {
    **dict.fromkeys(("6rmA6riw7LC9", "6rmA7IKw7ZWY", "7J207ZiE7KCV"), "dev"),
    **dict.fromkeys(("67CV7Z2s7KeE", "6rmA7KCV7ZiE", "7J207ISg7ZWY", "7KCV6rSR7ZmU"), "test"),
}


def read_pansori(root: Path) -> Splits:
    tables = files_under(root, ".trans.txt")
    if not tables:
        raise UserError(
            f"{root} holds no Pansori transcripts (*.trans.txt). "
            "Stage 0 fetches the corpus: kasr download pansori DIR"
        )
    splits: Splits = {}
    for table in tables:
        speaker = table.parent.parent.name
        splits.setdefault(_HELD_OUT.get(speaker, "train"), []).extend(read_talk(table, speaker))
    return splits
