"""Unpacking a downloaded archive, so that nothing lands outside its folder or fills the disk."""

import gzip
import shutil
import stat
import tarfile
import zipfile
import zlib
from pathlib import Path, PurePosixPath

from kasr_cli.errors import UserError

MOST_GB = 100
"""Of an archive, and of what it holds."""
DAMAGE = (tarfile.TarError, zipfile.BadZipFile, gzip.BadGzipFile, EOFError, zlib.error)


class UnsafeArchive(Exception):
    pass


def check_size(size: int, what: str, room: float, folder: Path) -> None:
    if size > MOST_GB * 10**9:
        raise UserError(f"{what} is over the limit of {MOST_GB} GB. Is --url the right archive?")
    if size > room:
        raise UserError(
            f"{what} needs {size / 1e9:.1f} GB or more, and the disk of {folder} is too full."
        )


def unpack(archive: Path, folder: Path) -> None:
    room, size = shutil.disk_usage(folder).free, 0

    def admit(name: str, length: int, is_plain: bool) -> None:
        nonlocal size
        # Corpora need no links, and links are how tarfile's filter has been escaped.
        if not is_plain:
            raise UnsafeArchive(f"{name!r} is a link or a device")
        if name.startswith("/") or ".." in PurePosixPath(name).parts:
            raise UnsafeArchive(f"{name!r} leads out of the folder")
        size += length
        check_size(size, "The unpacked archive", room, folder.parent)

    def checked(member: tarfile.TarInfo, destination: str) -> tarfile.TarInfo | None:
        admit(member.name.lstrip("/"), member.size, member.isfile() or member.isdir())
        return tarfile.data_filter(member, destination)

    with archive.open("rb") as file:
        is_zip = file.read(2) == b"PK"
    if is_zip:
        with zipfile.ZipFile(archive) as members:
            for entry in members.infolist():
                admit(entry.filename, entry.file_size, not stat.S_ISLNK(entry.external_attr >> 16))
            members.extractall(folder)
        return
    with gzip.open(archive) as stream, tarfile.open(fileobj=stream, mode="r|") as tar:
        tar.extractall(folder, filter=checked)
        # gzip checks its sum only at the very end, which tar stops short of.
        while stream.read(1 << 20):
            pass
