"""Stage 1: the one path from any reader's utterances to manifests."""

import filecmp
import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from kasr_cli.audio.features import HOP
from kasr_cli.audio.loading import MAX_UTTERANCE_SECONDS, SAMPLE_RATE
from kasr_cli.corpora.splitting import is_held_out
from kasr_cli.corpora.utterance import (
    Skipped,
    Splits,
    Utterance,
    check_share,
    check_unique_ids,
    listing,
    summary,
)
from kasr_cli.manifests.entries import labelled_by, mono_cut, mono_recording, placeholder_cut
from kasr_cli.manifests.manifest import GZIP_HEADER, Fields, read_manifest, write_manifest
from kasr_cli.stages.layout import UNTRANSCRIBED, manifest_in
from kasr_cli.stages.prepare_audio import Audio, ingest_audio, keep_unchanged
from kasr_cli.stages.prepare_leakage import (
    check_no_audio_is_shared,
    note_shared_speakers_and_sentences,
    without_copies,
)
from kasr_cli.text.marks import Side, UnbalancedBrackets, without_marks
from kasr_cli.text.normalize import MAX_CHARACTERS, normalize
from kasr_cli.utils.console import log
from kasr_cli.utils.errors import UserError
from kasr_cli.utils.files import begins_with, write_text
from kasr_cli.utils.outputs import Outputs, Record, lock, read_record
from kasr_cli.utils.stamps import Stamp, digest, file_version

# As in Kaldi, a segment may end this long after its recording.
_TOLERATED_OVERSHOOT = 0.5


class _Usable(NamedTuple):
    utterance: Utterance
    text: str
    audio: Audio
    first: int
    samples: int


class _Draft(NamedTuple):
    split: str
    stamp: Stamp
    folder: Path
    outcomes: list[_Usable | Skipped]
    is_recheck: bool


def prepare_splits(
    splits: Splits,
    out: Path,
    jobs: int | None,
    max_skipped: float,
    *,
    sources: Sequence[Path | None],
    side: Side = Side.SPELLING,
    overwrite: bool | None = None,
) -> None:
    """Write `cuts_<split>.jsonl.gz` and `skipped_<split>.txt`: for every split, or for none."""
    for split, items in splits.items():
        check_unique_ids(items, f"the {split} split")
    check_no_audio_is_shared(splits)
    splits = without_copies(splits)
    stamps = {
        split: _stamp(out, split, items, sources, side, overwrite)
        for split, items in splits.items()
    }
    with ExitStack() as stack:
        for split in sorted(stamps):
            stack.enter_context(lock(stamps[split].outputs.main))
        due = {}
        for split, stamp in stamps.items():
            # Without a record it is 0.1.0's, which misread some audio and marks. So it is checked.
            if (is_current := stamp.is_current()) and (record := read_record(stamp.outputs.main)):
                stamp.keep(record)
            else:
                due[split] = stack.enter_context(stamp.drafts()), is_current
        drafts = [
            _Draft(
                x,
                stamps[x],
                folder,
                _validate(x, splits[x], stamps[x].store, side, jobs),
                is_current,
            )
            for x, (folder, is_current) in due.items()
        ]
        skipped = [one for draft in drafts for one in draft.outcomes if isinstance(one, Skipped)]
        check_share(skipped, sum(map(len, splits.values())), max_skipped, "Is the corpus whole?")
        for draft in drafts:
            _write(draft)
        for draft in drafts:
            _move_in(draft, splits[draft.split])
    note_shared_speakers_and_sentences(splits)
    if UNTRANSCRIBED not in splits:
        _remove_untranscribed(manifest_in(out, UNTRANSCRIBED))
    if others := [path for path in out.glob("cuts_*.jsonl.gz") if _split_of(path) not in splits]:
        log.info("From an earlier run, and left as it is: %s", ", ".join(map(str, sorted(others))))


def _remove_untranscribed(manifest: Path) -> None:
    """A recipe would go on training with one that is left from other recordings."""
    is_own = (record := read_record(manifest)) and record.vouches_for(manifest)
    if is_own and all(row.text is None for row in read_manifest(manifest)):
        manifest.unlink()


def _split_of(manifest: Path) -> str:
    return manifest.name.removeprefix("cuts_").removesuffix(".jsonl.gz")


def _audio_files(items: Sequence[Utterance | Skipped]) -> Iterator[Path]:
    return (x.audio for x in items if isinstance(x, Utterance) and isinstance(x.audio, Path))


def _stamp(
    out: Path,
    split: str,
    items: Sequence[Utterance | Skipped],
    sources: Sequence[Path | None],
    side: Side,
    overwrite: bool | None,
) -> Stamp:
    def inputs() -> Iterator[object]:
        for item in items:
            yield item
            yield from map(file_version, _audio_files([item]))
            if isinstance(item, Utterance) and item.channel is not None:
                yield item.channel
            if isinstance(item, Utterance) and item.labelled_by:
                yield item.labelled_by
        if side is not Side.SPELLING and any("(" in (item.text or "") for item in items):
            yield side.value

    def is_stage_1s(_: Path) -> bool:
        return all(path.is_file() for path in files) and begins_with(files[0], GZIP_HEADER)

    files = [manifest_in(out, split), out / f"skipped_{split}.txt"]
    read = chain(sources, _audio_files(items))
    return Stamp(Outputs("prepare", files, read, overwrite, is_ours=is_stage_1s), inputs())


