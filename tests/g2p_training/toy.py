"""A made-up language whose spelling has context, silent letters and a letter with two phones."""

import random
import re

from tests.helpers import write

CONFIG = """\
model: &size {width: 32, encoder_layers: 1, decoder_layers: 1, heads: 2, dropout: 0}
teachers: {transformer: *size, lstm: *size, conv: *size}
training:
  {epochs: 8, batch_words: 32, optimizer: muon, learning_rate: 0.02, schedule: linear,
   warmup_steps: 10, device: cpu}
distillation: {unlabeled_words: 150}
"""


def phones(word):
    text = re.sub("c(?=[ei])", "s", word).replace("c", "k").replace("x", "ks")
    return " ".join(re.sub("(?<=.)e$", "", text).upper())


def write_corpus(folder):
    chance = random.Random(0)
    drawn = ("".join(chance.choices("aeictnx", k=chance.randint(3, 5))) for _ in range(2000))
    words = list(dict.fromkeys(drawn))
    for split, part in {
        "train": words[:800],
        "dev": words[800:860],
        "test": words[860:960],
    }.items():
        write(folder / f"toy_{split}.tsv", "".join(f"{w}\t{phones(w)}\n" for w in part))
    write(
        folder / "toy_unlabeled.txt",
        "\n".join([*words[700:860], *(f"({w})," for w in words[960:]), "größe", "taxinetic"]),
    )
    write(folder / "toy.yaml", CONFIG)
    return folder
