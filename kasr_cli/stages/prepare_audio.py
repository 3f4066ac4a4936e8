"""Stage 1's audio. A seekable 16 kHz mono file stays; any other is converted, once."""

import filecmp
import shutil
import subprocess
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import NamedTuple

import numpy as np

from kasr_cli.audio.levels import amplify
from kasr_cli.audio.loading import SAMPLE_RATE, AudioError, load_audio, probe, write_flac_blocks
from kasr_cli.audio.recordings import Recording
from kasr_cli.corpora.utterance import Source
from kasr_cli.utils.files import files_under, readable_name
from kasr_cli.utils.parallel import map_shards
from kasr_cli.utils.stamps import digest, file_version

# Audio this quiet is stored louder, for lhotse's sake too. The rest is raised as it is loaded.
_VERY_QUIET = 0.01
_DECODER_ROUNDING = 1e-3


class Audio(NamedTuple):
    samples: int
    path: Path


def ingest_audio(
    sources: Sequence[Source], store: Path, jobs: int | None, title: str, *, reuse: bool = False
) -> dict[Source, Audio | str]:
    """For each file or command, its audio or else why it has none.

    With `reuse`, the store outlives the run, and a file that is in it is not converted again.
    """
    work = partial(_ingest_shard, store, reuse)
    with map_shards(work, sources, jobs=jobs, title=title) as results:
        return dict(zip(sources, results, strict=True))


def _ingest_shard(
    store: Path, reuse: bool, shard: int, sources: Sequence[Source]
) -> list[Audio | str]:
    results: list[Audio | str] = []
    for index, (source, channel) in enumerate(sources):
        stored = store / f"{shard:03}" / f"{index}.flac"
        if reuse:
            stored = store / f"{digest([file_version(Path(source)), channel])[:24]}.flac"
        try:
            if reuse and stored.is_file() and not stored.is_symlink():
                results.append(Audio(probe(stored).frames, stored))
            elif isinstance(source, str):
                results.append(_from_command(source, channel, stored))
            else:
                results.append(_from_file(source, channel, stored))
        except AudioError as error:
            results.append(error.reason)
    return results


def _from_file(path: Path, channel: int | None, stored: Path) -> Audio:
    recording = Recording(path, channel)
    info, gain = recording.info, recording.gain(_VERY_QUIET)
    if not info or (info.rate, info.channels, gain) != (SAMPLE_RATE, 1, 1) or channel:
        return _convert(recording, gain, stored)
    probe(path)
    if readable_name(str(path)) != str(path):  # lhotse opens only a name in UTF-8.
        stored.parent.mkdir(parents=True, exist_ok=True)
        (link := stored.with_suffix(readable_name(path.suffix))).unlink(missing_ok=True)
        link.symlink_to(path)
        path = link
    return Audio(info.frames, path)


def _convert(recording: Recording, gain: float, stored: Path) -> Audio:
    draft = stored.with_suffix(".draft")
    try:
        samples = write_flac_blocks(draft, (amplify(block, gain) for block in recording.blocks()))
        return Audio(samples, draft.replace(stored))
    finally:
        draft.unlink(missing_ok=True)


def _from_command(command: str, channel: int | None, stored: Path) -> Audio:
    with NamedTemporaryFile() as output:
        run = subprocess.run(
            command, shell=True, stdin=subprocess.DEVNULL, stdout=output, stderr=subprocess.PIPE
        )
        if run.returncode:
            stderr = " ".join(run.stderr.decode(errors="replace").split())[-200:]
            raise AudioError(command, f"the command failed with status {run.returncode}: {stderr}")
        recording = Recording(Path(output.name), channel)
        return _convert(recording, recording.gain(_VERY_QUIET), stored)


def keep_unchanged(store: Path, old_store: Path) -> bool:
    """Put back each earlier file that sounds the same, and tell whether all do."""
    is_unchanged = True
    for new in files_under(store):
        old = old_store / new.relative_to(store)
        if not new.is_symlink() and old.is_file() and _sound_alike(old, new):
            shutil.copy2(old, new)
        else:
            is_unchanged = False
    return is_unchanged


def _sound_alike(one: Path, other: Path) -> bool:
    if filecmp.cmp(one, other, shallow=False):
        return True
    samples, others = load_audio(one), load_audio(other)
    return samples.shape == others.shape and np.allclose(samples, others, atol=_DECODER_ROUNDING)
