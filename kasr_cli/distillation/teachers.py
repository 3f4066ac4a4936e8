"""The ensemble at work: it labels words, and gives its probabilities for every token."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from filelock import FileLock

from kasr_cli.console import log, progress
from kasr_cli.distillation.config import G2pConfig
from kasr_cli.distillation.course import padded
from kasr_cli.distillation.folder import as_network, load_model
from kasr_cli.distillation.lessons import Lesson
from kasr_cli.errors import UserError
from kasr_cli.files import content_hash, write_text
from kasr_cli.g2p.converter import Converter, batches_of_one_length
from kasr_cli.g2p.description import WEIGHTS, shared_symbols
from kasr_cli.g2p.network import ensemble
from kasr_cli.g2p.table import Table, format_table, read_table
from kasr_cli.models.device import choose_device, choose_dtype
from kasr_cli.stamps import digest

_WORDS_A_FILE = 20_000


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
                        said = self._converter.pronounce(part, self._beam)
                        write_text(path, format_table({word: [said[word]] for word in part}))
                table |= read_table(path)
                advance(len(part))
        return table

    def teach(self, lessons: Sequence[Lesson], weight: float) -> list[Lesson]:
        """The lessons, with the ensemble's probabilities under teacher forcing."""
        taught = list(lessons)
        # Sorted, so that a batch needs little padding.
        taught.sort(key=lambda lesson: len(lesson.cues))
        with progress("Asking the teachers", len(lessons)) as advance:
            for indices in batches_of_one_length([len(lesson.word) for lesson in taught]):
                batch = [taught[at] for at in indices]
                decode = self._converter.network(np.stack([lesson.letters for lesson in batch]))
                found = decode(np.arange(len(batch)), padded([lesson.cues for lesson in batch]))
                for at, lesson, row in zip(indices, batch, found.astype(np.float16), strict=True):
                    taught[at] = lesson._replace(taught=row[: len(lesson.cues)], weight=weight)
                advance(len(batch))
        return taught
