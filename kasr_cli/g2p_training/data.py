"""What a G2P model is trained on."""

import math
from collections.abc import Sequence
from pathlib import Path

from kasr_cli.g2p.description import Symbols
from kasr_cli.g2p.kinds import Target
from kasr_cli.g2p.spelling import MAX_LETTERS
from kasr_cli.g2p.table import Table, read_table
from kasr_cli.g2p_training.examples import Example, find_symbols, make_examples, text_examples
from kasr_cli.g2p_training.inflections import inflections
from kasr_cli.g2p_training.running_text import RunningText
from kasr_cli.utils.console import first_few, log
from kasr_cli.utils.errors import UserError
from kasr_cli.utils.stamps import digest


class TrainingData:
    """The tables, and for a model of junctures the words of running text."""

    def __init__(self, target: Target, train: Path, dev: Path, texts: Sequence[Path]) -> None:
        if texts and target is not Target.JUNCTURES:
            raise UserError("--text is for Korean, with target: junctures. Use --unlabeled.")
        self._path, self._dictionary = train, read_table(train)
        self.dev = _unseen(read_table(dev), self._dictionary, dev, train)
        self.table = self._dictionary
        if target is Target.JUNCTURES:
            self.table = self._dictionary | inflections(self._dictionary)
        self._target, self._text = target, RunningText(texts) if texts else None

    def symbols(self) -> Symbols:
        words = self._text.counts if self._text else ()
        return find_symbols(self.table, self._target, self._path, words)

    def digests(self, teachers: str = "", unlabeled: Sequence[str] = ()) -> dict[str, str]:
        """By the option that gave each input."""
        inputs = {"--train": digest(self.table.items()), "--dev": digest(self.dev.items())}
        inputs |= {"--teacher": teachers, "--unlabeled": digest(unlabeled)}
        return inputs | ({"--text": digest(self._text.sentences)} if self._text else {})

    def examples(self, symbols: Symbols) -> list[Example]:
        examples = _examples_of(self.table, symbols, self._path)
        if not self._text:
            return examples
        # The text outweighs the table: 수가 is a rare noun, and a common 수 with its particle.
        counts, from_text = self._text.counts, []
        with_variants = {x.word: x for x in examples if x.targets.sum(axis=1).max() > 1}
        # Nor is a generated form needed where the text has the word: 모질게 is no form of 모지다.
        examples = [x for x in examples if x.word in self._dictionary or x.word not in counts]
        for example in text_examples(self._text.junctures(self._dictionary), symbols):
            copies = max(1, round(math.log(counts.get(example.word, 1), 6)))
            from_text += [example] * (copies + (example.word in self._dictionary))
            # Where the table has two pronunciations, the text only ranks them, about two to one.
            both = with_variants.get(example.word)
            if both and (both.targets >= example.targets)[:-1].all():
                from_text += [both] * 2 * copies
        return examples + from_text


def _unseen(dev: Table, table: Table, dev_table: Path, train_table: Path) -> Table:
    unseen = {word: prons for word, prons in dev.items() if word not in table}
    if not unseen:
        raise UserError(f"Every word of {dev_table} is in {train_table}. Hold some out for dev.")
    if len(unseen) < len(dev):
        log.info(f"{len(dev) - len(unseen):,} dev words are in train too, and are not scored.")
    return unseen


def _examples_of(table: Table, symbols: Symbols, path: Path) -> list[Example]:
    examples = list(make_examples(table, symbols))
    if not examples:
        raise UserError(f"{path} has no word that a model of these {symbols.target} can learn.")
    if left_out := sorted(table.keys() - {example.word for example in examples}):
        log.warning(
            f"Left out of {path}, for letters or phones that do not fit the model, "
            f"or for more than {MAX_LETTERS} letters: {first_few(left_out)}."
        )
    return examples
