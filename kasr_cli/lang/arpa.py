"""ARPA files: writing a model, and reading anyone's."""

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np

from kasr_cli.lang.kinds import MAX_NGRAMS
from kasr_cli.lang.ngram_model import (
    BINARY_MAGIC,
    BINARY_SUFFIX,
    END,
    NEVER,
    START,
    NgramModel,
    Ngrams,
    binary_bytes,
    join_orders,
    read_binary,
)
from kasr_cli.lang.units import UNKNOWN
from kasr_cli.utils.errors import UserError
from kasr_cli.utils.files import begins_with, read_text, split_lines, write_text

_MAX_BYTES = 1_000_000_000
_LN_10 = math.log(10)
_COUNT = re.compile(r"ngram\s+(\d{1,3})\s*=\s*(\d{1,15})")
# Only these part the fields. A word may hold any other space, such as U+00A0.
_FIELD = re.compile("[^ \t]+")
_CREDIT = "# credit: "  # other tools skip such lines before the header
_Entries = dict[str, tuple[float, float]]
"""One order's log-probabilities and back-off weights, by their tokens with spaces between."""


def arpa_lines(ngrams: Ngrams) -> Iterator[str]:
    """In the strictest form of the format."""
    yield "\\data\\"
    for length, span in enumerate(ngrams.lengths, start=1):
        yield f"ngram {length}={span.stop - span.start}"
    names, first = [""], 0
    for length, span in enumerate(ngrams.lengths, start=1):
        yield f"\n\\{length}-grams:"
        parts = zip(
            (ngrams.context[span] - first).tolist(), ngrams.token[span].tolist(), strict=True
        )
        names = [f"{names[context]} {ngrams.symbols[last]}".lstrip(" ") for context, last in parts]
        first = span.start
        scores, backoffs = ((x[span] / _LN_10).tolist() for x in (ngrams.log_prob, ngrams.backoff))
        for name, score, backoff in zip(names, scores, backoffs, strict=True):
            yield f"{score:.5f}\t{name}\t{backoff:.5f}" if backoff else f"{score:.5f}\t{name}"
    yield "\n\\end\\"


def write_lm(ngrams: Ngrams, path: Path) -> None:
    """The name chooses the format."""
    if path.suffix == BINARY_SUFFIX:
        path.write_bytes(binary_bytes(ngrams))
    else:
        credit = (_CREDIT + line for line in ngrams.credit.splitlines())
        write_text(path, "\n".join(chain(credit, arpa_lines(ngrams))) + "\n")


def open_lm(path: Path, max_ngrams: int = MAX_NGRAMS) -> NgramModel:
    """An ARPA file, or kasr's binary one."""
    if path.stat().st_size > _MAX_BYTES:
        raise UserError(f"{path} is over the limit of 1 GB for a language model. Prune it.")
    if path.is_file() and begins_with(path, BINARY_MAGIC):  # A pipe can be read only once.
        _check_size(path, len(ngrams := read_binary(path)), max_ngrams)
        return NgramModel(ngrams)
    head, found, text = read_text(path).partition("\\data\\")
    if not found:
        raise UserError(f"{path} is no ARPA file: it lacks \\data\\. kasr lm makes one.")
    orders = _read_orders(path, enumerate(split_lines(text), head.count("\n") + 1), max_ngrams)
    credit = (f"{x.removeprefix(_CREDIT)}\n" for x in split_lines(head) if x.startswith(_CREDIT))
    unigrams = orders[0] if orders else {}
    if not (scores := [score for score, _ in unigrams.values() if score > NEVER]):
        raise UserError(f"{path} has no 1-grams. Make it again with kasr lm.")
    # A closed vocabulary has no <unk>. An OOV token is then as rare as its rarest token.
    unigrams.setdefault(UNKNOWN, (min(scores), 0))
    for marker in (START, END):
        unigrams.setdefault(marker, (NEVER, 0))
    return NgramModel(replace(_as_trie(orders), credit="".join(credit)))


def _check_size(path: Path, size: int, most: int) -> None:
    if size > most:
        raise UserError(
            f"{path} has {size:,} n-grams or more, and the limit is {most:,}. Prune it."
        )


def _as_trie(orders: list[_Entries]) -> Ngrams:
    """An n-gram whose context the file lacks could never be reached, and is left out."""
    ids = {symbol: at for at, symbol in enumerate(orders[0])}
    places, arrays = {"": 0}, []
    for entries in orders:
        parts = (name.rpartition(" ") for name in entries)
        pairs = np.array([(places.get(x, -1), ids.get(last, -1)) for x, _, last in parts], int)
        contexts, tokens = pairs.reshape(-1, 2).T
        kept = np.flatnonzero((contexts >= 0) & (tokens >= 0))
        kept = kept[np.lexsort((tokens[kept], contexts[kept]))]
        scores, backoffs = np.array(list(entries.values())).reshape(-1, 2)[kept].T
        arrays.append(
            (contexts[kept], tokens[kept], scores, backoffs * (entries is not orders[-1]))
        )
        names = list(entries)
        places = {names[index]: at for at, index in enumerate(kept.tolist())}
    return join_orders(list(ids), *arrays)


def _read_orders(path: Path, lines: Iterable[tuple[int, str]], max_ngrams: int) -> list[_Entries]:
    orders: list[_Entries] = []
    announced = stated = listed = 0
    for number, line in lines:
        if not (fields := _FIELD.findall(line)):
            continue
        if fields[0] == "\\end\\":
            return orders  # A header may announce orders that pruning has emptied.
        if fields[0][0] == "\\":
            orders.append({})
            length = len(orders)
            if length > announced or not re.fullmatch(rf"\\{length}-grams:?", fields[0]):
                raise UserError(
                    f"{path}:{number}: {line[:60]} is out of order, or the header has no "
                    f"`ngram {length}=COUNT`. Make the file again."
                )
        elif orders:
            try:
                orders[-1][" ".join(fields[1 : length + 1])] = _weights(fields, length)
            except ValueError:
                raise UserError(
                    f"{path}:{number}: this is no score and {length}-gram: {line[:60]}"
                ) from None
            listed += 1
        else:
            announced += 1
            if not (count := _COUNT.fullmatch(line.strip())) or int(count[1]) != announced:
                raise UserError(
                    f"{path}:{number}: this line of the ARPA header should be "
                    f"`ngram {announced}=COUNT`, not {line[:60]}"
                )
            stated += int(count[2])
        _check_size(path, max(stated, listed), max_ngrams)
    raise UserError(f"{path} is cut off: it lacks \\end\\. Copy it again.")


def _weights(fields: list[str], length: int) -> tuple[float, float]:
    score, backoff = float(fields[0]), float(fields[-1]) if len(fields) == length + 2 else 0
    if not (0 < len(fields) - length <= 2 and score < math.inf and backoff < math.inf):
        raise ValueError
    return max(score * _LN_10, NEVER), max(backoff * _LN_10, NEVER)