def _validate(
    split: str, items: Sequence[Utterance | Skipped], store: Path, side: Side, jobs: int | None
) -> list[_Usable | Skipped]:
    sources = list(dict.fromkeys(item.source for item in items if isinstance(item, Utterance)))
    audio = ingest_audio(sources, store, jobs, f"Reading {split}")
    # An evaluation set keeps its empty references: words recognised there are insertions.
    keep_empty = is_held_out(split) or split == UNTRANSCRIBED
    outcomes = [
        _cleaned(item, side)
        if isinstance(item, Skipped)
        else _check(item, audio[item.source], side, keep_empty)
        for item in items
    ]
    skipped = [outcome for outcome in outcomes if isinstance(outcome, Skipped)]
    if len(skipped) == len(outcomes):
        detail = f"Skipped {summary(skipped)}" if skipped else "Its transcript files are empty."
        raise UserError(f"The {split} split has no usable utterance. {detail}")
    return outcomes


def _cleaned(skipped: Skipped, side: Side) -> Skipped:
    try:
        return replace(skipped, text=skipped.text and normalize(without_marks(skipped.text, side)))
    except UnbalancedBrackets:
        return replace(skipped, text=None)


def _check(
    utterance: Utterance, audio: Audio | str, side: Side, keep_empty: bool
) -> _Usable | Skipped:
    def skip(reason: str, text: str | None) -> Skipped:
        return Skipped(utterance.id, str(utterance.audio), reason, text, utterance.speaker)

    if len(utterance.text) > MAX_CHARACTERS:
        return skip(f"the transcript is over the limit of {MAX_CHARACTERS:,} characters", None)
    try:
        text = normalize(without_marks(utterance.text, side))
    except UnbalancedBrackets as error:
        return skip(str(error), None)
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


def _cuts(outcomes: Sequence[_Usable | Skipped], split: str, store: Path) -> Iterator[Fields]:
    for one in outcomes:
        if isinstance(one, _Usable):
            utterance, audio = one.utterance, one.audio
            name = (utterance.recording or utterance.id) + f"-{utterance.channel}" * bool(
                utterance.channel
            )
            recording = mono_recording(name, audio.path, audio.samples)
            times = one.first / SAMPLE_RATE, one.samples / SAMPLE_RATE
            text = None if split == UNTRANSCRIBED and not one.text else one.text
            cut = mono_cut(utterance.id, recording, *times, text, utterance.speaker)
            yield cut | {"custom": mark} if (mark := labelled_by(utterance.labelled_by)) else cut
        elif is_held_out(split) and one.text is not None:
            yield placeholder_cut(one.id, one.text, one.speaker, one.reason, store)


def _write(draft: _Draft) -> None:
    manifest, report = (draft.folder / path.name for path in draft.stamp.outputs.paths)
    write_text(report, listing([one for one in draft.outcomes if isinstance(one, Skipped)]))
    write_manifest(manifest, _cuts(draft.outcomes, draft.split, draft.stamp.store))


def _is_as_before(draft: _Draft) -> bool:
    """What is unchanged keeps its times, so that later stages stay up to date."""
    stamp = draft.stamp
    is_same = [keep_unchanged(stamp.store, stamp.old_store)]
    for path in stamp.outputs.paths:
        is_same.append(filecmp.cmp(path, new := draft.folder / path.name, shallow=False))
        if all(is_same):
            shutil.copystat(path, new)
    return all(is_same[:2])


def _move_in(draft: _Draft, items: Sequence[Utterance | Skipped]) -> None:
    outputs, outcomes = draft.stamp.outputs, draft.outcomes
    manifest, report = outputs.paths
    if draft.is_recheck and _is_as_before(draft):
        outputs.replace_with(draft.folder)
        log.info("%s is up to date.", manifest)
        return
    audio = digest(map(file_version, _audio_files(items)))
    outputs.replace_with(draft.folder, Record("prepare", audio=audio))
    skipped = [one for one in outcomes if isinstance(one, Skipped)]
    hours = sum(one.samples for one in outcomes if isinstance(one, _Usable)) / SAMPLE_RATE / 3600
    log.info(f"{manifest}: {len(outcomes) - len(skipped):,} utterances, {hours:.2f} h")
    if skipped:
        log.warning("Skipped %s The list is in %s.", summary(skipped), report)
    if is_held_out(draft.split) and (kept := sum(one.text is not None for one in skipped)):
        log.warning(
            f"Of those, {kept:,} with a transcript stay in {draft.split}, to count as deleted."
        )
