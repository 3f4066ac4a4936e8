"""Searches with an attention decoder. They need the whole utterance."""

from collections.abc import Callable

import numpy as np

from kasr_cli.lang.units import BLANK_ID
from kasr_cli.search.ctc import CtcBeamSearch
from kasr_cli.search.fusion import Fusion
from kasr_cli.search.interface import AttentionDecoder, Ctc, Hypothesis, Labels, best_cells

# CTC scores this many of the decoder's choices for each place in the beam.
_CANDIDATES_PER_PLACE = 2


class WholeUtteranceSearch:
    """Gathers the frames for a search that cannot begin before the last one."""

    def __init__(self, search: Callable[[np.ndarray], list[Hypothesis]]) -> None:
        self._search = search
        self._pieces: list[np.ndarray] = []

    def advance(self, frames: np.ndarray) -> None:
        if len(frames):
            self._pieces.append(frames)

    def hypotheses(self) -> list[Hypothesis]:
        return self._search(np.concatenate(self._pieces)) if self._pieces else [Hypothesis((), 0)]


def rescore(
    decoder: AttentionDecoder,
    ctc: Ctc,
    frames: np.ndarray,
    beam: int,
    ctc_weight: float,
    fusion: Fusion | None = None,
) -> list[Hypothesis]:
    """CTC's best texts, ranked by both heads. Fusion is part of CTC's score."""
    first_pass = CtcBeamSearch(ctc, beam, fusion)
    first_pass.advance(frames)
    hyps, ctc_scores = zip(*first_pass.hypotheses(), strict=True)
    scores = ctc_weight * np.array(ctc_scores) + (1 - ctc_weight) * decoder.score(hyps)
    return sorted(map(Hypothesis, hyps, scores.tolist()), key=lambda found: -found.score)


class CtcPrefixScorer:
    """How likely CTC's text is to begin with each text of a beam (Watanabe et al., 2017)."""

    def __init__(self, log_probs: np.ndarray) -> None:
        self._log_probs = log_probs.T.astype(np.float64)
        self._totals = np.pad(self._log_probs.cumsum(axis=1), [(0, 0), (1, 0)])
        # [texts, frames + 1]: the paths so far that end in a blank, and in the text's last label.
        self._p_blank = self._totals[None, BLANK_ID]
        self._p_nonblank = np.full_like(self._p_blank, -np.inf)
        self._last = np.array([BLANK_ID])

    def _ready(self, hyps: np.ndarray, units: np.ndarray) -> np.ndarray:
        """The paths after which a unit is a new label. A repeat needs a blank before it."""
        both = np.logaddexp(self._p_blank, self._p_nonblank)
        repeats = (units == self._last[hyps])[..., None]
        return np.where(repeats, self._p_blank[hyps], both[hyps])[..., :-1]

    def score(self, units: np.ndarray) -> np.ndarray:
        """For [texts, candidates], each longer text's score. For the blank, the text as it is."""
        starts = self._ready(np.arange(len(units))[:, None], units) + self._log_probs[units]
        whole = np.logaddexp(self._p_blank[:, -1:], self._p_nonblank[:, -1:])
        return np.where(units == BLANK_ID, whole, np.logaddexp.reduce(starts, axis=2))

    def extend(self, parents: np.ndarray, labels: np.ndarray) -> None:
        self._p_nonblank = _held(self._ready(parents, labels), self._totals[labels])
        self._p_blank = _held(self._p_nonblank[:, :-1], self._totals[None, BLANK_ID])
        self._last = labels


def _held(entering: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """The paths that enter a unit at any frame and stay in it, given its running totals."""
    paths = totals[:, 1:] + np.logaddexp.accumulate(entering - totals[:, :-1], axis=1)
    return np.concatenate([np.full((len(paths), 1), -np.inf), paths], axis=1)


def beam_search(
    decoder: AttentionDecoder, ctc: Ctc | None, frames: np.ndarray, beam: int, ctc_weight: float
) -> list[Hypothesis]:
    """Label by label. CTC's share of the score keeps the decoder from looping or skipping."""
    scorer = CtcPrefixScorer(ctc(frames)) if ctc and ctc_weight else None
    hyps: list[Labels] = [()]
    parents, labels, own_scores = np.array([0]), np.array([BLANK_ID]), np.zeros(1)
    ended: list[Hypothesis] = []
    # Training allows at most a label a frame.
    for labels_left in range(len(frames), -1, -1):
        own = own_scores[:, None] + decoder.step(parents, labels)
        units = _candidates(own, _CANDIDATES_PER_PLACE * beam if labels_left else 0)
        scores = own = np.take_along_axis(own, units, axis=1)
        if scorer:
            scores = (1 - ctc_weight) * own + ctc_weight * scorer.score(units)
        best = best_cells(scores, beam)
        ended += [Hypothesis(hyps[row], score) for row, column, score in best if column == 0]
        ended = sorted(ended, key=lambda found: -found.score)[:beam]
        # A score only falls as its text grows.
        worst = ended[-1].score if len(ended) == beam else -np.inf
        kept = [(row, column) for row, column, score in best if column and score > worst]
        if not kept:
            break
        parents, columns = np.array(kept).T
        labels, own_scores = units[parents, columns], own[parents, columns]
        hyps = [(*hyps[row], label) for row, label in zip(parents, labels.tolist(), strict=True)]
        if scorer:
            scorer.extend(parents, labels)
    return ended


def _candidates(scores: np.ndarray, count: int) -> np.ndarray:
    """For each text, its end and then its best `count` labels."""
    ranks = -scores
    ranks[:, BLANK_ID] = -np.inf
    units = np.argpartition(ranks, [0, min(count, scores.shape[1] - 1)], axis=1)
    return units[:, : count + 1]
