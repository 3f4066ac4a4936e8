"""The teacher ensemble: it chooses and labels unlabeled words, and gives token probabilities."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from filelock import FileLock

from kasr_cli.g2p.converter import Converter, batches_of_one_length, ensemble
from kasr_cli.g2p.description import WEIGHTS, shared_symbols
from kasr_cli.g2p.table import Table, format_table, read_table
from kasr_cli.g2p_training.config import G2pConfig
from kasr_cli.g2p_training.examples import Example
from kasr_cli.g2p_training.folder import as_network, load_model
from kasr_cli.g2p_training.task import padded
from kasr_cli.models.device import choose_device, choose_dtype
from kasr_cli.utils.console import log, progress
from kasr_cli.utils.errors import UserError
from kasr_cli.utils.files import content_hash, write_text
from kasr_cli.utils.stamps import digest

_WORDS_A_FILE = 20_000

_ORDERS = (1, 2, 3)


class Teachers:
    def __init__(self, folders: Sequence[Path], config: G2pConfig, cache: Path) -> None:
        self.symbols = shared_symbols(folders)
        if self.symbols.target is not config.target:
            raise UserError(
                f"{folders[0]} writes {self.symbols.target}, and the student's target is "
                f"{config.target}. Set target to {self.symbols.target}."
            )
        device = choose_device(config.training.device)
        dtype = choose_dtype(config.training.precision, device)
        networks = [as_network(load_model(folder).to(device), dtype) for folder in folders]
        self._converter = Converter(ensemble(networks), self.symbols)
        self._beam, self._cache = config.distillation.beam, cache
        self.identity = digest(sorted(str(content_hash(folder / WEIGHTS)) for folder in folders))

    def label(self, words: Sequence[str]) -> Table:
        """Their pronunciations. They are kept in the cache, a part at a time, for any student."""
        ordered = sorted(words, key=lambda word: (len(word), word))
        table: Table = {}
        self._cache.mkdir(parents=True, exist_ok=True)
        log.info(f"The ensemble labels {len(words):,} words, into {self._cache}")
        with progress("Labelling", len(words)) as advance:
            for start in range(0, len(words), _WORDS_A_FILE):
                part = ordered[start : start + _WORDS_A_FILE]
                path = self._cache / f"{digest([self.identity, self._beam, *part])[:16]}.tsv"
                with FileLock(self._cache / ".lock"):
                    if not path.exists():
                        prons = self._converter.pronounce(part, self._beam)
                        write_text(path, format_table({word: [prons[word]] for word in part}))
                table |= read_table(path)
                advance(len(part))
        return table

    def add_teacher_probs(self, examples: Sequence[Example], weight: float) -> list[Example]:
        """The examples, with the ensemble's probabilities under teacher forcing."""
        teacher_probs = list(examples)
        # Sorted, so that a batch needs little padding.
        teacher_probs.sort(key=lambda example: len(example.decoder_inputs))
        with progress("Asking the teachers", len(examples)) as advance:
            for indices in batches_of_one_length([len(example.word) for example in teacher_probs]):
                batch = [teacher_probs[at] for at in indices]
                decode = self._converter.network(np.stack([example.letters for example in batch]))
                found = decode(
                    np.arange(len(batch)), padded([example.decoder_inputs for example in batch])
                )
                for at, example, row in zip(indices, batch, found.astype(np.float16), strict=True):
                    teacher_probs[at] = example._replace(
                        teacher_probs=row[: len(example.decoder_inputs)], weight=weight
                    )
                advance(len(batch))
        return teacher_probs


def _grams(word: str, order: int) -> list[str]:
    """Spaces mark the word's ends."""
    text = word if order == 1 else f" {word} "
    return [text[at : at + order] for at in range(len(text) - order + 1)]


def most_similar(candidates: Iterable[str], known: Iterable[str], count: int) -> list[str]:
    """By the mean log probability of a word's 1-, 2- and 3-grams among the known words'."""
    known = list(known)
    counts = [Counter(gram for word in known for gram in _grams(word, n)) for n in _ORDERS]

    def likeness(word: str) -> float:
        # An order's total is the same for every word, so counts rank as probabilities do.
        total = 0.0
        for order, seen in zip(_ORDERS, counts, strict=True):
            grams = _grams(word, order)
            total += sum(math.log1p(seen[gram]) for gram in grams) / len(grams)
        return total

    return sorted(candidates, key=lambda word: (-likeness(word), word))[:count]
