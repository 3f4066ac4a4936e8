"""Where a model may be asked to run. It loads no torch, so that any command can name it."""

from enum import StrEnum


class Device(StrEnum):
    AUTO = "auto"
    CPU = "cpu"
    CUDA = "cuda"
