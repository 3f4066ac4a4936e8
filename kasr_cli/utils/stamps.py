"""What lets a stage do nothing when its inputs, options and outputs are as it left them."""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from kasr_cli import __version__
from kasr_cli.utils.console import log
from kasr_cli.utils.errors import UserError
from kasr_cli.utils.files import (
    begins_with,
    check_output_file,
    content_hash,
    hidden_beside,
    remove,
    update_text,
)
from kasr_cli.utils.outputs import Outputs, Record, lock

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


def _hash_of(path: Path) -> str | None:
    """Of a file's bytes, or of the names and sizes in a folder."""
    if not path.is_dir():
        return content_hash(path)
    files = sorted(file for file in path.rglob("*") if file.is_file())
    return digest((file.name, file.stat().st_size) for file in files)


def has_stamp(output: Path) -> bool:
    return hidden_beside(output, "stamp").exists()


def stores_of(output: Path) -> Path:
    return output.parent.resolve() / f"{output.name}.store"


class Stamp:
    """The hidden hash beside a stage's main output of what it was made from.

    Bulk data (features, audio) goes to `store`, a folder named after the inputs. So the old
    output stays whole until the new one replaces it, and a stale manifest that points into an
    old store finds nothing there, rather than another run's data.
    """

    def __init__(self, outputs: Outputs, inputs: Iterable[object], magic: bytes = b"") -> None:
        """`magic` is the main output's first bytes, for one that 0.1.0 wrote without a record."""
        check_output_file(output := outputs.main)
        self.outputs = replace(outputs, is_ours=self._is_ours)
        self._is_ours_unstamped, self._magic = outputs.is_ours, magic
        self._file = hidden_beside(output, "stamp")
        stores = stores_of(output)
        self._inputs = digest([__version__, str(stores), digest(inputs)])
        self.store = stores / self._inputs[:_STORE_KEY_LENGTH]
        self.old_store = self.store.with_suffix(".old")
        """During a run on unchanged inputs, the store that the output in place points into."""
        self.parts = self.store / "parts"
        """Work that a stopped run may go on from. A stage removes it when it is done."""
        self._stamped = [output, self.store, *outputs.paths[1:]]

    def _describe(self) -> str:
        outputs = [_hash_of(path) for path in self._stamped]
        return json.dumps({"format": FORMAT, "inputs": self._inputs, "outputs": outputs}) + "\n"

    def _is_ours(self, path: Path) -> bool:
        """Release 0.1.0 kept no record, and its stamps have the files' hashes."""
        try:
            stamped = json.loads(self._file.read_bytes())["outputs"]
            hashes = dict(zip(self._stamped, stamped, strict=False))  # It may have had fewer files.
        except FileNotFoundError:
            return self._is_ours_unstamped(path)
        except (ValueError, LookupError, TypeError):
            return False
        if path not in hashes:
            return path in self.outputs.optional
        return hashes[path] == content_hash(path) and begins_with(path, self._magic)

    def is_current(self) -> bool:
        return self._file.is_file() and self._file.read_bytes() == self._describe().encode()

    @contextmanager
    def making(self, record: Record | None = None) -> Iterator[Path | None]:
        """Around a stage's work. Yields the folder for its drafts, or None if it is up to date."""
        outputs = self.outputs
        with lock(outputs.main):
            if self.is_current():
                self.keep(record)
                yield None
                return
            with self.drafts() as folder:
                yield folder
                outputs.replace_with(folder, record)

    def keep(self, record: Record | None) -> None:
        """Leave the outputs as they are, and only bring their record up to date."""
        log.info("%s is up to date.", self.outputs.main)
        self.outputs.record(record or Record(self.outputs.command))
        self._remove_other_stores()

    @contextmanager
    def drafts(self) -> Iterator[Path]:
        """Under the lock: stamp what the block has moved in, or clear away what it left."""
        self.outputs.check()
        aside = self.old_store
        if not self.parts.exists():
            if self.store.exists() and self.outputs.main.exists() and not aside.exists():
                self.store.rename(aside)
            remove(self.store)
        try:
            with self.outputs.drafts() as folder:
                yield folder
        except BaseException as error:
            if self.parts.exists() and not isinstance(error, UserError) and not aside.exists():
                raise  # It was told to stop, or memory or the disk ran out.
            remove(self.store)
            if aside.exists():
                aside.rename(self.store)
            with suppress(OSError):
                self.store.parent.rmdir()
            raise
        update_text(self._file, self._describe())
        self._remove_other_stores()

    def _remove_other_stores(self) -> None:
        for store in list(self.store.parent.glob("*")):
            if store != self.store and _STORE_NAME.fullmatch(store.name):
                remove(store)
        with suppress(OSError):
            self.store.parent.rmdir()
