"""What a step trains on: a batch of utterances of like duration, and a chunk size."""

from array import array
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from itertools import count

import numpy as np

from kasr_cli.models.config import StreamingConfig
from kasr_cli.training.example_table import Examples
from kasr_cli.utils.seeds import generator


@cache
def padded_length(frames: int) -> int:
    """Round up to one of few lengths: oneDNN and cuDNN prepare a kernel for each new shape."""
    length = 32
    while length < frames:
        length += max(32, length // 128 * 16)
    return length


def lap_order(count: int, start: int, size: int, *key: int | str) -> np.ndarray:
    """`size` indices below `count`, from `start` on in an endless run of shuffles."""
    first, offset = divmod(start, count)
    laps = range(first, first + (offset + size - 1) // count + 1)
    order = np.concatenate([generator(*key, lap).permutation(count) for lap in laps])
    return order[offset : offset + size]


def mix(
    examples: Examples, weights: Sequence[float], seed: int, epoch: int
) -> tuple[Sequence[int], Sequence[int]]:
    """An epoch's examples, and for each how often it has come up before in that epoch.

    Weights share its hours out between the corpora, and each goes on where it left off.
    """
    if not weights:
        return range(len(examples)), bytes(len(examples))
    seconds, corpora = np.array(examples.seconds), np.array(examples.corpora)
    drawn: list[int] = []
    for corpus, weight in enumerate(weights):
        own = np.flatnonzero(corpora == corpus)
        size = max(1, round(seconds.sum() * weight / sum(weights) / seconds[own].mean()))
        drawn += own[lap_order(len(own), (epoch - 1) * size, size, seed, "mix", corpus)].tolist()
    turns: defaultdict[int, count[int]] = defaultdict(count)
    return array("i", drawn), array("i", (next(turns[index]) for index in drawn))


def plan_batches(frames: Sequence[int], budget: int, seed: int, epoch: int) -> list[list[int]]:
    """Every index once, in batches of at most `budget` padded frames or of one utterance."""
    random = generator(seed, epoch, "batches")
    buckets: dict[int, list[int]] = defaultdict(list)
    for index in random.permutation(len(frames)).tolist():
        buckets[padded_length(frames[index])].append(index)
    batches: list[list[int]] = []
    room = 0
    # Longest first, so that a bucket's last batch can be filled up from the next one.
    for length in sorted(buckets, reverse=True):
        for index in buckets[length]:
            if room == 0:
                batches.append([])
                room = max(1, budget // length)
            batches[-1].append(index)
            room -= 1
    return [batches[number] for number in random.permutation(len(batches))]


def draw_chunk_ms(config: StreamingConfig, seed: int, step: int) -> int | None:
    """None stands for whole utterances."""
    random = generator(seed, step, "chunk")
    if not config.chunk_ms or random.random() < config.whole_share:
        return None
    return int(random.choice(config.chunk_ms))
