"""What an expert would run without fewcase: `python peers.py JOB`, in the folder of the inputs.

Each job imports only what it needs. Permutations are timed on a slice, and the script prints the
seconds that the rest of the 999 would take.
"""

import sys
import time

import numpy as np

SLICE = 3


def permutation_seconds(model, X, y, groups=None, repeats=10):
    """Score the model on 10 × 5 folds, then on a slice of the permutations."""
    from sklearn.model_selection import StratifiedGroupKFold, cross_val_score

    rng = np.random.default_rng(0)
    groups = np.arange(len(y)) if groups is None else groups
    folds = [
        fold
        for seed in range(repeats)
        for fold in StratifiedGroupKFold(shuffle=True, random_state=seed).split(X, y, groups)
    ]
    start = time.perf_counter()
    for labels in [y, *(rng.permutation(y) for _ in range(SLICE))]:
        cross_val_score(model, X, labels, cv=folds, scoring="accuracy")
    return (time.perf_counter() - start) / (SLICE + 1) * (999 - SLICE) * 10 / repeats


def logistic():
    from sklearn.impute import SimpleImputer
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    return make_pipeline(SimpleImputer(), StandardScaler(), LogisticRegression())


def read(name):
    import pandas as pd

    table = pd.read_csv(name)
    return table, table.pop("label").to_numpy()


def plan(n_features):
    """Bisect on the simulated error of LDA, with the exact error of each fitted rule."""
    from scipy.special import ndtr, ndtri

    rng, m = np.random.default_rng(0), int(n_features)
    half = np.eye(m)[0] * ndtri(0.82)

    def accuracy(n):
        scores = []
        for _ in range(200):
            low, high = rng.normal(size=(2, n, m)) + np.array([-half, half])[:, None]
            w = np.linalg.solve(np.cov(low.T) + np.cov(high.T), high.mean(0) - low.mean(0))
            cut = w @ (high.mean(0) + low.mean(0)) / 2
            scores.append(ndtr((w @ half + np.array([cut, -cut])) / np.linalg.norm(w)).mean())
        return np.mean(scores)

    few, many = m, 16 * m
    while many - few > max(1, few // 30):
        middle = (few + many) // 2
        few, many = (few, middle) if accuracy(middle) >= 0.80 else (middle, many)


def study_table():
    X, y = read("cases.csv")
    return permutation_seconds(logistic(), X.to_numpy(), y, repeats=2)


def masked_scans():
    from nilearn.maskers import NiftiMasker

    table, y = read("cases.csv")
    masker = NiftiMasker(standardize=None)
    X = masker.fit_transform(list(table["file"]))
    return X / X.mean(axis=1, keepdims=True), y, masker.transform("atlas.nii.gz").ravel()


def study_scans():
    """One Gram matrix for the whole brain and for each region, and an SVM on each."""
    from sklearn.svm import SVC

    X, y, atlas = masked_scans()
    grams = [part @ part.T for part in (X, *(X[:, atlas == k] for k in np.unique(atlas)))]
    return len(grams) * permutation_seconds(SVC(kernel="precomputed"), grams[1], y, repeats=2)


def band_powers(table):
    import mne

    mne.set_log_level("error")
    rows = []
    for name in table["file"]:
        epochs = mne.make_fixed_length_epochs(mne.io.read_raw(name, preload=True), 2, overlap=1)
        power, frequencies = epochs.compute_psd("welch", fmax=45).get_data(return_freqs=True)
        bands = np.add.reduceat(
            power.mean(axis=0), np.searchsorted(frequencies, [1, 4, 8, 13, 30]), 1
        )
        rows.append(np.log([bands, bands / bands.sum(axis=1, keepdims=True)]).ravel())
    return np.array(rows)


def features():
    np.savetxt("peer.csv", band_powers(read("cases.csv")[0]), delimiter=",")


def study_eeg():
    table, y = read("cases.csv")
    return permutation_seconds(logistic(), band_powers(table), y, table["subject"], repeats=2)


def fit():
    """Extra trees, the most accurate peer, calibrated, with scores kept for prediction sets."""
    import joblib
    from sklearn.calibration import CalibratedClassifierCV
    from sklearn.ensemble import ExtraTreesClassifier
    from sklearn.model_selection import train_test_split

    X, y = read("cases.csv")
    X, kept, y, truth = train_test_split(X, y, stratify=y, random_state=0)
    model = CalibratedClassifierCV(ExtraTreesClassifier(random_state=0)).fit(X, y)
    said = model.predict_proba(kept)
    scores = [np.sort(said[truth == name, k]) for k, name in enumerate(model.classes_)]
    joblib.dump((model, scores), "peer.joblib")


def predict():
    import joblib
    import pandas as pd

    model, scores = joblib.load("peer.joblib")
    said = model.predict_proba(read("new.csv")[0])
    p_values = [(1 + np.searchsorted(s, said[:, k])) / (1 + len(s)) for k, s in enumerate(scores)]
    pd.DataFrame(np.column_stack([said, *p_values])).to_csv("peer.csv")


if __name__ == "__main__":
    print(globals()[sys.argv[1]](*sys.argv[2:]) or 0)
