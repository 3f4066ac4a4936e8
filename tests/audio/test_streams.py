import numpy as np
import pytest
import soxr

from kasr_cli.audio.features import SpectrumStream, compute_features, features_of
from kasr_cli.audio.kinds import FeatureKind
from kasr_cli.audio.loading import load_audio
from kasr_cli.audio.recordings import read_recording
from tests.helpers import RATE, hiss, speech, write_audio


def spectra(samples, chunk_frames, cuts=()):
    stream = SpectrumStream(chunk_frames)
    chunks = [chunk for piece in np.split(samples, cuts) for chunk in stream.accept(piece)]
    return [*chunks, *stream.finish()]


# Whisper's features are scaled by the whole utterance's peak, so they have no stream.
@pytest.mark.parametrize("kind", [kind for kind in FeatureKind if kind is not FeatureKind.WHISPER])
def test_streamed_features_are_the_whole_signals(kind):
    random = np.random.default_rng(0)
    for length in [*range(0, 1700, 40), 79, 119, 759, 761, *random.integers(2000, 9000, size=20)]:
        samples = hiss()[:length]
        chunks = spectra(samples, 4, np.sort(random.integers(0, length + 1, size=6)))
        assert all(len(chunk) == 4 for chunk in chunks[:-1])
        streamed = np.concatenate(
            [np.zeros((0, kind.size)), *(features_of(x, kind) for x in chunks)]
        )
        np.testing.assert_allclose(streamed, compute_features(samples, kind), atol=1e-4)


@pytest.mark.parametrize("rate", [8000, 48000])
@pytest.mark.parametrize("name", ["a.wav", "a.flac", "a.mp3", "a.ogg"])
def test_a_files_blocks_are_its_samples(tmp_path, name, rate):
    samples = soxr.resample(np.concatenate([speech(n) for n in range(5)]), RATE, rate)
    path = write_audio(tmp_path / name, np.stack([samples, samples / 2], 1), rate)
    np.testing.assert_allclose(
        np.concatenate(list(read_recording(path))), load_audio(path), atol=1e-4
    )
