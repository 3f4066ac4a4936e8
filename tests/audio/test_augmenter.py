import numpy as np
import pytest
from scipy.signal import correlate

from kasr_cli.audio import effects
from kasr_cli.audio.augmenter import Augmenter
from kasr_cli.audio.config import AugmentConfig
from kasr_cli.utils.errors import UserError
from tests.helpers import RATE, hiss, snr_of, speech, tone, write_audio


def augment(samples, key="key", seed=0, **settings):
    return Augmenter(AugmentConfig(**settings), seed)(samples, key)[0]


def pitch(samples):
    return np.abs(np.fft.rfft(samples)).argmax() * RATE / len(samples)


@pytest.mark.parametrize("snr", [-5, 0, 10, 20, 30])
def test_white_noise_reaches_its_snr(snr):
    clean = speech() / 2
    assert snr_of(clean, augment(clean, white=True, snr=snr)) == pytest.approx(snr, abs=0.5)


@pytest.mark.parametrize("snr", [0, 10, 30])
@pytest.mark.parametrize("seconds", [0.3, 12])
def test_recorded_noise_reaches_its_snr_whatever_its_length_and_level(tmp_path, snr, seconds):
    noise = hiss(seconds, rate=44100)
    noise *= np.linspace(-1, 1, len(noise)).clip(0)
    write_audio(tmp_path / "deep/noise.flac", np.stack([noise, noise], axis=1), 44100)
    clean = speech() / 2
    for key in "abcd":
        noisy = augment(clean, key, noise=tmp_path, snr=snr)
        assert snr_of(clean, noisy) == pytest.approx(snr, abs=0.5)


def test_loud_speech_keeps_its_snr_and_stays_in_range():
    clean = tone(300) * 3.3
    noisy = augment(clean, white=True, snr=5)
    level = noisy @ clean / (clean @ clean)
    assert np.abs(noisy).max() <= 1
    assert snr_of(level * clean, noisy) == pytest.approx(5, abs=0.5)


@pytest.mark.parametrize("room", ["simulated", "measured"])
def test_reverberation_does_not_shift_the_sound(tmp_path, room):
    tail = hiss(0.3, seed=1, rate=48000) * np.exp(-np.arange(14400) / 3000)
    response = np.concatenate([np.zeros(2400), [-0.9], tail])
    write_audio(tmp_path / "room.wav", np.stack([response, response[::-1]], axis=1), 48000)
    clean = hiss(2)
    for key in "abc":
        wet = augment(clean, key, rir=tmp_path if room == "measured" else room)
        assert len(wet) == len(clean)
        assert np.abs(correlate(wet, clean)).argmax() == len(clean) - 1
        assert effects.power(wet) == pytest.approx(effects.power(clean), rel=0.01)
        assert snr_of(clean, wet) < 10


def test_the_snr_in_a_room_is_against_the_reverberant_speech():
    clean = speech() / 2
    wet = augment(clean, rir="simulated")
    noisy = augment(clean, rir="simulated", white=True, snr=10)
    assert snr_of(wet, noisy) == pytest.approx(10, abs=0.5)


@pytest.mark.parametrize("factor", [0.9, 1.1])
def test_speed_changes_length_and_pitch(factor):
    changed = augment(tone(1000), speed=factor)
    assert len(changed) == pytest.approx(RATE / factor, abs=1)
    assert pitch(changed) == pytest.approx(1000 * factor, abs=2)


def test_gain():
    np.testing.assert_allclose(augment(tone(440), gain=-20), tone(440) / 10, atol=1e-6)


def test_the_telephone_keeps_low_tones_with_mu_law_noise_and_drops_high_ones():
    low = tone(997)
    assert 30 < snr_of(low[500:-500], augment(low, telephone=True)[500:-500]) < 42
    assert effects.power(augment(tone(5000), telephone=True)) < 1e-4 * effects.power(tone(5000))


@pytest.mark.parametrize("length", [160, 161, 1601])
def test_all_effects_take_short_silence(length):
    settings = {"white": True, "rir": "simulated", "gain": 6, "telephone": True}
    assert augment(np.zeros(length, np.float32), **settings).tolist() == [0] * length


def test_draws_follow_from_the_seed_and_the_key():
    settings = {"white": True, "rir": "simulated", "gain": (-6, 0)}
    first = augment(speech(), **settings)
    assert np.array_equal(first, augment(speech(), **settings))
    assert not np.array_equal(first, augment(speech(), "other", **settings))
    assert not np.array_equal(first, augment(speech(), seed=1, **settings))


def test_each_effect_comes_with_its_probability_and_every_choice_is_drawn():
    augmenter = Augmenter(AugmentConfig(white=True, gain=(1, 2), probability=0.3), 0)
    drawn = [augmenter(hiss(0.01), str(key))[1] for key in range(1000)]
    assert sum("snr" in d for d in drawn) == pytest.approx(300, abs=50)
    assert sum("snr" in d and "gain" in d for d in drawn) == pytest.approx(90, abs=30)
    assert {d.get("snr") for d in drawn} == {None, 10, 20, 30}


@pytest.mark.parametrize("option", ["noise", "rir"])
def test_unusable_recordings_are_refused(tmp_path, option):
    with pytest.raises(UserError, match="no audio files"):
        augment(speech(), **{option: tmp_path})
    write_audio(tmp_path / "quiet.wav", np.zeros(800))
    with pytest.raises(UserError, match=r"quiet\.wav.*silent"):
        augment(speech(), **{option: tmp_path})


@pytest.mark.parametrize("sound", [hiss(3), tone(200), speech()], ids=["hiss", "tone", "speech"])
def test_a_sound_that_is_no_room_is_refused(tmp_path, sound):
    with pytest.raises(UserError, match="no impulse response"):
        augment(speech(), rir=write_audio(tmp_path / "a.wav", sound))
