"""The best path through a decoding graph, by k2.

This file imports nothing of kasr and runs on Python 3.9, where `make test-k2` has a real k2.
"""

import k2
import numpy as np
import torch

_MIN_ACTIVE = 20


class K2Graph:
    def __init__(self, text: str) -> None:
        """`text` is OpenFst's. An input label is its unit plus 1, and 0 takes no frame."""
        # In k2 every arc takes a frame, and 0 is the blank.
        graph = k2.connect(k2.remove_epsilon(k2.Fsa.from_openfst(text, acceptor=False)))
        graph.labels = torch.where(graph.labels > 0, graph.labels - 1, graph.labels)
        device = "cuda" if k2.with_cuda and torch.cuda.is_available() else "cpu"
        self._graph = k2.create_fsa_vec([k2.arc_sort(graph)]).to(device)

    def __call__(self, scores: np.ndarray, beam: float, max_active: int) -> tuple[list[int], float]:
        """For [frames, units], the best path's output labels and its score."""
        frames = torch.as_tensor(scores, device=self._graph.device)[None]
        dense = k2.DenseFsaVec(frames, torch.tensor([[0, 0, len(scores)]], dtype=torch.int32))
        lattice = k2.intersect_dense_pruned(self._graph, dense, beam, 1, _MIN_ACTIVE, max_active)
        path = k2.shortest_path(lattice, use_double_scores=True)
        labels = (
            path.aux_labels.values
            if isinstance(path.aux_labels, k2.RaggedTensor)
            else path.aux_labels
        )
        return labels[labels > 0].tolist(), path.scores.sum().item()
