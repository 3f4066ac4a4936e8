"""Stage 0: download a free corpus, resuming a broken transfer, and unpack it safely."""

import gzip
import shutil
import stat
import tarfile
import time
import zipfile
import zlib
from http import HTTPStatus
from pathlib import Path, PurePosixPath

import httpx

from kasr_cli.utils.console import log, progress
from kasr_cli.utils.errors import UserError
from kasr_cli.utils.files import atomic_folder, holds_text, write_text
from kasr_cli.utils.outputs import Outputs, claim
from kasr_cli.utils.stamps import digest

MAX_GB = 100
"""Of an archive, and of what it holds."""
DAMAGE = (tarfile.TarError, zipfile.BadZipFile, gzip.BadGzipFile, EOFError, zlib.error)

_OPENSLR = "https://www.openslr.org/resources"
URLS = {
    "pansori": f"{_OPENSLR}/58/pansori-tedxkr-corpus-1.0.tar.gz",
    "zeroth": f"{_OPENSLR}/40/zeroth_korean.tar.gz",
    "musan": f"{_OPENSLR}/17/musan.tar.gz",
    "rirs_noises": f"{_OPENSLR}/28/rirs_noises.zip",
}
# A hash, since a mirror's address may hold a password.
_MARKER = ".kasr-download"
_TRIES = 3
_TIMEOUT_SECONDS = 60


class UnsafeArchive(Exception):
    pass


def check_size(size: int, what: str, room: float, folder: Path) -> None:
    if size > MAX_GB * 10**9:
        raise UserError(f"{what} is over the limit of {MAX_GB} GB. Is --url the right archive?")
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


def download(name: str, folder: Path, url: str | None = None) -> None:
    """Unpack the corpus as `folder/name`."""
    url = url or URLS[name]
    target, source = folder / name, digest([url])
    marker = target / _MARKER
    hint = "If it is the corpus, go on to stage 1. If not, choose another folder."
    with claim(
        Outputs("download", [target], is_ours=lambda _: marker.is_file(), recorded=False, hint=hint)
    ):
        if holds_text(marker, source):
            log.info("%s is up to date.", target)
        else:
            _download(name, url, source, target)


def _download(name: str, url: str, source: str, target: Path) -> None:
    archive = target.parent / f"{name}-{source[:8]}.part"
    _fetch(url, archive)
    try:
        with atomic_folder(target) as draft:
            unpack(archive, draft)
            (draft / _MARKER).unlink(missing_ok=True)
            write_text(draft / _MARKER, source)
    except UnsafeArchive as error:
        _discard(archive)
        raise UserError(f"The {name} archive is unsafe, and was deleted: {error}.") from None
    except DAMAGE:
        _discard(archive)
        raise UserError(
            f"What came for {name} is not a whole .tar.gz or .zip archive, and was deleted. "
            "Run the command again, or give a mirror with --url."
        ) from None
    _discard(archive)
    log.info("%s: unpacked", target)


def _version_file(archive: Path) -> Path:
    return archive.with_suffix(".version")


def _discard(archive: Path) -> None:
    archive.unlink(missing_ok=True)
    _version_file(archive).unlink(missing_ok=True)


def _fetch(url: str, archive: Path) -> None:
    for attempt in range(1, _TRIES + 1):
        try:
            _fetch_rest(url, archive)
            return
        except (httpx.UnsupportedProtocol, httpx.InvalidURL):
            raise UserError("--url takes an address that begins http:// or https://.") from None
        except httpx.RequestError as error:
            if attempt == _TRIES:
                raise UserError(
                    f"The download from {httpx.URL(url).host} failed: {error}. Run the command "
                    "again to resume it, or give a mirror with --url."
                ) from None
            time.sleep(attempt / 2)


def _fetch_rest(url: str, archive: Path) -> None:
    have = archive.stat().st_size if archive.exists() else 0
    version = _version_file(archive)
    headers = {"Accept-Encoding": "identity"}
    if have:
        headers["Range"] = f"bytes={have}-"
        # If the file has changed since, this makes the server send all of it.
        if version.exists() and (known := version.read_text(encoding="utf-8")):
            headers["If-Range"] = known
    with httpx.stream(
        "GET", url, headers=headers, follow_redirects=True, timeout=_TIMEOUT_SECONDS
    ) as response:
        if have and response.status_code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
            return
        if not response.is_success:
            raise UserError(
                f"{response.url.host}{response.url.path} answered {response.status_code} "
                f"{response.reason_phrase}. Give a mirror with --url."
            )
        if response.status_code != HTTPStatus.PARTIAL_CONTENT:
            have = 0
        length = response.headers.get("Content-Length")
        room = have + shutil.disk_usage(archive.parent).free
        check_size(have + int(length or 0), "The archive", room, archive.parent)
        with (
            archive.open("ab" if have else "wb") as file,
            progress(
                "Downloading", have + int(length) if length else None, have, ("MB", 10**6)
            ) as advance,
        ):
            tag = response.headers.get("ETag", "")
            # If-Range takes no weak tag.
            strong = tag if tag.startswith('"') else response.headers.get("Last-Modified", "")
            write_text(version, strong)
            for block in response.iter_raw():
                file.write(block)
                advance(len(block))
                check_size(file.tell(), "The archive", room, archive.parent)
