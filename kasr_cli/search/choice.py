"""The search that a model's heads and the user's options call for."""

from collections.abc import Callable

from kasr_cli.errors import UserError
from kasr_cli.search.attention import WholeUtteranceSearch, beam_search, rescore
from kasr_cli.search.ctc import CtcBeamSearch, CtcGreedySearch
from kasr_cli.search.fusion import Fusion
from kasr_cli.search.interface import Heads, Search
from kasr_cli.search.options import (
    DEFAULT_BEAM,
    DEFAULT_CTC_WEIGHT,
    Backend,
    Method,
    SearchOptions,
)
from kasr_cli.search.transducer import TransducerBeamSearch, TransducerGreedySearch

_CTC_METHODS = (Method.CTC_GREEDY, Method.CTC_BEAM)


def method_of(heads: Heads, options: SearchOptions) -> Method:
    """By itself an attention decoder may loop or stop early, so by default it only rescores."""
    plain = Method.BEAM if options.is_fused else Method.GREEDY
    return options.method or (Method.RESCORE if heads.attention and heads.ctc else plain)


def is_incremental(heads: Heads, options: SearchOptions) -> bool:
    if options.graph:
        return options.backend is not Backend.K2
    return not heads.attention or method_of(heads, options) in _CTC_METHODS


def choose_search(
    heads: Heads, options: SearchOptions, fusion: Fusion | None = None
) -> Callable[[], Search]:
    """What starts an utterance's search. An option that it would not use is refused."""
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
    greedy = method in (Method.GREEDY, Method.CTC_GREEDY)
    nbest = options.nbest or 1
    if greedy and (options.beam is not None or nbest > 1):
        option = "--nbest" if options.beam is None else "--beam"
        other = method.replace("greedy", "beam")
        raise UserError(
            f"The {method} search keeps only one text. With {option}, add --method {other}."
        )
    if options.is_fused and (greedy or (attention and method is not Method.RESCORE)):
        other = "rescore or ctc-beam" if attention else method.replace("greedy", "beam")
        raise UserError(f"This model's {method} search takes no --lm or --hotwords. Use {other}.")
    beam = options.beam or DEFAULT_BEAM
    if nbest > beam:
        raise UserError(f"--nbest {nbest} is more than the beam of {beam} holds. Raise --beam.")
    if options.max_symbols is not None and not transducer:
        raise UserError("--max-symbols is for a Transducer's greedy and beam searches.")
    if options.ctc_weight is not None and (greedy or not attention):
        raise UserError("--ctc-weight is for an attention model's beam and rescore searches.")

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
    return lambda: CtcGreedySearch(ctc) if greedy else CtcBeamSearch(ctc, beam, fusion)
