"""KsponSpeech: headerless audio, listed in the `.trn` files of KsponSpeech_scripts.zip."""

import os
from collections.abc import Iterator
from functools import cache
from pathlib import Path, PurePosixPath

from kasr_cli.corpora.utterance import Skipped, Splits, Utterance
from kasr_cli.text.marks import Side, UnbalancedBrackets, clean_ksponspeech
from kasr_cli.utils.console import log
from kasr_cli.utils.errors import UserError
from kasr_cli.utils.files import numbered_lines

SPLITS = ("train", "dev", "eval_clean", "eval_other")
# Archives are often unpacked into a folder of their own name, or gathered under one.
_SEARCH_DEPTH = 2


def read_ksponspeech(root: Path, side: Side) -> Splits:
    folders = list(_folders_near(root, _SEARCH_DEPTH))
    splits: Splits = {}
    for split in SPLITS:
        scripts = [path for folder in folders if (path := folder / f"{split}.trn").is_file()]
        if len({script.read_bytes() for script in scripts}) > 1:
            raise UserError(f"{' and '.join(map(str, scripts))} differ. Keep one of them.")
        if scripts:
            splits[split] = list(_read_script(scripts[0], folders, side))
    if not splits:
        raise UserError(
            f"{root} holds none of {', '.join(f'{split}.trn' for split in SPLITS)}. "
            "Unpack KsponSpeech_scripts.zip there, beside KsponSpeech_01."
        )
    if absent := [f"{split}.trn" for split in SPLITS if split not in splits]:
        log.warning("%s lacks %s, so no manifest is made from it.", root, ", ".join(absent))
    return splits


def _folders_near(folder: Path, depth: int) -> Iterator[Path]:
    yield folder
    if depth:
        with os.scandir(folder) as entries:
            names = sorted(e.name for e in entries if e.is_dir() and not e.name.startswith("."))
        for name in names:
            if os.access(folder / name, os.R_OK | os.X_OK):
                yield from _folders_near(folder / name, depth - 1)


def _read_script(script: Path, folders: list[Path], side: Side) -> Iterator[Utterance | Skipped]:
    @cache
    def locate(listed: PurePosixPath) -> Path:
        # The first listed folder, such as KsponSpeech_eval, may not exist on disk.
        for relative in (listed, Path(*listed.parts[1:])):
            for folder in folders:
                if relative.parts and (folder / relative).is_dir():
                    return folder / relative
        return folders[0] / listed

    for number, line in numbered_lines(script):
        name, separator, raw = line.partition("::")
        listed = PurePosixPath(name.strip().replace("\\", "/"))
        if not separator or len(listed.stem.split()) != 1:
            raise UserError(f"{script}:{number}: this line should be `path.pcm :: text`.")
        try:
            text = clean_ksponspeech(raw, side)
        except UnbalancedBrackets as error:
            yield Skipped(listed.stem, f"{script}:{number}", str(error))
        else:
            yield Utterance(listed.stem, locate(listed.parent) / listed.name, text)
