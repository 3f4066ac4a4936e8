"""A back-off n-gram model in arrays: scoring with it, and its binary file, which opens at once."""

import io
import re
import zipfile
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from kasr_cli.lang.kinds import TokenKind
from kasr_cli.lang.units import UNKNOWN, WORD_START
from kasr_cli.text.hangul import VOWELS
from kasr_cli.utils.errors import UserError, check_format

FORMAT = 1
BINARY_SUFFIX, BINARY_MAGIC = ".npz", b"PK\x03\x04"
START, END = "<s>", "</s>"
NEVER = -99 * np.log(10)  # the ARPA format's log of 0
ROOT = 0
_MAX_MARKERS = 0.1
# A binary file's scores are rounded to this, in nats. Each then fits a byte.
_STEP = 0.25


@dataclass(frozen=True, eq=False)
class Ngrams:
    """A trie. Entry 0 is its root, and the others are sorted by length, context and token.

    Every symbol has a unigram, so that of symbol i is entry i + 1. Scores are natural logs.
    """

    symbols: Sequence[str]
    token: np.ndarray  # its last
    followers: np.ndarray  # how many n-grams have it as their context
    log_prob: np.ndarray
    backoff: np.ndarray
    credit: str = ""  # what its texts' licences ask to be passed on

    def __len__(self) -> int:
        return len(self.token) - 1

    @cached_property
    def first_follower(self) -> np.ndarray:
        """One more than there are entries, so that the next one ends each entry's followers."""
        firsts = np.ones(len(self.token) + 1, np.int32)
        firsts[1:] = self.followers
        return np.cumsum(firsts, out=firsts)

    @cached_property
    def context(self) -> np.ndarray:
        """Each without its last token."""
        entries = np.arange(len(self.token), dtype=np.int32)
        return np.concatenate([entries[:1], entries.repeat(self.followers)])

    @cached_property
    def lengths(self) -> list[slice]:
        """The unigrams, the bigrams and so on."""
        spans, start = [], 1
        while start < len(self.token):
            spans.append(slice(start, start := int(self.first_follower[start])))
        return spans

    @cached_property
    def shorter(self) -> np.ndarray:
        """What each backs off to: its longest proper ending that the model has."""
        size, shorter = len(self.symbols), np.zeros(len(self.token), np.int32)
        keys = self.context[1:].astype(np.int64) * size + self.token[1:]
        for span in self.lengths[1:]:
            waiting = np.arange(span.start, span.stop)
            contexts = shorter[self.context[span]]
            while len(waiting):
                wanted = contexts.astype(np.int64) * size + self.token[waiting]
                at = np.searchsorted(keys[: span.start], wanted)
                shorter[waiting], missing = at + 1, keys[at] != wanted
                waiting, contexts = waiting[missing], shorter[contexts[missing]]
        return shorter


def join_orders(symbols: Sequence[str], *orders: Sequence[np.ndarray]) -> Ngrams:
    """From each order's sorted contexts, tokens, log-probabilities and back-off weights.

    A context is a place in the order below.
    """
    sizes = [1, *(len(order[0]) for order in orders)]
    counts = [np.bincount(x[0], minlength=n) for x, n in zip(orders, sizes, strict=False)]
    followers = np.concatenate([*counts, np.zeros(sizes[-1], int)])
    token, log_prob, backoff = (np.concatenate([[0], *(x[at] for x in orders)]) for at in (1, 2, 3))
    return Ngrams(list(symbols), token.astype(np.int32), followers, log_prob, backoff)


def _narrowed(values: np.ndarray) -> np.ndarray:
    fitting = np.result_type(*map(np.min_scalar_type, (int(values.min()), int(values.max()))))
    return values.astype(fitting)


