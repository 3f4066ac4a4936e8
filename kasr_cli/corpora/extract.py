"""Stage 2: features for every cut, compressed on disk."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from lhotse import Features, LilcomChunkyWriter, MonoCut, fastcopy

from kasr_cli.audio.features import FRAME_SHIFT, compute_features
from kasr_cli.audio.kinds import FeatureKind
from kasr_cli.audio.loading import SAMPLE_RATE
from kasr_cli.console import log
from kasr_cli.corpora.cuts import as_cut, audio_sources, load_samples
from kasr_cli.corpora.manifest import Row, write_manifest
from kasr_cli.errors import UserError
from kasr_cli.parallel import map_shards
from kasr_cli.stamps import Stamp


def open_archive(store: Path, shard: int) -> LilcomChunkyWriter:
    store.mkdir(parents=True, exist_ok=True)
    return LilcomChunkyWriter(store / f"{shard:03}.lca")


def with_features(
    cut: MonoCut, samples: np.ndarray, kind: FeatureKind, archive: LilcomChunkyWriter
) -> MonoCut:
    values = compute_features(samples, kind)
    if len(values) == 0:
        raise UserError(f"The cut {cut.id} is shorter than one frame of 10 ms. Remove it.")
    features = Features(
        type=kind.lhotse_name,
        num_frames=len(values),
        num_features=kind.size,
        frame_shift=FRAME_SHIFT,
        sampling_rate=SAMPLE_RATE,
        start=cut.start,
        duration=cut.duration,
        storage_type=archive.name,
        storage_path=archive.storage_path,
        storage_key=archive.write(cut.id, values),
        recording_id=cut.recording_id,
        channels=cut.channel,
    )
    return fastcopy(cut, features=features)


def _extract_shard(
    kind: FeatureKind, store: Path, shard: int, rows: Sequence[Row]
) -> list[dict[str, Any]]:
    cuts = []
    with open_archive(store, shard) as archive:
        for cut in map(as_cut, rows):
            samples = load_samples(cut)
            if cut.sampling_rate != SAMPLE_RATE:
                cut = cut.resample(SAMPLE_RATE)
            cuts.append(with_features(cut, samples, kind, archive).to_dict())
    return cuts


def extract_features(rows: Sequence[Row], out: Path, kind: FeatureKind, jobs: int | None) -> None:
    stamp = Stamp(out, [kind.value, *audio_sources(rows)])
    if stamp.is_current():
        return
    work = partial(_extract_shard, kind, stamp.store)
    with stamp.making(), map_shards(work, rows, jobs=jobs, title="Features") as cuts:
        write_manifest(out, cuts)
    log.info("%s: %s features for %s cuts", out, kind, f"{len(rows):,}")
