"""The guard of a command's outputs: it locks them, and replaces only what kasr wrote.

Three questions are asked of an output, each in its own file:

- May it be replaced? `Outputs` answers, here, from the `Record` in `.NAME.kasr`.
- Is it up to date, so that its stage can be skipped? `stamps.Stamp` answers, from `.NAME.stamp`.
- Is it stale, so that a later stage must stop? `stages.staleness` answers, from the same record.

A stage that can be skipped enters through `Stamp.making`, and other commands through `claim`.
Stage 1 and training call `lock` and `Outputs.check` themselves: the one writes all its splits or
none, and the other refuses to wait.
"""

import filecmp
import json
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from kasr_cli.utils.console import log
from kasr_cli.utils.errors import UserError
from kasr_cli.utils.files import (
    check_output_file,
    content_hash,
    file_identity,
    hidden_beside,
    holds_text,
    remove,
    tentative_folder,
    update_text,
)

# Each turns cuts into cuts, so one may replace another's manifest.
_CUT_COMMANDS = {"features", "augment", "align"}


@dataclass(frozen=True)
class Record:
    """The hidden note beside an output of who wrote it, and from which corpus."""

    command: str
    files: dict[str, list[str]] = field(default_factory=dict)
    """Each file's hash. While it is being replaced, the old one's too."""
    sources: list[str] = field(default_factory=list)
    """The earlier stages' outputs that it was made from, relative to its folder."""
    corpora: dict[str, str] = field(default_factory=dict)
    """The versions of stage 1's manifests behind those."""
    audio: str = ""
    """Stage 1: a hash of the audio files' sizes and times."""

    def vouches_for(self, path: Path) -> bool:
        return content_hash(path) in self.files.get(path.name, ())


def read_record(output: Path) -> Record | None:
    try:
        return Record(**json.loads(hidden_beside(output, "kasr").read_bytes()))
    except (OSError, ValueError, TypeError):
        return None


@contextmanager
def lock(path: Path, if_busy: str | None = None, file: Path | None = None) -> Iterator[None]:
    """Wait until no other run holds `path`, or refuse with `if_busy`. No file is left behind."""
    file = file or hidden_beside(path, "lock")
    with tentative_folder(path.parent):
        if not os.access(path.parent, os.W_OK):  # Then no run can write there.
            yield
            return
        while True:
            path.parent.mkdir(parents=True, exist_ok=True)
            with file.open("ab") as opened, _acquire(file, path, if_busy):
                # The holder removes the file, so a run that waited may have locked a stale one.
                if file.exists() and os.path.samestat(os.fstat(opened.fileno()), file.stat()):
                    try:
                        yield
                    finally:
                        with suppress(OSError):
                            file.unlink()
                    return


@contextmanager
def _acquire(file: Path, path: Path, if_busy: str | None) -> Iterator[None]:
    from filelock import FileLock, Timeout  # Late, as most runs of `transcribe` lock nothing.

    held = FileLock(file)
    try:
        acquired = held.acquire(timeout=0)
    except Timeout:
        if if_busy:
            raise UserError(if_busy) from None
        log.info("Waiting for another run, which is writing %s.", path)
        acquired = held.acquire()
    with acquired:
        yield


def check_not_input(outputs: Iterable[Path], inputs: Iterable[Path | None]) -> None:
    """Under any name: links count."""
    written = {file_identity(output): output for output in outputs}
    for path in filter(None, inputs):
        if output := written.get(file_identity(path)):
            raise UserError(f"{output} is an input too, and would be lost. Name another output.")


