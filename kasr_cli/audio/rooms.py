"""Room impulse responses, measured or simulated."""

from functools import lru_cache
from pathlib import Path

import numpy as np

from kasr_cli.audio.loading import SAMPLE_RATE, AudioError, read_channels, resample
from kasr_cli.utils.seeds import generator

SIMULATED_ROOMS = 200
_SMALLEST_ROOM, _LARGEST_ROOM = (3, 3, 2.4), (10, 8, 4)
_REVERBERATION_SECONDS = (0.2, 0.7)
_LONGEST_BUILD_UP = SAMPLE_RATE // 10
_WALL_CLEARANCE = 0.5
_FARTHEST_MICROPHONE = 3
# Time and memory grow with the cube of the order, and later reflections are faint.
_HIGHEST_REFLECTION_ORDER = 40


@lru_cache(maxsize=SIMULATED_ROOMS)
def measured_room(path: Path) -> np.ndarray:
    # Channels are microphones in different places: their average would be no room at all.
    channels, info = read_channels(path)
    response = resample(np.ascontiguousarray(channels[:, 0]), info.rate)
    if not response.any():
        raise AudioError(path, "this impulse response is silent")
    if not _is_impulse_like(response):
        raise AudioError(
            path, "this sound is no impulse response", "Name a folder that holds only those."
        )
    return response


def _is_impulse_like(response: np.ndarray) -> bool:
    """A room's energy comes at its peak and dies away. That of speech or noise is spread out."""
    energy = response**2
    peak = int(energy.argmax())
    before = energy[: max(0, peak - _LONGEST_BUILD_UP)].sum()
    late = energy[(peak + len(energy)) // 2 + 1 :].sum()
    return bool(before + late < energy.sum() / 3)


@lru_cache(maxsize=SIMULATED_ROOMS)
def simulated_room(seed: int, number: int) -> np.ndarray:
    """A shoebox room with one talker and one microphone, by the image method."""
    import pyroomacoustics

    # The order of its sums, and so their last bits, depends on the number of threads.
    pyroomacoustics.constants.set("num_threads", 1)
    random = generator(seed, "room", number)
    size = random.uniform(_SMALLEST_ROOM, _LARGEST_ROOM)
    absorption, order = pyroomacoustics.inverse_sabine(
        random.uniform(*_REVERBERATION_SECONDS), size
    )
    room = pyroomacoustics.ShoeBox(
        size,
        fs=SAMPLE_RATE,
        materials=pyroomacoustics.Material(absorption),
        max_order=min(order, _HIGHEST_REFLECTION_ORDER),
    )
    while True:
        talker, microphone = random.uniform(_WALL_CLEARANCE, size - _WALL_CLEARANCE, size=(2, 3))
        if _WALL_CLEARANCE <= np.linalg.norm(talker - microphone) <= _FARTHEST_MICROPHONE:
            break
    room.add_source(talker)
    room.add_microphone(microphone)
    room.compute_rir()
    return np.asarray(room.rir[0][0], dtype=np.float32)
