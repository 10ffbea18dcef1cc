"""`auto` against `blend` and four tuned peers, on four families of task.

    python -m benchmarks.models.auto_accuracy [peers] [sizes] [brains] [--draws N]

Each model trains on 20 cases of each of two classes (or 70% of the smaller class, if that is fewer)
and is tested on up to 250 more of each. The constants of `auto` were set on every other real table
with other draws, and on other sparse designs; "unseen" has only the remaining tables.
"""

import warnings
from functools import partial

import numpy as np
import pandas as pd
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import fewcase
from benchmarks.analyses.scans.data import PET, PET_MASK, load
from benchmarks.common import balanced_accuracy, cached, draw, run, seeded, shared, sized
from benchmarks.models.families import families

DRAWS, SEEDS, TREES, _TESTED = sized(3, 1), sized(3, 1), sized(100, 2), 250
PEER_DRAWS = sized(6, 1)
OURS = {"auto": fewcase.AutoClassifier(), "blend": fewcase.BlendClassifier()}
_FOLDS = sized(5, 2)
_LASSO = LogisticRegression(l1_ratio=1, solver="liblinear", random_state=0)
_RIDGE = LogisticRegressionCV(
    Cs=np.logspace(-3, 2, sized(6, 1)),
    cv=_FOLDS,
    l1_ratios=(0,),
    scoring="neg_log_loss",
    use_legacy_attributes=False,
)
PEERS = {
    "L2": make_pipeline(StandardScaler(), _RIDGE),
    "L1": make_pipeline(
        StandardScaler(), GridSearchCV(_LASSO, {"C": sized([0.1, 0.2, 0.5, 2, 10], [1])}, cv=_FOLDS)
    ),
    "forest": RandomForestClassifier(TREES, random_state=0),
    "extra trees": ExtraTreesClassifier(TREES, random_state=0),
}


def scores(models, X, y, counts, rng):
    """Each model's balanced accuracy in %, on one draw."""
    train, rest = draw(y, counts, rng)
    test = np.concatenate([rest[y[rest] == k][:_TESTED] for k in range(len(counts))])
    with warnings.catch_warnings(action="ignore"):
        said = {name: m.fit(X[train], y[train]).predict(X[test]) for name, m in models.items()}
    return {name: 100 * balanced_accuracy(y[test], own) for name, own in said.items()}


def equal(y, size, n_classes=2):
    return [min(size, int(0.7 * np.bincount(y)[:n_classes].min()))] * n_classes


def summary(frame, by):
    """Means over tables, and the gain of `auto` with its standard error over the draws."""
    frame = frame.assign(gain=frame["auto"] - frame["blend"])
    tables = frame.groupby([*by, "table"])
    means = tables.mean(numeric_only=True)
    if set(PEERS) <= set(means):
        means["hindsight"] = means[list(PEERS)].max(axis=1)
    result = means.groupby(by).mean()
    errors = (tables["gain"].var() / tables.size()).groupby(by)
    return result.assign(error=errors.sum() ** 0.5 / errors.size(), tables=errors.size()).round(2)


def peers(draws=PEER_DRAWS):
    rows = []
    for family, name, X, y in families():
        for number in range(draws * (2 if family == "wide" else 1)):
            key = f"{family}-{name}-{number}"
            theirs = cached("peers", key, partial(scores, PEERS, X, y, equal(y, 20)))
            ours = scores(OURS, X, y, equal(y, 20), seeded(key))
            rows.append({"family": family, "table": name, **ours, **theirs})
    frame = pd.DataFrame(rows)
    print(summary(frame, ["family"]).to_string())
    real = frame[frame["family"] != "sparse"]
    place = real.groupby("family")["table"].transform(lambda names: pd.factorize(names)[0])
    print("Unseen:", summary(real[place % 2 == 1], ["family"]).to_string(), sep="\n")
    print(
        summary(
            frame[frame["family"] == "sparse"].assign(task=frame["table"]), ["task"]
        ).to_string()
    )


def sizes(draws=DRAWS):
    rows = []
    for family, name, X, y in families():
        few = min(10, int(0.7 * np.sum(y == 1)), int(0.7 * np.sum(y == 0) / 4))
        settings = {f"{size} per class": equal(y, size) for size in sized((10, 20, 50), [10])}
        settings["1:4"] = [4 * few, few]
        if y.max() > 1:
            settings["all classes"] = equal(y, 20, y.max() + 1)
        for setting, counts in settings.items():
            rng, about = (
                seeded(f"{family}-{name}-{setting}"),
                {"setting": setting, "family": family},
            )
            for _ in range(draws * (5 if family == "wide" else 1)):
                rows.append({**about, "table": name, **scores(OURS, X, y, counts, rng)})
    print(summary(pd.DataFrame(rows), ["setting", "family"]).to_string())


def brains(seeds=SEEDS):
    """Cross-validated on the PET scans and the resting EEG, on the same folds for both models."""
    pet = load(PET, mask=PET_MASK)[0]
    listing = shared("eeg/eegmat/labels.csv")
    table = pd.read_csv(listing)[: sized(None, 12)]
    table["file"] = [str(listing.parent / name) for name in table["file"]]
    eeg = fewcase.eeg_features(table, eeg="file")
    studies = {
        "PET": (pet.view.values, pet.rows.labels, None),
        "EEG": (eeg[eeg.attrs["features"]].to_numpy(), table["label"], table["subject"]),
    }
    for name, (X, y, groups) in studies.items():
        for model in OURS:
            found = [fewcase.evaluate(X, y, model, groups, None, 0, seed) for seed in range(seeds)]
            print(f"{name}, {model}: {np.mean([r.balanced_accuracy.value for r in found]):.1%}")


if __name__ == "__main__":
    run(peers, sizes, brains)