@dataclass
class Outputs:
    """The files that a command writes into one folder. The first is the main one."""

    command: str
    paths: Sequence[Path]
    inputs: Iterable[Path | None] = ()
    """Never replaced, whatever the options."""
    overwrite: bool | None = None
    """The command's --overwrite, if it has one."""
    is_ours: Callable[[Path], bool] = lambda _: False
    """Tells kasr's own file by its content, where there is no record."""
    optional: Sequence[Path] = ()
    """Checked only if they turn out to be written, and to differ."""
    description: Path | None = None
    """The file without which the folder does not open. It goes first, and comes back last."""
    recorded: bool = True
    hint: str = "Move it away, or name another output."

    @property
    def main(self) -> Path:
        return self.paths[0]

    @property
    def _all(self) -> list[Path]:
        return list(dict.fromkeys([*self.paths, *self.optional]))

    def _is_own(self, path: Path) -> bool:
        if (record := read_record(self.main) if self.recorded else None) is None:
            return self.is_ours(path)
        commands = {record.command, self.command}
        is_alike = len(commands) == 1 or commands <= _CUT_COMMANDS
        return is_alike and record.vouches_for(path)

    def _check_is_own(self, path: Path) -> None:
        if path.exists() and not (any(path.iterdir()) if path.is_dir() else path.stat().st_size):
            return
        if not path.exists() or self.overwrite or self._is_own(path):
            return
        record = read_record(self.main)
        if record and record.command == self.command and path.name in record.files:
            problem = f"it has changed since kasr {self.command} wrote it"
        else:
            problem = f"it is of unknown origin, or kasr {self.command} did not make it"
        other = "" if self.overwrite is None else " To replace it, add --overwrite."
        raise UserError(f"{path} exists and would be lost: {problem}. {self.hint}{other}")

    def check(self) -> None:
        """Refuse to go on if something would be lost."""
        if taken := [path for path in self._all if path.exists()]:
            check_not_input(taken, self.inputs)
        for path in taken:
            if path not in self.optional:
                self._check_is_own(path)

    def record(self, record: Record, *drafts: Path) -> None:
        """Note that the files are kasr's, as they stand or as these drafts."""
        files: dict[str, list[str]] = {}
        own = [path for path in self._all if path not in self.optional or self._may_go(path)]
        for path in [*own, *drafts]:
            if hashed := content_hash(path):
                files.setdefault(path.name, []).append(hashed)
        if self.recorded and os.access(self.main.parent, os.W_OK):
            text = json.dumps(asdict(replace(record, files=files)))
            update_text(hidden_beside(self.main, "kasr"), text + "\n")

    def _may_go(self, path: Path) -> bool:
        return path.exists() and self._is_own(path)

    @contextmanager
    def drafts(self) -> Iterator[Path]:
        """Yield an empty folder, in which to write the files under their own names."""
        for path in self._all:
            check_output_file(path)
        remove(folder := hidden_beside(self.main, "new"))
        folder.mkdir()
        try:
            yield folder
        except OSError as error:
            if isinstance(error.filename, str):
                error.filename = error.filename.replace(f"{folder.name}/", "")
            raise
        finally:
            remove(folder)

    def replace_with(self, folder: Path, record: Record | None = None) -> None:
        """Move the drafts in. An earlier run's file that has no draft goes."""
        record = record or Record(self.command)
        drafts = {path: draft for path in self._all if (draft := folder / path.name).exists()}
        for path in self.optional:
            if path in drafts and path.exists() and not filecmp.cmp(path, drafts[path], False):
                self._check_is_own(path)
        unwritten = [path for path in self._all if path not in drafts]
        old = [path for path in unwritten if path not in self.optional or self._may_go(path)]
        # First, so that a run that is killed here still knows its own files.
        self.record(
            replace(read_record(self.main) or record, command=self.command), *drafts.values()
        )
        for path in filter(None, [self.description, *old]):
            path.unlink(missing_ok=True)
        for path in sorted(drafts, key=lambda path: path == (self.description or self.main)):
            drafts[path].replace(path)
        self.record(record)

    def write(self, text: str) -> None:
        """For one file of text. It is left alone if it holds this already."""
        if not holds_text(self.main, text):
            with self.drafts() as folder:
                update_text(folder / self.main.name, text)
                self.replace_with(folder)
        self.record(Record(self.command))


@contextmanager
def claim(*outputs: Outputs) -> Iterator[None]:
    """Hold these for the block, once it is sure that nothing would be lost."""
    by_place: dict[Path, Outputs] = {}
    for one in outputs:
        if by_place.setdefault(one.main.resolve(), one) is not one:
            raise UserError(f"{one.main} is named for two outputs. Give each its own file.")
    with ExitStack() as held:
        for place in sorted(by_place):  # In one order, so that two runs never wait for each other.
            held.enter_context(lock(by_place[place].main))
            by_place[place].check()
        yield
