"""Pansori TEDxKR: `<speaker>/<talk>/<id>.flac` or `.opus`, beside a `.trans.txt` for the talk."""

from pathlib import Path

from kasr_cli.corpora.utterance import Skipped, Splits, Utterance
from kasr_cli.errors import UserError
from kasr_cli.files import files_under
from kasr_cli.text.tables import read_table

# The corpus has no split of its own. This one is by speaker.
_HELD_OUT = {
    **dict.fromkeys(("6rmA6riw7LC9", "6rmA7IKw7ZWY", "7J207ZiE7KCV"), "dev"),
    **dict.fromkeys(("67CV7Z2s7KeE", "6rmA7KCV7ZiE", "7J207ISg7ZWY", "7KCV6rSR7ZmU"), "test"),
}
_ENDINGS = (".flac", ".opus", ".wav")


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
        items = splits.setdefault(_HELD_OUT.get(speaker, "train"), [])
        # Where a talk has several formats, the first of the endings wins.
        audio = {
            path.stem: path
            for ending in reversed(_ENDINGS)
            for path in sorted(table.parent.glob(f"[!.]*{ending}"))
        }
        for name, entry in read_table(table).items():
            path = audio.pop(name, table.parent / f"{name}{_ENDINGS[0]}")
            items.append(Utterance(name, path, entry.value, speaker))
        items += [Skipped(name, str(path), "it has no transcript") for name, path in audio.items()]
    return splits
