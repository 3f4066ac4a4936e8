"""Stage 1 for a manifest of `kasr label`: its cuts join train, or are the whole corpus."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np

from kasr_cli.corpora.splitting import hold_out, is_held_out
from kasr_cli.corpora.utterance import Splits, Utterance
from kasr_cli.labelling.cuts import ORIGIN
from kasr_cli.manifests.cuts import audio_files
from kasr_cli.manifests.manifest import read_manifest
from kasr_cli.stages.layout import UNTRANSCRIBED, dropped_beside
from kasr_cli.text.marks import Side
from kasr_cli.text.normalize import normalize
from kasr_cli.text.read_aloud import read_aloud
from kasr_cli.utils.console import first_few, log
from kasr_cli.utils.errors import UserError
from kasr_cli.utils.files import content_hash, readable_name
from kasr_cli.utils.stamps import file_version

# Two texts that share so many characters in a row may be of the same speech.
_TELLING_RUN = 12
# A recording with more of all the speech than this is held out in parts.
_LARGEST_SHARE = 0.1


class _Cut(NamedTuple):
    utterance: Utterance
    origin: Path
    """The user's file, which its audio may have been converted from."""


def _read(cuts: Path, side: Side) -> Iterator[_Cut]:
    for row in read_manifest(cuts, "It comes from: kasr label MODEL SOURCE OUT_CUTS"):
        audio, *others = audio_files(row, cut := row.fields())
        recording, start = cut["recording"], cut["start"]
        if others or recording.get("transforms") or len(recording["sources"][0]["channels"]) > 1:
            raise UserError(f"{cuts}: {row.id} is not of one mono file, as kasr label's cuts are.")
        text = (read_aloud if side is Side.PRONUNCIATION else str)(row.text or "")
        place = recording["id"], start, start + row.duration
        one = Utterance(row.id, audio.absolute(), text, row.speaker, *place, None, row.labelled_by)
        yield _Cut(one, Path((cut.get("custom") or {}).get(ORIGIN, audio)))


def _contents(own: set[Path], others: set[Path]) -> dict[Path, object]:
    """A key for each file that is the same for its copies. Only files of one size are read."""
    size_of = {path: found[1] for path in own | others if (found := file_version(path))}
    sizes, counts = {size_of.get(path) for path in own}, Counter(size_of.values())
    return {
        path: content_hash(path) if counts[size] > 1 else size
        for path, size in size_of.items()
        if size in sizes
    }


def _runs(text: str) -> Iterator[str]:
    letters = normalize(text).replace(" ", "")
    return (letters[at : at + _TELLING_RUN] for at in range(len(letters) - _TELLING_RUN + 1))


def _new_speech(cuts: Sequence[_Cut], splits: Splits) -> Iterator[Utterance]:
    """Without what the corpus has already, in any split, and with each recording once."""
    known = [x for x in chain(*splits.values()) if isinstance(x, Utterance)]
    content = _contents({cut.origin for cut in cuts}, {Path(x.audio) for x in known})
    spans = defaultdict(list)
    for one in known:
        if key := content.get(Path(one.audio)):
            spans[key].append((one.start, np.inf if one.end is None else one.end))
    times_of = cache(lambda key: np.reshape(spans[key], (-1, 2)).T)
    held_out = chain.from_iterable(splits[split] for split in splits if is_held_out(split))
    held_runs = {run for one in held_out for run in _runs(one.text or "")}
    first_copy: dict[object, Path] = {}
    # Of two copies, that with the user's own text.
    for _, origin in sorted(cuts, key=lambda cut: not cut[0].text or bool(cut[0].labelled_by)):
        first_copy.setdefault(content.get(origin, origin), origin)
    left_out = defaultdict(list)
    for one, origin in cuts:
        starts, ends = times_of(key := content.get(origin, origin))
        if first_copy[key] != origin:
            left_out["are copies of others"].append(origin)
        elif ((starts < one.end) & (one.start < ends)).any():
            left_out["are audio that the corpus has"].append(origin)
        elif not held_runs.isdisjoint(_runs(one.text)):
            left_out["have the words of dev or test"].append(origin)
        else:
            yield one
    for why, files in left_out.items():
        names = first_few([readable_name(path.name) for path in dict.fromkeys(files)])
        log.warning(f"Left out {len(files):,} labelled cuts that {why}, from {names}.")


def _recordings(items: Iterable[object]) -> set[str | None]:
    return {one.recording for one in items if isinstance(one, Utterance)}


def _with_held_out(splits: Splits, own: Sequence[Utterance]) -> Splits:
    """By the recordings' names, since the paths of converted audio may change."""
    longest = _LARGEST_SHARE * sum((one.end or 0) - one.start for one in own)
    log.warning(
        "What is held out of labelled cuts is speech that the teacher found easy, so its score is "
        "optimistic. For a fair one, give a corpus with dev and test."
    )
    return hold_out(
        splits, "dev", "test", recording=lambda x: f"{x.recording} {x.start // longest}"
    )


def with_labelled(splits: Splits, cuts: Path, side: Side) -> Splits:
    """Dev and test are taken from these cuts only if the corpus has no train to take them from."""
    files = [cuts, *filter(Path.exists, [dropped_beside(cuts)])]
    new = list(_new_speech([cut for path in files for cut in _read(path, side)], splits))
    kept = [one for one in new if one.text]
    joined = splits | {"train": [*splits.get("train", ()), *kept]}
    if "train" not in splits and not ("dev" in splits and "test" in splits):
        joined = _with_held_out(joined, kept)
    held_out = _recordings(kept) - _recordings(joined["train"])
    if rest := [one for one in new if not one.text and one.recording not in held_out]:
        joined[UNTRANSCRIBED] = list(rest)
    return joined
