"""Live audio, as blocks of 16 kHz mono samples: a pipe or a microphone."""

from collections.abc import Iterator
from io import BufferedIOBase
from itertools import chain

import numpy as np

from kasr_cli.audio.loading import SIGNATURES, resample_blocks
from kasr_cli.utils.console import log
from kasr_cli.utils.errors import UserError

_READ_BYTES = 1 << 15
_MICROPHONE_SECONDS = 0.04


def read_pcm(pipe: BufferedIOBase) -> Iterator[np.ndarray]:
    """Signed 16-bit little-endian samples, as they arrive. A read may end in half a sample."""
    start = pipe.read(4)
    # Read as samples, a file with a header would give nonsense without a word.
    if start in SIGNATURES:
        raise UserError(
            f"Standard input is a {SIGNATURES[start]} file, and `-` takes raw 16 kHz mono s16le. "
            "Name the file instead, or convert it: ffmpeg -i AUDIO -f s16le -ar 16000 -ac 1 -"
        )
    data = b""
    for piece in chain([start], iter(lambda: pipe.read1(_READ_BYTES), b"")):
        data += piece
        count = len(data) // 2
        yield np.frombuffer(data, "<i2", count) / np.float32(32768)
        data = data[2 * count :]


def read_microphone(name: str | None) -> Iterator[np.ndarray]:
    """Endless blocks from the input with this number or name, or from the default one."""
    try:
        import sounddevice
    except ImportError:
        raise UserError("--mic needs the sounddevice package: pip install sounddevice") from None
    except OSError as error:
        raise UserError(
            f"--mic needs PortAudio ({error}). On Debian or Ubuntu: apt install libportaudio2"
        ) from None

    def blocks(microphone: sounddevice.InputStream) -> Iterator[np.ndarray]:
        while True:
            samples, overflowed = microphone.read(
                round(microphone.samplerate * _MICROPHONE_SECONDS)
            )
            if overflowed:
                log.warning("Some audio was lost: recognition fell behind the microphone.")
            yield samples[:, 0]

    device = int(name) if name and name.isdecimal() else name
    try:
        # At the device's own rate, since not every device can record at 16 kHz.
        with sounddevice.InputStream(device=device, channels=1, dtype="float32") as microphone:
            log.info("Listening. Press Ctrl-C to stop.")
            yield from resample_blocks(blocks(microphone), microphone.samplerate)
    except (sounddevice.PortAudioError, ValueError) as error:
        raise UserError(
            f"The microphone cannot be used: {error}. "
            "`python -m sounddevice` lists the inputs, and --mic-device chooses one."
        ) from None
