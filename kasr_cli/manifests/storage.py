"""The files that a cut names. A manifest is data, so only plain files pass, at any depth."""

import shlex
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from kasr_cli.audio.kinds import SAMPLE_RATE

_ESCAPES = [f"\\{byte:o}" for byte in range(256)]

# lhotse's other readers run commands, fetch URLs or unpickle.
_ARCHIVES = ("lilcom_chunky", "lilcom_hdf5", "chunked_lilcom_hdf5", "numpy_hdf5")
_FOLDERS = ("lilcom_files", "numpy_files")
_TRANSFORMS = (
    *("Clipping", "Compress", "DereverbWPE", "LoudnessNormalization", "Narrowband", "Resample"),
    *("ReverbWithImpulseResponse", "Speed", "Tempo", "Volume"),
)


def _command_start(samples: int) -> str:
    """lhotse cannot read a .pcm file, and a converted KsponSpeech would take some 60 GB.

    So the manifest gives it a POSIX shell command that puts a WAV header before the samples. kasr
    recognises that command, and reads the file itself.
    """
    size = 2 * samples
    header = struct.pack(
        "<4sI8sIHHIIHH4sI",
        *(b"RIFF", 36 + size, b"WAVEfmt ", 16, 1, 1, SAMPLE_RATE, 2 * SAMPLE_RATE, 2, 16),
        *(b"data", size),
    )
    escaped = "".join(map(_ESCAPES.__getitem__, header))
    return f"printf '{escaped}'; head -c {size} "


def pcm_command(path: Path, samples: int) -> str:
    return _command_start(samples) + shlex.quote(str(path))


def pcm_path(command: str, samples: int) -> Path | None:
    """The file behind a command that `pcm_command` wrote; None for any other command."""
    start = _command_start(samples)
    if not command.startswith(start):
        return None
    # Only as `shlex.quote` writes it, since lhotse gives the whole command to a shell.
    rest = command.removeprefix(start)
    path = rest[1:-1].replace("'\"'\"'", "'") if rest.startswith("'") else rest
    return Path(path) if shlex.quote(path) == rest and not path.startswith("-") else None


class NotPlainFile(Exception):
    """Its text says what the cut has instead."""


def _plain(path: object) -> str:
    # A colon before the first slash makes a URL or a pipe for lhotse and FFmpeg.
    if not isinstance(path, str) or not path or ":" in path.partition("/")[0] or "\0" in path:
        raise NotPlainFile(f"the address {str(path)[:60]!r}")
    return path


def audio_of(recording: dict[str, Any]) -> Iterator[str]:
    for source in recording["sources"]:
        kind, place = source["type"], source["source"]
        if kind == "command" and (path := pcm_path(place, recording["num_samples"])):
            yield str(path)
        elif kind == "file":
            yield _plain(place)
        else:
            raise NotPlainFile(f"a {kind} source")


def array_file(stored: dict[str, Any]) -> str:
    """The file of stored features, or of another array."""
    if (kind := stored["storage_type"]) not in _ARCHIVES + _FOLDERS:
        raise NotPlainFile(f"{kind} storage")
    path = _plain(stored["storage_path"])
    return f"{path}/{stored['storage_key']}" if kind in _FOLDERS else path


def files_in(part: object) -> Iterator[str]:
    """Of a cut, or of any part of one."""
    if isinstance(part, dict):
        if "storage_type" in part:
            yield array_file(part)
        # lhotse takes a custom field for a recording by these keys.
        if "sources" in part and "sampling_rate" in part:
            yield from audio_of(part)
            for transform in part.get("transforms") or ():
                if transform["name"] not in _TRANSFORMS:
                    raise NotPlainFile(f"the unknown transform {transform['name']}")
        part = list(part.values())
    if isinstance(part, list):
        for value in part:
            if isinstance(value, dict | list):
                yield from files_in(value)
