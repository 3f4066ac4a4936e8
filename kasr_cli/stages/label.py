"""`kasr label`: from recordings, with or without their text, to a manifest to train on."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

from kasr_cli.audio.kinds import SAMPLE_RATE
from kasr_cli.corpora.utterance import Skipped, check_unique_ids, listing
from kasr_cli.labelling.boundaries import cuts_of, rest_of
from kasr_cli.labelling.cuts import Label
from kasr_cli.labelling.filtering import teachers_label
from kasr_cli.labelling.hypotheses import open_hypotheses
from kasr_cli.labelling.matching import match_sentences
from kasr_cli.labelling.sources import Source, find_sources, read_sentences
from kasr_cli.manifests.entries import mono_recording
from kasr_cli.manifests.manifest import as_line, check_manifest_name, write_lines
from kasr_cli.runtime.model_folder import ModelFolder
from kasr_cli.runtime.transcript import Segment
from kasr_cli.runtime.whisper_folder import WhisperFolder
from kasr_cli.search.hotwords import with_hotwords_read
from kasr_cli.search.options import SearchOptions
from kasr_cli.stages.layout import dropped_beside
from kasr_cli.stages.prepare_audio import Audio, ingest_audio
from kasr_cli.stages.shards import skipped_file
from kasr_cli.text.marks import Side
from kasr_cli.utils.console import first_few, log, progress
from kasr_cli.utils.errors import UserError
from kasr_cli.utils.files import content_hash, hidden_beside, readable_name, write_text
from kasr_cli.utils.outputs import Outputs
from kasr_cli.utils.stamps import Stamp, digest, file_version, stores_of

_SHORTEST_DROPPED = 1  # seconds: less is not worth distilling from


def _time(seconds: float) -> str:
    return f"{seconds / 3600:.2f} h" if seconds >= 360 else f"{seconds:.0f} s"


@dataclass
class _Results:
    teacher: str
    kept: list[bytes] = field(default_factory=list)
    dropped: list[bytes] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    kept_seconds: dict[str, float] = field(default_factory=lambda: defaultdict(float))
    dropped_seconds: dict[str, float] = field(default_factory=lambda: defaultdict(float))
    sentences: int = 0
    unfound: int = 0

    def add(self, source: Source, audio: Audio, labels: Sequence[Label]) -> None:
        recording = mono_recording(source.name, audio.path, audio.samples)
        origin = source.audio if audio.path != source.audio else None
        for label in labels:
            line = as_line(label.as_cut(recording, origin, self.teacher))
            seconds = label.end - label.start
            if not label.dropped:
                self.kept.append(line)
                kind = "with your text" if label.confidence is None else "model-labelled"
                self.kept_seconds[kind] += seconds
                continue
            self.dropped += [line] * (seconds >= _SHORTEST_DROPPED)
            self.dropped_seconds[label.dropped] += seconds
            place = f"{source.audio}, {label.start:.2f} to {label.end:.2f} s"
            why = f"{label.dropped}: {label.text}".removesuffix(": ")
            self.skipped.append(Skipped(label.name(source.name), place, why))

    def matched(
        self, source: Source, audio: Audio, sentences: Sequence[str], segments: Sequence[Segment]
    ) -> list[Label]:
        matches = list(match_sentences(sentences, [x for one in segments for x in one.words]))
        unfound = [match.text for match in matches if not match.words]
        self.sentences, self.unfound = self.sentences + len(matches), self.unfound + len(unfound)
        why = "the sentence was not said as written"
        self.skipped += (Skipped(source.name, str(source.audio), f"{why}: {x}") for x in unfound)
        if len(matches) > 10 and 2 * len(unfound) > len(matches):
            log.warning(f"{source.name}: most of its text was not found. Is it this recording's?")
        cuts = list(cuts_of(matches, segments, audio.path))
        return sorted([*cuts, *rest_of(segments, cuts)])

    def summary(self, total: float) -> Iterator[str]:
        rest = total - sum(self.kept_seconds.values()) - sum(self.dropped_seconds.values())
        for title, parts in [("kept", self.kept_seconds), ("dropped", self.dropped_seconds)]:
            yield from (f"{_time(n)} {title}: {why}" for why, n in sorted(parts.items()))
        yield f"{_time(max(0, rest))} without speech"
        if self.sentences:
            yield f"{self.sentences - self.unfound:,} of your {self.sentences:,} sentences found"


def label_recordings(
    model: ModelFolder | WhisperFolder,
    source: Path,
    out: Path,
    options: SearchOptions,
    *,
    min_confidence: float,
    side: Side,
    threads: int | None,
    overwrite: bool,
) -> None:
    check_manifest_name(out)
    sources = find_sources(source)
    check_unique_ids((Skipped(one.name, "", "") for one in sources), source)
    files, name = [file for one in sources for file in one.files], readable_name(str(model.path))
    paths = [out, skipped_file(out), dropped_beside(out)]
    outputs = Outputs("label", paths, chain(files, model.files, options.files), overwrite)
    options = with_hotwords_read(options)
    teacher = digest([options, *map(content_hash, model.files + options.files)])
    stamp = Stamp(outputs, [teacher, name, min_confidence, side.value, *map(file_version, files)])
    with stamp.making() as draft:
        if not draft:  # It is up to date.
            return
        # First, so that a text that cannot be read stops it before the teacher's hours.
        for one in sources:
            read_sentences(one, side)
        # Beside the stamp's store, so that a change to one recording converts no other again.
        results, store = _Results(name), stores_of(out) / "audio"
        usable = _ingest(sources, store, threads, results.skipped)
        samples = sum(audio.samples for _, audio in usable)
        with open_hypotheses(hidden_beside(out, "hypotheses"), teacher) as hypotheses:
            with progress("Labelling", samples) as advance:
                places = hypotheses.recognize(
                    [audio.path for _, audio in usable],
                    lambda: model.load_recognizer(options, threads),
                    advance,
                )
            for (one, audio), own in zip(usable, places, strict=True):
                if isinstance(own, str):
                    results.skipped.append(Skipped(one.name, str(one.audio), own))
                    log.warning("Skipped %s: %s.", readable_name(str(one.audio)), own)
                    continue
                segments = list(map(hypotheses.segment, own))
                if sentences := read_sentences(one, side):
                    labels = results.matched(one, audio, sentences, segments)
                else:
                    labels = [teachers_label(segment, min_confidence) for segment in segments]
                results.add(one, audio, labels)
        summary = list(results.summary(samples / SAMPLE_RATE))
        if not results.kept:
            examples = (f"{one.id} ({one.reason})" for one in results.skipped[:3])
            raise UserError(f"Nothing of {source} can be kept: {'; '.join([*summary, *examples])}.")
        write_lines(draft / out.name, results.kept)
        write_text(draft / paths[1].name, listing(results.skipped))
        if results.dropped:
            write_lines(draft / paths[2].name, results.dropped)
        used = {audio.path for _, audio in usable if audio.path.parent == store}
        if used:  # The stamp then notices if the stores are deleted.
            write_text(stamp.store / "audio.txt", "".join(f"{x.name}\n" for x in sorted(used)))
    for path in {*store.glob("*")} - used:
        path.unlink()
    log.info("%s", "\n  ".join([f"{out}: {len(results.kept):,} utterances", *summary]))
    if results.skipped:
        log.info("What was dropped is listed in %s.", paths[1])


def _ingest(
    sources: Sequence[Source], store: Path, jobs: int | None, skipped: list[Skipped]
) -> list[tuple[Source, Audio]]:
    """The recordings that can be read. The others join `skipped`."""
    found = ingest_audio([(one.audio, None) for one in sources], store, jobs, "Reading", reuse=True)
    usable = []
    for one, audio in zip(sources, found.values(), strict=True):
        if isinstance(audio, str):
            skipped.append(Skipped(one.name, str(one.audio), audio))
        else:
            usable.append((one, audio))
    if skipped:
        names = first_few([f"{readable_name(one.source)} ({one.reason})" for one in skipped])
        if not usable:
            raise UserError(f"No recording can be read: {names}.")
        log.warning("Skipped %s.", names)
    return usable
