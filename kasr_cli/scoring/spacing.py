"""Space normalisation for sWER, after the KsponSpeech paper: Korean spacing is largely free."""

import numpy as np


def _characters(words: list[str]) -> tuple[str, list[bool]]:
    """The text without spaces, and for each character whether it begins a word."""
    return "".join(words), [index == 0 for word in words for index in range(len(word))]


def _distances(reference: str, hypothesis: str) -> np.ndarray:
    """Edit distances between all prefixes, as [len(reference) + 1, len(hypothesis) + 1]."""
    letters = np.array([ord(letter) for letter in hypothesis], dtype=np.int32)
    columns = np.arange(len(hypothesis) + 1, dtype=np.int32)
    table = np.empty((len(reference) + 1, len(hypothesis) + 1), dtype=np.int32)
    table[0] = columns
    for index, letter in enumerate(reference, start=1):
        above, row = table[index - 1], table[index]
        row[0] = index
        np.minimum(above[:-1] + (letters != ord(letter)), above[1:] + 1, out=row[1:])
        # Insertions chain along the row, which makes them a running minimum.
        row[:] = np.minimum.accumulate(row - columns) + columns
    return table


def respace(reference: list[str], hypothesis: list[str]) -> list[str]:
    """The hypothesis's words, spaced like the reference wherever their characters match.

    The measure fixes how ties between alignments are broken, so no library's alignment serves.
    """
    wanted, wanted_starts = _characters(reference)
    heard, starts = _characters(hypothesis)
    if wanted == heard:
        return reference
    table = _distances(wanted, heard)
    row, column = len(wanted), len(heard)
    while row and column:
        same = wanted[row - 1] == heard[column - 1]
        if table[row, column] == table[row - 1, column - 1] + (not same):
            row, column = row - 1, column - 1
            if same:
                starts[column] = wanted_starts[row]
        elif table[row, column] == table[row - 1, column] + 1:
            row -= 1
        else:
            column -= 1
    return "".join(" " * start + c for c, start in zip(heard, starts, strict=True)).split()
