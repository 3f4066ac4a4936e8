"""Headerless audio in a manifest.

lhotse cannot read a .pcm file, and a converted KsponSpeech would take some 60 GB. So the
manifest gives lhotse a command that puts a WAV header before the file's samples, with nothing
but a POSIX shell. kasr recognises that command and reads the file itself.
"""

import shlex
import struct
from pathlib import Path

from kasr_cli.audio.kinds import SAMPLE_RATE

_ESCAPES = [f"\\{byte:o}" for byte in range(256)]


def _command_start(samples: int) -> str:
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
