"""A network whose output is known: it writes 가 where a tone starts, a fixed time late."""

import numpy as np

from kasr_cli.audio.kinds import FeatureKind
from kasr_cli.lang.kinds import UnitKind
from kasr_cli.lang.units import Units
from kasr_cli.runtime.recognizer import Recognizer
from kasr_cli.search.interface import Heads
from tests.helpers import RATE, tone

_TONE_BIN, _LAG = 27, 7  # 1 kHz, and 280 ms


class Echo:
    def __init__(self):
        self.waiting = np.zeros(_LAG, bool)

    def encode(self, chunk):
        sounding = chunk[3::4, _TONE_BIN] > 3
        late, self.waiting = np.split(np.append(self.waiting, sounding), [len(sounding)])
        return np.where(late[:, None], [-9, -9, -9, 0.0], [0.0, -9, -9, -9])


class Toy:
    features, frame_ms, default_chunk_ms, why_no_stream = FeatureKind.FBANK, 40, 320, ""
    heads, delay_ms, utterances = Heads(ctc=lambda log_probs: log_probs), 0, 0

    def open_stream(self):
        self.utterances += 1
        return Echo()


def toy_recognizer():
    return Recognizer(Toy(), Units(UnitKind.SYLLABLE, ["<blk>", "<unk>", "▁", "가"]))


def beeps(*starts, seconds):
    """Silence, with a tone of 0.12 s at each start."""
    samples = np.zeros(round(seconds * RATE), np.float32)
    for start in starts:
        place = samples[round(start * RATE) :][: round(0.12 * RATE)]
        place += tone(1000)[: len(place)]
    return samples
