"""Train the punctuation model that kasr ships, kasr_cli/text/punctuator/model.onnx.

Usage: python local/make_punctuator.py TEXTS [HELD_OUT]...

TEXTS is a folder of the texts in the model's CREDIT.md, one sentence a line. Parts of each are
kept for dev and test, and no sentence of a HELD_OUT file is trained on. It takes about ten
minutes on one core.
"""

import random
import re
import sys
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

import numpy as np
import onnx
import torch
from onnxruntime.quantization import quantize_dynamic
from torch import Tensor, nn

from kasr_cli.stages.lm_held_out import HeldOut
from kasr_cli.stages.lm_text import read_sentences
from kasr_cli.text.normalize import normalize
from kasr_cli.text.punctuation import FEATURES, MARKS, MODEL, feature_ids, word_features
from kasr_cli.utils.files import read_lines

# How often each text is read in an epoch. Speech is more like dialogue than like an encyclopaedia.
SHARES = {
    "krdict_dialogue": 2,
    "krdict_sentences": 0.5,
    "kowiki": 0.15,
    "kornlu": 1,
    "klue_dev": 1,
    "chatbot": 1,
    "tatoeba": 1,
    "3i4k": 0.7,
    "nsmc": 0.8,
}
UNPUNCTUATED = "3i4k"  # Each line is an utterance, with no mark to say which kind.
VOCABULARY, EMBEDDING, HIDDEN = 30_000, 64, 96
EPOCHS, WINDOW, BATCH, LEARNING_RATE = 5, 40, 64, 4e-3
JOINED, SPLIT, MISHEARD = 0.04, 0.03, 0.08  # shares of words, as a recogniser gets them wrong
_BLOCK, _BLOCKS = 50, 20  # Lines are held out in blocks, which keeps dialogues whole.
_ANY_END = len(MARKS)
_END = re.compile(r"""([,.?!])[.~^;"'”’)]*$""")
_NO_SPACE = re.compile(r"(?<=[가-힣])([,.?!]+)(?=[가-힣])")
_FEWEST_WORDS = 3  # The shorter lines of that text are fragments, and would teach false ends.

Labelled = tuple[str, int]
"""A word, and the mark after it."""


