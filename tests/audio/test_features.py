import lhotse
import numpy as np
import pytest
import scipy.fft

from kasr_cli.audio.features import compute_features, features_of
from kasr_cli.audio.kinds import FeatureKind
from tests.helpers import RATE, hiss, speech

LHOTSE = {
    FeatureKind.FBANK: lhotse.Fbank(),
    FeatureKind.MFCC: lhotse.Mfcc(
        lhotse.MfccConfig(num_filters=80, num_ceps=40, cepstral_lifter=1)
    ),
    FeatureKind.SPECTROGRAM: lhotse.LogSpectrogram(),
}


@pytest.mark.parametrize("kind", LHOTSE)
@pytest.mark.parametrize("length", [400, 1039, 1040, 16000])
def test_features_are_lhotses(kind, length):
    samples = hiss()[:length] + 0.01
    ours, theirs = compute_features(samples, kind), LHOTSE[kind].extract(samples, RATE)
    assert ours.dtype == np.float32
    assert kind.lhotse_name == LHOTSE[kind].name
    np.testing.assert_allclose(ours, theirs, atol=5e-3)


def test_fbank_is_lhotses_default_on_speech_and_silence():
    samples = np.pad(speech(), 2000)
    theirs = lhotse.Fbank().extract(samples, RATE)
    np.testing.assert_allclose(compute_features(samples, FeatureKind.FBANK), theirs, atol=5e-3)


def test_mfcc_is_the_dct_of_fbank():
    fbank = compute_features(speech(), FeatureKind.FBANK)
    expected = scipy.fft.dct(fbank, norm="ortho")[:, :40]
    np.testing.assert_allclose(compute_features(speech(), FeatureKind.MFCC), expected, atol=1e-3)


@pytest.mark.parametrize(("length", "frames"), [(0, 0), (79, 0), (80, 1), (240, 2)])
def test_audio_shorter_than_a_window(length, frames):
    features = compute_features(hiss()[:length], FeatureKind.FBANK)
    assert features.shape == (frames, 80)
    assert np.isfinite(features).all()


def test_whispers_features_are_never_made_from_kaldis_spectra():
    with pytest.raises(ValueError, match="whole utterance"):
        features_of(np.ones((3, 257), np.float32), FeatureKind.WHISPER)
