"""Drawing effects for an utterance and applying them. Stage 3 and training share this."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import TypeVar

import numpy as np

from kasr_cli.audio import effects, rooms
from kasr_cli.audio.config import AugmentConfig
from kasr_cli.audio.loading import (
    AUDIO_ENDINGS,
    MAX_UTTERANCE_SECONDS,
    SAMPLE_RATE,
    AudioError,
    UnsupportedAudioError,
    load_audio,
    probe,
)
from kasr_cli.audio.recordings import Recording
from kasr_cli.utils.errors import UserError
from kasr_cli.utils.files import files_under
from kasr_cli.utils.seeds import generator, uniform

Choice = TypeVar("Choice")
Drawn = dict[str, float | str | bool]

_TRIES_FOR_AUDIBLE_NOISE, _DECODED_NOISES = 20, 16


@lru_cache(maxsize=_DECODED_NOISES)
def _decoded(path: Path) -> np.ndarray:
    """For what libsndfile cannot read, such as M4A."""
    return np.concatenate([np.zeros(0, np.float32), *Recording(path).blocks()])


def _duration(path: Path) -> float:
    try:
        return probe(path).duration
    except UnsupportedAudioError:
        return len(_decoded(path)) / SAMPLE_RATE


def _excerpt(path: Path, start: float, seconds: float) -> np.ndarray:
    try:
        return load_audio(path, start, seconds)
    except UnsupportedAudioError:
        return _decoded(path)[round(start * SAMPLE_RATE) :][: round(seconds * SAMPLE_RATE)]


def _recordings(source: Path) -> dict[Path, float]:
    """The durations of the audio files in a folder, or of one file."""
    if not source.exists():
        raise UserError(f"{source} does not exist. Name a folder of audio files.")
    paths = files_under(source, *AUDIO_ENDINGS) if source.is_dir() else [source]
    if not paths:
        raise UserError(f"{source} holds no audio files.")
    durations = {path.absolute(): _duration(path) for path in paths}
    for path, duration in durations.items():
        if not duration:
            raise AudioError(path, "the audio file is empty")
    return durations


class Augmenter:
    """Every draw follows from the seed and a key that names one copy of one utterance."""

    def __init__(self, config: AugmentConfig, seed: int) -> None:
        self._config = config
        self._seed = seed
        self._noises = list(_recordings(config.noise).items()) if config.noise else []
        self._rooms = list(_recordings(config.rir)) if isinstance(config.rir, Path) else []

    @property
    def files(self) -> list[Path]:
        return [*(path for path, _ in self._noises), *self._rooms]

    def _applies(self, key: str, effect: str) -> bool:
        return uniform(self._seed, key, effect, "applies") < self._config.probability

    def _pick(self, key: str, effect: str, choices: Sequence[Choice]) -> Choice:
        return choices[int(uniform(self._seed, key, effect) * len(choices)) % len(choices)]

    def speed(self, key: str) -> float:
        """Known without the audio, so that batches can be planned by their final length."""
        if self._config.speed and self._applies(key, "speed"):
            return self._pick(key, "speed", self._config.speed)
        return 1

    def changes(self, key: str) -> bool:
        """If not, the utterance's stored features will do."""
        config = self._config
        named = {
            "speed": config.speed,
            "room": config.rir,
            "noise": config.white or config.noise,
            "gain": config.gain,
            "telephone": config.telephone,
        }
        return any(wanted and self._applies(key, effect) for effect, wanted in named.items())

    def __call__(self, samples: np.ndarray, key: str) -> tuple[np.ndarray, Drawn]:
        """The augmented samples, and what was drawn. Effects come in the order of real life."""
        config = self._config
        drawn: Drawn = {}
        # A copy that was slowed past the limit could not be trained on.
        speed, longest = self.speed(key), MAX_UTTERANCE_SECONDS * SAMPLE_RATE
        if speed != 1 and len(samples) / speed <= longest:
            samples, drawn["speed"] = effects.change_speed(samples, speed), speed
        if config.rir and self._applies(key, "room"):
            response, drawn["room"] = self._room(key)
            samples = effects.reverberate(samples, response)
        if (config.white or config.noise) and self._applies(key, "noise"):
            noise, drawn["noise"] = self._noise(key, len(samples))
            drawn["snr"] = snr = self._pick(key, "snr", config.snr)
            samples = effects.add_noise(samples, noise, snr)
        if config.gain and self._applies(key, "gain"):
            drawn["gain"] = gain = self._pick(key, "gain", config.gain)
            samples = effects.change_gain(samples, gain)
        samples = effects.fit_full_scale(samples)
        if config.telephone and self._applies(key, "telephone"):
            samples, drawn["telephone"] = effects.telephone_channel(samples), True
        return samples.astype(np.float32), drawn

    def _room(self, key: str) -> tuple[np.ndarray, str]:
        if self._rooms:
            path = self._pick(key, "room", self._rooms)
            return rooms.measured_room(path), path.name
        number = self._pick(key, "room", range(rooms.SIMULATED_ROOMS))
        return rooms.simulated_room(self._seed, number), f"simulated-{number}"

    def _noise(self, key: str, length: int) -> tuple[np.ndarray, str]:
        random = generator(self._seed, key, "noise")
        if self._config.white and (not self._noises or random.random() < 0.5):
            return random.standard_normal(length, dtype=np.float32), "white"
        needed = length / SAMPLE_RATE
        for _ in range(_TRIES_FOR_AUDIBLE_NOISE):
            path, duration = self._noises[random.integers(len(self._noises))]
            start = random.uniform(0, max(0, duration - needed))
            # A recording shorter than the speech is repeated.
            noise = np.resize(_excerpt(path, start, needed), length)
            if noise.any():
                return noise, path.name
        raise AudioError(path, "this noise is silent")
