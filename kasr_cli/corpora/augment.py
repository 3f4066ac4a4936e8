"""Stage 3: the clean cuts, and augmented copies with their audio and features on disk."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lhotse import MonoCut, fastcopy

from kasr_cli.audio.augmenter import Augmenter, Drawn
from kasr_cli.audio.config import AugmentConfig
from kasr_cli.audio.loading import write_flac
from kasr_cli.console import log
from kasr_cli.corpora.cuts import as_cut, audio_sources, load_samples, mono_recording
from kasr_cli.corpora.extract import open_archive, with_features
from kasr_cli.corpora.manifest import Row, write_manifest
from kasr_cli.errors import UserError
from kasr_cli.parallel import map_shards
from kasr_cli.stamps import Stamp, file_version


def _copy_id(row: Row, number: int) -> str:
    return f"{row.id}_aug{number}"


def _describe_copy(clean: MonoCut, name: str, path: Path, samples: int, drawn: Drawn) -> MonoCut:
    recording = mono_recording(name, path, samples)
    stretch = recording.duration / clean.duration
    supervisions = [
        fastcopy(
            part,
            id=name if index == 0 else f"{name}-{index}",
            recording_id=name,
            channel=0,
            start=round(part.start * stretch, 8),
            duration=round(part.duration * stretch, 8),
            alignment=None,
        )
        for index, part in enumerate(clean.supervisions)
    ]
    return MonoCut(
        id=name,
        start=0,
        duration=recording.duration,
        channel=0,
        supervisions=supervisions,
        recording=recording,
        custom={"augmentation": {"of": clean.id, **drawn}},
    )


@dataclass(frozen=True)
class _ShardWork:
    augmenter: Augmenter
    copies: int
    store: Path

    def __call__(self, shard: int, rows: Sequence[Row]) -> list[dict[str, Any]]:
        cuts = []
        with open_archive(self.store, shard) as archive:
            for row in rows:
                clean = as_cut(row)
                clean_samples = load_samples(clean)
                cuts.append(row.fields())
                for number in range(1, self.copies + 1):
                    name = _copy_id(row, number)
                    samples, drawn = self.augmenter(clean_samples, name)
                    # Files are numbered: an id may hold a slash.
                    path = self.store / f"{shard:03}" / f"{len(cuts)}.flac"
                    write_flac(path, samples)
                    copy = _describe_copy(clean, name, path, len(samples), drawn)
                    if row.features:
                        copy = with_features(copy, samples, row.features, archive)
                    cuts.append(copy.to_dict())
        return cuts


def augment_cuts(
    rows: Sequence[Row],
    out: Path,
    config: AugmentConfig,
    *,
    copies: int,
    seed: int,
    jobs: int | None,
) -> None:
    ids = {row.id for row in rows}
    for row in rows:
        if any(_copy_id(row, number) in ids for number in range(1, copies + 1)):
            raise UserError(f"The cut {row.id} has copies already. Give stage 2's manifest.")
    augmenter = Augmenter(config, seed)
    options = [config.model_dump_json(exclude={"noise", "rir"}), bool(config.rir), copies, seed]
    stamp = Stamp(out, [*options, *map(file_version, augmenter.files), *audio_sources(rows)])
    if stamp.is_current():
        return
    work = _ShardWork(augmenter, copies, stamp.store)
    with stamp.making(), map_shards(work, rows, jobs=jobs, title="Augmenting") as cuts:
        write_manifest(out, cuts)
    log.info("%s: %s clean cuts and %s copies", out, f"{len(rows):,}", f"{len(rows) * copies:,}")
