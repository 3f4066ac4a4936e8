"""What hypotheses are scored against."""

from pathlib import Path

from kasr_cli.corpora.manifest import is_manifest, read_manifest, transcripts
from kasr_cli.errors import UserError
from kasr_cli.scoring.pairs import References
from kasr_cli.text.marks import Side


def read_references(path: Path, side: Side = Side.SPELLING, no_ids: bool = False) -> References:
    if not is_manifest(path):
        return (References.read_lines if no_ids else References.read)(path, side)
    if no_ids:
        raise UserError(f"--no-ids is for two text files, and {path} is a manifest.")
    rows = read_manifest(path, text_only=True)
    speakers = {row.id: str(row.speaker) for row in rows if row.speaker is not None}
    seconds = {row.id: row.duration for row in rows if not row.unreadable}
    return References.of(path, transcripts(rows, path), speakers, seconds, side)
