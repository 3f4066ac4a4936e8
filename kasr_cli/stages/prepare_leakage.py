"""Stage 1's check for leakage from dev and test into train: audio, speakers and sentences."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from kasr_cli.corpora.splitting import is_held_out
from kasr_cli.corpora.utterance import Skipped, Splits, Utterance
from kasr_cli.text.normalize import normalize
from kasr_cli.utils.console import first_few, log
from kasr_cli.utils.errors import UserError
from kasr_cli.utils.files import content_hash, file_identity, readable_name
from kasr_cli.utils.stamps import file_version

# The ends of neighbouring segments often overlap a little.
_TOLERATED_SHARE = 0.5
_NOTABLE_SHARE = 0.1  # of a split's sentences


def _utterances(splits: Splits, held_out: bool) -> Iterator[tuple[str, Utterance]]:
    for split, items in splits.items():
        if is_held_out(split) == held_out:
            yield from ((split, one) for one in items if isinstance(one, Utterance))


def _is_same_audio(one: Utterance, other: Utterance) -> bool:
    if None not in (one.channel, other.channel) and one.channel != other.channel:
        return False
    ends = [1e9 if x.end is None else x.end for x in (one, other)]
    shorter = min(end - x.start for x, end in zip((one, other), ends, strict=True))
    return min(ends) - max(one.start, other.start) > _TOLERATED_SHARE * max(0, shorter)


def check_no_audio_is_shared(splits: Splits) -> None:
    """Under any name or link. Other stretches of one recording only earn a warning."""

    def identity(one: Utterance) -> object:
        return file_identity(one.audio) if isinstance(one.audio, Path) else one.audio

    held, parted = defaultdict(list), set()
    for split, one in _utterances(splits, held_out=True):
        held[identity(one)].append((split, one))
    for split, one in _utterances(splits, held_out=False) if held else ():
        for other_split, other in held.get(identity(one), ()):
            name = readable_name(str(one.audio))
            parted.add(Path(name).name)
            if _is_same_audio(one, other):
                raise UserError(
                    f"The audio {name} is in {split} as {one.id}, and in {other_split} as "
                    f"{other.id}. A model would be scored on what it learnt. Keep it in one split."
                )
    if parted:
        log.warning(
            f"Train and an evaluation split have parts of one recording, which biases its score: "
            f"{first_few(sorted(parted))}."
        )


def without_copies(splits: Splits) -> Splits:
    """Train skips a copy of a held-out file: the same bytes, with the same transcript."""

    def outline(one: Utterance) -> object:
        version = file_version(one.audio) if isinstance(one.audio, Path) else None
        return version and (one.text, one.start, one.end, one.channel, version[1])

    # Only files that agree in all else are read, and each of them once.
    hash_of, held, copies = cache(content_hash), defaultdict(list), {}
    for split, one in _utterances(splits, held_out=True):
        held[outline(one)].append((split, one))
    texts = {one.text for _, one in _utterances(splits, held_out=True)}
    by_hash = cache(lambda key: {hash_of(x.audio): (split, x) for split, x in held[key]})
    for _, one in _utterances(splits, held_out=False):
        key = outline(one) if one.text in texts else None
        if key and key in held and (found := by_hash(key).get(hash_of(one.audio))):
            reason = f"it is a copy of {found[1].id}, which is in {found[0]}"
            copies[one] = Skipped(one.id, str(one.audio), reason, expected=True)
    if copies and 2 * len(copies) >= sum(1 for _ in _utterances(splits, held_out=False)):
        # Little would be left. Scoring on the training set is a usual check that a model learns.
        log.warning(
            "Most of train is a copy of held-out audio. Scores show only what was memorised."
        )
        return splits
    return (
        {
            split: [
                copies.get(x, x) if isinstance(x, Utterance) and not is_held_out(split) else x
                for x in items
            ]
            for split, items in splits.items()
        }
        if copies
        else splits
    )


def note_shared_speakers_and_sentences(splits: Splits) -> None:
    def sentences(split: str) -> list[str]:
        texts = (normalize(one.text) for one in splits.get(split, ()) if isinstance(one, Utterance))
        return [text.replace(" ", "") for text in texts if text]

    voices, trained = {one.speaker for one in splits.get("train", ())}, set(sentences("train"))
    for split in filter(is_held_out, splits):
        if shared := sorted(
            {x.speaker for x in splits[split] if x.speaker and x.speaker in voices}
        ):
            log.warning(
                f"{split} has speakers of train, which biases its score: {first_few(shared)}."
            )
        own = sentences(split)
        if (known := sum(sentence in trained for sentence in own)) > _NOTABLE_SHARE * len(own):
            log.warning(
                f"{known:,} of the {len(own):,} {split} sentences are in train too. That biases "
                "its score, which says little about sentences that it has not learnt."
            )
