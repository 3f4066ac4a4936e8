"""The audio of MP3, M4A, video and whatever else FFmpeg reads."""

from collections.abc import Iterable, Iterator
from itertools import chain, groupby
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer

from kasr_cli.audio.loading import BLOCK_FRAMES, SAMPLE_RATE, AudioError, finite, resample_blocks

# A playlist would make FFmpeg open other files and URLs, with one of these protocols.
_NO_OTHER_SOURCES = {"protocol_whitelist": "none"}
# Tags and padding at a file's ends often pass for a packet.
_TOLERATED_BAD_PACKETS = 3
# In seconds. A shorter gap between packets is rounding, and a longer one a reset clock.
_GAPS = (0.1, 3600)


def read_container(path: Path) -> Iterator[np.ndarray]:
    with path.open("rb") as file:
        try:
            container = av.open(file, "r", options=_NO_OTHER_SOURCES, metadata_errors="ignore")
        except (av.FFmpegError, OSError):
            raise AudioError(path, "this is not readable as audio or video") from None
        with container:
            if not container.streams.audio:
                raise AudioError(path, "this has no audio track")
            try:
                for block in _blocks(_frames(container, path), (container.start_time or 0) / 1e6):
                    yield finite(path, block)
            except (av.FFmpegError, OSError) as error:
                raise AudioError(path, f"the audio cannot be decoded ({error.strerror})") from None


def _frames(container: InputContainer, path: Path) -> Iterator[av.AudioFrame]:
    track = container.streams.best("audio")
    if not isinstance(track, av.AudioStream) or track.codec_context is None:
        raise AudioError(path, "FFmpeg has no decoder for its audio track")
    bad, seconds = 0, 0.0
    for packet in container.demux(track):
        try:
            frames = packet.decode()
        except av.InvalidDataError:
            bad += 1
            if bad > _TOLERATED_BAD_PACKETS:
                raise AudioError(path, "the audio is damaged") from None
            continue
        for frame in frames:
            seconds = max(seconds, frame.time or 0) + frame.samples / frame.sample_rate
            yield frame
    # Only a file with an index, such as MP4, knows its length. Others guess from their size.
    declared = track.duration * track.time_base if track.duration and track.time_base else 0
    if (bad and not seconds) or (track.frames and seconds < declared - 1):
        raise AudioError(path, "the audio is damaged or cut off")


def _blocks(frames: Iterable[av.AudioFrame], origin: float) -> Iterator[np.ndarray]:
    """Where the track starts late or has a gap, silence keeps it in step with the picture."""
    clock, gaps = origin, 0.0

    def stretch_of(frame: av.AudioFrame) -> tuple[float, int, str, str]:
        nonlocal clock, gaps
        if frame.time is not None and abs(frame.time - clock) > _GAPS[0]:
            gaps += frame.time - clock if 0 < frame.time - clock < _GAPS[1] else 0
            clock = frame.time
        clock += frame.samples / frame.sample_rate
        return gaps, frame.sample_rate, frame.layout.name, frame.format.name

    filled = 0
    for (silence, rate, _, _), stretch in groupby(frames, stretch_of):
        while (missing := min(BLOCK_FRAMES, round(silence * SAMPLE_RATE) - filled)) > 0:
            filled += missing
            yield np.zeros(missing, np.float32)
        converter = av.AudioResampler("flt", frame_size=BLOCK_FRAMES)
        floats = chain.from_iterable(map(converter.resample, chain(stretch, [None])))
        blocks = (x.to_ndarray().reshape(x.samples, -1).mean(axis=1) for x in floats)
        yield from resample_blocks(blocks, rate)
