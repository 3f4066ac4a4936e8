"""The kinds of feature. Each has fixed settings, so its name says all that a model must know."""

from enum import StrEnum

FRAME_MS = 10


class FeatureKind(StrEnum):
    FBANK = "fbank"
    MFCC = "mfcc"
    SPECTROGRAM = "spectrogram"

    @property
    def size(self) -> int:
        return {"fbank": 80, "mfcc": 40, "spectrogram": 257}[self]

    @property
    def lhotse_name(self) -> str:
        """The lhotse extractor that gives the same values."""
        return "kaldi-log-spectrogram" if self is FeatureKind.SPECTROGRAM else f"kaldi-{self}"
