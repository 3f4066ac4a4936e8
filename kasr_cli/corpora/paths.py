"""Finding the audio that a list names, and giving it an id."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from pathlib import Path, PurePosixPath

from kasr_cli.audio.loading import AUDIO_ENDINGS
from kasr_cli.utils.errors import UserError
from kasr_cli.utils.files import expand_home, files_under, readable_name

_DRIVE = re.compile(r"[A-Za-z]:/")


def as_id(name: str) -> str:
    """One word, with Hangul composed. macOS keeps it decomposed in file names."""
    return "_".join(unicodedata.normalize("NFC", readable_name(name)).split())


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", readable_name(name)).casefold()


def listed_path(written: str) -> PurePosixPath:
    return PurePosixPath(written.strip().strip('"').replace("\\", "/"))


class PathFinder:
    """Finds a path however its Hangul is composed, and whatever its case, as macOS does."""

    def __init__(self, *bases: Path) -> None:
        """A relative path may start at any of the bases."""
        self._bases = list(dict.fromkeys(bases))
        self._names_in = cache(self._list)
        self._folders = cache(self._find_folders)

    @staticmethod
    def _list(folder: Path) -> dict[str, list[str]]:
        names = defaultdict(list)
        if os.access(folder, os.R_OK) and folder.is_dir():
            for entry in folder.iterdir():
                names[_folded(entry.name)].append(entry.name)
        return names

    def within(self, folder: Path, *names: str) -> Path | None:
        for name in names:
            if not os.path.exists(folder / name):  # noqa: PTH110, as Path's fails on a long name
                if len(alike := self._names_in(folder).get(_folded(name), [])) != 1:
                    return None
                name = alike[0]
            folder /= name
        return folder

    def _find_folders(self, listed: PurePosixPath) -> list[Path]:
        parts = expand_home(Path(listed)).parts
        if _DRIVE.match(f"{listed}/"):  # The corpus has left its Windows disk: try ever less of it.
            tries = [(self._bases[0], parts[at:]) for at in range(1, len(parts) + 1)]
            return list(filter(None, (self.within(base, *rest) for base, rest in tries)))[:1]
        found = filter(None, (self.within(base, *parts) for base in self._bases))
        return list({folder.resolve(): folder for folder in reversed(list(found))}.values())

    def find(self, written: str, place: str) -> Path:
        """If there is no such file, where it was expected."""
        listed = listed_path(written)
        found = filter(
            None, (self.within(one, listed.name) for one in self._folders(listed.parent))
        )
        files = {path.resolve(): path for path in found}
        if len(files) > 1:
            raise UserError(
                f"{place}: {written} could be {' or '.join(map(str, files))}. Write the full path."
            )
        return next(iter(files.values()), self._bases[0] / listed)


def one_of_each_format(paths: Iterable[Path]) -> list[Path]:
    """Of files that differ only in their ending, such as a.wav and a.m4a, the best to read."""
    rank = {ending: at for at, ending in enumerate(AUDIO_ENDINGS)}
    paths = sorted(paths, key=lambda path: -rank.get(path.suffix.lower(), len(rank)))
    return sorted({(path.parent, as_id(path.stem)): path for path in paths}.values())


class FileIndex:
    """All the audio under a folder, for corpora whose lists give little more than a file's name."""

    def __init__(
        self,
        root: Path,
        split_of: Callable[[str], str | None],
        endings: Sequence[str] = AUDIO_ENDINGS,
    ) -> None:
        """`split_of` tells which split a folder of some name is for, if any."""
        self._root, self._split_of = root, cache(split_of)
        self._by_stem: dict[str, list[Path]] = defaultdict(list)
        self._by_folder: dict[tuple[str, str], list[Path]] = defaultdict(list)
        for path in one_of_each_format(files_under(root, *endings)):
            self._by_stem[stem := _folded(path.stem)].append(path)
            self._by_folder[_folded(path.parent.name), stem].append(path)

    def split_at(self, path: Path) -> str | None:
        folders = path.parts[len(self._root.parts) : -1]
        return next(filter(None, map(self._split_of, reversed(folders))), None)

    def find(self, written: str, split: str, near: Path, *, in_folder: bool = False) -> Path:
        """Never another split's. Of several, that which shares the most folders with `near`.

        `in_folder` is for names that each session repeats, which only their folder tells apart.
        """
        listed = listed_path(written)
        stem, folder = _folded(listed.stem), _folded(listed.parent.name)
        named = (
            self._by_folder.get((folder, stem), []) if in_folder else self._by_stem.get(stem, [])
        )
        found = [path for path in named if self.split_at(path) in (split, None)]
        if len(found) < 2:
            return found[0] if found else near.parent / listed.name
        wanted = {*map(_folded, (*near.parts, *listed.parts))}
        likeness = [len(wanted & {*map(_folded, path.parts)}) for path in found]
        best = [path for path, own in zip(found, likeness, strict=True) if own == max(likeness)]
        if len(best) > 1:
            raise UserError(f"{near}: {written} could be {best[0]} or {best[1]}. Remove one.")
        return best[0]


def ids_of(paths: Iterable[Path], root: Path) -> Sequence[str]:
    """A file's name, or its path from `root` where two files have that name."""
    paths, owners = list(paths), defaultdict(set)
    for path in paths:
        owners[as_id(path.stem)].add(path)

    def whole(path: Path) -> str:
        inside = path.relative_to(root if path.is_relative_to(root) else path.anchor)
        return as_id("-".join([*inside.parent.parts, path.stem]))

    return [name if len(owners[name := as_id(path.stem)]) == 1 else whole(path) for path in paths]
