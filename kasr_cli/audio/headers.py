"""Files whose length is not as stated. libsndfile reads a part of them, and reports no error.

The checks follow the containers' specifications: RIFF, RF64, Wave64, AIFF and Ogg (RFC 3533).
"""

import mmap
import struct
from enum import Enum, auto
from functools import lru_cache
from pathlib import Path

# Programs that write WAV to a pipe cannot know its length, and declare about 2 GB or more.
_UNKNOWN_WAV_LENGTH = 0x7FFF_0000
_TAG_BYTES, _MAX_CHUNKS = 4096, 1000
# By the container's name: how a chunk's size is stored, and the chunk of the samples.
_CHUNKED = {b"RIFF": ("<I", b"data"), b"RIFX": (">I", b"data"), b"FORM": (">I", b"SSND")}
# Where a 64-bit container states its size, and how much of the file that leaves out.
_SIZED = {b"RF64": (20, 8), b"riff": (16, 0)}
_PAGE, _PAGE_HEADER_BYTES, _FIRST_PAGE, _LAST_PAGE = b"OggS\0", 27, 2, 4


class Length(Enum):
    AS_STATED = auto()
    CUT_OFF = auto()
    LONGER = auto()
    """As in Ogg files joined end to end, or a WAV file whose recorder never wrote its length."""


def length_of(path: Path) -> Length:
    status = path.stat()
    return _length_of(path, status.st_size, status.st_mtime_ns)


@lru_cache(maxsize=64)  # A long recording is opened once for each of its segments.
def _length_of(path: Path, *_: int) -> Length:
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        if (name := data[:4]) in _CHUNKED:
            return _length_of_chunks(data, *_CHUNKED[name])
        if name in _SIZED:
            at, left_out = _SIZED[name]
            return _compare(int.from_bytes(data[at : at + 8], "little") + left_out, len(data))
        return _length_of_ogg(data) if data[:5] == _PAGE else Length.AS_STATED


def _compare(declared: int, present: int) -> Length:
    # A chunk of odd size may lack its padding byte.
    return Length.CUT_OFF if present + 1 < declared < _UNKNOWN_WAV_LENGTH else Length.AS_STATED


def _length_of_chunks(data: mmap.mmap, size_format: str, samples: bytes) -> Length:
    at = 12
    for _ in range(_MAX_CHUNKS):
        if at + 8 > len(data):
            break
        (size,) = struct.unpack_from(size_format, data, at + 4)
        if data[at : at + 4] == samples:
            end = max(at + 8 + size, *struct.unpack_from(size_format, data, 4))
            is_tag = b"id3" in data[end : end + 16].lower()
            if len(data) > end + _TAG_BYTES and not is_tag:
                return Length.LONGER
            return _compare(size, len(data) - at - 8)
        at += 8 + size + size % 2
    return Length.AS_STATED


def _length_of_ogg(data: mmap.mmap) -> Length:
    start = len(data)
    while (start := data.rfind(_PAGE, 0, start)) >= 0:
        table = start + _PAGE_HEADER_BYTES
        segments = data[table - 1] if table <= len(data) else 0
        if (end := table + segments + sum(data[table : table + segments])) <= len(data):
            break
    else:
        return Length.CUT_OFF
    if end < len(data) and not data[start + len(_PAGE)] & _LAST_PAGE:
        return Length.CUT_OFF
    is_chained = data.find(_PAGE + bytes([_FIRST_PAGE]), 1) >= 0
    return Length.LONGER if is_chained or end < len(data) else Length.AS_STATED
