"""Searches with a Transducer. A frame ends with a blank, or with its `max_symbols`-th label."""

import heapq
from collections.abc import Hashable
from typing import NamedTuple

import numpy as np

from kasr_cli.lang.units import BLANK_ID
from kasr_cli.search.fusion import Fusion
from kasr_cli.search.interface import Hypothesis, Labels, TokenSpan, Transducer, best_cells


class TransducerGreedySearch:
    def __init__(self, network: Transducer, max_symbols: int) -> None:
        self._network, self._max_symbols = network, max_symbols
        self._labels: list[int] = []
        self._spans: list[TokenSpan] = []
        self._score, self._frame = 0.0, 0
        self._predicted, self._state = network.predict(
            np.array([BLANK_ID]), network.initial_state()
        )

    def advance(self, frames: np.ndarray) -> None:
        network = self._network
        for frame in network.project_encoder(frames):
            for _ in range(self._max_symbols):
                (log_probs,) = network.join(frame, self._predicted)
                unit = int(log_probs.argmax())
                self._score += log_probs.item(unit)
                if unit == BLANK_ID:
                    break
                self._labels.append(unit)
                self._spans.append(TokenSpan(self._frame, self._frame + 1, log_probs.item(unit)))
                self._predicted, self._state = network.predict(np.array([unit]), self._state)
            self._frame += 1

    def hypotheses(self) -> list[Hypothesis]:
        return [Hypothesis(tuple(self._labels), self._score)]

    def spans(self, labels: Labels) -> tuple[TokenSpan, ...]:
        return tuple(self._spans)


class _Paths(NamedTuple):
    """The alignments of one hypothesis."""

    score: float
    spans: tuple[TokenSpan, ...]
    state: Hashable  # fusion's


class TransducerBeamSearch:
    """Alignments that give the same labels are merged, and their probabilities summed."""

    def __init__(
        self, network: Transducer, max_symbols: int, beam: int, fusion: Fusion | None = None
    ) -> None:
        self._fusion = fusion or Fusion()
        self._network, self._max_symbols, self._beam = network, max_symbols, beam
        self._hyps: dict[Labels, _Paths] = {(): _Paths(0, (), self._fusion.start)}
        self._frame = 0
        predicted, states = network.predict(np.array([BLANK_ID]), network.initial_state())
        self._predictions: dict[Labels, tuple[np.ndarray, np.ndarray]] = {
            (): (predicted[0], states[0])
        }

    def advance(self, frames: np.ndarray) -> None:
        for frame in self._network.project_encoder(frames):
            self._step(frame)
            self._frame += 1

    def _step(self, frame: np.ndarray) -> None:
        done: dict[Labels, _Paths] = {}
        growing = self._hyps
        for _ in range(self._max_symbols):
            hyps, paths = list(growing), list(growing.values())
            self._predict(hyps)
            predicted = np.array([self._predictions[hyp][0] for hyp in hyps])
            log_probs = self._network.join(frame, predicted)
            scores = log_probs + np.array([path.score for path in paths])[:, None]
            for row, score in enumerate(scores[:, BLANK_ID].tolist()):
                _merge(done, hyps[row], paths[row]._replace(score=score))
            scores[:, BLANK_ID] = -np.inf
            growing = {}
            for score, row, unit, state in self._best_labels(scores, paths):
                span = TokenSpan(self._frame, self._frame + 1, log_probs.item(row, unit))
                growing[(*hyps[row], unit)] = _Paths(score, (*paths[row].spans, span), state)
        for hyp, grown in growing.items():
            _merge(done, hyp, grown)
        self._hyps = dict(heapq.nlargest(self._beam, done.items(), key=lambda x: x[1].score))
        self._predict(list(self._hyps))
        self._predictions = {hyp: self._predictions[hyp] for hyp in self._hyps}

    def _best_labels(
        self, scores: np.ndarray, paths: list[_Paths]
    ) -> list[tuple[float, int, int, Hashable]]:
        """A beam's worth of (score, row, unit, state), with fusion's gain."""
        found = []
        for row, unit, score in best_cells(scores, self._fusion.choices(self._beam)):
            gain, state = self._fusion.step(paths[row].state, unit)
            found.append((score + gain, row, unit, state))
        return heapq.nlargest(self._beam, found, key=lambda choice: choice[0])

    def _predict(self, hyps: list[Labels]) -> None:
        """Run the prediction network on the new texts, each one label longer than a known one."""
        if new := [hyp for hyp in hyps if hyp not in self._predictions]:
            states = np.array([self._predictions[hyp[:-1]][1] for hyp in new])
            outputs = self._network.predict(np.array([hyp[-1] for hyp in new]), states)
            self._predictions.update(zip(new, zip(*outputs, strict=True), strict=True))

    def hypotheses(self) -> list[Hypothesis]:
        found = [
            Hypothesis(hyp, paths.score + self._fusion.finish(paths.state))
            for hyp, paths in self._hyps.items()
        ]
        return sorted(found, key=lambda hypothesis: -hypothesis.score)

    def spans(self, labels: Labels) -> tuple[TokenSpan, ...]:
        return self._hyps[labels].spans


def _merge(hyps: dict[Labels, _Paths], hyp: Labels, paths: _Paths) -> None:
    if known := hyps.get(hyp):
        paths = max(known, paths)._replace(score=float(np.logaddexp(known.score, paths.score)))
    hyps[hyp] = paths
