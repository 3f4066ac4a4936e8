"""Searches with a Transducer. A frame ends with a blank, or with its `max_symbols`-th label."""

import heapq

import numpy as np

from kasr_cli.lang.units import BLANK_ID
from kasr_cli.search.interface import Hypothesis, Labels, Transducer
from kasr_cli.search.ranking import best_cells


class TransducerGreedySearch:
    def __init__(self, network: Transducer, max_symbols: int) -> None:
        self._network, self._max_symbols = network, max_symbols
        self._labels: list[int] = []
        self._score = 0.0
        self._predicted, self._state = network.predict(
            np.array([BLANK_ID]), network.initial_state()
        )

    def advance(self, frames: np.ndarray) -> None:
        network = self._network
        for frame in network.listen(frames):
            for _ in range(self._max_symbols):
                (log_probs,) = network.join(frame, self._predicted)
                unit = int(log_probs.argmax())
                self._score += log_probs.item(unit)
                if unit == BLANK_ID:
                    break
                self._labels.append(unit)
                self._predicted, self._state = network.predict(np.array([unit]), self._state)

    def hypotheses(self) -> list[Hypothesis]:
        return [Hypothesis(tuple(self._labels), self._score)]


class TransducerBeamSearch:
    """Alignments that give the same labels are merged, and their probabilities summed."""

    def __init__(self, network: Transducer, max_symbols: int, beam: int) -> None:
        self._network, self._max_symbols, self._beam = network, max_symbols, beam
        self._scores: dict[Labels, float] = {(): 0}
        predicted, states = network.predict(np.array([BLANK_ID]), network.initial_state())
        self._predictions: dict[Labels, tuple[np.ndarray, np.ndarray]] = {
            (): (predicted[0], states[0])
        }

    def advance(self, frames: np.ndarray) -> None:
        for frame in self._network.listen(frames):
            self._step(frame)

    def _step(self, frame: np.ndarray) -> None:
        done: dict[Labels, float] = {}
        growing = self._scores
        for _ in range(self._max_symbols):
            texts = list(growing)
            self._predict(texts)
            predicted = np.array([self._predictions[text][0] for text in texts])
            scores = self._network.join(frame, predicted) + np.array([*growing.values()])[:, None]
            _merge(done, dict(zip(texts, scores[:, BLANK_ID].tolist(), strict=True)))
            scores[:, BLANK_ID] = -np.inf
            growing = {
                (*texts[row], unit): score for row, unit, score in best_cells(scores, self._beam)
            }
        _merge(done, growing)
        self._scores = dict(heapq.nlargest(self._beam, done.items(), key=lambda item: item[1]))
        self._predict(list(self._scores))
        self._predictions = {text: self._predictions[text] for text in self._scores}

    def _predict(self, texts: list[Labels]) -> None:
        """Run the prediction network on the new texts, each one label longer than a known one."""
        if new := [text for text in texts if text not in self._predictions]:
            states = np.array([self._predictions[text[:-1]][1] for text in new])
            outputs = self._network.predict(np.array([text[-1] for text in new]), states)
            self._predictions.update(zip(new, zip(*outputs, strict=True), strict=True))

    def hypotheses(self) -> list[Hypothesis]:
        return [Hypothesis(*item) for item in self._scores.items()]


def _merge(scores: dict[Labels, float], more: dict[Labels, float]) -> None:
    for text, score in more.items():
        scores[text] = float(np.logaddexp(scores[text], score)) if text in scores else score
