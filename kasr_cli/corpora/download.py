"""Stage 0: fetch a free corpus, resuming a broken transfer, and unpack it safely."""

import shutil
import time
from http import HTTPStatus
from pathlib import Path

import httpx

from kasr_cli.console import log, progress
from kasr_cli.corpora.archives import DAMAGE, UnsafeArchive, check_size, unpack
from kasr_cli.errors import UserError
from kasr_cli.files import atomic_folder, holds_text, write_text
from kasr_cli.outputs import Outputs, claim
from kasr_cli.stamps import digest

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


def download(name: str, folder: Path, url: str | None = None) -> None:
    """Unpack the corpus as `folder/name`."""
    url = url or URLS[name]
    target, source = folder / name, digest([url])
    marker = target / _MARKER
    mend = "If it is the corpus, go on to stage 1. If not, choose another folder."
    with claim(
        Outputs(
            "download", [target], recognize=lambda _: marker.is_file(), recorded=False, mend=mend
        )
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
            progress("Downloading", have + int(length) if length else None, have) as advance,
        ):
            tag = response.headers.get("ETag", "")
            # If-Range takes no weak tag.
            strong = tag if tag.startswith('"') else response.headers.get("Last-Modified", "")
            write_text(version, strong)
            for block in response.iter_raw():
                file.write(block)
                advance(len(block))
                check_size(file.tell(), "The archive", room, archive.parent)
