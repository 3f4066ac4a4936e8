"""Stage 2: features for every cut, compressed on disk."""

from collections.abc import Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from kasr_cli.audio.features import FRAME_SHIFT, HOP, compute_features
from kasr_cli.audio.kinds import FeatureKind
from kasr_cli.audio.loading import SAMPLE_RATE, AudioError
from kasr_cli.corpora.utterance import DEFAULT_MAX_SKIPPED, Skipped
from kasr_cli.manifests.cuts import as_cut, audio_sources, load_samples
from kasr_cli.manifests.entries import placeholder_cut
from kasr_cli.manifests.manifest import MADE_BY_PREPARE, CutRecord, Fields
from kasr_cli.stages.shards import make_in_shards, manifest_outputs, read_cuts_for
from kasr_cli.stages.staleness import made_from
from kasr_cli.utils.console import log
from kasr_cli.utils.errors import UserError
from kasr_cli.utils.stamps import Stamp

if TYPE_CHECKING:
    from lhotse import LilcomChunkyWriter


def open_archive(store: Path, shard: int) -> "LilcomChunkyWriter":
    from lhotse import LilcomChunkyWriter

    return LilcomChunkyWriter(store / f"{shard:03}.lca")


def with_features(
    cut: Fields, samples: np.ndarray, kind: FeatureKind, archive: "LilcomChunkyWriter"
) -> Fields:
    values = compute_features(samples, kind)
    if len(values) == 0:
        raise UserError(f"The cut {cut['id']} is shorter than one frame of 10 ms. Remove it.")
    features = {
        "type": kind.lhotse_name,
        "num_frames": len(values),
        "num_features": kind.size,
        "frame_shift": FRAME_SHIFT,
        "sampling_rate": SAMPLE_RATE,
        "start": cut["start"],
        "duration": cut["duration"],
        "storage_type": archive.name,
        "storage_path": archive.storage_path,
        "storage_key": archive.write(cut["id"], values),
        "recording_id": cut["recording"]["id"],
        "channels": cut["channel"],
    }
    return cut | {"features": features}


def _extract_shard(
    kind: FeatureKind, store: Path, shard: int, rows: Sequence[CutRecord]
) -> tuple[list[Fields], list[Skipped]]:
    cuts, skipped = [], []
    with open_archive(store, shard) as archive:
        for row in rows:
            try:
                samples = load_samples(row, cut := row.fields())
            except AudioError as error:
                skipped.append(Skipped(row.id, str(error.path), error.reason))
                cut = placeholder_cut(
                    row.id, row.text, row.speaker, error.reason, store / f"{shard:03}"
                )
                samples = np.zeros(HOP)
            if cut["recording"]["sampling_rate"] != SAMPLE_RATE:
                cut = as_cut(row).resample(SAMPLE_RATE).to_dict()
            cuts.append(with_features(cut, samples, kind, archive))
    return cuts, skipped


def extract_features(
    cuts: Path,
    out: Path,
    kind: FeatureKind,
    jobs: int | None,
    max_skipped: float = DEFAULT_MAX_SKIPPED,
    overwrite: bool | None = None,
) -> None:
    rows = read_cuts_for(out, cuts, MADE_BY_PREPARE)
    record = made_from("features", out, [cuts])
    outputs = manifest_outputs("features", out, rows, [cuts], overwrite)
    stamp = Stamp(outputs, chain([kind.value], audio_sources(rows)))
    work = partial(_extract_shard, kind, stamp.store)
    if make_in_shards(
        work, rows, stamp, record, title="Features", jobs=jobs, max_skipped=max_skipped
    ):
        log.info("%s: %s features for %s cuts", out, kind, f"{len(rows):,}")
