"""Recordings made for the tests, and features computed the plain way."""

import mne
import numpy as np
from scipy.signal import welch

from fewcase.core.cases import Cases
from fewcase.core.options import FitOptions
from fewcase.inputs.load import load_cases

CHANNELS = ["Fp1", "C3", "C4", "Oz"]
BANDS = {"delta": (1, 4), "theta": (4, 8), "alpha": (8, 13), "beta": (13, 30), "gamma": (30, 40)}
QUICK = {"permutations": 0, "jobs": 1}


def noise(seconds=20, sfreq=128, n_channels=4, seed=0):
    """White noise of 10 µV, in volts."""
    return np.random.default_rng(seed).normal(0, 1e-5, (n_channels, round(seconds * sfreq)))


def raw_of(signal, sfreq=128, names=CHANNELS, marks=(), types="eeg"):
    """`marks` holds (onset, duration, name)."""
    raw = mne.io.RawArray(signal, mne.create_info(list(names), sfreq, types), verbose="error")
    if marks:
        raw.set_annotations(mne.Annotations(*zip(*marks, strict=True)), verbose="error")
    return raw


def trial_marks(names, seconds=3.0, every=4.0):
    return [(1 + k * every, seconds, name) for k, name in enumerate(names)]


def run_of(n_trials=12, seed=0, effect=0.0, sfreq=128):
    """Trials "a" and "b" in random order; "b" has a 10 Hz wave of `effect` µV on C3."""
    names = np.random.default_rng(seed).permutation(["a", "b"] * (n_trials // 2))
    signal = noise(4 * n_trials + 1, sfreq, seed=seed)
    time = np.arange(signal.shape[1]) / sfreq
    during_b = np.append("a", np.repeat(names, 4))[time.astype(int)] == "b"
    signal[1] += effect * 1e-6 * during_b * np.sin(2 * np.pi * 10 * time)
    return raw_of(signal, sfreq, marks=trial_marks(names))


def save(raw, path):
    if path.suffix == ".fif":
        raw.save(path, verbose="error")
    else:
        raw.export(path, verbose="error")
    return path


def welch_features(signal, sfreq=128):
    """The default features of volts of shape (channels, samples), by SciPy."""
    at, density = welch(signal * 1e6, sfreq, nperseg=2 * sfreq)
    powers = np.stack([density[:, (a <= at) & (at < b)].sum(1) / 2 for a, b in BANDS.values()], 1)
    return np.hstack([np.log10(powers), powers / powers.sum(axis=1, keepdims=True)]).ravel()


def values(table):
    return table[table.attrs["features"]].to_numpy()


def cases_of(source, **options) -> Cases:
    return load_cases(source, FitOptions(**options))


def codes(findings):
    return {finding.code: finding.message for finding in findings}
