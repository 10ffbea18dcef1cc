"""Accuracy on eegmat against a plain baseline, and chance where there is nothing to find.

python -m benchmarks.inputs.eeg_accuracy [eegmat] [on-noise]
"""

from functools import partial

import mne
import numpy as np
import pandas as pd
from scipy.signal import lfilter, welch
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import LeaveOneGroupOut, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import fewcase
from benchmarks.common import run, shared, sized
from fewcase.core.options import FitOptions
from fewcase.inputs.load import load_cases

STUDIES = sized(100, 1)


def baseline(table):
    """Log power in the four classic bands by SciPy, and logistic regression."""
    rows = []
    for name in table["file"]:
        raw = mne.io.read_raw_edf(name, exclude=["EEG A2-A1", "ECG ECG"])
        at, density = welch(raw.get_data(), raw.info["sfreq"], nperseg=2 * int(raw.info["sfreq"]))
        bands = [(1, 4), (4, 8), (8, 13), (13, 30)]
        rows.append(
            np.log([density[:, (a <= at) & (at < b)].sum(axis=1) for a, b in bands]).ravel()
        )
    model = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))
    folds = LeaveOneGroupOut()
    return cross_val_score(model, rows, table["label"], groups=table["subject"], cv=folds).mean()


def summary(results):
    scores = [result.balanced_accuracy.value for result in results]
    significant = sum(result.p_value <= 0.05 for result in results)
    return (
        f"{np.mean(scores):.3f} ± {np.std(scores) / np.sqrt(len(scores)):.3f}, "
        f"p ≤ 0.05 in {significant} of {len(scores)}"
    )


def eegmat():
    rng, listing = np.random.default_rng(0), shared("eeg/eegmat/labels.csv")
    table = pd.read_csv(listing)[: sized(None, 12)]
    table["file"] = [str(listing.parent / name) for name in table["file"]]
    who = table["subject"]
    print(f"eegmat, log band powers with logistic regression: {baseline(table):.3f}")
    for preset, target in (("salazar", ""), ("standard", " (target: 0.64 or more)")):
        features = fewcase.eeg_features(table, eeg="file", preset=preset)
        X = features[features.attrs["features"]].to_numpy()
        result = fewcase.evaluate(X, table["label"], groups=who, cv="loo", jobs=1)
        print(f"eegmat, preset {preset}: {result.balanced_accuracy}, p = {result.p_value}{target}")
    print("Chance is 0.5, with p ≤ 0.05 in about 5 studies of 100.")
    shuffled = [table["label"].groupby(who).transform(rng.permutation) for _ in range(STUDIES)]
    results = [
        fewcase.evaluate(X, y, groups=who, cv="loo", permutations=19, jobs=1) for y in shuffled
    ]
    print(f"eegmat, labels shuffled within subjects: {summary(results)}", flush=True)


def noise_run(names, seconds, drift, rng):
    """Eight channels of noise, whose levels wander over about a minute by `drift` in log units."""
    onsets = np.cumsum([0, *seconds])
    signal = rng.normal(0, 1e-5, (8, 100 * onsets[-1]))
    slow = lfilter([1], [1, -1 + 1 / 6000], rng.normal(size=signal.shape)) / np.sqrt(3000)
    raw = mne.io.RawArray(signal * np.exp(drift * slow), mne.create_info(8, 100, "eeg"))
    return raw.set_annotations(mne.Annotations(onsets[:-1], seconds, names))


def noise(name, make_runs, **options):
    results, rng = [], np.random.default_rng(0)
    for _ in range(STUDIES):
        cases = load_cases(make_runs(rng), FitOptions(events="a,b", **options))
        rows = cases.rows
        groups = {"groups": rows.subjects, "hold_out": rows.hold_out, "blocks": rows.blocks}
        results.append(
            fewcase.evaluate(cases.view, rows.labels, cv=3, permutations=19, rng=rng, **groups)
        )
    print(f"Noise, {name}: {summary(results)}", flush=True)


def runs(seconds_of_b, drift, rng):
    orders = [rng.permutation(["a", "b"] * 8) for _ in range(3)]
    return [noise_run(o, np.where(o == "b", seconds_of_b, 3), drift, rng) for o in orders]


def stretches(rng):
    order = np.concatenate([rng.permutation(["a", "b"]) for _ in range(6)])
    return noise_run(np.repeat(order, 6), [3] * 72, 0.5, rng)


def on_noise():
    noise("three drifting runs", partial(runs, 3, 0.5))
    noise("trials of 3 s and 12 s", partial(runs, 12, 0))
    noise("the same with --no-equal-length", partial(runs, 12, 0), equal_length=False)
    noise("one drifting run in stretches of one class", stretches)
    noise("the same with --block trial", stretches, block="trial")


if __name__ == "__main__":
    with mne.use_log_level("error"):
        run(eegmat, on_noise)
