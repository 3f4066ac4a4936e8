"""The best path through a decoding graph, by kaldi-decoder or by k2."""

from collections.abc import Callable
from pathlib import Path

import kaldi_decoder
import kaldifst
import numpy as np

from kasr_cli.lang.folder import ENTRIES, GRAPH, read_graph_description
from kasr_cli.lang.kinds import Topology
from kasr_cli.lang.units import BLANK_ID, SILENCE_ID, WORD_START
from kasr_cli.search.attention import WholeUtteranceSearch
from kasr_cli.search.interface import Ctc, Hypothesis, Labels, Search
from kasr_cli.search.options import Backend
from kasr_cli.utils.errors import UserError
from kasr_cli.utils.tables import read_table

# A path is dropped when it is this many nats behind, by the network's scale, or beyond this rank.
_BEAM, _MAX_ACTIVE = 14, 3000
_MIN_WEIGHT = 0.01


class _KaldiSearch:
    def __init__(self, graph: kaldifst.StdFst, scores: Ctc, weight: float) -> None:
        options = kaldi_decoder.FasterDecoderOptions(beam=_BEAM / weight, max_active=_MAX_ACTIVE)
        # The decoder does not keep its graph alive.
        self._graph, self._scores, self._weight = graph, scores, weight
        self._decoder = kaldi_decoder.FasterDecoder(graph, options)
        self._decoder.init_decoding()

    def advance(self, frames: np.ndarray) -> None:
        if len(frames):
            scores, done = self._scores(frames), self._decoder.num_frames_decoded()
            self._decoder.advance_decoding(kaldi_decoder.DecodableCtc(scores, done))

    def hypotheses(self) -> list[Hypothesis]:
        _, path = self._decoder.get_best_path()
        _, _, entries, cost = kaldifst.get_linear_symbol_sequence(path)
        return [Hypothesis(tuple(entries), -self._weight * (cost.value1 + cost.value2))]


class DecodingGraph:
    def __init__(
        self, folder: Path, backend: Backend | None, topology: Topology = Topology.CTC
    ) -> None:
        description = read_graph_description(folder)
        if description.topology is not topology:
            raise UserError(
                f"{folder} is for a {description.topology} head, and this model needs a graph "
                f"from kasr graph --topology {topology}."
            )
        self._pause = SILENCE_ID if topology is Topology.HYBRID else BLANK_ID
        gap = " " * (description.entries == "word")
        self._texts = [gap + name.replace(WORD_START, " ") for name in read_table(folder / ENTRIES)]
        self._fst = (
            kaldifst.StdVectorFst.read(str(folder / GRAPH)) if (folder / GRAPH).is_file() else None
        )
        if self._fst is None:
            raise UserError(f"{folder / GRAPH} is missing or damaged. Run kasr graph again.")
        self._k2 = _k2_graph(self._fst) if backend is Backend.K2 else None

    def text(self, labels: Labels) -> str:
        return " ".join("".join(self._texts[label] for label in labels).split())

    def start(self, ctc: Ctc, weight: float, bonus: float) -> Search:
        weight = max(weight, _MIN_WEIGHT)

        def scores(frames: np.ndarray) -> np.ndarray:
            """The graph's costs are fixed, so the network's are scaled instead."""
            log_probs = ctc(frames).astype(np.float32)
            log_probs[:, self._pause] -= bonus
            return log_probs / np.float32(weight)

        if not (k2_graph := self._k2):
            return _KaldiSearch(self._fst, scores, weight)

        def search(frames: np.ndarray) -> list[Hypothesis]:
            labels, score = k2_graph(scores(frames), _BEAM / weight, _MAX_ACTIVE)
            return [Hypothesis(tuple(labels), weight * score)]

        return WholeUtteranceSearch(search)


def _k2_graph(fst: kaldifst.StdFst) -> Callable[[np.ndarray, float, int], tuple[list[int], float]]:
    try:
        from kasr_cli.search.k2_graph import K2Graph
    except (ImportError, OSError) as error:
        raise UserError(
            f"--backend k2 needs k2 ({error}). Install the wheel for your torch from "
            "https://k2-fsa.github.io/k2/installation/from_wheels.html, and not with plain "
            "`pip install k2`, which replaces your torch. The default backend needs nothing."
        ) from None
    return K2Graph(fst.to_str())
