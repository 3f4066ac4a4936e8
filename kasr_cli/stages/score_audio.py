"""Utterances' audio for the HTML report, compressed and as data URLs."""

import base64
import io
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import accumulate

import av
import numpy as np

from kasr_cli.audio.kinds import SAMPLE_RATE
from kasr_cli.manifests.cuts import load_samples
from kasr_cli.manifests.manifest import CutRecord
from kasr_cli.manifests.storage import NotPlainFile, files_in
from kasr_cli.utils.console import log, progress
from kasr_cli.utils.errors import UserError
from kasr_cli.utils.parallel import usable_cores

MAX_HOURS = 4  # about 45 MB of page
_BIT_RATE = 16_000


def _as_opus(samples: np.ndarray) -> bytes:
    with av.open(data := io.BytesIO(), "w", "ogg", options={"fflags": "+bitexact"}) as file:
        # The lowest complexity is several times quicker, and as clear at this rate.
        stream = file.add_stream("libopus", SAMPLE_RATE, {"compression_level": "0"}, layout="mono")
        stream.bit_rate = _BIT_RATE
        frame = av.AudioFrame.from_ndarray(samples[None].astype(np.float32), "flt", "mono")
        frame.sample_rate = SAMPLE_RATE
        file.mux([*stream.encode(frame), *stream.encode(None)])
    return data.getvalue()


def _clip(row: CutRecord) -> str | None:
    try:
        list(files_in(row.fields()))  # The manifest was read for its text, and may name commands.
        return f"data:audio/ogg;base64,{base64.b64encode(_as_opus(load_samples(row))).decode()}"
    except (UserError, NotPlainFile, ImportError, KeyError):
        return None


def audio_clips(rows: Sequence[CutRecord], indices: list[int]) -> dict[int, str]:
    """Of the first `MAX_HOURS`. A score needs no audio, so what cannot be read is left out."""
    readable = [at for at in indices if not rows[at].unreadable]
    ends = accumulate(rows[at].duration for at in readable)
    wanted = [at for at, end in zip(readable, ends, strict=True) if end <= 3600 * MAX_HOURS]
    clips: dict[int, str] = {}
    with (
        ThreadPoolExecutor(usable_cores()) as pool,
        progress("Audio for the report", len(wanted)) as advance,
    ):
        for at, clip in zip(wanted, pool.map(_clip, (rows[at] for at in wanted)), strict=True):
            clips |= {at: clip} if clip else {}
            advance(1)
    if missing := len(wanted) - len(clips):
        log.info(f"The report lacks the audio of {missing:,} utterances, which cannot be read.")
    return clips
