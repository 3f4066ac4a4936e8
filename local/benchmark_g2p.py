"""Time and score G2P systems on a table's words: one thread each, in one run.

Usage: python local/benchmark_g2p.py TABLE [MODEL[,MODEL]...]...

Without models, it is Korean beside ko-speech-tools: pip install 'ko-speech-tools[g2p]'. Models with
commas between them are an ensemble. All take turns, so a drifting machine slows them alike.
"""

import gc
import sys
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from time import perf_counter

from threadpoolctl import threadpool_limits

from kasr_cli.g2p.exported import shipped_student
from kasr_cli.g2p.kinds import DEFAULT_BEAM, Language
from kasr_cli.g2p.lines import pronounce_entries
from kasr_cli.g2p.rates import error_rates
from kasr_cli.g2p.table import Pronunciation, read_table
from kasr_cli.g2p_training.loading import load_g2p

PronouncedLine = dict[str, Pronunciation]
System = Callable[[Sequence[str]], PronouncedLine]
WORDS_A_TURN = 2000


def korean_systems() -> dict[str, System]:
    from ko_speech_tools import G2p

    peer = G2p()
    ours = partial(pronounce_entries, model=shipped_student(Language.KOREAN), beam=1)
    return {
        "ko-speech-tools": lambda words: {word: tuple(peer(word).split()) for word in words},
        "kasr": ours,
        "kasr, a word a call": lambda words: {
            w: s for one in words for w, s in ours([one]).items()
        },
        "kasr, rules only": partial(pronounce_entries, model=None, beam=1),
    }


def model_systems(names: Sequence[str]) -> dict[str, System]:
    models = {name: load_g2p(list(map(Path, name.split(",")))) for name in names}
    return {name: partial(model.pronounce, beam=DEFAULT_BEAM) for name, model in models.items()}


def main(path: str, *models: str) -> None:
    table = read_table(Path(path))
    systems = model_systems(models) if models else korean_systems()
    threadpool_limits(1)
    words, seconds, said = (
        list(table),
        defaultdict[str, float](float),
        defaultdict[str, PronouncedLine](dict),
    )
    for start in range(0, len(words), WORDS_A_TURN):
        for name, system in systems.items():
            gc.collect()  # Or one system would pay for going through the garbage of another.
            began = perf_counter()
            said[name] |= system(words[start : start + WORDS_A_TURN])
            seconds[name] += perf_counter() - began
    print("| System | WER | PER | Words a second | Times the first |\n" + "|---" * 5 + "|")
    for name, taken in seconds.items():
        rates, ratio = error_rates(table, said[name]), next(iter(seconds.values())) / taken
        speed = f"{len(words) / taken:,.0f} | {ratio:.1f}"
        print(f"| {name} | {rates.wer:.2f} | {rates.per:.2f} | {speed} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
