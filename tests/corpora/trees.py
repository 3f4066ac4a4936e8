"""Small corpora in the layouts of the real ones."""

import json

from tests.helpers import hiss, write, write_audio

SENTENCES = ["안녕하세요", "내일 봐요", "3시에 예약", "고맙습니다", "네 맞아요"]


def zeroth_tree(root):
    for split, speakers in [("train", range(100, 112)), ("test", [200])]:
        for speaker in speakers:
            folder = root / f"{split}_data_01/003/{speaker}"
            texts = SENTENCES[:2] if split == "train" else ["안녕 하세요", "처음 듣는 말"]
            lines = [f"{speaker}_003_{n:04} {text}\n" for n, text in enumerate(texts)]
            write(folder / f"{speaker}_003.trans.txt", "".join(lines))
            for n in range(len(texts)):
                write_audio(folder / f"{speaker}_003_{n:04}.flac", hiss(1, speaker))
    write(root / "AUDIO_INFO", "SPEAKERID|NAME|SEX|SCRIPTID|DATASET\n")
    return root


def clovacall_tree(root):
    for split, count in [("train", 12), ("test", 2)]:
        entries = [
            {"wav": f"41_{n}.wav", "text": f"{SENTENCES[n % 5]}?", "speaker_id": f"{split}{n // 2}"}
            for n in range(count)
        ]
        write(
            root / f"{split}_ClovaCall.json", json.dumps(entries, ensure_ascii=False), "utf-8-sig"
        )
        for entry in entries:
            write_audio(
                root / f"wavs_{split}" / entry["wav"], hiss(1 + (split == "test"), rate=8000), 8000
            )
    return root


def aihub_tree(root):
    for top, count in [("1.Training", 12), ("2.Validation", 2)]:
        for n in range(count):
            name = f"일반남여 {top[0]}_{n:02}"
            label = {
                "전사정보": {"TransLabelText": "(3시)/(세 시)에 봐요."},
                "파일정보": {"FileName": f"{name}.wav"},
            }
            if n % 2 == 0:
                said = {"stt": "(NO:)(FP:어) 그래(SP:서) (SN:) 갔어", "fileNm": f"{name}.wavp"}
                label = {"발화정보": said, "녹음자정보": {"recorderId": f"R{top[0]}{n // 4}"}}
            text, encoding = (
                json.dumps(label, ensure_ascii=False),
                ["utf-8-sig", "cp949"][n % 3 == 2],
            )
            write(root / top / f"[라벨]1/{name}.json", text, encoding)
            write_audio(root / top / f"[원천]1/{name}.wav", hiss(1, n, 48000), 48000)
    return root


def custom_rows(root, count=12):
    """(path, text, speaker), with the audio on disk."""
    rows = [
        (f"녹음 파일/말 {n}.wav", f"{SENTENCES[n % 5]}, 네", f"화자{n // 2}") for n in range(count)
    ]
    for n, (path, *_) in enumerate(rows):
        write_audio(root / path, hiss(1, n))
    return rows


def custom_list(root):
    lines = (f"{path}\t{text}\t{speaker}\n" for path, text, speaker in custom_rows(root))
    return write(root / "list.tsv", "audio\ttext\tspeaker\n" + "".join(lines))
