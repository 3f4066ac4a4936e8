"""A model's searches under the user's options, with the files that those name loaded once."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from kasr_cli.errors import UserError
from kasr_cli.lang.kinds import UnitKind
from kasr_cli.lang.units import WORD_START, Units
from kasr_cli.search.choice import choose_search
from kasr_cli.search.fusion import Fusion, Scorer, spellings
from kasr_cli.search.hotwords import Hotwords, read_hotwords
from kasr_cli.search.interface import Heads, Labels, Search
from kasr_cli.search.lm_scorers import load_lm
from kasr_cli.search.options import SearchOptions


class Searches:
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

            from kasr_cli.search.graph import Graph

            self._graph = Graph(options.graph, options.backend, heads.topology)
            self.text = self._graph.text
        else:
            choose_search(heads, options)  # A wrong option is refused before a large file loads.
        self._lm = load_lm(options.lm, units) if options.lm else None
        phrases = options.hotwords
        phrases = read_hotwords(phrases) if isinstance(phrases, Path) else phrases
        self._hotwords = Hotwords(phrases, units) if phrases else None

    def starter(self, lm_weight: float, length_bonus: float) -> Callable[[], Search]:
        """What starts an utterance's search."""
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
