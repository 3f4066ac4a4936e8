"""Running Whisper in faster-whisper, without its loops and its text for silence."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NoReturn

import ctranslate2
import numpy as np
from faster_whisper import WhisperModel
from faster_whisper.tokenizer import Tokenizer
from faster_whisper.transcribe import get_suppressed_tokens

from kasr_cli.audio.features import HOP
from kasr_cli.audio.kinds import SAMPLE_RATE
from kasr_cli.runtime.packing import GAP, WINDOW, pack, unpack
from kasr_cli.runtime.segmentation import UTTERANCES, Piece, transcribe_in_pieces
from kasr_cli.runtime.transcript import Segment, Transcript, Word, has_loop
from kasr_cli.utils.console import log
from kasr_cli.utils.devices import Device
from kasr_cli.utils.errors import UserError, first_line
from kasr_cli.utils.parallel import usable_cores

# Fast Korean takes about 10 tokens a second. A loop runs on to the limit.
_TOKENS_A_SECOND, _SPARE_TOKENS, _MAX_TOKENS = 15, 16, 440
_TIMESTAMP_SECONDS = 0.02
# In samples. So much speech without a word was passed over.
_SKIPPED = 3 * SAMPLE_RATE
# A word's start reaches back into the pause before it, and is limited to this for each character.
_SECONDS_A_CHARACTER = 0.3


def _encode(model: WhisperModel, samples: np.ndarray) -> ctranslate2.StorageView:
    padded = np.pad(samples, (0, WINDOW - len(samples)))
    return model.encode(model.feature_extractor(padded)[:, : WINDOW // HOP])


def _open_on_gpu(folder: Path, is_required: bool) -> WhisperModel | None:
    if not (is_required or ctranslate2.get_cuda_device_count()):
        return None
    try:
        model = WhisperModel(str(folder), "cuda", compute_type="auto")
        # CUDA's libraries are loaded only now, and torch's may be of another version.
        _encode(model, np.zeros(0, np.float32))
    except (RuntimeError, ValueError) as error:
        if is_required:
            raise UserError(
                f"--device is cuda, but Whisper failed there: {first_line(error)}. "
                "It needs a GPU, and cuBLAS for CUDA 12."
            ) from None
        log.warning("Whisper runs on the CPU, since it failed on the GPU: %s", first_line(error))
        return None
    return model


def _segment_ends(tokens: list[int], tokenizer: Tokenizer) -> list[float]:
    """For each token of text, the timestamp that follows it."""
    ends, end = [], np.inf
    for token in reversed(tokens):
        if token >= tokenizer.timestamp_begin:
            end = (token - tokenizer.timestamp_begin) * _TIMESTAMP_SECONDS
        elif token < tokenizer.eot:
            ends.append(end)
    return ends[::-1]


def _words_of(parts: Iterable[dict[str, Any]], latest: list[float]) -> Iterator[Word]:
    """faster-whisper splits at marks too, as in 3.5, and a mark's time is that of a pause.

    Without a mark, a word may reach over the pause. `latest` has each token's limit.
    """
    groups: list[list[dict[str, Any]]] = [[]]
    tokens = 0
    for part in parts:
        if part["word"][:1].isspace():
            groups.append([])
        groups[-1].append(part | {"end": max(part["start"], min(part["end"], latest[tokens]))})
        tokens += len(part["tokens"])
    for group in groups:
        if said := [part for part in group if any(map(str.isalnum, part["word"]))]:
            text, end = "".join(part["word"] for part in group).strip(), float(said[-1]["end"])
            start = max(float(said[0]["start"]), end - _SECONDS_A_CHARACTER * (len(text) + 1))
            yield Word(text, start, end, round(float(min(x["probability"] for x in said)), 3))


class WhisperRecognizer:
    def __init__(
        self, folder: Path, beam: int, threads: int | None, device: Device = Device.AUTO
    ) -> None:
        """`auto` takes a GPU if there is one, unless `threads` is given."""
        is_required = device is Device.CUDA
        on_gpu = is_required or (device is Device.AUTO and not threads)
        self._beam = beam
        try:
            self._model = (_open_on_gpu(folder, is_required) if on_gpu else None) or WhisperModel(
                str(folder), "cpu", compute_type="int8", cpu_threads=threads or usable_cores()
            )
        except RuntimeError as error:
            raise UserError(f"{folder} is damaged. Remove or restore it. {error}") from None
        if not self._model.model.is_multilingual:
            raise UserError("This Whisper knows only English. Take one whose name lacks .en.")
        self._tokenizer = Tokenizer(self._model.hf_tokenizer, True, "transcribe", "ko")
        self._suppressed = get_suppressed_tokens(self._tokenizer, [-1])

    def in_chunks(self, chunk_ms: int | None = None) -> NoReturn:
        raise UserError("Whisper cannot stream" + (". Drop --chunk-ms." if chunk_ms else "."))

    def transcribe(
        self, blocks: Iterable[np.ndarray], *, words: bool = True, written: bool = False
    ) -> Transcript:
        """A recording of any length, from its 16 kHz samples.

        It always has the words, and Whisper's own digits and punctuation.
        """
        return transcribe_in_pieces(blocks, UTTERANCES, self.segments)

    def segments(self, pieces: Iterable[Piece]) -> Iterator[Segment]:
        """One for each piece."""
        for packed in pack(pieces):
            samples = np.concatenate([np.pad(piece.samples, (0, GAP)) for piece in packed])
            found = unpack(packed, self._words(samples[:-GAP]))
            # Whisper sometimes passes over a sentence, and hears it when it is alone.
            empty = [piece for piece, one in zip(packed, found, strict=True) if not one.words]
            if len(empty) < len(packed) and sum(len(x.samples) for x in empty) >= _SKIPPED:
                again = self.segments(empty)
                found = [one if one.words else next(again) for one in found]
            yield from found

    def _words(self, samples: np.ndarray) -> list[Word]:
        """faster-whisper's own remedy for a loop samples at random."""
        model, tokenizer, encoded = self._model, self._tokenizer, _encode(self._model, samples)
        limit = min(_MAX_TOKENS, _SPARE_TOKENS + _TOKENS_A_SECOND * len(samples) // SAMPLE_RATE)
        for no_repeats in (0, 3):
            # The prompt asks for timestamps. Without them, it may leave most of a window out.
            (result,) = model.model.generate(
                encoded,
                [tokenizer.sot_sequence],
                beam_size=self._beam,
                # CTranslate2 gives half of this to the text, and half to the prompt.
                max_length=2 * limit,
                no_repeat_ngram_size=no_repeats,
                suppress_tokens=self._suppressed,
            )
            tokens = [token for token in result.sequences_ids[0] if token < tokenizer.eot]
            if len(result.sequences_ids[0]) < limit - 1 and not has_loop(tokenizer.decode(tokens)):
                break
        if not tokens:
            return []
        frames = min(WINDOW, len(samples) + 2 * HOP) // HOP
        (parts,) = model.find_alignment(tokenizer, [tokens], encoded, frames)
        return list(_words_of(parts, _segment_ends(result.sequences_ids[0], tokenizer)))
