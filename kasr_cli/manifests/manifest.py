"""lhotse cut manifests as rows of JSON. Importing lhotse takes seconds, and rows do without it."""

import gzip
import json
import struct
import unicodedata
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext, suppress
from functools import partial
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple

from kasr_cli.audio.kinds import FeatureKind
from kasr_cli.manifests.storage import NotPlainFile, files_in
from kasr_cli.text.normalize import normalize
from kasr_cli.utils.console import log
from kasr_cli.utils.errors import UserError
from kasr_cli.utils.files import atomic_file

Fields = dict[str, Any]


MANIFEST_ENDINGS = (".jsonl.gz", ".jsonl")
MADE_BY_PREPARE = "Stage 1 makes it: kasr prepare CORPUS SOURCE OUT"
MADE_BY_FEATURES = "Stage 2 makes it: kasr features CUTS OUT_CUTS"
UNREADABLE, LABELLED_BY = "unreadable", "labelled_by"  # keys of a cut's `custom`
GZIP_HEADER = b"\x1f\x8b\x08" + bytes(6) + b"\xff"  # as `write_lines` has it
_MAX_LINE_BYTES = 16 << 20

_KIND_OF_FEATURES = {(kind.lhotse_name, kind.size, 0.01, 16_000): kind for kind in FeatureKind}
_DESCRIBE_FEATURES = itemgetter("type", "num_features", "frame_shift", "sampling_rate")


class CutRecord(NamedTuple):
    """One cut. It stays a line of JSON until it is needed, which keeps a large index small."""

    id: str
    duration: float
    text: str | None
    speaker: str | None
    features: FeatureKind | None
    storage_key: str | None
    unreadable: str | None
    """Why a moment of silence stands in for its audio."""
    labelled_by: str | None
    """The model that wrote its text."""
    line: bytes

    def fields(self) -> dict[str, Any]:
        return dict(json.loads(self.line))


def is_manifest(path: Path) -> bool:
    return path.name.endswith(MANIFEST_ENDINGS)


def holds_cuts(path: Path) -> bool:
    """A list of audio files and texts may have a manifest's ending too."""
    with suppress(OSError, ValueError, TypeError, KeyError, UserError):
        return is_manifest(path) and str(json.loads(next(_lines(path), b""))["type"]).endswith(
            "Cut"
        )
    return False


def check_manifest_name(path: Path) -> None:
    if not is_manifest(path):
        raise UserError(f"{path} is no cut manifest: the name of one ends in .jsonl.gz or .jsonl.")


def _feature_kind(stored: dict[str, Any] | None) -> FeatureKind | None:
    if stored is None:
        return None
    return _KIND_OF_FEATURES.get(_DESCRIBE_FEATURES(stored))


def parse_cut(line: bytes, place: str, text_only: bool) -> CutRecord:
    try:
        cut = json.loads(line)
        if cut["type"] != "MonoCut":
            raise UserError(
                f"{place}: this is a {cut['type']}, and kasr reads MonoCuts. "
                "lhotse's to_mono() and save_audios() make those."
            )
        if not text_only:
            list(files_in(cut))
        spoken = sorted(cut.get("supervisions", []), key=lambda part: part["start"])
        texts = [part["text"] for part in spoken if part.get("text") is not None]
        row = CutRecord(
            id=unicodedata.normalize("NFC", cut["id"]),
            duration=float(cut["duration"]),
            text=" ".join(texts) if texts else None,
            speaker=spoken[0].get("speaker") if spoken else None,
            features=_feature_kind(cut.get("features")),
            storage_key=(cut.get("features") or {}).get("storage_key"),
            unreadable=(cut.get("custom") or {}).get(UNREADABLE),
            labelled_by=(cut.get("custom") or {}).get(LABELLED_BY),
            line=line,
        )
    except NotPlainFile as found:
        raise UserError(
            f"{place}: this cut has {found}, and kasr reads only plain files. "
            "lhotse's save_audios() and compute_and_store_features() write those."
        ) from None
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError, struct.error):
        raise UserError(f"{place}: this is not a lhotse cut. Give a cuts manifest.") from None
    if row.id.split() != [row.id]:
        raise UserError(f"{place}: the id {row.id!r} is not one word, as Kaldi text needs.")
    return row


