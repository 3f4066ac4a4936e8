"""Taking dev and test splits out of train, where a corpus has none."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import compress, takewhile

from kasr_cli.corpora.paths import as_id
from kasr_cli.corpora.utterance import Skipped, Splits, Utterance
from kasr_cli.text.normalize import plain_forms
from kasr_cli.utils.console import log
from kasr_cli.utils.errors import UserError
from kasr_cli.utils.seeds import seed_of

_SHARE, _MAX_UTTERANCES = 0.05, 2500
_MAX_OVERSHOOT = 3
_NAMES = {
    "train": "train|training|trn|학습|훈련",
    "dev": "dev|devel|development|val|valid|validation|검증|개발(?=.)",
    "test": "test|tests|testing|tst|eval|evaluation|holdout|heldout|테스트|평가|시험(?=.)",
}
_SPLIT_WORD = {
    split: re.compile(rf"(?:{words})(?:set|data|list|split|용)*(?:세트|셋|데이터|자료)?")
    for split, words in _NAMES.items()
}
_WORD = re.compile("[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[가-힣]+")
_Group = Callable[[Utterance], str]


def _words_of(name: str) -> list[str]:
    """Of a name such as TestSet, start_ms or 02.평가용."""
    return [word.lower() for word in _WORD.findall(plain_forms(as_id(name)))]


@lru_cache(maxsize=4096)
def split_named(name: str) -> str | None:
    """The split that a folder, a list or a cell names, as test_set, dev-clean and 평가용 do."""
    words = _words_of(name)
    named = [split for split, word in _SPLIT_WORD.items() if any(map(word.fullmatch, words))]
    return named[0] if len(named) == 1 else None


def is_split_word(name: str) -> bool:
    """Whether the name says nothing else, unlike test_recordings."""
    return any(word.fullmatch(as_id(name).lower()) for word in _SPLIT_WORD.values())


def shared_levels(paths: Sequence[Sequence[str]]) -> int:
    """How many folders all the paths begin with."""
    return len(list(takewhile(lambda level: len({*level}) == 1, zip(*paths, strict=False))))


def splits_of_folders(paths: Sequence[Sequence[str]]) -> list[str]:
    """For each path, the split that its folders name. One that holds all the paths is a title."""
    shared = shared_levels(paths)

    has_train = any(split_named(name) == "train" for folders in paths for name in folders)

    def is_telling(name: str) -> bool:
        """Val_Kim and Dev_Patel are speakers, unless train has a folder too."""
        return has_train or split_named(name) != "dev" or is_split_word("".join(_words_of(name)))

    def split_of(folders: Sequence[str]) -> str:
        telling = [*filter(is_split_word, folders[:shared]), *filter(is_telling, folders[shared:])]
        return next(filter(None, map(split_named, telling)), "train")

    return list(map(split_of, paths))


def is_held_out(split: str) -> bool:
    starts = ("dev", "valid", "test", "eval")
    return split.lower().startswith(starts) or split_named(split) in ("dev", "test")


def _groups_to_hold_out(sizes: Counter[str], wanted: int, spare: int) -> Iterator[str]:
    """In an order that their names alone decide. `spare` groups must be left."""
    taken = 0
    for name in sorted(sizes, key=lambda name: seed_of("split", name))[: len(sizes) - spare]:
        if taken < wanted and taken + sizes[name] <= _MAX_OVERSHOOT * wanted:
            taken += sizes[name]
            yield name
    if not taken:
        yield min(sorted(sizes), key=sizes.__getitem__)


def _is_there(one: Utterance) -> bool:
    return bool(one.text.strip()) and os.path.exists(one.audio)  # noqa: PTH110


def _what_it_lacks(one: Utterance | Skipped) -> str:
    if isinstance(one, Skipped):
        return f" {one.source}: {one.reason}."
    return f" {one.audio} is missing." if one.text.strip() else f" {one.id} has no text."


def _grouping(
    items: Sequence[Utterance | Skipped], held_out: int, recording: _Group
) -> tuple[str, _Group, Counter[str]]:
    """The largest unit that there are enough of to split by, and each one's usable utterances."""
    is_usable = [isinstance(item, Utterance) and _is_there(item) for item in items]
    usable = [item for item in compress(items, is_usable) if isinstance(item, Utterance)]
    ways: list[tuple[str, _Group]] = [
        ("speaker", lambda one: one.speaker or ""),
        ("recording", recording),
        ("utterance", lambda one: one.id),
    ]
    for way, group in ways:
        if len((sizes := Counter(map(group, usable))).keys() - {""}) > held_out:
            return way, group, sizes
    cause = "" if all(is_usable) else _what_it_lacks(items[is_usable.index(False)])
    raise UserError(f"{len(usable)} utterances with audio and text are too few to split.{cause}")


def hold_out(splits: Splits, *names: str, recording: _Group = lambda one: str(one.audio)) -> Splits:
    """Add those of the named splits that are missing. No speaker is in two, if there are enough."""
    missing = [name for name in names if name not in splits]
    if not missing or "train" not in splits:
        return splits
    way, group, sizes = _grouping(splits["train"], len(missing), recording)
    usable = sizes.total()
    sizes.pop("", None)  # An unknown speaker may be anyone, and stays in train.
    wanted, split_of = min(_MAX_UTTERANCES, max(1, round(_SHARE * usable))), {}
    for spare, name in enumerate(reversed(missing), start=-len(missing)):
        for chosen in list(_groups_to_hold_out(sizes, wanted, -spare)):
            split_of[chosen] = name
            del sizes[chosen]
    parts: dict[str, list[Utterance | Skipped]] = {name: [] for name in ("train", *missing)}
    for item in splits["train"]:
        # One that was never transcribed is no empty reference.
        own = group(item) if isinstance(item, Utterance) and item.text.strip() else ""
        parts[split_of.get(own, "train")].append(item)
    if way != "speaker":
        log.warning(
            f"With fewer than {len(missing) + 1} speakers known, train is split by {way}. "
            f"So {' and '.join(missing)} may have its voices, which biases its score."
        )
    return splits | parts
