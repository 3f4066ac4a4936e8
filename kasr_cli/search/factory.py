"""Chooses a model's search from the options, and loads their LM, hotwords or graph once."""

import math
from collections.abc import Callable
from functools import partial
from pathlib import Path

from kasr_cli.lang.kinds import UnitKind
from kasr_cli.lang.units import WORD_START, Units
from kasr_cli.search.attention import WholeUtteranceSearch, beam_search, rescore
from kasr_cli.search.ctc import CtcBeamSearch, CtcGreedySearch
from kasr_cli.search.fusion import Fusion, Scorer, spellings
from kasr_cli.search.hotwords import Hotwords, read_hotwords
from kasr_cli.search.interface import Heads, Labels, Search
from kasr_cli.search.lm import load_lm
from kasr_cli.search.options import (
    DEFAULT_BEAM,
    DEFAULT_CTC_WEIGHT,
    Backend,
    Method,
    SearchOptions,
)
from kasr_cli.search.transducer import TransducerBeamSearch, TransducerGreedySearch
from kasr_cli.utils.errors import UserError

_CTC_METHODS = (Method.CTC_GREEDY, Method.CTC_BEAM)
_MARGIN = 7


def method_of(heads: Heads, options: SearchOptions) -> Method:
    """By itself an attention decoder may loop or stop early, so by default it only rescores."""
    plain = Method.BEAM if options.is_fused else Method.GREEDY
    return options.method or (Method.RESCORE if heads.attention and heads.ctc else plain)


def is_incremental(heads: Heads, options: SearchOptions) -> bool:
    if options.graph:
        return options.backend is not Backend.K2
    return not heads.attention or method_of(heads, options) in _CTC_METHODS


def check_options(heads: Heads, options: SearchOptions) -> None:
    """Refuse an option that this model's search would not use."""
    method = method_of(heads, options)
    ctc, transducer, attention, _ = heads
    if method is Method.RESCORE and not attention:
        raise UserError("--method rescore needs a model with an attention head. Use beam.")
    if not ctc and (method not in (Method.GREEDY, Method.BEAM) or options.ctc_weight):
        wanted = "--ctc-weight" if options.ctc_weight else f"--method {method}"
        raise UserError(
            f"{wanted} needs CTC, and this model has no such head. Training adds one with "
            "model.head.ctc_weight, and export keeps it with --ctc."
        )
    if method in _CTC_METHODS:
        transducer = attention = None
    greedy = method.is_greedy
    nbest = options.nbest or 1
    if greedy and (options.beam is not None or nbest > 1):
        option = "--nbest" if options.beam is None else "--beam"
        other = method.replace("greedy", "beam")
        raise UserError(
            f"The {method} search keeps only one hypothesis. With {option}, add --method {other}."
        )
    if options.is_fused and (greedy or (attention and method is not Method.RESCORE)):
        if attention and not ctc:
            raise UserError("An attention model needs a CTC head too for --lm or --hotwords.")
        other = "rescore or ctc-beam" if attention else method.replace("greedy", "beam")
        raise UserError(f"This model's {method} search takes no --lm or --hotwords. Use {other}.")
    beam = options.beam or DEFAULT_BEAM
    if nbest > beam:
        raise UserError(f"--nbest {nbest} is more than the beam of {beam} holds. Raise --beam.")
    if options.max_symbols is not None and not transducer:
        raise UserError("--max-symbols is for a Transducer's greedy and beam searches.")
    if options.ctc_weight is not None and (greedy or not attention):
        raise UserError("--ctc-weight is for an attention model's beam and rescore searches.")


def choose_search(
    heads: Heads, options: SearchOptions, fusion: Fusion | None = None
) -> Callable[[], Search]:
    """A function that makes a new search, for each utterance."""
    method, beam = method_of(heads, options), options.beam or DEFAULT_BEAM
    ctc, transducer, attention, _ = Heads(heads.ctc) if method in _CTC_METHODS else heads
    greedy = method.is_greedy
    symbols = options.max_symbols or 1
    weight = DEFAULT_CTC_WEIGHT if options.ctc_weight is None else options.ctc_weight
    if attention and ctc and method is Method.RESCORE:
        return lambda: WholeUtteranceSearch(
            lambda x: rescore(attention(x), ctc, x, beam, weight, fusion)
        )
    if attention:
        beam, weight = (1, 0) if greedy else (beam, weight)
        return lambda: WholeUtteranceSearch(
            lambda x: beam_search(attention(x), ctc, x, beam, weight)
        )
    if transducer and greedy:
        return lambda: TransducerGreedySearch(transducer, symbols)
    if transducer:
        return lambda: TransducerBeamSearch(transducer, symbols, beam, fusion)
    assert ctc
    if greedy:
        return lambda: CtcGreedySearch(ctc)
    recombine = options.lm is not None and (options.nbest or 1) == 1
    # A hotword's bonus is taken back if it is not completed, so the best may be far ahead in vain.
    margin = _MARGIN if recombine and not options.hotwords else math.inf
    return lambda: CtcBeamSearch(ctc, beam, fusion, recombine=recombine, margin=margin)


class SearchFactory:
    """Holds the LM, hotwords or graph, which the searches of all utterances share."""

    def __init__(self, heads: Heads, units: Units, options: SearchOptions) -> None:
        self._heads, self._units, self._options = heads, units, options
        self._graph = None
        self.text: Callable[[Labels], str] = units.decode
        if units.kind is UnitKind.PHONE and options.is_fused:
            raise UserError(
                "This model writes phones, so it takes --graph, not --lm or --hotwords."
            )
        if options.graph:
            if units.kind is not UnitKind.PHONE or not heads.ctc:
                raise UserError("--graph is for a model of phones with a CTC head. Use --lm.")

            from kasr_cli.search.graph import DecodingGraph

            self._graph = DecodingGraph(options.graph, options.backend, heads.topology)
            self.text = self._graph.text
        else:
            check_options(heads, options)  # before a large file loads
        self._lm = load_lm(options.lm, units) if options.lm else None
        phrases = options.hotwords
        phrases = read_hotwords(phrases) if isinstance(phrases, Path) else phrases
        self._hotwords = Hotwords(phrases, units) if phrases else None

    def with_weights(self, lm_weight: float, length_bonus: float) -> Callable[[], Search]:
        """A function that makes a new search with these weights, for each utterance."""
        if self._graph and self._heads.ctc:
            return partial(self._graph.start, self._heads.ctc, lm_weight, length_bonus)
        scorers: list[tuple[float, Scorer]] = [(lm_weight, self._lm)] if self._lm else []
        if self._hotwords:
            scorers.append((self._options.boost, self._hotwords))
        bonus = length_bonus if self._lm else 0
        spelled = spellings(self._units) if scorers else []
        if self._lm and not self._lm.has_spaces:  # What costs nothing must earn no bonus.
            spelled = [jamo.replace(WORD_START, "") for jamo in spelled]
        fusion = Fusion(scorers, bonus, spelled)
        return choose_search(self._heads, self._options, fusion)
