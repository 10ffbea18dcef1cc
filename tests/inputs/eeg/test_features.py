"""The features, against formulas and SciPy."""

import pickle

import mne
import numpy as np
import pytest
from inputs.eeg.eeg_support import CHANNELS, noise, raw_of, values, welch_features
from scipy.signal import periodogram, resample_poly
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

from fewcase import InputError
from fewcase.inputs.eeg import presets
from fewcase.inputs.eeg.load import eeg_features
from fewcase.inputs.eeg.transformer import EEGFeatures

WAVES = {
    "delta": (2.5, 20),
    "theta": (6, 10),
    "alpha": (10.3, 30),
    "beta": (21, 5),
    "gamma": (35, 2),
}


def sines(waves, sfreq, seconds=20):
    time = np.arange(round(seconds * sfreq)) / sfreq
    return sum(1e-6 * size * np.sin(2 * np.pi * hertz * time + 1) for hertz, size in waves)


def measured(signal, sfreq, **options):
    return eeg_features(signal[None, None], sfreq=sfreq, channel_names=["Cz"], **options).iloc[0]


@pytest.mark.parametrize("sfreq", [100, 125, 173.61, 256, 1000])
def test_a_sinusoid_has_half_its_squared_amplitude_in_its_band(sfreq):
    found = measured(sines(WAVES.values(), sfreq) + 0.03, sfreq)
    total = sum(size**2 / 2 for _, size in WAVES.values())
    for band, (_, size) in WAVES.items():
        assert 10 ** found[f"Cz_{band}_log"] == pytest.approx(size**2 / 2, rel=2e-3)
        assert found[f"Cz_{band}_relative"] == pytest.approx(size**2 / 2 / total, rel=2e-3)


@pytest.mark.parametrize("sfreq", [160, 173.61, 500])
def test_the_papers_seven_on_a_sinusoid_with_offset_and_hum(sfreq):
    found = measured(sines([(20, 10), (50, 40)], sfreq) + 1e-3, sfreq, preset="salazar")
    assert found["Cz_mean"] == pytest.approx(0, abs=0.02)
    assert found["Cz_mean_abs"] == pytest.approx(20 / np.pi, rel=0.03)
    assert found["Cz_centroid"] == pytest.approx(20, abs=0.5)
    # An epoch of T seconds spreads a line as T sinc²(T f).
    offsets = np.arange(13, 30, 0.5) - 20
    inside = 0.5 * np.sum(0.25 * np.sinc(0.25 * offsets) ** 2)
    assert found["Cz_beta"] == pytest.approx(50 * inside, rel=0.02)


@pytest.mark.parametrize(("hertz", "gain"), [(0.25, 0.5), (0.6, 1), (29, 1), (33.75, 0.5), (40, 0)])
def test_the_band_pass_has_its_stated_gain_and_no_delay(hertz, gain):
    signal = sines([(hertz, 1e6)], 200, 120)[None]
    middle = slice(8000, 16000)
    passed = presets.band_pass(signal, 200)
    np.testing.assert_allclose(passed[0, middle], gain * signal[0, middle], atol=2e-3)


def test_the_papers_powers_are_scipys_periodograms_of_the_filtered_epochs():
    signal = noise(5, 200, 1)
    epochs = presets.band_pass(signal * 1e6, 200).reshape(-1, 50)
    at, density = periodogram(epochs, 200, nfft=400, detrend=False)
    bands = [(0.5, 4), (4, 8), (8, 13), (13, 30)]
    powers = [density[:, (a <= at) & (at < b)].sum(axis=1).mean() / 2 for a, b in bands]
    centroid = np.mean(density[:, 1:60] @ at[1:60] / density[:, 1:60].sum(axis=1))
    expected = [epochs.mean(), np.abs(epochs).mean(), centroid, *powers]
    found = values(eeg_features(signal[None], sfreq=200, preset="salazar"))[0]
    np.testing.assert_allclose(found, expected, rtol=1e-9, atol=1e-9)


