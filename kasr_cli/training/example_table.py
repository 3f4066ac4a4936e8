"""Examples in a few flat arrays, which forked loader workers share.

A worker copies the pages of every Python object that it touches, and so of a whole list of them.
"""

import zlib
from array import array
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import overload

import numpy as np

from kasr_cli.manifests.manifest import CutRecord, parse_cut

# A manifest's lines differ little from its first. A small window makes each quick to compress.
_WINDOW_BITS, _MEMORY_LEVEL = -12, 4


@dataclass(frozen=True, slots=True)
class Example:
    row: CutRecord
    labels: np.ndarray
    frames: int
    min_frames: int
    """The feature frames that its labels need."""
    corpus: int = 0
    """Its manifest's number."""
    ends: np.ndarray | None = None
    """For a hybrid model, the frame at which each label ends."""


class _ByteStrings:
    def __init__(self) -> None:
        self._data, self._starts = bytearray(), array("q", [0])

    def append(self, value: bytes) -> None:
        self._data += value
        self._starts.append(len(self._data))

    def __getitem__(self, index: int) -> bytearray:
        return self._data[self._starts[index] : self._starts[index + 1]]


class Examples(Sequence[Example]):
    """An example is put together when it is asked for. The columns are quicker to go through."""

    def __init__(self, examples: Iterable[Example] = ()) -> None:
        self._ids, self._lines, self._labels, self._ends = (_ByteStrings() for _ in range(4))
        self.frames, self.min_frames, self.corpora = array("i"), array("i"), array("i")
        self.seconds, self.transcribed, self._aligned = array("d"), array("b"), array("b")
        self._first_line = b""
        for example in examples:
            self.append(example)

    def append(self, example: Example) -> None:
        row, ends = example.row, example.ends
        self._first_line = self._first_line or row.line
        packer = zlib.compressobj(
            1, wbits=_WINDOW_BITS, memLevel=_MEMORY_LEVEL, zdict=self._first_line
        )
        self._lines.append(packer.compress(row.line) + packer.flush())
        self._ids.append(row.id.encode(errors="surrogatepass"))
        self._labels.append(example.labels.tobytes())
        self._ends.append(b"" if ends is None else ends.tobytes())
        self._aligned.append(ends is not None)
        self.frames.append(example.frames)
        self.min_frames.append(example.min_frames)
        self.corpora.append(example.corpus)
        self.seconds.append(row.duration)
        self.transcribed.append(row.text is not None)

    def __len__(self) -> int:
        return len(self.frames)

    def id(self, index: int) -> str:
        return self._ids[index].decode(errors="surrogatepass")

    def labels(self, index: int) -> np.ndarray:
        return np.frombuffer(self._labels[index], np.int32)

    def ends(self, index: int) -> np.ndarray | None:
        return np.frombuffer(self._ends[index], np.int32) if self._aligned[index] else None

    def row(self, index: int) -> CutRecord:
        line = zlib.decompressobj(_WINDOW_BITS, self._first_line).decompress(self._lines[index])
        row = parse_cut(line, self.id(index), text_only=True)  # Its files were checked before.
        return row if self.transcribed[index] else row._replace(text=None)

    @overload
    def __getitem__(self, index: int) -> Example: ...

    @overload
    def __getitem__(self, index: slice) -> "Examples": ...

    def __getitem__(self, index: int | slice) -> "Example | Examples":
        if isinstance(index, slice):
            return Examples(map(self.__getitem__, range(len(self))[index]))
        at = range(len(self))[index]
        sizes = self.frames[at], self.min_frames[at]
        return Example(self.row(at), self.labels(at), *sizes, self.corpora[at], self.ends(at))
