"""Stage 4, `kasr lm`: from text to an n-gram language model."""

import math
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import chain, count
from pathlib import Path

import numpy as np

from kasr_cli.lang.arpa import open_lm, write_lm
from kasr_cli.lang.folder import UNIT_FILES, load_units
from kasr_cli.lang.interpolation import best_weights, interpolate
from kasr_cli.lang.kinds import DEFAULT_ORDERS, MAX_NGRAMS, TokenKind
from kasr_cli.lang.ngram_model import (
    BINARY_MAGIC,
    BINARY_SUFFIX,
    END,
    START,
    NgramModel,
    Ngrams,
    read_binary,
)
from kasr_cli.lang.ngrams import END_ID, START_ID, as_trie, count_ngrams, prune
from kasr_cli.lang.pruning import pruned
from kasr_cli.lang.units import UNKNOWN, WORD_START, Units
from kasr_cli.manifests.manifest import is_manifest
from kasr_cli.stages.lm_held_out import sentences_of
from kasr_cli.stages.lm_text import read_sentences
from kasr_cli.stages.staleness import made_from
from kasr_cli.text.hangul import decompose
from kasr_cli.text.normalize import label_text
from kasr_cli.utils.console import log
from kasr_cli.utils.errors import UserError
from kasr_cli.utils.files import content_hash
from kasr_cli.utils.outputs import Outputs
from kasr_cli.utils.recipes import GENERAL_LM
from kasr_cli.utils.stamps import Stamp

MAX_TOKENS = 100_000_000
_TRANSCRIPTS = "transcripts"
# The acoustic model has learnt them already, so CER is lowest below their likeliest share.
_TRANSCRIPT_ODDS = 0.2
_MAX_TRANSCRIPT_LETTERS = 20_000_000  # about 1,000 hours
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
    general: bool,
    overwrite: bool,
) -> dict[str, float] | None:
    """Write the model, unless it is up to date. Returns its perplexity on `dev`."""
    held_out = [*([dev] if dev else []), *exclude]
    if out.suffix == ".gz":
        raise UserError(f"{out} would not be gzipped. Name a plain file, such as lm.arpa.")
    own = load_units(lang) if lang else None
    kind = units or (own.kind.token_kind if own and not general else TokenKind.JAMO)
    if general and kind is not TokenKind.JAMO:
        raise UserError("The general model is over jamo, which suit any model but one of phones.")
    split, order = splitter(kind, own), order or DEFAULT_ORDERS[kind]
    record = made_from("lm", out, filter(is_manifest, [*texts, *held_out]))
    unseen = {path.resolve() for path in held_out}
    by_text = sentences_of(
        (
            (read_sentences(path), is_manifest(path) and path.resolve() not in unseen)
            for path in texts
        ),
        (line for path in held_out for line in read_sentences(path, every_form=True)),
    )
    parts: defaultdict[str, list[str]] = defaultdict(list)
    for path, sentences in zip(texts, by_text, strict=True):
        parts["other text" if general and not is_manifest(path) else _TRANSCRIPTS] += sentences
    if general and parts.get(_TRANSCRIPTS):
        parts[_TRANSCRIPTS] = _thinned(parts[_TRANSCRIPTS])
    dev_tokens = _dev_tokens(dev, split) if dev else []
    pieces = own.symbols if own and kind is TokenKind.BPE else None
    settings: list[object] = [kind.value, pieces, order, max_ngrams, *chain(*by_text)]
    if general:
        settings += [content_hash(GENERAL_LM), {x: len(parts[x]) for x in parts}, dev_tokens]
    inputs = [*texts, *held_out, *(lang / name for name in UNIT_FILES if lang)]
    magic = BINARY_MAGIC if out.suffix == BINARY_SUFFIX else b"\\data\\"
    stamp = Stamp(Outputs("lm", [out], inputs, overwrite), settings, magic=magic)
    with stamp.making(record) as draft:
        if draft:
            models = {x: estimate_lm(parts[x], split, order, max_ngrams) for x in parts if parts[x]}
            ngrams = _with_general(models, dev_tokens) if general else models[_TRANSCRIPTS]
            write_lm(ngrams, draft / out.name)
            log.info(f"{out}: {len(ngrams):,} n-grams, from {sum(map(len, by_text)):,} sentences")
    return perplexity(open_lm(out), dev_tokens) if dev else None


def _thinned(sentences: list[str]) -> list[str]:
    """A recipe mixes by default, so a corpus of any size must fit in memory."""
    if (step := math.ceil(sum(map(len, sentences)) / _MAX_TRANSCRIPT_LETTERS)) > 1:
        log.info(f"The transcripts are many, so the language model takes one in {step}.")
    return sentences[::step]


def _with_general(own: dict[str, Ngrams], dev: Sequence[Sequence[str]]) -> Ngrams:
    """In the mix that suits dev, or without it in equal shares."""
    models = own | {"the general model": read_binary(GENERAL_LM)}
    weights = np.ones(len(models))
    if dev:
        weights = best_weights([NgramModel(x) for x in models.values()], dev)
    weights *= [_TRANSCRIPT_ODDS if name == _TRANSCRIPTS else 1 for name in models]
    weights /= weights.sum()
    shares = (f"{weight:.0%} {name}" for name, weight in zip(models, weights, strict=True))
    log.info("The mix: %s.", ", ".join(shares))
    return pruned(interpolate(list(models.values()), weights.tolist()), MAX_NGRAMS)


def _dev_tokens(dev: Path, split: Splitter) -> list[Sequence[str]]:
    if not (sentences := [split(text) for text in map(label_text, read_sentences(dev)) if text]):
        raise UserError("--dev has no sentence to score.")
    return sentences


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


def estimate_lm(sentences: Iterable[str], split: Splitter, order: int, most: int) -> Ngrams:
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
    return as_trie(list(ids), orders)


def perplexity(model: NgramModel, sentences: Sequence[Sequence[str]]) -> dict[str, float]:
    """For each token and sentence end. An unknown token is scored as `<unk>`."""
    tokens = sum(map(len, sentences))
    unknown = sum(token not in model.vocabulary for sentence in sentences for token in sentence)
    score = sum(map(model.sentence_score, sentences))
    return {
        "perplexity": round(math.exp(-score / (tokens + len(sentences))), 2),
        "tokens": tokens,
        "unknown_percent": round(100 * unknown / tokens, 2),
    }