def binary_bytes(ngrams: Ngrams) -> bytes:
    """A zip of NumPy arrays, with no date in it, so that the same model gives the same bytes."""
    is_listed = ngrams.log_prob > NEVER / 2
    arrays = {
        "format": np.array(FORMAT),
        "symbols": np.frombuffer("\n".join(ngrams.symbols).encode(), np.uint8),
        "credit": np.frombuffer(ngrams.credit.encode(), np.uint8),
        "never": np.flatnonzero(~is_listed),  # apart, so that the rest fit a byte
        "token": _narrowed(ngrams.token),
        "followers": _narrowed(ngrams.followers),
        "cost": _narrowed(np.round(-ngrams.log_prob * is_listed / _STEP)),
        "backoff_cost": _narrowed(np.round(-ngrams.backoff / _STEP)),
    }
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, values in arrays.items():
            np.save(member := io.BytesIO(), values)
            entry = zipfile.ZipInfo(f"{name}.npy")
            archive.writestr(entry, member.getvalue(), zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def read_binary(path: Path) -> Ngrams:
    try:
        with np.load(path) as file:
            check_format(path, int(file["format"]), FORMAT)
            log_prob, backoff = (file[x] * np.float32(-_STEP) for x in ("cost", "backoff_cost"))
            log_prob[file["never"]] = NEVER
            symbols, credit = (file[x].tobytes().decode() for x in ("symbols", "credit"))
            trie = file["token"], file["followers"], log_prob, backoff
            return Ngrams(symbols.split("\n"), *trie, credit)
    except (UserError, PermissionError):
        raise
    except Exception:  # Damaged bytes can fail zipfile and NumPy in any way.
        raise UserError(f"{path} is damaged, or is no language model. kasr lm makes one.") from None


class NgramModel:
    """Scores token by token. A context is an entry of the trie."""

    def __init__(self, ngrams: Ngrams) -> None:
        self.ngrams = ngrams
        unigrams = zip(
            ngrams.symbols, ngrams.log_prob[1 : len(ngrams.symbols) + 1].tolist(), strict=True
        )
        # SRILM lists markers that it never predicts.
        self.vocabulary = {x: score for x, score in unigrams if score > NEVER / 2 and x != START}
        self.ids = {symbol: at for at, symbol in enumerate(ngrams.symbols)}
        # Python reads a memoryview's items several times as fast as an array's.
        self._token, self._first = ngrams.token.data, ngrams.first_follower.data
        self._log_prob, self._backoff = ngrams.log_prob.data, ngrams.backoff.data
        # `Ngrams.shorter`, found for an entry when it is first met, since most never are.
        self._shorter = np.zeros(len(ngrams.token), np.int32).data
        self._unknown = self.ids[UNKNOWN]
        self.start = self.step(ROOT, self.ids[START])[1]

    @property
    def tokens(self) -> list[str]:
        """Without <unk> and the like."""
        return [token for token in self.vocabulary if not re.fullmatch("<.+>|#\\d+", token)]

    @property
    def kind(self) -> TokenKind:
        """A file does not say what its tokens are, but they show it."""
        longer = [token for token in self.tokens if len(token) > 1]
        if any(token.startswith(WORD_START) for token in longer):
            return TokenKind.BPE
        # A few may be another tool's markers, such as [unk].
        if len(longer) > _MAX_MARKERS * len(self.tokens):
            return TokenKind.WORD
        return TokenKind.JAMO if self.vocabulary.keys() & set(VOWELS) else TokenKind.SYLLABLE

    def id_of(self, token: str) -> int:
        return self.ids[token] if token in self.vocabulary else self._unknown

    def step(self, context: int, token: int) -> tuple[float, int]:
        """The token's log-probability, and as much of the new context as the model can use."""
        tokens, first, shorter, total = self._token, self._first, self._shorter, 0.0
        while True:
            end = first[context + 1]
            if (found := bisect_left(tokens, token, first[context], end)) < end and (
                tokens[found] == token
            ):
                break
            total += self._backoff[context]
            context = shorter[context]
        if context and not shorter[found]:
            shorter[found] = self.step(shorter[context], token)[1]
        is_context = first[found] < first[found + 1] or self._backoff[found]
        return total + self._log_prob[found], found if is_context else shorter[found]

    def score(self, context: int, token: str) -> tuple[float, int]:
        return self.step(context, self.id_of(token))

    def token_scores(self, tokens: Sequence[str]) -> list[float]:
        """Of a sentence's tokens and its end."""
        context, scores = self.start, []
        for token in (*tokens, END):
            score, context = self.score(context, token)
            scores.append(score)
        return scores

    def sentence_score(self, tokens: Sequence[str]) -> float:
        return sum(self.token_scores(tokens))
