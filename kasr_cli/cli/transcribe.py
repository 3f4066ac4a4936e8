import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option

from kasr_cli.cli.options import (
    AnyModel,
    OnDevice,
    Recordings,
    Threads,
)
from kasr_cli.cli.search_options import with_search_options
from kasr_cli.search.options import SearchOptions
from kasr_cli.utils.console import log, progress
from kasr_cli.utils.devices import Device
from kasr_cli.utils.errors import UserError
from kasr_cli.utils.outputs import Outputs, check_not_input, claim

if TYPE_CHECKING:
    import numpy as np

    from kasr_cli.runtime.transcript import Transcript


class Format(StrEnum):
    TXT = "txt"
    JSON = "json"
    SRT = "srt"
    VTT = "vtt"


@with_search_options("nbest")
def transcribe(
    model: AnyModel,
    audio: Recordings,
    output: Annotated[
        Format, Option("--format", help="txt and json give a line a file.")
    ] = Format.TXT,
    out_dir: Annotated[
        Path | None, Option(metavar="DIR", help="Write DIR/NAME.FORMAT for each file instead.")
    ] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace files in --out-dir.")] = False,
    written: Annotated[
        bool | None,
        Option(
            "--written/--no-written",
            help="Write numbers as digits, and punctuate.  [default: for srt and vtt]",
            show_default=False,
        ),
    ] = None,
    device: OnDevice = Device.AUTO,
    threads: Threads = None,
    *,
    search: SearchOptions,
) -> None:
    """Print the text or the subtitles of audio and video files, of any length."""
    from kasr_cli.audio.recordings import read_recording
    from kasr_cli.runtime.model_folder import open_model

    targets = _targets(audio, output, out_dir)
    folder = open_model(model, device)
    recognizer = folder.load_recognizer(search, threads)
    if out_dir:
        check_not_input(filter(None, targets), [*audio, *folder.files, *search.files])
    written = output in (Format.SRT, Format.VTT) if written is None else written
    failed = False
    for path, target in zip(audio, targets, strict=True):
        try:
            # Subtitles are often corrected, so even kasr's own are not replaced unasked.
            outputs = (
                [Outputs("transcribe", [target], (), overwrite, recorded=False)] if target else []
            )
            with claim(*outputs):
                blocks = _with_progress(path, read_recording(path))
                transcript = recognizer.transcribe(
                    blocks, words=output != Format.TXT, written=written
                )
                text = _render(path, transcript, output)
                for one in outputs:
                    one.write(text)
        except (UserError, OSError) as error:
            is_ours = isinstance(error, UserError)
            message = str(error) if is_ours else f"{target or path}: {error.args[-1]}."
            log.error(message)
            failed = True
            if len(audio) > 1 and not target:
                # A line of its own keeps the later lines with their files.
                report = _json_line(path, {"error": message})
                print(report if output is Format.JSON else "\n", end="", flush=True)
            continue
        if not target:
            print(text, end="", flush=True)
    raise Exit(int(failed))


def _with_progress(path: Path, blocks: Iterator["np.ndarray"]) -> Iterator["np.ndarray"]:
    from kasr_cli.audio.loading import SAMPLE_RATE

    with progress(str(path), None, unit=("minutes", 60 * SAMPLE_RATE)) as advance:
        for block in blocks:
            advance(len(block))
            yield block


def _targets(audio: list[Path], output: Format, folder: Path | None) -> list[Path | None]:
    if folder is None:
        if len(audio) > 1 and output in (Format.SRT, Format.VTT):
            raise UserError(f"Each recording needs its own {output} file. Add --out-dir DIR.")
        return [None] * len(audio)
    if folder.exists() and not folder.is_dir():
        raise UserError(f"{folder} is a file, and --out-dir takes a folder.")
    stem, count = Counter(path.stem for path in audio).most_common(1)[0]
    if count > 1:
        raise UserError(
            f"{count} recordings would be written to {folder / stem}.{output}. "
            "Give them separate calls and folders."
        )
    return [folder / f"{path.stem}.{output}" for path in audio]


def _json_line(path: Path, values: dict[str, object]) -> str:
    line = json.dumps({"file": str(path), **values}, ensure_ascii=False)
    # A name that is not UTF-8, as from a Korean Windows archive, becomes JSON's own escapes.
    return line.encode(errors="backslashreplace").decode() + "\n"


def _render(path: Path, transcript: "Transcript", output: Format) -> str:
    from kasr_cli.runtime.subtitles import as_srt, as_vtt

    if output is Format.JSON:
        return _json_line(path, {"text": transcript.text, **asdict(transcript)})
    if output is Format.TXT:
        return transcript.text + "\n"
    return as_srt(transcript) if output is Format.SRT else as_vtt(transcript)
