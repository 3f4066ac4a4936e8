"""Stage 3: the clean cuts, and augmented copies with their audio and features on disk."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from kasr_cli.audio.augmenter import Augmenter, Drawn
from kasr_cli.audio.config import AugmentConfig
from kasr_cli.audio.loading import AudioError, write_flac
from kasr_cli.corpora.utterance import DEFAULT_MAX_SKIPPED, Skipped
from kasr_cli.manifests.cuts import audio_sources, load_samples
from kasr_cli.manifests.entries import labelled_by, mono_recording
from kasr_cli.manifests.manifest import MADE_BY_FEATURES, CutRecord, Fields
from kasr_cli.stages.features import open_archive, with_features
from kasr_cli.stages.shards import make_in_shards, manifest_outputs, read_cuts_for
from kasr_cli.stages.staleness import made_from
from kasr_cli.utils.console import log
from kasr_cli.utils.errors import UserError
from kasr_cli.utils.stamps import Stamp, file_version

if TYPE_CHECKING:
    from lhotse import LilcomChunkyWriter


def _copy_id(row: CutRecord, number: int) -> str:
    return f"{row.id}_aug{number}"


def _describe_copy(clean: CutRecord, name: str, path: Path, samples: int, drawn: Drawn) -> Fields:
    recording = mono_recording(name, path, samples)
    stretch = recording["duration"] / clean.duration
    supervisions = [
        {key: value for key, value in part.items() if key != "alignment"}
        | {"id": f"{name}-{index}" if index else name, "recording_id": name, "channel": 0}
        | {key: round(part[key] * stretch, 8) for key in ("start", "duration")}
        for index, part in enumerate(clean.fields().get("supervisions", []))
    ]
    return {
        "id": name,
        "start": 0,
        "duration": recording["duration"],
        "channel": 0,
        "supervisions": supervisions,
        "recording": recording,
        "custom": {"augmentation": {"of": clean.id, **drawn}, **labelled_by(clean.labelled_by)},
        "type": "MonoCut",
    }


@dataclass(frozen=True)
class _ShardWork:
    augmenter: Augmenter
    copies: int
    keep_clean: bool
    store: Path

    def __call__(self, shard: int, rows: Sequence[CutRecord]) -> tuple[list[Fields], list[Skipped]]:
        cuts, skipped = [], []
        with open_archive(self.store, shard) as archive:
            for place, row in enumerate(rows):
                copies: list[Fields] = []
                try:
                    clean = None if row.unreadable else load_samples(row)
                except AudioError as error:
                    clean = None
                    skipped.append(Skipped(row.id, str(error.path), error.reason))
                if clean is not None:
                    # Files are numbered: an id may hold a slash.
                    copies += self._copies(row, clean, f"{shard:03}/{place}", archive)
                cuts += [row.fields(), *copies] if self.keep_clean or not copies else copies
        return cuts, skipped

    def _copies(
        self, row: CutRecord, clean: np.ndarray, stem: str, archive: "LilcomChunkyWriter"
    ) -> Iterator[Fields]:
        for number in range(1, self.copies + 1):
            name, path = _copy_id(row, number), self.store / f"{stem}-{number}.flac"
            samples, drawn = self.augmenter(clean, name)
            write_flac(path, samples)
            copy = _describe_copy(row, name, path, len(samples), drawn)
            yield with_features(copy, samples, row.features, archive) if row.features else copy


def augment_cuts(
    cuts: Path,
    out: Path,
    config: AugmentConfig,
    *,
    copies: int,
    seed: int,
    jobs: int | None,
    keep_clean: bool = True,
    max_skipped: float = DEFAULT_MAX_SKIPPED,
    overwrite: bool | None = None,
) -> None:
    rows = read_cuts_for(out, cuts, MADE_BY_FEATURES)
    ids = {row.id for row in rows}
    for row in rows:
        if any(_copy_id(row, number) in ids for number in range(1, copies + 1)):
            raise UserError(f"The cut {row.id} has copies already. Give stage 2's manifest.")
    augmenter = Augmenter(config, seed)
    options = [config.model_dump_json(exclude={"noise", "rir"}), bool(config.rir), copies, seed]
    options += [] if keep_clean else ["only the copies"]
    record = made_from("augment", out, [cuts])
    outputs = manifest_outputs("augment", out, rows, [cuts, *augmenter.files], overwrite)
    stamp = Stamp(outputs, chain(options, map(file_version, augmenter.files), audio_sources(rows)))
    work = _ShardWork(augmenter, copies, keep_clean, stamp.store)
    if make_in_shards(
        work, rows, stamp, record, title="Augmenting", jobs=jobs, max_skipped=max_skipped
    ):
        clean = f"{len(rows):,} clean cuts and " if keep_clean else ""
        log.info(f"{out}: {clean}{len(rows) * copies:,} copies")
