"""Recordings as people have them, read a block at a time as 16 kHz mono samples."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from kasr_cli.audio.loading import has_exact_length, read_blocks


def read_recording(path: Path) -> Iterator[np.ndarray]:
    """libsndfile gives the very samples that training hears, and FFmpeg reads all the rest."""
    if has_exact_length(path):
        return read_blocks(path)
    from kasr_cli.audio.containers import read_container

    return read_container(path)
