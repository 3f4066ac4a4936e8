"""Stage 4, `kasr lm`: from text to an n-gram language model in an ARPA file."""

import math
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import count
from pathlib import Path

import numpy as np

from kasr_cli.lang.arpa import END, START, NgramModel, arpa_lines
from kasr_cli.lang.folder import UNIT_FILES, load_units
from kasr_cli.lang.kinds import DEFAULT_ORDERS, TokenKind
from kasr_cli.lang.ngrams import END_ID, START_ID, count_ngrams, estimate, prune
from kasr_cli.lang.units import UNKNOWN, WORD_START, Units
from kasr_cli.manifests.manifest import is_manifest
from kasr_cli.stages.lm_text import read_sentences
from kasr_cli.stages.staleness import made_from
from kasr_cli.text.hangul import decompose
from kasr_cli.text.normalize import label_text
from kasr_cli.utils.console import log
from kasr_cli.utils.errors import UserError
from kasr_cli.utils.files import write_text
from kasr_cli.utils.outputs import Outputs
from kasr_cli.utils.stamps import Stamp

MAX_TOKENS = 100_000_000
# A shorter sentence, such as 그렇습니다, is part of any number of others.
_TELLING_LETTERS = 10
_ONE_SCRIPT = 0.9  # the share of held-out sentences past which too little is left
Splitter = Callable[[str], Sequence[str]]


def make_lm(
    texts: Sequence[Path],
    out: Path,
    *,
    lang: Path | None,
    units: TokenKind | None,
    order: int | None,
    max_ngrams: int,
    dev: Path | None,
    exclude: Sequence[Path],
    overwrite: bool,
) -> dict[str, float] | None:
    """Write the ARPA file, unless it is up to date. Returns its perplexity on `dev`."""
    held_out = [*([dev] if dev else []), *exclude]
    if out.suffix == ".gz":
        raise UserError(f"{out} would not be gzipped. Name a plain file, such as lm.arpa.")
    own = load_units(lang) if lang else None
    kind = units or (own.kind.token_kind if own else TokenKind.JAMO)
    split, order = splitter(kind, own), order or DEFAULT_ORDERS[kind]
    record = made_from("lm", out, filter(is_manifest, [*texts, *held_out]))
    unseen = {path.resolve() for path in held_out}
    sentences = sentences_of(
        (
            (read_sentences(path), is_manifest(path) and path.resolve() not in unseen)
            for path in texts
        ),
        (line for path in held_out for line in read_sentences(path, every_form=True)),
    )
    pieces = own.symbols if own and kind is TokenKind.BPE else None
    inputs = [*texts, *held_out, *(lang / name for name in UNIT_FILES if lang)]
    outputs = Outputs("lm", [out], inputs, overwrite)
    stamp = Stamp(outputs, [kind.value, pieces, order, max_ngrams, *sentences], magic=b"\\data\\")
    with stamp.making(record) as draft:
        if draft:
            log.info("%s: %s", out, write_lm(sentences, split, order, max_ngrams, draft / out.name))
    return perplexity(out, read_sentences(dev), split) if dev else None


def splitter(kind: TokenKind, units: Units | None) -> Splitter:
    """For text in the form of `label_text`."""
    if kind is TokenKind.WORD:
        return str.split
    if kind is TokenKind.SYLLABLE:
        return lambda text: text.replace(" ", WORD_START)
    if kind is TokenKind.JAMO:
        return lambda text: decompose(text).replace(" ", WORD_START)
    if not units or units.kind.token_kind is not kind:
        raise UserError("--units bpe needs --lang, a folder with BPE units.")
    return units.split


class _HeldOut:
    """Sentences, whatever their spaces and case. A long one is found inside other text too."""

    def __init__(self, lines: Iterable[str]) -> None:
        self._whole = {self._gist(label_text(line)) for line in lines}
        self._by_beginning = defaultdict(list)
        for gist in self._whole:
            if len(gist) >= _TELLING_LETTERS:
                self._by_beginning[gist[:_TELLING_LETTERS]].append(gist)

    @staticmethod
    def _gist(text: str) -> str:
        return text.replace(" ", "").casefold()

    def is_in(self, text: str) -> bool:
        gist = self._gist(text)
        pieces = (
            gist[at : at + _TELLING_LETTERS] for at in range(len(gist) - _TELLING_LETTERS + 1)
        )
        begun = self._by_beginning.keys() & pieces if self._by_beginning else ()
        return gist in self._whole or any(
            sentence in gist for piece in begun for sentence in self._by_beginning[piece]
        )


def sentences_of(texts: Iterable[tuple[Iterable[str], bool]], held_out: Iterable[str]) -> list[str]:
    """Normalised, and without any that holds a held-out sentence.

    Each text comes with whether it is a training manifest's.
    """
    banned = _HeldOut(held_out)
    sentences = [
        (text, banned.is_in(text), is_training)
        for lines, is_training in texts
        for text in filter(None, map(label_text, lines))
    ]
    kept = [text for text, is_banned, _ in sentences if not is_banned]
    script = [text for text, is_banned, is_training in sentences if is_banned and is_training]
    if len(script) > _ONE_SCRIPT * len(sentences):
        kept = [text for text, is_banned, is_training in sentences if is_training or not is_banned]
        log.warning(
            f"{len(script):,} of the {len(sentences):,} sentences are held out too, as when every "
            "speaker reads the same script. The language model keeps them, since little else is "
            "left. So dev and test scores tell how well this script is recognised in new voices, "
            "and are optimistic for any other sentence. For a fair score, add other text."
        )
    if len(kept) < len(sentences):
        log.info(f"{len(sentences) - len(kept):,} lines have held-out sentences, and are left out.")
    if not kept:
        raise UserError("The texts have no sentence to learn from.")
    return kept


def write_lm(sentences: Iterable[str], split: Splitter, order: int, most: int, path: Path) -> str:
    """Returns a summary for the log."""
    ids: defaultdict[str, int] = defaultdict(count().__next__)
    for special in (START, END, UNKNOWN):
        ids[special]
    tokens = array("i")
    for sentence in sentences:
        tokens.extend([START_ID, *map(ids.__getitem__, split(sentence)), END_ID])
        if len(tokens) > MAX_TOKENS:
            raise UserError(f"The texts are over the limit of {MAX_TOKENS:,} tokens. Use less.")
    orders = count_ngrams(np.frombuffer(tokens, dtype=np.int32), len(ids), order)
    prune(orders, most)
    write_text(path, "\n".join(arpa_lines(list(ids), orders, estimate(orders))) + "\n")
    kept = sum(int(order.is_kept.sum()) for order in orders)
    seen = sum(len(order.is_kept) for order in orders)
    return f"{kept:,} of {seen:,} n-grams, from {len(tokens):,} tokens"


def perplexity(path: Path, lines: Iterable[str], split: Splitter) -> dict[str, float]:
    """For each token and sentence end. An unknown token is scored as `<unk>`."""
    model, sentences = NgramModel(path), [split(text) for text in map(label_text, lines) if text]
    if not sentences:
        raise UserError("--dev has no sentence to score.")
    tokens = sum(map(len, sentences))
    unknown = sum(token not in model.vocabulary for sentence in sentences for token in sentence)
    score = sum(map(model.sentence_score, sentences))
    return {
        "perplexity": round(math.exp(-score / (tokens + len(sentences))), 2),
        "tokens": tokens,
        "unknown_percent": round(100 * unknown / tokens, 2),
    }
