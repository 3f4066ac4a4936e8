"""How fast and how small a recogniser is on this machine."""

import resource
import subprocess
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from time import perf_counter

import numpy as np

from kasr_cli.api import files_of, load_recognizer
from kasr_cli.audio.features import HOP
from kasr_cli.audio.kinds import FRAME_MS
from kasr_cli.audio.recordings import read_recording
from kasr_cli.errors import UserError
from kasr_cli.runtime.recognizer import Recognizer
from kasr_cli.runtime.stream import Stream
from kasr_cli.search.choice import is_incremental
from kasr_cli.search.options import SearchOptions

_START_UP = "import sys; from kasr_cli.api import load; load(sys.argv[1], threads=int(sys.argv[2]))"


def step_seconds(recognizer: Recognizer, blocks: Iterable[np.ndarray]) -> Iterator[float]:
    """The time that each chunk of a stream takes. The last is the flush."""
    stream, size = Stream(recognizer), recognizer.chunk_frames * HOP
    waiting = np.zeros(0, np.float32)
    for block in blocks:
        waiting = np.concatenate([waiting, block])
        while len(waiting) >= size:
            began = perf_counter()
            stream.accept(waiting[:size])
            yield perf_counter() - began
            waiting = waiting[size:]
    began = perf_counter()
    stream.accept(waiting)
    stream.finish()
    yield perf_counter() - began


def _peak_bytes() -> int:
    if sys.platform != "linux":
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    # Linux's ru_maxrss starts from the peak of whatever started this process.
    return 1024 * int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0])


def measure(
    folder: Path, audio: Sequence[Path], options: SearchOptions, threads: int, chunk_ms: int | None
) -> dict[str, float | None]:
    recognizer = load_recognizer(folder, options, threads)
    network = recognizer.network
    streams = chunk_ms or (not network.why_no_stream and is_incremental(network.heads, options))
    streaming = recognizer.in_chunks(chunk_ms) if streams else None
    steps = (
        [s for x in audio for s in step_seconds(streaming, read_recording(x))] if streaming else []
    )
    began = perf_counter()
    duration = sum(recognizer.transcribe(read_recording(x), words=False).duration for x in audio)
    whole = perf_counter() - began
    if not duration:
        raise UserError("The recordings are empty. Give some speech to measure on.")
    began = perf_counter()
    subprocess.run([sys.executable, "-P", "-c", _START_UP, folder, str(threads)], check=True)
    start_up = perf_counter() - began
    return {
        "audio_seconds": round(duration, 2),
        "threads": threads,
        "rtf": round(whole / duration, 5),
        "chunk_ms": FRAME_MS * streaming.chunk_frames if streaming else None,
        "stream_rtf": round(sum(steps) / duration, 5) if steps else None,
        "latency_median_ms": round(1000 * float(np.median(steps)), 2) if steps else None,
        "latency_p99_ms": round(1000 * float(np.percentile(steps, 99)), 2) if steps else None,
        "startup_seconds": round(start_up, 3),
        "peak_memory_mb": round(_peak_bytes() / 1e6, 1),
        "size_mb": round(sum(file.stat().st_size for file in files_of(folder)) / 1e6, 3),
        "parameters": network.parameters,
    }
