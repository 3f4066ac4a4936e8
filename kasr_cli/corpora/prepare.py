"""Stage 1: the one path from any reader's utterances to manifests."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from kasr_cli.audio.features import HOP
from kasr_cli.audio.loading import MAX_UTTERANCE_SECONDS, SAMPLE_RATE
from kasr_cli.console import log, some_of
from kasr_cli.corpora.intake import Audio, take_in
from kasr_cli.corpora.layout import Fields, mono_cut, mono_recording, stand_in
from kasr_cli.corpora.manifest import write_manifest
from kasr_cli.corpora.skips import check_share, listing, summary
from kasr_cli.corpora.utterance import Skipped, Splits, Utterance
from kasr_cli.errors import UserError
from kasr_cli.files import write_text
from kasr_cli.stamps import Stamp, file_version
from kasr_cli.text.normalize import MAX_CHARACTERS, normalize

# As in Kaldi, a segment may end this long after its recording.
_TOLERATED_OVERSHOOT = 0.5
_HELD_OUT = ("dev", "valid", "test", "eval")


class _Usable(NamedTuple):
    utterance: Utterance
    text: str
    audio: Audio
    first: int
    samples: int


def prepare_splits(splits: Splits, out: Path, jobs: int | None, most_skipped: float) -> None:
    """Write `cuts_<split>.jsonl.gz` and `skipped_<split>.txt`: for every split, or for none."""
    finished = []
    with ExitStack() as stack:
        for split, items in splits.items():
            _check_unique(split, items)
            manifest, report = out / f"cuts_{split}.jsonl.gz", out / f"skipped_{split}.txt"
            stamp = Stamp(manifest, _inputs(items), report)
            if not stamp.is_current():
                stack.enter_context(stamp.making())
                outcomes = _sort_out(split, items, stamp.store, jobs)
                finished.append((split, manifest, report, stamp.store, outcomes))
        skipped = [one for *_, outcomes in finished for one in outcomes if isinstance(one, Skipped)]
        check_share(skipped, sum(map(len, splits.values())), most_skipped, "Is the corpus whole?")
        for parts in finished:
            _write(*parts)
    _note_shared_speakers(splits)
    if others := [path for path in out.glob("cuts_*.jsonl.gz") if _split_of(path) not in splits]:
        log.info("From an earlier run, and left as it is: %s", ", ".join(map(str, sorted(others))))


def _note_shared_speakers(splits: Splits) -> None:
    speakers = {
        split: {one.speaker or "" for one in items} - {""} for split, items in splits.items()
    }
    for split in filter(_is_held_out, splits):
        if shared := sorted(speakers[split] & speakers.get("train", set())):
            log.warning(
                f"{split} has speakers of train, which flatters a model: {some_of(shared)}."
            )


def _split_of(manifest: Path) -> str:
    return manifest.name.removeprefix("cuts_").removesuffix(".jsonl.gz")


def _is_held_out(split: str) -> bool:
    return split.lower().startswith(_HELD_OUT)


def _inputs(items: Sequence[Utterance | Skipped]) -> Iterator[object]:
    for item in items:
        yield item
        if isinstance(item, Utterance) and isinstance(item.audio, Path):
            yield file_version(item.audio)


def _check_unique(split: str, items: Sequence[Utterance | Skipped]) -> None:
    for name, count in Counter(item.id for item in items).items():
        if count > 1:
            raise UserError(
                f"The id {name} occurs {count} times in the {split} split. "
                "Remove the extra transcript, or the second copy of the corpus."
            )


def _sort_out(
    split: str, items: Sequence[Utterance | Skipped], store: Path, jobs: int | None
) -> list[_Usable | Skipped]:
    sources = list(dict.fromkeys(item.audio for item in items if isinstance(item, Utterance)))
    audio = take_in(sources, store, jobs, f"Reading {split}")
    # An evaluation set keeps its empty references: words heard there are insertions.
    keep_empty = _is_held_out(split)
    outcomes = [
        item if isinstance(item, Skipped) else _check(item, audio[item.audio], keep_empty)
        for item in items
    ]
    skipped = [outcome for outcome in outcomes if isinstance(outcome, Skipped)]
    if len(skipped) == len(outcomes):
        detail = f"Skipped {summary(skipped)}" if skipped else "Its transcript files are empty."
        raise UserError(f"The {split} split has no usable utterance. {detail}")
    return outcomes


def _check(utterance: Utterance, audio: Audio | str, keep_empty: bool) -> _Usable | Skipped:
    def skip(reason: str, text: str | None) -> Skipped:
        return Skipped(utterance.id, str(utterance.audio), reason, text, utterance.speaker)

    if len(utterance.text) > MAX_CHARACTERS:
        return skip(f"the transcript is over the limit of {MAX_CHARACTERS:,} characters", None)
    text = normalize(utterance.text)
    if isinstance(audio, str):
        return skip(audio, text)
    if not text and not keep_empty:
        return skip("the transcript is empty", text)
    whole = audio.samples / SAMPLE_RATE
    end = whole if utterance.end is None else utterance.end
    if end > whole + _TOLERATED_OVERSHOOT:
        return skip(f"the segment ends at {end:g} s, and the audio at {whole:g} s", text)
    first = round(utterance.start * SAMPLE_RATE)
    samples = min(round(end * SAMPLE_RATE), audio.samples) - first
    if samples < HOP:
        return skip("the audio is shorter than 10 ms", text)
    if (duration := samples / SAMPLE_RATE) > MAX_UTTERANCE_SECONDS:
        return skip(f"it lasts {duration:.0f} s, over the limit of {MAX_UTTERANCE_SECONDS} s", text)
    return _Usable(utterance, text, audio, first, samples)


def _cuts(outcomes: Sequence[_Usable | Skipped], held_out: bool, store: Path) -> Iterator[Fields]:
    for one in outcomes:
        if isinstance(one, _Usable):
            said, audio = one.utterance, one.audio
            path = audio.converted or said.audio
            assert isinstance(path, Path)
            recording = mono_recording(said.recording or said.id, path, audio.samples)
            times = one.first / SAMPLE_RATE, one.samples / SAMPLE_RATE
            yield mono_cut(said.id, recording, *times, one.text, said.speaker)
        elif held_out and one.text is not None:
            yield stand_in(one.id, normalize(one.text), one.speaker, one.reason, store)


def _write(
    split: str, manifest: Path, report: Path, store: Path, outcomes: Sequence[_Usable | Skipped]
) -> None:
    skipped = [one for one in outcomes if isinstance(one, Skipped)]
    write_text(report, listing(skipped))
    write_manifest(manifest, _cuts(outcomes, _is_held_out(split), store))
    hours = sum(one.samples for one in outcomes if isinstance(one, _Usable)) / SAMPLE_RATE / 3600
    log.info(f"{manifest}: {len(outcomes) - len(skipped):,} utterances, {hours:.2f} h")
    if skipped:
        log.warning("Skipped %s The list is in %s.", summary(skipped), report)
    if _is_held_out(split) and (kept := sum(one.text is not None for one in skipped)):
        log.warning(f"Of those, {kept:,} with a transcript stay in {split}, to count as deleted.")
