"""Stage 1: the one path from any reader's utterances to manifests."""

import subprocess
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from tempfile import NamedTemporaryFile

from lhotse import MonoCut, Recording, SupervisionSegment

from kasr_cli.audio.features import HOP
from kasr_cli.audio.loading import (
    MAX_UTTERANCE_SECONDS,
    SAMPLE_RATE,
    AudioError,
    load_audio,
    probe,
    write_flac,
)
from kasr_cli.console import log
from kasr_cli.corpora.cuts import mono_recording
from kasr_cli.corpora.manifest import write_manifest
from kasr_cli.corpora.utterance import Skipped, Splits, Utterance
from kasr_cli.errors import UserError
from kasr_cli.files import write_text
from kasr_cli.parallel import map_shards
from kasr_cli.stamps import Stamp, file_version
from kasr_cli.text.normalize import normalize

# As in Kaldi, a segment may end this long after its recording.
_TOLERATED_OVERSHOOT = 0.5


def prepare_splits(splits: Splits, out: Path, jobs: int | None) -> None:
    """Write `cuts_<split>.jsonl.gz` and `skipped_<split>.txt`: for every split, or for none."""
    finished = []
    with ExitStack() as stack:
        for split, items in splits.items():
            _check_unique(split, items)
            manifest, report = out / f"cuts_{split}.jsonl.gz", out / f"skipped_{split}.txt"
            stamp = Stamp(manifest, _inputs(items), report)
            if not stamp.is_current():
                stack.enter_context(stamp.making())
                finished.append((manifest, report, *_sort_out(split, items, stamp.store, jobs)))
        for manifest, report, cuts, skipped in finished:
            write_text(report, "".join(f"{s.id} {s.source}: {s.reason}\n" for s in skipped))
            write_manifest(manifest, (cut.to_dict() for cut in cuts))
            hours = sum(cut.duration for cut in cuts) / 3600
            log.info("%s: %s utterances, %.2f h", manifest, f"{len(cuts):,}", hours)
            if skipped:
                log.warning("%s The list is in %s.", _summarise(skipped), report)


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


def _summarise(skipped: Sequence[Skipped]) -> str:
    first = skipped[0]
    count = "1 utterance," if len(skipped) == 1 else f"{len(skipped):,} utterances, the first being"
    return f"Skipped {count} {first.id} ({first.source}: {first.reason})."


def _sort_out(
    split: str, items: Sequence[Utterance | Skipped], store: Path, jobs: int | None
) -> tuple[list[MonoCut], list[Skipped]]:
    sources = {i.recording or i.id: i.audio for i in items if isinstance(i, Utterance)}
    work = partial(_describe_shard, store)
    with map_shards(work, list(sources.items()), jobs=jobs, title=f"Reading {split}") as results:
        recordings = dict(zip(sources, results, strict=True))
    # An evaluation set keeps its empty references: words heard there are insertions.
    keep_empty = split.startswith(("dev", "valid", "test", "eval"))
    outcomes = [
        item
        if isinstance(item, Skipped)
        else _make_cut(item, recordings[item.recording or item.id], keep_empty)
        for item in items
    ]
    cuts = [outcome for outcome in outcomes if isinstance(outcome, MonoCut)]
    skipped = [outcome for outcome in outcomes if isinstance(outcome, Skipped)]
    if not cuts:
        detail = _summarise(skipped) if skipped else "Its transcript files are empty."
        raise UserError(f"The {split} split has no usable utterance. {detail}")
    return cuts, skipped


def _describe_shard(
    store: Path, shard: int, sources: Sequence[tuple[str, Path | str]]
) -> list[Recording | AudioError]:
    results: list[Recording | AudioError] = []
    for index, (name, audio) in enumerate(sources):
        try:
            results.append(_describe(name, audio, store / f"{shard:03}" / f"{index}.flac"))
        except AudioError as error:
            results.append(error)
    return results


def _describe(name: str, audio: Path | str, converted: Path) -> Recording:
    """A seekable 16 kHz mono file stays where it is. Anything else is converted, once."""
    if isinstance(audio, Path):
        info = probe(audio)
        if (info.rate, info.channels) == (SAMPLE_RATE, 1) and info.seekable:
            return mono_recording(name, audio, info.frames)
        samples = load_audio(audio)
    else:
        with NamedTemporaryFile() as output:
            run = subprocess.run(
                audio, shell=True, stdin=subprocess.DEVNULL, stdout=output, stderr=subprocess.PIPE
            )
            if run.returncode:
                said = " ".join(run.stderr.decode(errors="replace").split())[-200:]
                raise AudioError(audio, f"the command failed with status {run.returncode}: {said}")
            try:
                samples = load_audio(Path(output.name))
            except AudioError as error:
                raise AudioError(audio, error.reason) from None
    write_flac(converted, samples)
    return mono_recording(name, converted, len(samples))


def _make_cut(
    utterance: Utterance, recording: Recording | AudioError, keep_empty: bool
) -> MonoCut | Skipped:
    skip = partial(Skipped, utterance.id, str(utterance.audio))
    if isinstance(recording, AudioError):
        return skip(recording.reason)
    text = normalize(utterance.text)
    if not text and not keep_empty:
        return skip("the transcript is empty")
    end = recording.duration if utterance.end is None else utterance.end
    if end > recording.duration + _TOLERATED_OVERSHOOT:
        return skip(f"the segment ends at {end:g} s, and the audio at {recording.duration:g} s")
    first = round(utterance.start * SAMPLE_RATE)
    samples = min(round(end * SAMPLE_RATE), recording.num_samples) - first
    duration = samples / SAMPLE_RATE
    if samples < HOP:
        return skip("the audio is shorter than 10 ms")
    if duration > MAX_UTTERANCE_SECONDS:
        return skip(f"it lasts {duration:.0f} s, over the limit of {MAX_UTTERANCE_SECONDS} s")
    supervision = SupervisionSegment(
        id=utterance.id,
        recording_id=recording.id,
        start=0,
        duration=duration,
        text=text,
        language="Korean",
        speaker=utterance.speaker,
    )
    return MonoCut(utterance.id, first / SAMPLE_RATE, duration, 0, [supervision], None, recording)
