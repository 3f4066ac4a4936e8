"""The teacher's text for each piece of the recordings. It is kept on disk, as it takes hours."""

import hashlib
import json
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import astuple
from functools import cache
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np

from kasr_cli.audio.kinds import SAMPLE_RATE
from kasr_cli.audio.loading import AudioError
from kasr_cli.audio.recordings import Recording
from kasr_cli.runtime.packing import pack
from kasr_cli.runtime.segmentation import UTTERANCES, Piece, cut_at_pauses
from kasr_cli.runtime.transcript import Segment, Word
from kasr_cli.utils.errors import UserError

# Choosing among so many pieces fills a window better than taking them in their order.
_CHOICES = 24


class Teacher(Protocol):
    def segments(self, pieces: Iterable[Piece]) -> Iterator[Segment]: ...


class Place(NamedTuple):
    """Of a piece in its recording, in samples."""

    start: int
    samples: int
    key: str


class Hypotheses:
    """Looked up by the teacher and the very samples, so that files may be moved, added or cut."""

    def __init__(self, database: sqlite3.Connection, teacher: str) -> None:
        self._database, self._teacher = database, teacher.encode()
        database.execute("CREATE TABLE IF NOT EXISTS words (key TEXT PRIMARY KEY, words TEXT)")

    def _key(self, piece: Piece) -> str:
        return hashlib.sha256(self._teacher + piece.samples.tobytes()).hexdigest()[:32]

    def _stored(self, key: str) -> tuple[str] | None:
        found = self._database.execute("SELECT words FROM words WHERE key = ?", [key])
        return next(found, None)

    def recognize(
        self, files: Sequence[Path], load: Callable[[], Teacher], advance: Callable[[int], None]
    ) -> list[list[Place] | str]:
        """Each file's pieces, or what is wrong with it. The teacher runs only on new ones."""
        places: list[list[Place] | str] = []

        def counted(path: Path) -> Iterator[np.ndarray]:
            for block in Recording(path).blocks():
                advance(len(block))
                yield block

        def new_pieces() -> Iterator[Piece]:
            for path in files:
                own = []
                try:
                    for piece in cut_at_pauses(counted(path), UTTERANCES):
                        own.append(Place(piece.start, len(piece.samples), self._key(piece)))
                        if not self._stored(own[-1].key):
                            yield piece._replace(start=0)
                    places.append(own)
                except AudioError as error:
                    places.append(error.reason)

        teacher = cache(load)
        for packed in pack(new_pieces(), _CHOICES):
            segments = list(teacher().segments(packed))
            if not any(x.words for x in segments) and any(x.text for x in segments):
                raise UserError("This model gives no word times, as it has no CTC head.")
            words = [json.dumps(list(map(astuple, segment.words))) for segment in segments]
            with self._database:
                rows = zip(map(self._key, packed), words, strict=True)
                self._database.executemany("INSERT OR IGNORE INTO words VALUES (?, ?)", rows)
        return places

    def segment(self, place: Place) -> Segment:
        """With the recording's times."""
        row, at = self._stored(place.key), place.start / SAMPLE_RATE
        assert row  # `recognize` has stored every piece.
        words = [Word(text, at + start, at + end, p) for text, start, end, p in json.loads(row[0])]
        text = " ".join(word.text for word in words)
        return Segment(text, at, (place.start + place.samples) / SAMPLE_RATE, words)


@contextmanager
def open_hypotheses(path: Path, teacher: str) -> Iterator[Hypotheses]:
    """`teacher` is a hash of the model and its search."""
    try:
        with closing(sqlite3.connect(path)) as database:
            yield Hypotheses(database, teacher)
    except sqlite3.DatabaseError as error:
        raise UserError(f"{path}: {error}. If it is damaged, remove it.") from None
