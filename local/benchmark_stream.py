"""Stream for an hour, and compare memory and time per chunk at the end with those at the start.

Usage: python local/benchmark_stream.py MODEL CUTS [own|greedy|beam] [PAUSE_SECONDS]

The hour is twelve laps of the same five minutes: the manifest's first utterances, with a pause
after each. A machine's speed drifts, so in one more lap a new stream takes turns with the old one.
Then comes an hour of silence. It needs Linux, and exits with 1 if a limit is missed.
"""

import resource
import sys
from pathlib import Path
from time import perf_counter

import numpy as np
from threadpoolctl import threadpool_limits

from kasr_cli.api import Stream, load
from kasr_cli.audio.loading import SAMPLE_RATE
from kasr_cli.manifests.cuts import load_samples
from kasr_cli.manifests.manifest import read_manifest, transcripts
from kasr_cli.scoring.rates import character_errors

CHUNK_MS = 320
CHUNK = SAMPLE_RATE * CHUNK_MS // 1000
LAPS, LAP_CHUNKS = 12, 938
LIMIT = 1.1


def make_lap(cuts: Path, pause: float) -> tuple[np.ndarray, str]:
    """[chunks, samples], and what is said in them."""
    lap, end, said = np.zeros(LAP_CHUNKS * CHUNK, np.float32), 0, []
    rows = read_manifest(cuts)
    for row, text in zip(rows, transcripts(rows, cuts).values(), strict=True):
        samples = load_samples(row)
        if end + len(samples) + 2 * SAMPLE_RATE > len(lap):
            break
        lap[end : end + len(samples)] = samples
        end += len(samples) + round(pause * SAMPLE_RATE)
        said.append(text)
    return lap.reshape(-1, CHUNK), " ".join(said)


def resident_megabytes() -> float:
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize() / 1e6


def run_lap(lap: np.ndarray, *streams: Stream) -> tuple[np.ndarray, str]:
    """Each stream's mean milliseconds for a chunk, and the first one's text."""
    seconds, texts = np.zeros(len(streams)), []
    for number, chunk in enumerate(lap):
        # The one that goes second finds the caches warm.
        for turn in np.roll(range(len(streams)), number):
            began = perf_counter()
            events = streams[turn].accept(chunk)
            seconds[turn] += perf_counter() - began
            texts += [event.text for event in events if event.final and turn == 0]
    return 1000 * seconds / len(lap), " ".join(texts)


def events_in_silence(stream: Stream) -> int:
    """Each lap has its own level: zeros, and then white noise from -100 to -25 dB."""
    random, count = np.random.default_rng(0), 0
    for level in [0, *np.logspace(-5, -1.25, LAPS - 1)]:
        for _ in range(LAP_CHUNKS):
            count += len(stream.accept(random.normal(0, level, CHUNK)))
    return count + len(stream.finish())


def main(model: str, cuts: str, method: str = "own", pause: str = "1.5") -> None:
    threadpool_limits(1)
    recognizer = load(model, method=None if method == "own" else method, threads=1)
    lap, said = make_lap(Path(cuts), float(pause))
    old, new, silent = (recognizer.open_stream(chunk_ms=CHUNK_MS) for _ in range(3))
    (first_ms,), first_text = run_lap(lap, old)
    first_memory = resident_megabytes()
    for _ in range(LAPS - 2):
        run_lap(lap, old)
    (last_ms,), last_text = run_lap(lap, old)
    last_memory = resident_megabytes()
    (old_ms, new_ms), _ = run_lap(lap, old, new)
    first_cer, last_cer = (character_errors(said, text).rate for text in (first_text, last_text))
    events = events_in_silence(silent)
    print(f"Memory: {first_memory:.1f} MB after the first lap, {last_memory:.1f} after the last")
    print(f"A chunk: {first_ms:.2f} ms in the first lap, {last_ms:.2f} in the last")
    print(f"The old stream's time over a new one's: {old_ms / new_ms:.3f}")
    print(f"CER: {first_cer:.2f} in the first lap, {last_cer:.2f} in the last")
    print(f"Events in an hour of silence: {events}")
    sys.exit(int(last_memory > LIMIT * first_memory or old_ms > LIMIT * new_ms or events > 0))


if __name__ == "__main__":
    if not 3 <= len(sys.argv) <= 5:
        sys.exit(__doc__)
    main(*sys.argv[1:])
