"""A trained G2P model or an ensemble, ready to pronounce words."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from kasr_cli.g2p.beam import beam_search
from kasr_cli.g2p.consonants import Juncture
from kasr_cli.g2p.description import Symbols
from kasr_cli.g2p.kinds import DEFAULT_BEAM, Target
from kasr_cli.g2p.korean import pronounce
from kasr_cli.g2p.network import Decoder, Network
from kasr_cli.g2p.spelling import Speller, choice_bits
from kasr_cli.g2p.table import Pronunciation

_BATCH_LETTERS = 2000
# Where a table accepts two sounds, as in 검열, a model learns to give each a half.
_RIVAL_PROBABILITY = 0.25
# Room for a spelled-out acronym: W alone has seven phones.
_MOST_PHONES_A_LETTER, _SPARE_PHONES = 3, 12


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
        self.speller = Speller(symbols.letters, symbols.target)

    def _read(self, words: Iterable[str]) -> Iterator[tuple[list[str], Decoder]]:
        readable = list(filter(self.speller.can_read, dict.fromkeys(words)))
        for indices in batches_of_one_length(list(map(len, readable))):
            batch = [readable[at] for at in indices]
            yield batch, self.network(np.stack(list(map(self.speller, batch))))

    def junctures(self, words: Iterable[str]) -> dict[str, list[list[Juncture]]]:
        """For each word that it can read, the likeliest junctures and then any close rivals."""
        chosen, kinds = {}, list(Juncture)
        for batch, decode in self._read(words):
            choices = np.array(list(map(choice_bits, batch)))
            probabilities = decode(np.arange(len(batch)), choices)[:, :-1]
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
                word: ("".join(map(str, pronounce([word], junctures))),)
                for word, (junctures, *_) in self.junctures(words).items()
            }
        said = {}
        for batch, decode in self._read(words):
            longest = _MOST_PHONES_A_LETTER * len(batch[0]) + _SPARE_PHONES
            found = beam_search(decode, len(batch), beam, longest)
            for word, labels in zip(batch, found, strict=True):
                said[word] = tuple(self.symbols.phones[label - 1] for label in labels)
        return said
