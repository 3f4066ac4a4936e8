"""How fast and how small a recogniser is on this machine."""

import pickle
import resource
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from time import perf_counter

import numpy as np

from kasr_cli.audio.features import HOP
from kasr_cli.audio.kinds import FRAME_MS
from kasr_cli.audio.recordings import read_recording
from kasr_cli.manifests.cuts import load_samples
from kasr_cli.manifests.manifest import is_manifest, read_manifest
from kasr_cli.runtime.model_folder import open_model
from kasr_cli.runtime.recognizer import Recognizer
from kasr_cli.runtime.stream import Stream
from kasr_cli.search.factory import is_incremental
from kasr_cli.search.hotwords import with_hotwords_read
from kasr_cli.search.options import SearchOptions
from kasr_cli.utils.errors import UserError

_MANIFEST_SECONDS = 60
_START_UP = """
import pickle, sys
from kasr_cli.runtime.model_folder import open_model
folder, options, threads = pickle.load(sys.stdin.buffer)
open_model(folder).load_recognizer(options, threads)
"""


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


def _readers(path: Path) -> Iterator[Callable[[], Iterable[np.ndarray]]]:
    """For a recording's blocks, or for those of each cut in a manifest's first minute."""
    if not is_manifest(path):
        yield partial(read_recording, path)
        return
    seconds = 0.0
    for row in read_manifest(path):
        if seconds < _MANIFEST_SECONDS and not row.unreadable:
            seconds += row.duration
            yield partial(map, load_samples, [row])


def measure(
    folder: Path, audio: Sequence[Path], options: SearchOptions, threads: int, chunk_ms: int | None
) -> dict[str, float | None]:
    model, options = open_model(folder), with_hotwords_read(options)
    recognizer = model.load_recognizer(options, threads)
    network = recognizer.network if isinstance(recognizer, Recognizer) else None
    can_stream = network and not network.why_no_stream and is_incremental(network.heads, options)
    streaming = recognizer.in_chunks(chunk_ms) if chunk_ms or can_stream else None
    readers = [read for path in audio for read in _readers(path)]
    steps = [s for read in readers for s in step_seconds(streaming, read())] if streaming else []
    began = perf_counter()
    duration = sum(recognizer.transcribe(read(), words=False).duration for read in readers)
    whole = perf_counter() - began
    if not duration:
        raise UserError("The recordings are empty. Give some speech to measure on.")
    began, arguments = perf_counter(), pickle.dumps((folder, options, threads))
    subprocess.run([sys.executable, "-P", "-c", _START_UP], input=arguments, check=True)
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
        "size_mb": round(sum(file.stat().st_size for file in model.files) / 1e6, 3),
        "parameters": network.parameters if network else None,
    }
