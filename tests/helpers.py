import csv
import os
import random
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

import av
import numpy as np
import soundfile

from kasr_cli.manifests.entries import mono_cut
from kasr_cli.manifests.manifest import write_manifest
from kasr_cli.scoring.rates import ErrorCount, character_errors
from kasr_cli.stages.lexicon import make_lang

ROOT = Path(__file__).parent.parent
SMOKE = ROOT / "recipes/smoke/corpus"
RATE = 16_000
# The environment for a script that looks for this kasr on PATH.
WITH_KASR = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}

TINY_CONFIG = """\
model:
  frontend: {channels: [4, 4]}
  encoder: {width: 16, layers: 1, heads: 2, expansion: 1, kernel: 3, lstm: {width: 8}}
training: {epochs: 2, batch_seconds: 12, warmup_steps: 2, average: 2, device: cpu}
"""


def cases(name):
    lines = (ROOT / "tests/cases" / name).read_text(encoding="utf-8").split("\n")
    return [line.split("\t") for line in lines[1:] if line]


def random_hangul(chance: random.Random, most_words=5):
    def word():
        return "".join(chr(chance.randint(0xAC00, 0xD7A3)) for _ in range(chance.randint(1, 4)))

    return " ".join(word() for _ in range(chance.randint(1, most_words)))


def hiss(seconds=1.0, seed=0, rate=RATE):
    return np.random.default_rng(seed).normal(0, 0.05, round(seconds * rate)).astype(np.float32)


def tone(hertz, seconds=1.0, rate=RATE):
    return (0.3 * np.sin(2 * np.pi * hertz * np.arange(seconds * rate) / rate)).astype(np.float32)


def speech(number=0):
    return soundfile.read(sorted(SMOKE.glob("dev/audio/*.opus"))[number], dtype="float32")[0]


def trimmed_speech(number=0):
    samples = speech(number)
    return samples[slice(*np.flatnonzero(abs(samples) > 0.01)[[0, -1]])]


def write_audio(path, samples, rate=RATE, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, samples, rate, **options)
    return path


def write_media(path, samples, rate, codec, video=False, piped=False, start=0, **options):
    """Through FFmpeg. Into a pipe, it cannot go back to write the length."""
    with path.open("wb") as file:
        output = SimpleNamespace(write=file.write, name=str(path)) if piped else str(path)
        with av.open(output, "w", options=options) as container:
            feeds = []
            if video:
                track = container.add_stream("mpeg4", rate=25, width=16, height=16)
                picture = av.VideoFrame.from_ndarray(np.zeros((16, 16, 3), np.uint8))
                feeds.append((track, picture))
            if codec:
                samples = np.ascontiguousarray(samples.reshape(len(samples), -1))
                layout = {1: "mono", 2: "stereo", 6: "5.1", 8: "7.1"}[samples.shape[1]]
                sound = av.AudioFrame.from_ndarray(samples.reshape(1, -1), "flt", layout)
                sound.sample_rate, sound.pts = rate, start * rate
                feeds.append((container.add_stream(codec, rate=rate, layout=layout), sound))
            for track, frame in feeds:
                container.mux(track.encode(frame) + track.encode(None))
    return path


def write(path, text, encoding="utf-8"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode(encoding))
    return path


def lang_of(texts, folder, kind, bpe_size=0):
    """Stage 4 on a manifest of these transcripts."""
    cuts = (mono_cut(f"u{n}", {"id": "a"}, 0, 1, text, None) for n, text in enumerate(texts))
    with TemporaryDirectory() as scratch:
        write_manifest(path := Path(scratch, "cuts.jsonl"), cuts)
        make_lang(path, folder, kind, bpe_size)


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def cer(references, texts):
    counts = (character_errors(*pair) for pair in zip(references, texts, strict=True))
    return sum(counts, ErrorCount()).rate


def snr_of(clean, noisy):
    return 10 * np.log10(np.sum(clean**2) / np.sum((noisy - clean) ** 2))


def snapshot(folder):
    """Tells whether anything under a folder was written."""
    return {p: (p.stat().st_mtime_ns, p.stat().st_size) for p in folder.rglob("*") if p.is_file()}


def kaldi_folder(folder, texts, seconds=1.0):
    """A data folder with one WAV file of noise for each `id: text`."""
    for number, name in enumerate(texts):
        write_audio(folder / f"{name}.wav", hiss(seconds, seed=number))
    write(folder / "wav.scp", "".join(f"{name} {folder / name}.wav\n" for name in texts))
    write(folder / "text", "".join(f"{name} {text}\n" for name, text in texts.items()))
    return folder


def ksponspeech_tree(root, scripts=".", eval_folder="KsponSpeech_eval"):
    """KsponSpeech's exact layout, with the cases as transcripts. Gives each id's samples."""
    raws = [row[0] for row in cases("ksponspeech.tsv")]
    listed = {
        "train": [f"KsponSpeech_01/KsponSpeech_0001/KsponSpeech_{n:06}" for n in range(1, 21)],
        "dev": [f"KsponSpeech_05/KsponSpeech_0621/KsponSpeech_{n}" for n in (620001, 620002)],
        "eval_clean": [f"KsponSpeech_eval/eval_clean/KsponSpeech_E0000{n}" for n in (1, 2)],
        "eval_other": [f"KsponSpeech_eval/eval_other/KsponSpeech_E0300{n}" for n in (1, 2)],
    }
    audio = {}
    for split, names in listed.items():
        pairs = list(zip(names, raws, strict=False))
        write(root / scripts / f"{split}.trn", "".join(f"{n}.pcm :: {raw}\n" for n, raw in pairs))
        for name, raw in pairs:
            path = root / f"{name.replace('KsponSpeech_eval', eval_folder)}.pcm"
            write(path.with_suffix(".txt"), raw + "\r\n", "cp949")
            samples = (speech(len(audio)) * 30000).astype("<i2")
            path.write_bytes(samples.tobytes() + (b"\x7f" if split.startswith("eval") else b""))
            audio[path.stem] = samples / 32768
    return audio


def save_whisper(folder, width=128, bins=80, **options):
    """A small Whisper with random weights, for 200 frames, as transformers saves it."""
    import torch
    from transformers import WhisperConfig, WhisperForConditionalGeneration

    torch.manual_seed(0)
    sizes = {"d_model": width, "encoder_ffn_dim": 4 * width, "encoder_attention_heads": width // 64}
    sizes |= {"encoder_layers": 2, "max_source_positions": 100, "num_mel_bins": bins}
    decoder = {"decoder_layers": 1, "decoder_attention_heads": 1, "decoder_ffn_dim": 8}
    ids = dict.fromkeys(["pad_token_id", "bos_token_id", "eos_token_id"], 0) | {"vocab_size": 8}
    model = WhisperForConditionalGeneration(WhisperConfig(init_std=0.1, **sizes, **decoder, **ids))
    model.save_pretrained(folder, **options)
    return model.eval()


def write_lm(texts, split, order, most, path):
    from kasr_cli.lang import arpa
    from kasr_cli.stages.lm import estimate_lm

    arpa.write_lm(estimate_lm(texts, split, order, most), path)
    return path
