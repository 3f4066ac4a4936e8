"""What lets a stage do nothing when its inputs, options and outputs are as it left them."""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from kasr_cli import __version__
from kasr_cli.console import log
from kasr_cli.errors import UserError
from kasr_cli.files import check_output_file, remove, tentative_folder, write_text

FORMAT = 1
_STORE_KEY_LENGTH = 12
_STORE_NAME = re.compile(rf"[0-9a-f]{{{_STORE_KEY_LENGTH}}}(\.old)?")


def digest(items: Iterable[object]) -> str:
    """A hash of values, by their `repr`."""
    hasher = hashlib.sha256()
    for item in items:
        hasher.update(repr(item).encode() + b"\n")
    return hasher.hexdigest()


def file_version(path: Path) -> tuple[str, int, int] | None:
    """Stands for the content of a file that is too costly to hash, such as audio."""
    try:
        status = path.stat()
    except OSError:
        return None
    return str(path), status.st_size, status.st_mtime_ns


def content_hash(path: Path) -> str | None:
    """A hash of a file's bytes, or of the names and sizes in a folder."""
    if path.is_dir():
        files = sorted(file for file in path.rglob("*") if file.is_file())
        return digest((file.name, file.stat().st_size) for file in files)
    if not path.exists():
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def stores_of(output: Path) -> Path:
    return output.parent.resolve() / f"{output.name}.store"


class Stamp:
    """The hidden record beside a stage's main output of what it was made from.

    Bulk data (features, audio) goes to `store`, a folder named after the inputs. So the old
    output stays whole until the new one replaces it, and a stale manifest that points into an
    old store finds nothing there, rather than another run's data.
    """

    def __init__(self, output: Path, inputs: Iterable[object], *others: Path) -> None:
        check_output_file(output)
        self._output = output
        self._record = output.with_name(f".{output.name}.stamp")
        stores = stores_of(output)
        self._inputs = digest([__version__, str(stores), digest(inputs)])
        self.store = stores / self._inputs[:_STORE_KEY_LENGTH]
        self.parts = self.store / "parts"
        """Work that a stopped run may go on from. A stage removes it when it is done."""
        self._outputs = [output, self.store, *others]

    def _describe(self) -> str:
        outputs = [content_hash(path) for path in self._outputs]
        return json.dumps({"format": FORMAT, "inputs": self._inputs, "outputs": outputs}) + "\n"

    @property
    def exists(self) -> bool:
        return self._record.exists()

    def made(self, path: Path) -> bool:
        """Whether a file is as the stage's last run left it."""
        return self.exists and str(content_hash(path)).encode() in self._record.read_bytes()

    def check_overwrites_its_own(self, beginning: bytes, command: str) -> None:
        """Other stages stamp their outputs too, so the file must also begin as this one's does."""
        if self._output.exists():
            with self._output.open("rb") as file:
                is_own = file.read(len(beginning)) == beginning and self.made(self._output)
            if not is_own:
                raise UserError(
                    f"{self._output} is not as {command} wrote it, and would be lost. "
                    "Move it away, or name another file."
                )

    def is_current(self) -> bool:
        current = self._record.is_file() and self._record.read_bytes() == self._describe().encode()
        if current:
            log.info("%s is up to date.", self._output)
        return current

    @contextmanager
    def making(self) -> Iterator[None]:
        """Around the stage's work: record its success, or clear away what it left."""
        # With unchanged inputs, the output in place points into a store of this very name.
        aside = self.store.with_suffix(".old")
        with tentative_folder(self._output.parent):
            if not self.parts.exists():
                if self.store.exists() and self._output.exists() and not aside.exists():
                    self.store.rename(aside)
                remove(self.store)
            try:
                yield
            except BaseException as error:
                if self.parts.exists() and not isinstance(error, UserError) and not aside.exists():
                    raise  # It was told to stop, or memory or the disk ran out.
                remove(self.store)
                if aside.exists():
                    aside.rename(self.store)
                self._remove_stores_folder_if_empty()
                raise
        write_text(self._record, self._describe())
        for store in list(self.store.parent.glob("*")):
            if store != self.store and _STORE_NAME.fullmatch(store.name):
                remove(store)
        self._remove_stores_folder_if_empty()

    def _remove_stores_folder_if_empty(self) -> None:
        with suppress(OSError):
            self.store.parent.rmdir()
