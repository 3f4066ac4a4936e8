"""A network whose output is known: it writes 가 where a loud word starts, a fixed time late."""

import numpy as np

from kasr_cli.audio.kinds import FeatureKind
from kasr_cli.lang.kinds import UnitKind
from kasr_cli.lang.units import Units
from kasr_cli.runtime.recognizer import Recognizer
from kasr_cli.search.interface import Heads
from tests.helpers import RATE, trimmed_speech

WORD_SECONDS, _LAG = 0.24, 7  # 280 ms


class Echo:
    def __init__(self):
        self.waiting = np.zeros(_LAG, bool)

    def encode(self, chunk):
        sounding = chunk[3::4, 5:40].max(axis=1) > -3.5
        late, self.waiting = np.split(np.append(self.waiting, sounding), [len(sounding)])
        return np.where(late[:, None], [-9, -9, -9, 0.0], [0.0, -9, -9, -9])


class Toy:
    features, frame_ms, default_chunk_ms, why_no_stream = FeatureKind.FBANK, 40, 320, ""
    heads, delay_ms, utterances = Heads(ctc=lambda log_probs: log_probs), 0, 0

    def open_stream(self):
        self.utterances += 1
        return Echo()


def toy_recognizer(syllable="가"):
    return Recognizer(Toy(), Units(UnitKind.SYLLABLE, ["<blk>", "<unk>", "▁", syllable]))


def words(*starts, seconds):
    """Silence, with a short word at each start."""
    samples = np.zeros(round(seconds * RATE), np.float32)
    word = trimmed_speech(3)[: round(WORD_SECONDS * RATE)]
    for start in starts:
        place = samples[round(start * RATE) :][: len(word)]
        place += word[: len(place)]
    return samples
