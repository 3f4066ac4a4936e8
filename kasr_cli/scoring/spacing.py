"""Space normalisation for sWER, after the KsponSpeech paper: Korean spacing is largely free.

The measure fixes how ties between alignments are broken, so no library's alignment serves. Many
pairs are aligned at once, along the arrays' last axis.
"""

from collections.abc import Iterator, Sequence

import numpy as np

_MAX_CELLS = 1 << 21
_SPACE = ord(" ")


def _characters(texts: Sequence[str]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Without spaces, as [characters, texts]; which of them begin a word; and their counts."""
    codes = np.frombuffer(f" {' '.join(texts)}".encode("utf-32-le"), np.uint32)
    counts = np.array([len(text) - text.count(" ") for text in texts])
    filled = np.arange(max(1, counts.max())) < counts[:, None]
    letters, starts = np.zeros(filled.shape, np.uint32), np.zeros(filled.shape, bool)
    is_letter = codes[1:] != _SPACE
    letters[filled], starts[filled] = codes[1:][is_letter], (codes[:-1] == _SPACE)[is_letter]
    return letters.T.copy(), starts.T.copy(), counts


def _distances(ref: np.ndarray, hyp: np.ndarray) -> np.ndarray:
    """Edit distances between all prefixes, as [ref + 1, hyp + 1, texts]."""
    columns = np.arange(len(hyp) + 1, dtype=np.int16)[:, None]
    table = np.empty((len(ref) + 1, len(hyp) + 1, hyp.shape[1]), np.int16)
    table[0] = columns
    for index, letters in enumerate(ref, start=1):
        above, row = table[index - 1], table[index]
        row[0] = index
        np.minimum(above[:-1] + (hyp != letters), above[1:] + 1, out=row[1:])
        # Insertions chain along the row, which makes them a running minimum.
        row[:] = np.minimum.accumulate(row - columns) + columns
    return table


def _respace_together(references: Sequence[str], hypotheses: Sequence[str]) -> list[str]:
    ref, wanted_starts, row = _characters(references)
    hyp, starts, column = _characters(hypotheses)
    table, text = _distances(ref, hyp), np.arange(len(references))
    while (going := (row > 0) & (column > 0)).any():
        row, column, text = row[going], column[going], text[going]
        here, same = table[row, column, text], ref[row - 1, text] == hyp[column - 1, text]
        diagonal = here == table[row - 1, column - 1, text] + ~same
        deleted = ~diagonal & (here == table[row - 1, column, text] + 1)
        row, column = row - (diagonal | deleted), column - ~deleted
        matched = diagonal & same
        starts[column[matched], text[matched]] = wanted_starts[row[matched], text[matched]]
    spaced = np.stack([starts.T * np.uint32(_SPACE), hyp.T], axis=2).reshape(len(references), -1)
    spaced = np.pad(spaced, ((0, 0), (0, 1)), constant_values=ord("\n"))
    return spaced[spaced > 0].astype("<u4").tobytes().decode("utf-32-le").split("\n")[:-1]


def _groups(sizes: Sequence[int]) -> Iterator[list[int]]:
    """Indices of about one size, as many as have their tables fit the processor's cache."""
    group: list[int] = []
    for index in sorted(range(len(sizes)), key=sizes.__getitem__):
        if group and (len(group) + 1) * (sizes[index] + 1) ** 2 > _MAX_CELLS:
            yield group
            group = []
        group.append(index)
    if group:
        yield group


def respace(references: Sequence[str], hypotheses: Sequence[str]) -> list[str]:
    """Each normalised hypothesis, spaced like its reference wherever their characters match."""
    respaced = list(hypotheses)
    for group in _groups(list(map(max, map(len, references), map(len, hypotheses)))):
        texts = _respace_together(
            [references[at] for at in group], [hypotheses[at] for at in group]
        )
        for at, text in zip(group, texts, strict=True):
            respaced[at] = text
    return respaced
