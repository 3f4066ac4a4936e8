"""Stage 4: from a lang folder of phones and a language model to the graph H∘C∘L∘G."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import kaldifst
import kaldilm

from kasr_cli.g2p.spelling import HANGUL_WORD
from kasr_cli.lang.arpa import arpa_lines, open_lm
from kasr_cli.lang.folder import (
    ENTRIES,
    GRAPH,
    GRAPH_DESCRIPTION,
    GRAPH_FILES,
    GRAPH_FORMAT,
    GRAPH_LEXICON,
    TOKENS,
    load_units,
    read_graph_description,
    write_symbols,
)
from kasr_cli.lang.fst import (
    BACKOFF,
    WRITTEN_PARTS,
    Entry,
    ctc_fst,
    disambiguated,
    hybrid_fst,
    juncture_fst,
    lexicon_fst,
    write_fst,
    written_parts,
)
from kasr_cli.lang.kinds import TokenKind, Topology, UnitKind
from kasr_cli.lang.lexicon import pronounce_words
from kasr_cli.lang.ngram_model import END, START, NgramModel
from kasr_cli.lang.units import LEXICON, WORD_START, read_entries
from kasr_cli.stages.lm_text import read_sentences
from kasr_cli.stages.staleness import made_from
from kasr_cli.text.normalize import label_text
from kasr_cli.utils.console import first_few, log
from kasr_cli.utils.errors import UserError
from kasr_cli.utils.files import content_hash, write_text
from kasr_cli.utils.outputs import Outputs
from kasr_cli.utils.stamps import Stamp
from kasr_cli.utils.tables import read_table

MAX_NGRAMS = 2_000_000


def _entries(tokens: Sequence[str], kind: TokenKind, lang: Path) -> list[Entry]:
    entries: list[Entry] = [(WORD_START, (WORD_START,))] * (WORD_START in tokens)
    whole = [token for token in tokens if token != WORD_START]
    if kind is TokenKind.SYLLABLE:
        syllables = filter(HANGUL_WORD.fullmatch, whole)
        entries += [(one, spelled) for one in syllables for spelled in written_parts(one)]
        whole = [token for token in whole if not HANGUL_WORD.fullmatch(token)]
    prons = read_entries(lang / LEXICON)
    prons |= pronounce_words([word for word in whole if word not in prons], ())
    if silent := [word for word in whole if word not in prons]:
        log.warning("Left out of the graph, with no pronunciation: %s.", first_few(silent, 5))
    return entries + [(word, tuple(one.split())) for word in whole for one in prons.get(word, ())]


@contextmanager
def _without_native_logs() -> Iterator[None]:
    """kaldilm has no switch for its own, which name its source files at each section."""
    standard_error = os.dup(2)
    with Path(os.devnull).open("wb") as nowhere:
        os.dup2(nowhere.fileno(), 2)
    try:
        yield
    finally:
        os.dup2(standard_error, 2)
        os.close(standard_error)


def _grammar(model: NgramModel, folder: Path) -> kaldifst.StdVectorFst:
    # kaldilm ends the process at any flaw in a file.
    write_text(plain := folder / "lm.arpa", "\n".join(arpa_lines(model.ngrams)) + "\n")
    symbols = str(folder / ENTRIES)
    with _without_native_logs():
        text = kaldilm.arpa2fst(str(plain), disambig_symbol=BACKOFF, read_symbol_table=symbols)
    plain.unlink()
    return kaldifst.compile(text)


def make_graph(
    lang: Path,
    lm: Path,
    out: Path,
    topology: Topology = Topology.CTC,
    overwrite: bool | None = None,
) -> None:
    files, sources = (
        [out / name for name in GRAPH_FILES],
        [lang / TOKENS, lang / LEXICON, lm],
    )
    record = made_from("graph", files[0], [lang / TOKENS, lm])
    inputs = [*sources, lang / ENTRIES]
    outputs = Outputs(
        "graph", files, inputs, overwrite, is_ours=lambda _: files[0].exists(), description=files[0]
    )
    with Stamp(outputs, [topology.value, *map(content_hash, sources)]).making(record) as draft:
        if not draft:  # It is up to date.
            return
        summary = _build(lang, lm, draft, topology)
    log.info(f"{out}: {summary}, {(out / GRAPH).stat().st_size / 1e6:.0f} MB")


def _build(lang: Path, lm: Path, out: Path, topology: Topology) -> str:
    units = load_units(lang)
    if units.kind is not UnitKind.PHONE:
        raise UserError(
            f"{lang} has {units.kind} units, and a graph is for phones (--units phone). "
            "Other models take the language model as it is: kasr decode --lm FILE."
        )
    model = open_lm(lm, MAX_NGRAMS)
    if (kind := model.kind) not in (TokenKind.SYLLABLE, TokenKind.WORD):
        raise UserError(f"{lm} is over {kind} units. Use kasr lm --units syllable, or word.")
    entries = disambiguated(_entries(model.tokens, kind, lang))
    if not entries:
        raise UserError(f"No word of {lm} has a pronunciation.")
    names = ["<eps>", *dict.fromkeys(entry for entry, _ in entries), BACKOFF, START, END]
    marks = sorted({BACKOFF} | {spelled[-1] for _, spelled in entries if spelled[-1][0] == "#"})
    ids = {symbol: at for at, symbol in enumerate([*units.symbols, *WRITTEN_PARTS, *marks])}
    write_symbols(out / ENTRIES, names)
    lines = (f"{entry} {' '.join(spelled)}\n" for entry, spelled in entries)
    write_text(out / GRAPH_LEXICON, "".join(lines))
    lexicon = lexicon_fst(entries, ids, {name: at for at, name in enumerate(names)})
    graph = kaldifst.compose(lexicon, _grammar(model, out))
    kaldifst.determinize_star(graph, use_log=False)
    kaldifst.minimize_encoded(graph)
    frames_fst = hybrid_fst if topology is Topology.HYBRID else ctc_fst
    for outer in (juncture_fst(ids, len(units)), frames_fst(len(units))):
        graph = kaldifst.compose(outer, graph)
    write_fst(graph, out / GRAPH)
    write_text(
        out / GRAPH_DESCRIPTION, f"format: {GRAPH_FORMAT}\nentries: {kind}\ntopology: {topology}\n"
    )
    return f"{len(names) - 4:,} {kind} entries, {graph.num_states:,} states"


def out_of_vocabulary(folder: Path, text: Path) -> dict[str, float]:
    """How many running words the graph has no entries to write."""
    is_whole, entries = (
        read_graph_description(folder).entries == "word",
        read_table(folder / ENTRIES),
    )
    words = [word for line in read_sentences(text) for word in label_text(line).split()]
    if not words:
        raise UserError("--dev has no words.")
    lacking = sum(any(part not in entries for part in ([w] if is_whole else w)) for w in words)
    return {"words": len(words), "out_of_vocabulary_percent": round(100 * lacking / len(words), 2)}
