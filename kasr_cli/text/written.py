"""Spoken forms as they are written: 삼만 오천 원 is 35,000원.

The grammar is local/written/grammar.py. Exports hold the same compiled file, for sherpa-onnx.
"""

from collections.abc import Callable
from functools import cache
from pathlib import Path

GRAMMAR = Path(__file__).with_name("written.fst")


@cache
def _normalizer() -> Callable[[str], str]:
    import kaldifst  # Commands that write no numbers start sooner without it.

    return kaldifst.TextNormalizer(str(GRAMMAR))


def write_numbers(text: str) -> str:
    """For composed Hangul with single spaces."""
    return _normalizer()(text)