@pytest.mark.parametrize("seed", range(5))
def test_band_powers_are_scipys_welch_estimate(seed):
    rng = np.random.default_rng(seed)
    sfreq = int(rng.integers(90, 600))
    signal = noise(rng.uniform(2, 30), sfreq, seed=seed).cumsum(axis=1) + rng.normal(0, 0.01)
    found = values(eeg_features(raw_of(signal, sfreq)))[0]
    np.testing.assert_allclose(found, welch_features(signal, sfreq), atol=1e-8)


@pytest.mark.parametrize(("preset", "tolerance"), [("standard", 1e-12), ("salazar", 1e-3)])
def test_reading_in_pieces_changes_nothing(monkeypatch, preset, tolerance):
    raw = raw_of(noise(200))
    whole = values(eeg_features(raw, preset=preset))
    monkeypatch.setattr(presets, "_READ_AT_ONCE", 3000)
    np.testing.assert_allclose(values(eeg_features(raw, preset=preset)), whole, atol=tolerance)


@pytest.mark.parametrize("preset", ["standard", "salazar"])
def test_sampling_rates_give_comparable_features(preset):
    slow = noise(60, 160)
    raws = [raw_of(slow, 160), raw_of(resample_poly(slow, 25, 8, axis=1), 500)]
    first, second = values(eeg_features(raws, preset=preset))
    np.testing.assert_allclose(first, second, rtol=0.02, atol=0.005)


def test_bands_that_cannot_be_resolved_are_left_out():
    short = eeg_features(noise(0.6)[None], sfreq=128, channels="ch1").attrs["features"]
    assert short[:4] == ["ch1_theta_log", "ch1_alpha_log", "ch1_beta_log", "ch1_gamma_log"]
    slow = eeg_features([raw_of(noise()), raw_of(noise(sfreq=64), 64)]).attrs["features"]
    assert not any("gamma" in name for name in slow)
    with pytest.raises(InputError, match="sampled at 50 Hz"):
        eeg_features(raw_of(noise(sfreq=50), 50))


def test_the_transformer_takes_arrays_epochs_and_raws_alike():
    X = noise(4, n_channels=24).reshape(6, 4, -1)
    expected = [welch_features(case) for case in X]
    epochs = mne.EpochsArray(X, mne.create_info(CHANNELS, 128, "eeg"), verbose="error")
    fitted = pickle.loads(pickle.dumps(clone(EEGFeatures(128, CHANNELS)).fit(X)))
    for source in (X, list(X), epochs, [raw_of(case[::-1], names=CHANNELS[::-1]) for case in X]):
        np.testing.assert_allclose(fitted.transform(source), expected, atol=1e-10)
    np.testing.assert_array_equal(fitted.transform(X[2:3]), fitted.transform(X)[2:3])
    assert fitted.set_output(transform="pandas").transform(X).columns[12] == "C3_alpha_log"


def test_the_transformer_works_in_cross_validation():
    X, y = noise(2, n_channels=40).reshape(20, 2, -1), np.arange(20) % 2
    X[y == 1, 0] += sines([(10, 20)], 128, 2)
    epochs = mne.EpochsArray(X, mne.create_info(["C3", "C4"], 128, "eeg"), verbose="error")
    for source, step in ((X, EEGFeatures(128)), (epochs, EEGFeatures())):
        pipeline = make_pipeline(step, LogisticRegression())
        assert cross_val_score(pipeline, source, y, cv=2, error_score="raise").min() == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "sampling rate"),
        ({"sfreq": 128, "channel_names": ["C3"]}, "has 4 channels"),
        ({"sfreq": 128, "preset": "best"}, "no preset 'best'"),
        ({"sfreq": 128, "window": 30}, "longer than many of the cases"),
        ({"sfreq": 128, "channels": "C9"}, "no channel 'C9'"),
    ],
)
def test_the_transformer_names_what_is_wrong(options, message):
    with pytest.raises(InputError, match=message):
        EEGFeatures(**options).fit(noise()[None])
