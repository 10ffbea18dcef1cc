"""The models of Górriz et al. written plainly with scikit-learn, for two classes."""

import numpy as np
from sklearn.cross_decomposition import PLSRegression
from sklearn.linear_model import LinearRegression
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC


def baseline_scores(X, y, new, model):
    """The SVM scores of `new`, with the settings of the estimator `model`."""
    scaler = StandardScaler(with_std=model.standardize).fit(X)
    X, new = scaler.transform(X), scaler.transform(new)
    if model.projection == "pls":
        project = PLSRegression(model.n_components, scale=False).fit(X, 2.0 * y - 1).transform
    else:
        project = LinearRegression().fit(X, 2.0 * y[:, None] - 1).predict
    z, z_new = project(X), project(new)
    mean, spread = z.mean(axis=0), z.std(axis=0)
    svm = SVC(kernel="linear", C=model.C, class_weight=model.class_weight, tol=1e-7)
    return svm.fit((z - mean) / spread, y).decision_function((z_new - mean) / spread)


def statistic(f, y, denominator):
    missed, alarms = (f <= 0) & (y == 1), (f > 0) & (y == 0)
    below, above = f <= 0, f > 0
    if denominator == "band":
        below &= f >= f[missed].min(initial=0)
        above &= f <= f[alarms].max(initial=0)
    return missed.sum() / max(below.sum(), 1) + alarms.sum() / max(above.sum(), 1)


def case_based(X, y, case, model):
    """The prediction for one case, and the statistic of each hypothesis."""
    extended = np.vstack([X, case])
    labels = [np.append(y, k) for k in (0, 1)]
    scores = [baseline_scores(extended, each, extended, model) for each in labels]
    S = [statistic(f, each, model.denominator) for f, each in zip(scores, labels, strict=True)]
    if abs(S[0] - S[1]) < 1e-12:
        return int(baseline_scores(X, y, case[None], model)[0] > 0), S
    return int(scores[np.argmin(S)][-1] > 0), S
