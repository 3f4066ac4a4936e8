"""The kinds of feature. Each has fixed settings, so its name says all that a model must know."""

from enum import StrEnum

SAMPLE_RATE, FRAME_MS = 16_000, 10


class FeatureKind(StrEnum):
    FBANK = "fbank"
    MFCC = "mfcc"
    SPECTROGRAM = "spectrogram"
    WHISPER = "whisper"

    @property
    def size(self) -> int:
        return {"fbank": 80, "mfcc": 40, "spectrogram": 257, "whisper": 80}[self]

    @property
    def lhotse_name(self) -> str:
        """The lhotse extractor that gives the same values."""
        names = {"spectrogram": "kaldi-log-spectrogram", "whisper": "whisper-fbank"}
        return names.get(self, f"kaldi-{self}")
