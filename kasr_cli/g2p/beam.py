"""Beam search for many words at once."""

import numpy as np

from kasr_cli.g2p.network import END, Decoder

# A hypothesis this far behind its word's leader, in nats, is dropped. Most words need one or two.
MARGIN = 5.0


def beam_search(
    decode: Decoder, words: int, beam: int, longest: int, margin: float = MARGIN
) -> list[list[int]]:
    """Each word's likeliest labels: from 1 to `longest` of them."""
    # All words' hypotheses are rows of one table, which shrinks as they end.
    owners = rows = np.arange(words)
    scores, texts = np.zeros(words), np.full((words, 1), END)
    best_scores, best = np.full(words, -np.inf), [[END]] * words
    for step in range(longest + 1):
        probabilities = decode(rows, texts[:, -1:])[:, 0]
        longer = scores[:, None] + np.log(probabilities.astype(float) + 1e-30)
        if step == 0:
            longer[:, END] = -np.inf
        elif step == longest:
            longer[:, END + 1 :] = -np.inf
        rows, labels = _best_cells(longer, owners, words, beam, margin)
        scores, owners = longer[rows, labels], owners[rows]
        for at in np.flatnonzero(labels == END):
            if scores[at] > best_scores[owners[at]]:
                best_scores[owners[at]], best[owners[at]] = scores[at], texts[rows[at]].tolist()
        # A score only falls as its text grows.
        alive = (labels != END) & (scores > best_scores[owners])
        if not alive.any():
            break
        rows, owners, scores = rows[alive], owners[alive], scores[alive]
        texts = np.column_stack([texts[rows], labels[alive]])
    return [text[1:] for text in best]


def _best_cells(
    scores: np.ndarray, owners: np.ndarray, words: int, beam: int, margin: float
) -> tuple[np.ndarray, np.ndarray]:
    """The rows and columns of at most `beam` cells for each word."""
    leaders = np.full(words, -np.inf)
    np.maximum.at(leaders, owners, scores.max(axis=1))
    rows, columns = np.nonzero(scores > leaders[owners, None] - margin)
    order = np.lexsort((-scores[rows, columns], owners[rows]))
    in_order = owners[rows[order]]
    kept = order[np.arange(len(order)) - np.searchsorted(in_order, in_order) < beam]
    return rows[kept], columns[kept]
