"""A trained G2P model or an ensemble, and its beam search over many words at once."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from kasr_cli.g2p.consonants import Juncture
from kasr_cli.g2p.description import Symbols
from kasr_cli.g2p.kinds import DEFAULT_BEAM, Target
from kasr_cli.g2p.korean import pronounce
from kasr_cli.g2p.spelling import LetterEncoder
from kasr_cli.g2p.table import Pronunciation

END = 0
"""The label that ends a pronunciation. It is also the decoder's first input."""

Decoder = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""Goes on from some of its rows, [rows], with their next inputs, [rows, steps].

It gives probabilities, [rows, steps, labels]. An input is the previous phone, or for a model of
junctures the choices at that place.
"""

Network = Callable[[np.ndarray], Decoder]
"""Reads words of one length, [words, letters, features]. Its decoder has a row for each."""

# A hypothesis this far behind its word's leader, in nats, is dropped. Most words need one or two.
MARGIN = 5.0

_BATCH_LETTERS = 2000
# Where a table accepts two sounds, as in 검열, a model learns to give the rarer a half or less.
_RIVAL_PROBABILITY = 0.1
# Room for a spelled-out acronym: W alone has seven phones.
_MAX_PHONES_A_LETTER, _SPARE_PHONES = 3, 12


def ensemble(networks: Sequence[Network]) -> Network:
    """Averages the members' probabilities at every step."""

    def read(letters: np.ndarray) -> Decoder:
        decoders = [network(letters) for network in networks]
        return lambda rows, decoder_inputs: np.mean(
            [decode(rows, decoder_inputs) for decode in decoders], axis=0
        )

    return read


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


def batches_of_one_length(lengths: Sequence[int]) -> Iterator[list[int]]:
    """Indices. Words of one length need no padding, so no word changes another's result."""
    groups = defaultdict(list)
    for at, length in enumerate(lengths):
        groups[length].append(at)
    for length, group in groups.items():
        size = _BATCH_LETTERS // length
        yield from (group[start : start + size] for start in range(0, len(group), size))


class Converter:
    def __init__(self, network: Network, symbols: Symbols) -> None:
        self.network, self.symbols = network, symbols
        self.letter_encoder = LetterEncoder(symbols.letters, symbols.target)

    def _readable(self, words: Iterable[str]) -> list[str]:
        return list(filter(self.letter_encoder.can_read, dict.fromkeys(words)))

    def _read(self, readable: Sequence[str]) -> Iterator[tuple[list[str], Decoder]]:
        for indices in batches_of_one_length(list(map(len, readable))):
            batch = [readable[at] for at in indices]
            yield batch, self.network(np.array(list(map(self.letter_encoder.rows, batch))))

    def junctures(self, words: Iterable[str]) -> dict[str, list[list[Juncture]]]:
        """For each word that it can read, the likeliest junctures and then any close rivals."""
        chosen, kinds, undecided = {}, list(Juncture), {}
        for word in self._readable(words):
            bits = self.letter_encoder.choice_bits(word)
            if sum(map(int.bit_count, bits)) > len(bits):
                undecided[word] = bits
            else:  # The rules leave nothing open, as in over a quarter of words.
                chosen[word] = [[kinds[one.bit_length() - 1] for one in bits]]
        for batch, decode in self._read(list(undecided)):
            choices = np.array([undecided[word] for word in batch])
            probabilities = decode(np.arange(len(batch)), choices)
            best = probabilities.argmax(axis=2)
            for word, row in zip(batch, best.tolist(), strict=True):
                chosen[word] = [[kinds[kind] for kind in row]]
            np.put_along_axis(probabilities, best[..., None], 0, axis=2)
            for row, at, kind in np.argwhere(probabilities > _RIVAL_PROBABILITY).tolist():
                first = chosen[batch[row]][0]
                chosen[batch[row]].append([*first[:at], kinds[kind], *first[at + 1 :]])
        return chosen

    def pronounce(self, words: Iterable[str], beam: int = DEFAULT_BEAM) -> dict[str, Pronunciation]:
        """For words in lower case. One that is too long, or has unknown letters, is left out."""
        if self.symbols.target is Target.JUNCTURES:
            return {
                word: ("".join(map(str, pronounce([word], junctures[:-1]))),)
                for word, (junctures, *_) in self.junctures(words).items()
            }
        prons = {}
        for batch, decode in self._read(self._readable(words)):
            longest = _MAX_PHONES_A_LETTER * len(batch[0]) + _SPARE_PHONES
            found = beam_search(decode, len(batch), beam, longest)
            for word, labels in zip(batch, found, strict=True):
                prons[word] = tuple(self.symbols.phones[label - 1] for label in labels)
        return prons
