"""Stage 1 for a manifest of `kasr label`: its cuts join train, or are the whole corpus."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

from kasr_cli.corpora.splitting import hold_out, is_held_out
from kasr_cli.corpora.utterance import Splits, Utterance
from kasr_cli.labelling.cuts import ORIGIN
from kasr_cli.manifests.cuts import audio_files
from kasr_cli.manifests.manifest import read_manifest
from kasr_cli.stages.layout import UNTRANSCRIBED, dropped_beside
from kasr_cli.text.marks import Side
from kasr_cli.text.read_aloud import read_aloud
from kasr_cli.utils.console import first_few, log
from kasr_cli.utils.errors import UserError
from kasr_cli.utils.files import content_hash


def _read(cuts: Path, side: Side) -> Iterator[tuple[Utterance, list[Path]]]:
    """Each with its audio file, and before that the one that it was converted from."""
    for row in read_manifest(cuts, "It comes from: kasr label MODEL SOURCE OUT_CUTS"):
        audio, *others = audio_files(row, cut := row.fields())
        recording, start = cut["recording"], cut["start"]
        if others or recording.get("transforms") or len(recording["sources"][0]["channels"]) > 1:
            raise UserError(f"{cuts}: {row.id} is not of one mono file, as kasr label's cuts are.")
        text = (read_aloud if side is Side.PRONUNCIATION else str)(row.text or "")
        place = recording["id"], start, start + row.duration
        one = Utterance(row.id, audio.absolute(), text, row.speaker, *place, None, row.labelled_by)
        yield one, [Path((cut.get("custom") or {}).get(ORIGIN, audio)), audio]


def _held_out_test(splits: Splits) -> Callable[[Path], bool]:
    """Tells whether a file is one of dev or test, or a copy of one."""
    by_size, hash_of = defaultdict(set), cache(content_hash)
    for split in filter(is_held_out, splits):
        for one in splits[split]:
            if isinstance(one, Utterance) and isinstance(one.audio, Path) and one.audio.is_file():
                by_size[one.audio.stat().st_size].add(one.audio)

    @cache
    def is_held(path: Path) -> bool:
        alike = by_size.get(path.stat().st_size) if path.is_file() else None
        return bool(alike and hash_of(path) in map(hash_of, alike))

    return is_held


def with_labelled(splits: Splits, cuts: Path, side: Side) -> Splits:
    """Dev and test are taken from these cuts only if the corpus has no train to take them from."""
    is_held, read = _held_out_test(splits), list(_read(cuts, side))
    if leaked := sorted({files[0].name for _, files in read if any(map(is_held, files))}):
        log.warning(f"Left out of train, as dev or test has their audio: {first_few(leaked)}.")
    kept = [one for one, files in read if not any(map(is_held, files))]
    joined = splits | {"train": [*splits.get("train", ()), *kept]}
    if "train" not in splits:
        joined = hold_out(joined, "dev", "test")
    if (dropped := dropped_beside(cuts)).exists():
        is_held = _held_out_test(joined)
        if rest := [one for one, files in _read(dropped, side) if not any(map(is_held, files))]:
            joined[UNTRANSCRIBED] = list(rest)
    return joined
