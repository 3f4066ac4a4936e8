"""Reading users' text files, and writing outputs that are either whole or absent."""

import codecs
import gzip
import hashlib
import os
import shutil
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path

from kasr_cli.utils.errors import UserError

_LINES_A_BATCH = 5000
_MAX_TEXT_BYTES, _MAX_LINE_BYTES = 2 * 10**9, 10**6


def decode_text(data: bytes, origin: object) -> str:
    """UTF-16 by its byte-order mark. Else UTF-8 if it is valid as that, and CP949 if not."""
    is_utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    for encoding in ["utf-16"] if is_utf16 else ["utf-8-sig", "cp949"]:
        with suppress(UnicodeDecodeError):
            if "\0" not in (text := data.decode(encoding)):
                return text
    raise UserError(f"{origin} is not text in UTF-8, CP949 or UTF-16. Save it as UTF-8.")


def readable_name(name: str) -> str:
    """A file's name or path as text. Korean ZIP files leave their names in CP949."""
    if name.isascii():
        return name
    parts = []
    for part in os.fsencode(name).split(b"/"):
        try:
            parts.append(part.decode())
        except UnicodeDecodeError:
            parts.append(part.decode("cp949", "backslashreplace"))
    return "/".join(parts)


def _read_bytes(path: Path) -> bytes:
    """A file whose name ends in .gz is unpacked."""
    data = bytearray()
    too_large = UserError(f"{path} is over the limit of 2 GB for a text file. Split it.")
    if path.stat().st_size > _MAX_TEXT_BYTES:
        raise too_large
    try:
        with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
            while block := file.read(1 << 20):
                data += block
                if len(data) > _MAX_TEXT_BYTES:
                    raise too_large
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise UserError(f"{path} is damaged, or is not gzipped.") from None
    return bytes(data)


def read_text(path: Path) -> str:
    return decode_text(_read_bytes(path), path)


def read_lines(path: Path) -> list[str]:
    data = _read_bytes(path)
    # Before decoding, which is slow on what is no text at all.
    for number, line in enumerate(data.splitlines() if len(data) > _MAX_LINE_BYTES else (), 1):
        if len(line) > _MAX_LINE_BYTES:
            raise UserError(f"{path}:{number}: this line is over the limit of 1 MB. Break it up.")
    return split_lines(decode_text(data, path))


def split_lines(text: str) -> list[str]:
    """Split at LF, CRLF and CR alone; `str.splitlines` also cuts at form feeds and the like."""
    lines = text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    return lines if lines[-1] else lines[:-1]


def input_lines() -> Iterable[str]:
    """Standard input's lines. Those typed at a terminal come as they are typed."""
    if sys.stdin.isatty():
        return sys.stdin
    return split_lines(decode_text(sys.stdin.buffer.read(), "Standard input"))


def input_batches() -> Iterator[list[str]]:
    """The same lines, many at a time where they are not typed."""
    lines, size = iter(input_lines()), 1 if sys.stdin.isatty() else _LINES_A_BATCH
    while batch := list(islice(lines, size)):
        yield batch


def numbered_lines(path: Path) -> Iterator[tuple[int, str]]:
    return filled_lines(read_lines(path))


def filled_lines(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, stripped, with their numbers."""
    for number, line in enumerate(lines, start=1):
        # Files joined with `cat` keep their byte-order marks in the middle.
        if stripped := line.lstrip("\ufeff").strip():
            yield number, stripped


def files_under(root: Path, *endings: str) -> list[Path]:
    """Files at any depth whose names end so, sorted. Hidden ones, like macOS's `._x`, stay out."""
    endings = endings or ("",)
    found: list[Path] = []
    visited = set()
    for folder, subfolders, names in os.walk(root, followlinks=True):
        real = os.path.realpath(folder)
        if real in visited:
            subfolders.clear()
            continue
        visited.add(real)
        subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
        found += [Path(folder, n) for n in names if n.lower().endswith(endings) and n[0] != "."]
    return sorted(found)


def content_hash(path: Path) -> str | None:
    """A hash of a file's bytes; None if it is no file."""
    if not path.is_file():
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def file_identity(path: Path) -> object:
    """The same for every name and link of one file."""
    try:
        status = path.stat()
    except OSError:
        return path
    return status.st_dev, status.st_ino


def begins_with(path: Path, beginning: bytes) -> bool:
    with path.open("rb") as file:
        return file.read(len(beginning)) == beginning


def hidden_beside(path: Path, ending: str) -> Path:
    # The name is cut, so that the longest that the file system allows has room too.
    return path.with_name(f".{os.fsdecode(os.fsencode(path.name)[:248])}.{ending}")


def expand_home(path: Path) -> Path:
    """Unlike `Path.expanduser`, leaves an unknown user's `~name` to be reported as missing."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


@contextmanager
def tentative_folder(folder: Path) -> Iterator[None]:
    """Make a folder. If the block fails, take back the levels that are new and still empty."""
    made = [level for level in (folder, *folder.parents) if not level.exists()]
    if folder.is_file():
        raise UserError(f"{folder} is a file, and a folder is needed there. Choose another path.")
    folder.mkdir(parents=True, exist_ok=True)
    try:
        yield
    except BaseException:
        with suppress(OSError):
            for level in made:
                level.rmdir()
        raise


@contextmanager
def _draft_of(path: Path) -> Iterator[Path]:
    draft = hidden_beside(path, "draft")
    with tentative_folder(path.parent):
        remove(draft)
        try:
            yield draft
        except OSError as error:
            if error.filename == str(draft):
                error.filename = str(path)
            raise
        finally:
            remove(draft)


def check_output_file(path: Path) -> None:
    if path.exists() and not path.is_file():
        kind = "a folder" if path.is_dir() else "no regular file"
        raise UserError(f"{path} is {kind}. Name a file to write.")


@contextmanager
def atomic_file(path: Path) -> Iterator[Path]:
    """Yield a path to write to. It takes the place of `path` only if the block succeeds."""
    check_output_file(path)
    with _draft_of(path) as draft:
        yield draft
        with draft.open("r+b") as written:
            os.fsync(written.fileno())
        draft.replace(path)


@contextmanager
def atomic_folder(path: Path) -> Iterator[Path]:
    """Yield a new folder. If the block succeeds it replaces `path`, which must be kasr's own."""
    with _draft_of(path) as draft:
        draft.mkdir()
        yield draft
        old = hidden_beside(path, "old")
        remove(old)
        if path.exists():
            path.rename(old)
        draft.rename(path)
        remove(old)


def write_text(path: Path, text: str) -> None:
    with atomic_file(path) as draft:
        draft.write_text(text, encoding="utf-8", errors="backslashreplace", newline="\n")


def holds_text(path: Path, text: str) -> bool:
    return path.is_file() and path.read_bytes() == text.encode(errors="backslashreplace")


def update_text(path: Path, text: str) -> None:
    """Write a file, unless it holds this text already."""
    if not holds_text(path, text):
        write_text(path, text)
