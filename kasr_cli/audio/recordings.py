"""Recordings as people have them, read a block at a time as 16 kHz mono samples."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np

from kasr_cli.audio.kinds import SAMPLE_RATE
from kasr_cli.audio.levels import QUIET, amplify, gain_for
from kasr_cli.audio.loading import AudioError, AudioInfo, exact_info, read_blocks


class Recording:
    """libsndfile gives the very samples that training reads, and FFmpeg reads all the rest."""

    def __init__(self, path: Path, channel: int | None = None) -> None:
        self.info: AudioInfo | None = exact_info(path)
        self.blocks: Callable[[], Iterator[np.ndarray]]
        """At the file's own level."""
        if self.info:
            self.blocks = partial(read_blocks, path, channel)
        else:
            from kasr_cli.audio.containers import read_container

            self.blocks = partial(read_container, path, channel)

    def gain(self, quiet: float = QUIET) -> float:
        """What brings it to a usual level. Damage is left for the reading proper to report."""

        def readable() -> Iterator[np.ndarray]:
            with suppress(AudioError):
                yield from self.blocks()

        # In 16-bit values that were never scaled, even a silent start passes for loud.
        info = self.info
        if info and info.is_float:
            return gain_for(readable(), quiet, whole=True)
        return gain_for(readable(), quiet, round(info.duration * SAMPLE_RATE) if info else None)


def read_recording(path: Path) -> Iterator[np.ndarray]:
    recording = Recording(path)
    gain = recording.gain()
    return (amplify(block, gain) for block in recording.blocks())
