"""Log densities of Gaussian classes for a batch of labellings, up to a term that classes share.

`members` has shape (n_labellings, n_classes, n_train), and the scores have shape
(n_labellings, n_classes, n_test). With automatic shrinkage the scores also allow for the error in
each class's mean, which would otherwise make small classes look far from every case.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from fewcase.core.arrays import Bools, Floats
from fewcase.models.gaussian.densities import (
    FLOOR,
    Gaussians,
    Regulariser,
    Shrinkage,
    new_case_distance,
    sphere_weight,
)
from fewcase.models.gaussian.span import Projected, Span


def pooled_scores(span: Span, test: Projected, members: Bools, shrinkage: Shrinkage) -> Floats:
    """One covariance for all classes.

    The scatter within classes is the total scatter, which is diagonal here, less a matrix of rank
    n_classes. So Woodbury's identity leaves only a system of that size for each labelling.
    """
    dof = members.shape[2] - members.shape[1]
    roots = np.sqrt(members.sum(axis=2, keepdims=True))
    between = _sums(members, span.train) / roots
    overlap = between @ between.mT
    trace = span.scatter.sum() - np.einsum("lkk->l", overlap)
    square_trace = (
        span.scatter @ span.scatter
        - 2 * np.einsum("lkr,lkr->lr", between, between) @ span.scatter
        + np.einsum("lkj,lkj->l", overlap, overlap)
    )
    weight = sphere_weight(shrinkage, trace, square_trace, dof, span.n_features)
    sphere = trace / (dof * span.n_features) if dof else 1.0
    gain = ((1 - weight) / max(dof, 1))[:, None, None]
    precision = 1 / (gain * span.scatter + np.maximum(weight * sphere, FLOOR)[:, None, None])

    weighted = between * precision
    overlap = weighted @ between.mT
    directions = np.linalg.inv(np.eye(members.shape[1]) - gain * overlap) @ weighted
    lengths = np.einsum("lkr,lkr->lk", directions, between)
    if shrinkage == "auto":
        fitted = (
            precision[:, 0] @ span.scatter
            + gain[:, 0, 0] * (np.einsum("lkr,lkr->lr", directions, weighted) @ span.scatter)
            - lengths.sum(axis=1)
        )
        lengths -= new_case_distance(fitted / max(dof, 1), weight, dof)[:, None]
    return np.asarray(
        (_sums(directions, test.coordinates.T) - lengths[..., None] / roots / 2) / roots
    )


def class_scores(span: Span, test: Projected, members: Bools, shrinkage: Shrinkage) -> Floats:
    """A covariance for each class."""
    scores = np.empty((*members.shape[:2], len(test.coordinates)))
    for chosen, cases, pooled in stacked_classes(span, members):
        fitted = Gaussians.of(cases, None, Regulariser(shrinkage, pooled, span.n_features))
        scores[chosen] = fitted.log_density(test.coordinates, test.outside)
    return scores


def stacked_classes(span: Span, members: Bools) -> Iterator[tuple[Any, Floats, Floats]]:
    """Stack the classes of equal size, to be factorised together.

    Yields their places in `members`, their cases, and their labellings' pooled variances.
    """
    counts = members.sum(axis=2)
    dof = members.shape[2] - members.shape[1]
    between = (np.square(_sums(members, span.train)).sum(axis=2) / counts).sum(axis=1)
    within = span.scatter.sum() - between
    pooled = within / (dof * span.n_features) if dof else np.ones(len(members))
    for count in np.unique(counts):
        chosen = np.nonzero(counts == count)
        rows = np.nonzero(members[chosen])[1].reshape(-1, count)
        yield chosen, span.train[rows], pooled[chosen[0]]


def diagonal_scores(train: Floats, test: Floats, members: Bools, shrinkage: Shrinkage) -> Floats:
    """Independent features."""
    weighted, precision, constant = diagonal_terms(train, members, shrinkage)
    return np.asarray(_sums(weighted, test.T) - (_sums(precision, test.T**2) + constant) / 2)


def diagonal_terms(
    train: Floats, members: Bools, shrinkage: Shrinkage
) -> tuple[Floats, Floats, Floats]:
    """Of x, of -x²/2 and of -1/2. Variances shrink towards the feature's pooled variance."""
    counts = members.sum(axis=2, keepdims=True)
    dof, all_dof = counts - 1, members.shape[2] - members.shape[1]
    means = _sums(members, train) / counts
    scatter = np.maximum(_sums(members, train**2) - counts * means**2, 0)
    # One imagined case with the overall variance keeps the target above zero.
    target = (scatter.sum(axis=1, keepdims=True) + 1) / (all_dof + 1)
    variances = scatter / np.maximum(dof, 1)
    if shrinkage == "auto":
        noise = 2 * train.shape[1] * (1 / np.maximum(dof, 1) - 1 / (all_dof + 1))
        spread = np.square(variances / target - 1).sum(axis=2, keepdims=True)
        weight = np.divide(noise, spread, out=np.ones_like(spread), where=spread > noise)
    else:
        weight = np.full(counts.shape, shrinkage)
    variances += np.where(dof > 0, weight, 1) * (target - variances)
    precision = 1 / np.maximum(variances, FLOOR)
    weighted = means * precision
    constant = (means * weighted - np.log(precision)).sum(axis=2, keepdims=True)
    if shrinkage == "auto":
        constant -= train.shape[1] / counts
    return weighted, precision, constant


def _sums(weights: Floats | Bools, rows: Floats) -> Floats:
    """`weights @ rows` as one matrix product, not one for each labelling."""
    n_labellings, n_classes, n_rows = weights.shape
    product = weights.reshape(n_labellings * n_classes, n_rows).astype(float, copy=False) @ rows
    return np.asarray(product).reshape(n_labellings, n_classes, rows.shape[1])
