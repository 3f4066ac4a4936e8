"""ARPA files: writing an estimate, and scoring with anyone's."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from kasr_cli.lang.kinds import MAX_NGRAMS, TokenKind
from kasr_cli.lang.ngrams import START_ID, Estimate, Order
from kasr_cli.lang.units import UNKNOWN, WORD_START
from kasr_cli.text.hangul import VOWELS
from kasr_cli.utils.errors import UserError
from kasr_cli.utils.files import read_text, split_lines

START, END = "<s>", "</s>"
_MAX_BYTES = 1_000_000_000
_NEVER = -99  # the format's log10 of 0
_MAX_MARKERS = 0.1
_LN_10 = math.log(10)
_COUNT = re.compile(r"ngram\s+(\d{1,3})\s*=\s*(\d{1,15})")
# Only these part the fields. A word may hold any other space, such as U+00A0.
_FIELD = re.compile("[^ \t]+")


def arpa_lines(
    vocabulary: Sequence[str], orders: Sequence[Order], estimates: Sequence[Estimate]
) -> Iterator[str]:
    orders = [order for order in orders if order.is_kept.any()]
    yield "\\data\\"
    for length, order in enumerate(orders, start=1):
        yield f"ngram {length}={order.is_kept.sum()}"
    names = {0: ""}
    for length, (order, found) in enumerate(zip(orders, estimates, strict=False), start=1):
        yield f"\n\\{length}-grams:"
        kept = np.flatnonzero(order.is_kept)
        parts = zip(
            kept.tolist(), order.context[kept].tolist(), order.token[kept].tolist(), strict=True
        )
        names = {at: f"{names[first]} {vocabulary[last]}".lstrip(" ") for at, first, last in parts}
        scores = np.log10(found.probability[kept])
        if length == 1:
            scores[START_ID] = _NEVER
        backoffs = estimates[length].backoff[kept] if length < len(orders) else np.ones(len(kept))
        for name, score, backoff in zip(names.values(), scores, np.log10(backoffs), strict=True):
            yield f"{score:.5f}\t{name}\t{backoff:.5f}" if backoff else f"{score:.5f}\t{name}"
    yield "\n\\end\\"


class NgramModel:
    """A context is the text of its tokens, with a space after each. Scores are natural logs."""

    def __init__(self, path: Path, max_ngrams: int = MAX_NGRAMS) -> None:
        self._scores: dict[str, float] = {}
        self._backoffs: dict[str, float] = {}
        self.vocabulary: dict[str, float] = {}
        self.order = 0
        self._read(path, max_ngrams)
        if not self.vocabulary:
            raise UserError(f"{path} has no 1-grams. Make it again with kasr lm.")
        self.start = f"{START} " if self.order > 1 and f"{START} " in self._scores else ""
        self.vocabulary.pop(START, None)
        # A closed vocabulary has no <unk>. An OOV token is then as rare as its rarest token.
        self._scores.setdefault(f"{UNKNOWN} ", min(self.vocabulary.values(), default=0))

    @property
    def tokens(self) -> list[str]:
        """Without <unk> and the like."""
        return [token for token in self.vocabulary if not re.fullmatch("<.+>|#\\d+", token)]

    @property
    def kind(self) -> TokenKind:
        """An ARPA file does not say what its tokens are, but they show it."""
        longer = [token for token in self.tokens if len(token) > 1]
        if any(token.startswith(WORD_START) for token in longer):
            return TokenKind.BPE
        # A few may be another tool's markers, such as [unk].
        if len(longer) > _MAX_MARKERS * len(self.tokens):
            return TokenKind.WORD
        return TokenKind.JAMO if self.vocabulary.keys() & set(VOWELS) else TokenKind.SYLLABLE

    def _read(self, path: Path, max_ngrams: int) -> None:
        if path.stat().st_size > _MAX_BYTES:
            raise UserError(f"{path} is over the limit of 1 GB for a language model. Prune it.")
        head, found, text = read_text(path).partition("\\data\\")
        if not found:
            raise UserError(f"{path} is no ARPA file: it lacks \\data\\. kasr lm makes one.")
        length, stated = 0, 0
        for number, line in enumerate(split_lines(text), start=head.count("\n") + 1):
            if not (fields := _FIELD.findall(line)):
                continue
            if fields[0] == "\\end\\":
                self.order = length  # A header may announce orders that pruning has emptied.
                return
            if fields[0][0] == "\\":
                length += 1
                if length > self.order or not re.fullmatch(rf"\\{length}-grams:?", fields[0]):
                    raise UserError(
                        f"{path}:{number}: {line[:60]} is out of order, or the header has no "
                        f"`ngram {length}=COUNT`. Make the file again."
                    )
            elif length:
                try:
                    self._add(fields, length)
                except ValueError:
                    raise UserError(
                        f"{path}:{number}: this is no score and {length}-gram: {line[:60]}"
                    ) from None
            else:
                self.order += 1
                if not (count := _COUNT.fullmatch(line.strip())) or int(count[1]) != self.order:
                    raise UserError(
                        f"{path}:{number}: this line of the ARPA header should be "
                        f"`ngram {self.order}=COUNT`, not {line[:60]}"
                    )
                stated += int(count[2])
            if (size := max(stated, len(self._scores))) > max_ngrams:
                raise UserError(
                    f"{path} has {size:,} n-grams or more, and the limit is {max_ngrams:,}. "
                    "Prune it."
                )
        raise UserError(f"{path} is cut off: it lacks \\end\\. Copy it again.")

    def _add(self, fields: list[str], length: int) -> None:
        score, name = float(fields[0]) * _LN_10, " ".join(fields[1 : length + 1]) + " "
        if not 0 < len(fields) - length <= 2 or math.isnan(score):
            raise ValueError
        self._scores[name] = score = max(score, _NEVER * _LN_10)
        # SRILM lists markers that it never predicts.
        if length == 1 and score > _NEVER * _LN_10:
            self.vocabulary[fields[1]] = score
        if len(fields) == length + 2 and length < self.order:
            if not (backoff := float(fields[-1])) < math.inf:
                raise ValueError
            self._backoffs[name] = max(backoff, _NEVER) * _LN_10

    def clean_lines(self) -> Iterator[str]:
        """The model in the strictest form of the format, whatever its file was like."""
        by_length = defaultdict(list)
        for name, score in ({f"{START} ": _NEVER, f"{END} ": 0} | self._scores).items():
            backoff = f"\t{self._backoffs[name] / _LN_10}" if name in self._backoffs else ""
            by_length[name.count(" ")].append(f"{score / _LN_10}\t{name[:-1]}{backoff}")
        lengths = range(1, max(by_length) + 1)
        yield from ["\\data\\", *(f"ngram {n}={len(by_length[n])}" for n in lengths)]
        for length in lengths:
            yield from [f"\n\\{length}-grams:", *by_length[length]]
        yield "\n\\end\\"

    def score(self, context: str, token: str) -> tuple[float, str]:
        """The token's log-probability, and as much of the new context as the model can use."""
        ending, total = f"{token if token in self.vocabulary else UNKNOWN} ", 0.0
        while (score := self._scores.get(context + ending)) is None:
            total += self._backoffs.get(context, 0)
            context = context[context.index(" ") + 1 :]
        context += ending
        if context.count(" ") == self.order:
            context = context[context.index(" ") + 1 :]
        return total + score, context

    def sentence_score(self, tokens: Sequence[str]) -> float:
        context, total = self.start, 0.0
        for token in (*tokens, END):
            score, context = self.score(context, token)
            total += score
        return total
