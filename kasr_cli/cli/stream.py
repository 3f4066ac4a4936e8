import json
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from io import BufferedIOBase
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, cast

from typer import Argument, Exit, Option

from kasr_cli.cli.options import (
    Model,
    chunk_option,
)
from kasr_cli.cli.search_options import NOT_IN_A_STREAM, with_search_options
from kasr_cli.search.options import SearchOptions
from kasr_cli.utils.errors import UserError
from kasr_cli.utils.process import Interruptible

if TYPE_CHECKING:
    import numpy as np

    from kasr_cli.runtime.stream import Event


@with_search_options(*NOT_IN_A_STREAM)
def stream(
    model: Model,
    audio: Annotated[
        Path | None,
        Argument(metavar="[AUDIO|-]", help="A recording, or - for raw 16 kHz mono s16le."),
    ] = None,
    mic: Annotated[bool, Option("--mic", help="Listen to the microphone.")] = False,
    mic_device: Annotated[
        str | None, Option(metavar="NAME", help="The input for --mic: a number or part of a name.")
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print a JSON object for each event.")] = False,
    chunk_ms: Annotated[int | None, chunk_option("Chunk size.  [default: 320]")] = None,
    silence: Annotated[
        float,
        Option(
            metavar="SECONDS",
            help="Endpointing: the trailing silence that ends an utterance.",
        ),
    ] = 0.8,
    written: Annotated[
        bool, Option("--written", help="Write numbers as digits, and punctuate, in final text.")
    ] = False,
    threads: Annotated[int, Option(min=1, max=256, metavar="N", help="CPU threads.")] = 1,
    *,
    search: SearchOptions,
) -> None:
    """Recognise audio as it comes, and print a line for each utterance."""
    from kasr_cli.runtime.model_folder import ModelFolder
    from kasr_cli.runtime.stream import Stream

    blocks = _source(audio, mic, mic_device)
    recognizer = ModelFolder(model).load_recognizer(search, threads).in_chunks(chunk_ms)
    recognition = Stream(recognizer, silence, written=written)
    with _display(as_json) as show, Interruptible(blocks) as source:
        try:
            for samples in source:
                show(recognition.accept(samples))
        except UserError:
            # What was recognised before the file broke, or the microphone went, is still given.
            show(recognition.finish())
            raise
        show(recognition.finish())
    # Ctrl-C is how a microphone's stream is meant to end.
    if source.signal and not (mic and source.signal == signal.SIGINT):
        raise Exit(128 + source.signal)


def _source(audio: Path | None, mic: bool, mic_device: str | None) -> Iterator["np.ndarray"]:
    from kasr_cli.audio.live import read_microphone, read_pcm
    from kasr_cli.audio.recordings import read_recording

    if mic == (audio is not None):
        raise UserError("Give one source: an audio file, - for standard input, or --mic.")
    if audio is None:
        return read_microphone(mic_device)
    if mic_device is not None:
        raise UserError("--mic-device is for --mic.")
    if str(audio) != "-":
        return read_recording(audio)
    if sys.stdin is None or sys.stdin.isatty():
        raise UserError("`-` reads raw audio from a pipe, and there is none. To speak, use --mic.")
    return read_pcm(cast(BufferedIOBase, sys.stdin.buffer))


@contextmanager
def _display(as_json: bool) -> Iterator[Callable[[list["Event"]], None]]:
    """Final text gets a line. On a terminal, partial text is rewritten in place below it."""
    from rich.console import Console
    from rich.live import Live
    from rich.text import Text

    console = Console(force_terminal=sys.stdout.isatty() and not as_json)
    live = Live(
        console=console,
        auto_refresh=False,
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    )

    def show(events: list["Event"]) -> None:
        for event in events:
            if as_json:
                print(json.dumps(event._asdict(), ensure_ascii=False), flush=True)
                continue
            if live.is_started:
                live.update(Text("" if event.final else event.text, "dim"), refresh=True)
            if event.final and event.text:
                console.print(Text(event.text), soft_wrap=True)

    if console.is_interactive:
        with live:
            yield show
    else:
        yield show
