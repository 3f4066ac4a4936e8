"""Stage 1's look at the audio. A seekable 16 kHz mono file stays; any other is converted, once."""

import subprocess
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import NamedTuple

import numpy as np

from kasr_cli.audio.loading import (
    MAX_RECORDING_HOURS,
    SAMPLE_RATE,
    AudioError,
    load_audio,
    probe,
    write_flac,
)
from kasr_cli.parallel import map_shards


class Audio(NamedTuple):
    samples: int
    converted: Path | None = None


def take_in(
    sources: Sequence[Path | str], store: Path, jobs: int | None, title: str
) -> dict[Path | str, Audio | str]:
    """For each file or command, its audio or else why it has none."""
    work = partial(_take_in_shard, store)
    with map_shards(work, sources, jobs=jobs, title=title) as results:
        return dict(zip(sources, results, strict=True))


def _take_in_shard(store: Path, shard: int, sources: Sequence[Path | str]) -> list[Audio | str]:
    results: list[Audio | str] = []
    for index, source in enumerate(sources):
        try:
            if isinstance(source, str):
                samples = _output_of(source)
            elif (info := probe(source)).seekable and (info.rate, info.channels) == (
                SAMPLE_RATE,
                1,
            ):
                results.append(Audio(info.frames))
                continue
            elif info.duration > 3600 * MAX_RECORDING_HOURS:
                limit = f"it is over the limit of {MAX_RECORDING_HOURS} hours for converting"
                raise AudioError(source, limit)
            else:
                samples = load_audio(source)
            write_flac(converted := store / f"{shard:03}" / f"{index}.flac", samples)
            results.append(Audio(len(samples), converted))
        except AudioError as error:
            results.append(error.reason)
    return results


def _output_of(command: str) -> np.ndarray:
    with NamedTemporaryFile() as output:
        run = subprocess.run(
            command, shell=True, stdin=subprocess.DEVNULL, stdout=output, stderr=subprocess.PIPE
        )
        if run.returncode:
            said = " ".join(run.stderr.decode(errors="replace").split())[-200:]
            raise AudioError(command, f"the command failed with status {run.returncode}: {said}")
        return load_audio(Path(output.name))