def read_manifest(
    path: Path, if_missing: str = MADE_BY_PREPARE, *, text_only: bool = False
) -> list[CutRecord]:
    """With `text_only`, the cuts may name any audio, which the caller must then leave alone."""
    return list(iter_manifest(path, if_missing, text_only=text_only))


def iter_manifest(
    path: Path, if_missing: str = MADE_BY_PREPARE, *, text_only: bool = False
) -> Iterator[CutRecord]:
    if not path.exists():
        raise UserError(f"{path} is missing. {if_missing}")
    check_manifest_name(path)
    ids: set[str] = set()
    for number, line in enumerate(_lines(path), start=1):
        if len(line) > _MAX_LINE_BYTES:
            raise UserError(f"{path}:{number}: over the limit of 16 MB. Put one cut on each line.")
        if not line.isspace():
            row = parse_cut(line, f"{path}:{number}", text_only)
            if row.id in ids:
                raise UserError(f"{path}:{number}: the id {row.id} occurs twice. Rename one.")
            ids.add(row.id)
            yield row
    if not ids:
        raise UserError(f"{path} holds no cuts.")


def _lines(path: Path) -> Iterator[bytes]:
    try:
        with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
            yield from iter(partial(file.readline, _MAX_LINE_BYTES + 1), b"")
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise UserError(
            f"{path} is damaged or cut off. Remove it, and run the stage that makes it."
        ) from None


def files_of_cuts(rows: Iterable[CutRecord]) -> Iterator[Path]:
    """All the audio and features that they name."""
    yield from map(Path, {file for row in rows for file in files_in(row.fields())})


def transcripts(rows: Iterable[CutRecord], origin: Path) -> dict[str, str]:
    """The text of each cut, by id. Every cut must have one, though it may be empty."""
    texts = {}
    for row in rows:
        if row.text is None:
            raise UserError(f"{origin}: the cut {row.id} has no transcript. Add a supervision.")
        texts[row.id] = row.text
    return texts


def agreement_note(rows: Sequence[CutRecord]) -> str:
    """What must go with a score on these cuts, if a model wrote any of their texts."""
    teachers = [str(row.labelled_by) for row in rows if row.labelled_by]
    names = " and ".join(sorted(set(teachers)))
    return (
        f"{len(teachers):,} of the {len(rows):,} references are model-labelled. On those, the "
        f"error rates measure agreement with {names}, and not accuracy."
    ) * bool(teachers)


def references(rows: Sequence[CutRecord], origin: Path) -> list[str]:
    """The transcripts to compute a CER against."""
    texts = list(transcripts(rows, origin).values())
    if not any(map(normalize, texts)):
        raise UserError(f"{origin} has only empty transcripts, so it gives no CER.")
    if note := agreement_note(rows):
        log.warning("%s: %s", origin, note)
    return texts


def as_line(value: object) -> bytes:
    """In ASCII, since lhotse opens manifests in the locale's encoding."""
    return json.dumps(value).encode() + b"\n"


def write_manifest(path: Path, cuts: Iterable[dict[str, Any]]) -> None:
    write_lines(path, map(as_line, cuts))


def write_lines(path: Path, lines: Iterable[bytes]) -> None:
    """The same cuts give the same bytes: the gzip header gets neither a name nor a time."""
    with (
        atomic_file(path) as draft,
        draft.open("wb") as raw,
        gzip.GzipFile("", "wb", 6, raw, 0) if path.suffix == ".gz" else nullcontext(raw) as file,
    ):
        file.writelines(lines)