def part_of(lines: list[str], part: str) -> list[str]:
    parts = ["test", "dev", *["train"] * (_BLOCKS - 2)]
    return [line for at, line in enumerate(lines) if parts[at // _BLOCK % _BLOCKS] == part]


def labelled(sentence: str) -> list[Labelled]:
    words = []
    for token in _NO_SPACE.sub(r"\1 ", sentence).split():
        mark = found[1].replace("!", ".") if (found := _END.search(token)) else ""
        if parts := normalize(token).split():
            words += [*((part, 0) for part in parts[:-1]), (parts[-1], MARKS.index(mark))]
    return words


def whole_sentences(lines: Iterable[str]) -> list[Labelled]:
    """One after another. A line without its last mark may lack others too."""
    sentences = (labelled(line) for line in lines)
    return [word for words in sentences if words and words[-1][1] > 1 for word in words]


def training_text(path: Path, held_out: HeldOut) -> list[Labelled]:
    lines = [line for line in part_of(read_lines(path), "train") if not held_out.is_in(line)]
    if not path.name.startswith(UNPUNCTUATED):
        return whole_sentences(lines)
    utterances = (words for words in map(labelled, lines) if len(words) >= _FEWEST_WORDS)
    return [word for words in utterances for word in (*words[:-1], (words[-1][0], _ANY_END))]


def misheard(words: list[Labelled], chance: random.Random) -> Iterator[Labelled]:
    held = ""
    for word, mark in words:
        word, held, draw, at = held + word, "", chance.random(), chance.randrange(len(word))
        if draw < JOINED and not mark:
            held = word
        elif draw < JOINED + SPLIT and at:
            yield from [(word[:at], 0), (word[at:], mark)]
        elif draw > 1 - MISHEARD:
            yield word[:at] + chance.choice(chance.choice(words)[0]) + word[at + 1 :], mark
        else:
            yield word, mark


def windows(texts: dict[str, list[Labelled]], chance: random.Random) -> list[list[Labelled]]:
    """They end anywhere, as utterances do, and half of them begin a sentence."""
    found = []
    for name, words in texts.items():
        for _ in range(round(SHARES[name] * len(words) / WINDOW)):
            start = chance.randrange(1, len(words) - 4 * WINDOW)
            if chance.random() < 0.5:
                start = next(
                    (at for at in range(start, start + WINDOW) if words[at - 1][1] > 1), start
                )
            found.append(list(misheard(words[start : start + 2 * WINDOW], chance))[:WINDOW])
    chance.shuffle(found)
    return found


class Tagger(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.embedding = nn.Embedding(VOCABULARY + 1, EMBEDDING, padding_idx=0)
        nn.init.normal_(self.embedding.weight[1:], std=0.05)
        self.lstm = nn.LSTM(EMBEDDING, HIDDEN, 2, batch_first=True, bidirectional=True)
        self.dropout, self.output = nn.Dropout(0.15), nn.Linear(2 * HIDDEN, len(MARKS))

    def forward(self, features: Tensor) -> Tensor:
        """From [texts, words, features], scores: [texts, words, marks]."""
        words = self.dropout(self.embedding(features).sum(dim=2))
        return self.output(self.dropout(self.lstm(words)[0]))


def train(texts: dict[str, list[Labelled]], ids: dict[str, int]) -> Tagger:
    torch.manual_seed(0)
    model, chance = Tagger(), random.Random(0)
    optimizer = torch.optim.AdamW(model.parameters(), weight_decay=0.05, fused=True)
    ids_of = cache(lambda word: feature_ids([word], ids)[0])
    for epoch in range(EPOCHS):
        examples, losses = windows(texts, chance), []
        for start in range(0, len(examples) - BATCH, BATCH):
            batch = examples[start : start + BATCH]
            features = torch.tensor(np.array([[ids_of(word) for word, _ in one] for one in batch]))
            marks = torch.tensor([[mark for _, mark in one] for one in batch])
            # Some batches are cut into short texts, as a stream's utterances are.
            size = chance.choice([WINDOW, WINDOW, WINDOW // 2, WINDOW // 4])
            features = features * (torch.rand(features.shape) > 0.1)
            log_probs = model(features.view(-1, size, FEATURES)).log_softmax(dim=2).flatten(0, 1)
            log_probs = torch.cat([log_probs, log_probs[:, 2:].logsumexp(1, keepdim=True)], dim=1)
            loss = nn.functional.nll_loss(log_probs, marks.flatten())
            done = (epoch + start / len(examples)) / EPOCHS
            optimizer.param_groups[0]["lr"] = LEARNING_RATE * min(done * 50 + 0.01, 1 - done)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            losses.append(loss.item())
        print(f"Epoch {epoch + 1}: loss {np.mean(losses):.4f}", flush=True)
    return model.eval()


def export(model: Tagger, features: list[str]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        path, example = Path(folder, "float.onnx"), torch.ones(1, 5, FEATURES, dtype=torch.long)
        names = {"input_names": ["features"], "output_names": ["scores"]}
        axes = {"features": {1: "words"}, "scores": {1: "words"}}
        torch.onnx.export(model, (example,), path, dynamo=False, dynamic_axes=axes, **names)  # type: ignore[arg-type]
        quantize_dynamic(path, MODEL, reduce_range=True)
    graph = onnx.load(MODEL)
    onnx.helper.set_model_props(graph, {"features": " ".join(features)})
    onnx.save(graph, MODEL)


def main(folder: Path, *held_out: Path) -> None:
    banned = HeldOut(line for path in held_out for line in read_sentences(path, every_form=True))
    texts = {name: training_text(next(folder.glob(f"{name}.*")), banned) for name in SHARES}
    counts = Counter[str]()
    for name, words in texts.items():
        for word, count in Counter(word for word, _ in words).items():
            counts.update(
                dict.fromkeys(filter(None, word_features(word)), round(100 * SHARES[name]) * count)
            )
    features = [feature for feature, _ in counts.most_common(VOCABULARY)]
    export(train(texts, {one: at for at, one in enumerate(features, start=1)}), features)
    print(f"{MODEL}: {MODEL.stat().st_size:,} bytes")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
