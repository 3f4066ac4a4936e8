"""The audio of MP3, M4A, video and whatever else FFmpeg reads."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, groupby
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer

from kasr_cli.audio.loading import (
    BLOCK_FRAMES,
    SAMPLE_RATE,
    AudioError,
    one_channel,
    resample_blocks,
)

_OPTIONS = {
    # A playlist would have FFmpeg open other files and URLs.
    "protocol_whitelist": "none",
    # A WAV file comes here if its length is wrong.
    "ignore_length": "1",
}
# Tags at a file's ends, and between joined files, pass for a packet or two.
_MAX_BAD_PACKETS_IN_A_ROW = 3
# These state their length. FFmpeg guesses that of others, from their size.
_EXACT_FORMATS = {"asf", "flac", "flv", "matroska", "mov"}
# In seconds. Packets' times jitter by less than the first, and only a reset clock jumps further.
_GAPS, _RESET = (0.5, 3600), -5


def read_container(path: Path, channel: int | None = None) -> Iterator[np.ndarray]:
    with path.open("rb") as file:
        try:
            container = av.open(file, "r", options=_OPTIONS, metadata_errors="ignore")
        except (av.FFmpegError, OSError):
            raise AudioError(path, "this is not readable as audio or video") from None
        with container:
            if not container.streams.audio:
                raise AudioError(path, "this has no audio track")
            try:
                mono = partial(one_channel, path, channel=channel)
                yield from _blocks(_frames(container, path), _start_of(container), mono)
            except (av.FFmpegError, OSError) as error:
                raise AudioError(path, f"the audio cannot be decoded ({error.strerror})") from None


def _frames(container: InputContainer, path: Path) -> Iterator[av.AudioFrame]:
    track = container.streams.best("audio")
    if not isinstance(track, av.AudioStream) or track.codec_context is None:
        raise AudioError(path, "FFmpeg has no decoder for its audio track")
    bad, end, decoded = 0, 0.0, False
    # All tracks count towards the end, since a video may outlast its sound.
    for packet in container.demux():
        if packet.pts is not None:
            end = max(end, float((packet.pts + (packet.duration or 0)) * packet.time_base))
        if packet.stream is not track:
            continue
        try:
            frames = track.decode(packet)
        except av.InvalidDataError:
            bad += 1
            if bad > _MAX_BAD_PACKETS_IN_A_ROW:
                raise AudioError(path, "the audio is damaged") from None
            continue
        if frames:
            bad, decoded = 0, True
        yield from frames
    if (bad and not decoded) or end < _stated_seconds(container) - 1:
        raise AudioError(path, "the audio is damaged or cut off")


def _start_of(container: InputContainer) -> float:
    return (container.start_time or 0) / av.time_base


def _stated_seconds(container: InputContainer) -> float:
    name = container.format.name.split(",")[0]
    # An MP3 file's header gives the encoder's delay together with the length.
    is_exact = name in _EXACT_FORMATS or (name == "mp3" and _start_of(container) > 0)
    return (container.duration or 0) / av.time_base if is_exact else 0


def _blocks(
    frames: Iterable[av.AudioFrame], origin: float, mono: Callable[[np.ndarray], np.ndarray]
) -> Iterator[np.ndarray]:
    """Where the track starts late or has a gap, silence keeps it in step with the picture."""
    clock, gaps = origin, 0.0

    def stretch_of(frame: av.AudioFrame) -> tuple[float, int, str, str]:
        nonlocal clock, gaps
        lag = 0 if frame.time is None else frame.time - clock
        if _GAPS[0] < lag < _GAPS[1]:
            gaps += lag
        if not _RESET < lag <= _GAPS[0]:
            clock += lag
        clock += frame.samples / frame.sample_rate
        return gaps, frame.sample_rate, frame.layout.name, frame.format.name

    filled = 0
    for (silence, rate, _, _), stretch in groupby(frames, stretch_of):
        while (missing := min(BLOCK_FRAMES, round(silence * SAMPLE_RATE) - filled)) > 0:
            filled += missing
            yield np.zeros(missing, np.float32)
        converter = av.AudioResampler("flt", frame_size=BLOCK_FRAMES)
        floats = chain.from_iterable(map(converter.resample, chain(stretch, [None])))
        blocks = (mono(x.to_ndarray().reshape(x.samples, -1)) for x in floats)
        yield from resample_blocks(blocks, rate)
