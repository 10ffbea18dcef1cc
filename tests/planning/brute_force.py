"""The planner's reference: scikit-learn trained on drawn cases. It shares no code with fewcase."""

import numpy as np
from scipy.integrate import quad
from scipy.linalg import helmert
from scipy.optimize import brentq
from scipy.special import ndtr, ndtri, softmax
from scipy.stats import norm, qmc
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.feature_selection import SelectKBest
from sklearn.mixture import GaussianMixture
from sklearn.naive_bayes import GaussianNB


class EmPerClass:
    def __init__(self, priors):
        self.classes = range(len(priors))

    def fit(self, X, y):
        self.mixtures = [GaussianMixture(2, random_state=0).fit(X[y == k]) for k in self.classes]
        return self

    def predict(self, X):
        return np.argmax([mixture.score_samples(X) for mixture in self.mixtures], axis=0)


def classifier(model, n_classes):
    kind = {
        "lda": LinearDiscriminantAnalysis,
        "qda": QuadraticDiscriminantAnalysis,
        "naive-bayes": GaussianNB,
        "mixture": EmPerClass,
    }[model]
    fitted = kind(priors=np.full(n_classes, 1 / n_classes))
    # By default QDA refuses the ill-conditioned covariances of the smallest studies.
    return fitted.set_params(tol=1e-12) if model == "qda" else fitted


def class_means(accuracy, n_classes, n_features):
    """Equidistant means with that Bayes accuracy; four classes in two features form a square."""
    if n_classes == 2:
        return np.outer([-1, 1], np.full(n_features, ndtri(accuracy) / np.sqrt(n_features)))
    if (n_classes, n_features) == (4, 2):
        return ndtri(np.sqrt(accuracy)) * np.array([[1, 1], [1, -1], [-1, 1], [-1, -1]])

    def best(length):
        return quad(lambda z: norm.pdf(z) * ndtr(z + length) ** (n_classes - 1), -9, 9)[0]

    simplex = helmert(n_classes).T * brentq(lambda length: best(length) - accuracy, 0, 10)
    # Rescale random axes until they are orthonormal and every feature adds equally to them.
    axes = np.random.default_rng(0).normal(size=(n_features, n_classes - 1))
    for _ in range(200):
        axes = np.linalg.qr(axes / np.linalg.norm(axes, axis=1, keepdims=True))[0]
    return simplex @ axes.T


def excess_errors(model, means, counts, n_features, rng, test_cases=2048):
    """Yield one study's excess balanced error after another.

    If `n_features` exceeds the means' length, the rest is noise and so many features are selected.
    """
    n_classes, n_informative = means.shape
    y = np.repeat(np.arange(n_classes), counts)
    padded = np.pad(means, [(0, 0), (0, n_features - n_informative)])
    while True:
        X, seen = rng.standard_normal((len(y), n_features)), means
        X[:, :n_informative] += means[y]
        columns = np.arange(n_features)
        if n_features > n_informative:
            columns = SelectKBest(k=n_informative).fit(X, y).get_support(indices=True)
            X, seen = X[:, columns], padded[:, columns]
        fitted = classifier(model, n_classes).fit(X, y)
        best = ndtr(np.linalg.norm(means[0] - means[1]) / 2)
        if n_classes == 2 and model == "lda":
            margins = fitted.decision_function(seen) / np.linalg.norm(fitted.coef_)
            yield best - ndtr(margins * [-1, 1]).mean()
        elif n_classes == 2 and model == "qda":
            yield best - _quadratic_accuracy(fitted, seen)
        else:
            yield _regret(fitted, padded, n_informative, columns, rng, test_cases)


def _quadratic_accuracy(qda, means):
    """The exact accuracy, by Imhof's inversion of a quadratic form's characteristic function."""
    first, second = ((r / s) @ r.T for r, s in zip(qda.rotations_, qda.scalings_, strict=True))
    curvature, axes = np.linalg.eigh((first - second) / 2)
    chances = []
    for mean, margin in zip(means, qda.decision_function(means), strict=True):
        slope = (first @ (mean - qda.means_[0]) - second @ (mean - qda.means_[1])) @ axes
        step = 0.1 / np.sqrt(slope @ slope + 2 * curvature @ curvature)
        t = (np.arange(300) + 0.5) * step
        shrink = 1 - 2j * t[:, None] * curvature
        log_phi = 1j * t * margin - (np.log(shrink) + np.outer(t, slope) ** 2 / shrink).sum(1) / 2
        chances.append(0.5 + np.sum(np.exp(log_phi).imag / t) * step / np.pi)
    return (1 - chances[0] + chances[1]) / 2


def _regret(fitted, means, n_informative, columns, rng, test_cases):
    """The true posterior that the classifier's choices give up, averaged over new cases."""
    used = np.union1d(np.arange(n_informative), columns)
    means = means[:, used]
    uniform = qmc.Sobol(len(used), seed=rng).random(test_cases)
    X = np.vstack(
        [
            ndtri(part + 1e-12) + mean
            for part, mean in zip(np.array_split(uniform, len(means)), means, strict=True)
        ]
    )
    posterior = softmax(X @ means.T - np.square(means).sum(axis=1) / 2, axis=1)
    chosen = fitted.predict(X[:, np.searchsorted(used, columns)])
    return np.mean(posterior.max(axis=1) - posterior[np.arange(len(X)), chosen])


def counted_errors(model, classes, counts, runs, rng, test_cases=500):
    """Each study's balanced error as in the paper: fit, then count mistakes on new cases."""
    samplers = [_sampler(described, rng) for described in classes]
    y, truth = (np.repeat(np.arange(len(classes)), n) for n in (counts, test_cases))
    errors = []
    for _ in range(runs):
        X = np.vstack([draw(n) for draw, n in zip(samplers, counts, strict=True)])
        new = np.vstack([draw(test_cases) for draw in samplers])
        errors.append(np.mean(classifier(model, len(classes)).fit(X, y).predict(new) != truth))
    return np.array(errors)


def _sampler(described, rng):
    """Draws a `GaussianClass` whose components share one covariance, in fixed proportions."""
    means, covariance = np.atleast_2d(described.mean), np.asarray(described.covariance)
    weights = np.ones(len(means)) if described.weights is None else np.array(described.weights)
    root = np.linalg.cholesky(covariance).T if covariance.ndim == 2 else np.sqrt(covariance)

    def draw(n):
        centres = means.repeat(np.round(n * weights / weights.sum()).astype(int), axis=0)
        noise = rng.standard_normal(centres.shape)
        return centres + (noise @ root if covariance.ndim == 2 else noise * root)

    return draw
