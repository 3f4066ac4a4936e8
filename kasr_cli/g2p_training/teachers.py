"""The teacher ensemble: it labels words, and gives token probabilities."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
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
from kasr_cli.models.device import choose_dtype, training_device
from kasr_cli.utils.console import log, progress
from kasr_cli.utils.errors import UserError
from kasr_cli.utils.files import atomic_file, content_hash
from kasr_cli.utils.stamps import digest

_WORDS_A_FILE = 20_000


class Teachers:
    def __init__(self, folders: Sequence[Path], config: G2pConfig, cache: Path) -> None:
        self.symbols = shared_symbols(folders)
        if self.symbols.target is not config.target:
            raise UserError(
                f"{folders[0]} writes {self.symbols.target}, and the student's target is "
                f"{config.target}. Set target to {self.symbols.target}."
            )
        device = training_device(config.training.device)
        dtype = choose_dtype(config.training.precision, device)
        networks = [as_network(load_model(folder).to(device), dtype) for folder in folders]
        self._converter = Converter(ensemble(networks), self.symbols)
        self._beam, self._cache = config.distillation.beam, cache
        self.identity = digest(sorted(str(content_hash(folder / WEIGHTS)) for folder in folders))

    def _cached(self, ending: str, key: Iterable[object], write: Callable[[Path], None]) -> Path:
        """The ensemble's outputs are computed once, a part at a time, for any student."""
        path = self._cache / f"{digest([self.identity, *key])[:16]}.{ending}"
        self._cache.mkdir(parents=True, exist_ok=True)
        with FileLock(self._cache / ".lock"):
            if not path.exists():
                with atomic_file(path) as draft:
                    write(draft)
        return path

    def label(self, words: Sequence[str]) -> Table:
        """Their pronunciations."""
        ordered = sorted(words, key=lambda word: (len(word), word))
        table: Table = {}
        log.info(f"The ensemble labels {len(words):,} words, into {self._cache}")
        with progress("Labelling", len(words)) as advance:
            for start in range(0, len(words), _WORDS_A_FILE):
                part = ordered[start : start + _WORDS_A_FILE]
                path = self._cached("tsv", [self._beam, *part], partial(self._write_labels, part))
                table |= read_table(path)
                advance(len(part))
        return table

    def _write_labels(self, words: Sequence[str], path: Path) -> None:
        prons = self._converter.pronounce(words, self._beam)
        path.write_text(format_table({word: [prons[word]] for word in words}), "utf-8")

    def add_teacher_probs(self, examples: Sequence[Example], weight: float) -> list[Example]:
        """The examples, with the ensemble's probabilities under teacher forcing."""
        # Sorted, so that a batch needs little padding.
        ordered = sorted(examples, key=lambda example: len(example.decoder_inputs))
        taught = []
        with progress("Asking the teachers", len(examples)) as advance:
            for start in range(0, len(ordered), _WORDS_A_FILE):
                part = ordered[start : start + _WORDS_A_FILE]
                key = [(one.letters.tobytes(), one.decoder_inputs.tobytes()) for one in part]
                probs = np.load(self._cached("npy", key, partial(self._write_probs, part)))
                ends = np.cumsum([len(one.decoder_inputs) for one in part])
                for example, own in zip(part, np.split(probs, ends[:-1]), strict=True):
                    taught.append(example._replace(teacher_probs=own, weight=weight))
                advance(len(part))
        return taught

    def add_last_junctures(self, examples: Sequence[Example]) -> list[Example]:
        """Whether a word tenses the next does not show in its own pronunciation."""
        taught = self.add_teacher_probs(examples, 0)
        for example in taught:
            assert example.teacher_probs is not None
            example.targets[-1, example.teacher_probs[-1].argmax()] = True
        return [example._replace(teacher_probs=None) for example in taught]

    def _write_probs(self, examples: Sequence[Example], path: Path) -> None:
        """[all the examples' steps, labels]"""
        rows = {}
        for indices in batches_of_one_length([len(example.word) for example in examples]):
            batch = [examples[at] for at in indices]
            decode = self._converter.network(np.stack([example.letters for example in batch]))
            probs = decode(np.arange(len(batch)), padded([one.decoder_inputs for one in batch]))
            for at, row in zip(indices, probs.astype(np.float16), strict=True):
                rows[at] = row[: len(examples[at].decoder_inputs)]
        with path.open("wb") as file:
            np.save(file, np.concatenate([rows[at] for at in range(len(examples))]))
