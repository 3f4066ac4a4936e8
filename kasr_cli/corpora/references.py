"""What hypotheses are scored against."""

from pathlib import Path

from kasr_cli.corpora.manifest import is_manifest, read_manifest, transcripts
from kasr_cli.scoring.pairs import References


def read_references(path: Path) -> References:
    if not is_manifest(path):
        return References.read(path)
    rows = read_manifest(path)
    speakers = {row.id: str(row.speaker) for row in rows if row.speaker is not None}
    seconds = {row.id: row.duration for row in rows if not row.unreadable}
    return References.of(path, transcripts(rows, path), speakers, seconds)
