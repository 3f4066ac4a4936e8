"""The time that `--written` adds, through the command and through Python, on one thread.

Usage: python local/benchmark_written.py EXPORT AUDIO...
"""

import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from time import perf_counter

from kasr_cli.api import Model, load
from kasr_cli.audio.recordings import read_recording

_ROUNDS = 5


def ratio(run: Callable[..., object]) -> str:
    """Of the quickest rounds. The two take turns, so a drifting machine slows them alike."""
    seconds: dict[bool, list[float]] = {False: [], True: []}
    for written in [False, True] * _ROUNDS:
        began = perf_counter()
        run(written=written)
        seconds[written].append(perf_counter() - began)
    return f"{min(seconds[True]) / min(seconds[False]):.3f} of {min(seconds[False]):.2f} s"


def command(export: str, audio: str, *options: str, written: bool) -> None:
    flag = "--written" if written else "--no-written"
    arguments = [sys.executable, "-m", "kasr_cli", "transcribe", export, audio, flag, *options]
    subprocess.run(arguments, check=True, capture_output=True)


def stream(model: Model, audio: str, *, written: bool) -> None:
    opened = model.open_stream(written=written)
    for block in read_recording(Path(audio)):
        opened.accept(block)
    opened.finish()


def main(export: str, *recordings: str) -> None:
    model = load(export, threads=1)
    for audio in recordings:
        print(f"{audio}: {model.transcribe(audio).duration:.0f} s")
        print("  command, txt:", ratio(partial(command, export, audio)))
        print("  command, srt:", ratio(partial(command, export, audio, "--format=srt")))
        print("  Python:", ratio(partial(model.transcribe, audio)))
        print("  Python, streamed:", ratio(partial(stream, model, audio)))


if __name__ == "__main__":
    main(*sys.argv[1:])
