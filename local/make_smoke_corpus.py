"""Make the smoke corpus: Korean commands, times and questions, spoken by espeak-ng.

Usage: python local/make_smoke_corpus.py recipes/smoke/corpus

No voice and no sentence is in two splits. The committed corpus came from espeak-ng 1.51.
"""

import io
import itertools
import random
import subprocess
import sys
from pathlib import Path

import numpy as np
import soundfile

from kasr_cli.audio.loading import SAMPLE_RATE, resample
from kasr_cli.utils.files import atomic_folder
from kasr_cli.utils.tables import write_table

VOICES = {
    "train": "m1 m2 m4 m6 m7 f1 f2 f4 f5 Andy Annie linda david steph max belinda",
    "dev": "m5 aunty",
    "test": "m3 f3 paul",
}
SIZES = {"train": 480, "dev": 40, "test": 60}
# libsndfile's scale, on which this is about 11 kb/s.
OPUS_COMPRESSION = 0.98

ROOMS = "거실 안방 주방 욕실 현관 서재"
CITIES = "서울 부산 대구 인천 광주 대전 제주"
DAYS = "오늘 내일 모레 주말"
HOURS = "한 두 세 네 다섯 여섯 일곱 여덟 아홉 열 열한 열두"
TENS = "십 이십 삼십 사십 오십"
# A pattern is a row of slots. Spaces part a slot's choices, and _ is a space within one.
PATTERNS = [
    (ROOMS, "불 에어컨 선풍기 난방", "켜 꺼", "줘 주세요"),
    (ROOMS, "온도 밝기 소리", "조금 많이", "올려 내려", "줘"),
    ("오전 오후", HOURS, "시", TENS, "분에", "깨워_줘 알려_줘"),
    ("지금은", HOURS, "시", TENS, "분입니다"),
    (DAYS, CITIES, "날씨 기온 미세먼지", "어때 알려_줘"),
    (CITIES, "가는", "기차 버스 비행기", "언제_있어 얼마야 예약해_줘"),
    ("엄마한테 아빠한테 친구한테 동생한테", "지금 내일 나중에", "전화해 문자_보내", "줘 주세요"),
    ("신나는 조용한 새로운 좋아하는", "음악 노래 영화", "틀어 찾아", "줘 주세요"),
]


def draw_sentences(count: int, chance: random.Random) -> list[str]:
    """Different sentences, from each pattern in turn."""
    pools = []
    for pattern in PATTERNS:
        choices = itertools.product(*(slot.split() for slot in pattern))
        pool = [" ".join(words).replace("_", " ") for words in choices]
        pools.append(chance.sample(pool, len(pool)))
    in_turn = [text for turn in itertools.zip_longest(*pools) for text in turn if text]
    return chance.sample(in_turn[:count], count)


def speak(text: str, voice: str, chance: random.Random) -> np.ndarray:
    speed, pitch = chance.randint(150, 185), chance.randint(35, 65)
    command = ["espeak-ng", "-v", f"ko+{voice}", "-s", str(speed), "-p", str(pitch), "--stdout"]
    wav = subprocess.run([*command, text], check=True, capture_output=True).stdout
    samples, rate = soundfile.read(io.BytesIO(wav), dtype="float32")
    samples = np.trim_zeros(samples)
    level = chance.uniform(0.3, 0.8) / np.abs(samples).max()
    pauses = [round(chance.uniform(0.05, 0.25) * SAMPLE_RATE) for _ in range(2)]
    return np.pad(resample(samples * level, rate), pauses)


def write_split(folder: Path, texts: list[str], voices: list[str], chance: random.Random) -> None:
    (folder / "audio").mkdir()
    rows = []
    for number, (text, voice) in enumerate(zip(texts, itertools.cycle(voices))):
        name = f"{voice.lower()}-{number:03}"
        soundfile.write(
            folder / "audio" / f"{name}.opus",
            speak(text, voice, chance),
            SAMPLE_RATE,
            "OPUS",
            format="OGG",
            compression_level=OPUS_COMPRESSION,
        )
        rows.append((name, text, voice.lower()))
    rows.sort()
    write_table(folder / "wav.scp", ((name, f"audio/{name}.opus") for name, _, _ in rows))
    write_table(folder / "text", ((name, text) for name, text, _ in rows))
    write_table(folder / "utt2spk", ((name, voice) for name, _, voice in rows))


def main(corpus: Path) -> None:
    chance = random.Random(0)
    sentences = iter(draw_sentences(sum(SIZES.values()), chance))
    for split, size in SIZES.items():
        with atomic_folder(corpus / split) as folder:
            texts = list(itertools.islice(sentences, size))
            write_split(folder, texts, VOICES[split].split(), chance)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
