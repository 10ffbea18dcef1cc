"""What the pictures of a study of scans show. None of it feeds back into a score."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh

from fewcase.analyses.run import Run
from fewcase.core.arrays import Floats, Ints, batches
from fewcase.inputs.scans.extraction import VolumeExtraction
from fewcase.models.svm.spaces import Space, Spaces
from fewcase.steps.confounds import basis_of

_COMPONENTS = 3
_BLOCK = 4096


@dataclass(frozen=True)
class Maps:
    """Each map has one value for each voxel of the extraction."""

    extraction: VolumeExtraction
    mean: Floats
    examples: Mapping[str, Floats]
    """The scan of each class that is nearest to the class's mean."""
    patterns: Mapping[str, Floats]
    """How a scan changes as its score for the class rises by one SD. Of two, the positive class."""
    components: Floats
    """Each case's first principal components."""
    explained: Floats
    classes: list[str]
    labels: Ints
    predicted: Ints


def draw_maps(run: Run) -> Maps:
    X, labels, names = run.cases.view.values, run.design.labels, run.design.names
    rows = np.arange(len(X))
    space = Spaces(X, standardize=False)(rows, rows[:0])
    shown = slice(1, None) if len(names) == 2 else slice(None)
    patterns = activation_patterns(X, _held_out_scores(run)[:, shown])
    examples = {name: X[_typical(space, labels == k)].copy() for k, name in enumerate(names)}
    return Maps(
        run.cases.view.extraction,
        X.mean(axis=0, dtype=np.float64),
        examples,
        dict(zip(names[shown], patterns, strict=True)),
        *principal_components(space),
        names,
        labels,
        run.evaluation.predictions.predicted,
    )


def activation_patterns(X: Floats, scores: Floats) -> Floats:
    """Each feature's covariance with each standardised column of scores (Haufe et al., 2014).

    Weights also serve to cancel noise, so they can be large where nothing differs. Patterns cannot.
    """
    centred = scores - scores.mean(axis=0)
    spread = centred.std(axis=0)
    weights = (centred / np.where(spread > 1e-12, spread, np.inf) / len(X)).T
    blocks = [weights @ X[:, columns] for columns in batches(X.shape[1], _BLOCK)]
    return np.hstack(blocks, dtype=np.float32)


def principal_components(space: Space) -> tuple[Floats, Floats]:
    """The cases' first scores, and the share of the variance that each explains."""
    products = space.rows if space.dual else space.rows.T @ space.rows
    first = max(0, len(products) - _COMPONENTS)
    variances, axes = eigh(products, subset_by_index=(first, len(products) - 1))
    variances = np.maximum(variances, 0)
    scores = axes * np.sqrt(variances) if space.dual else space.rows @ axes
    scores *= np.where((scores**3).sum(axis=0) < 0, -1, 1)
    missing = (0, _COMPONENTS - len(variances))
    shares = variances[::-1] / (space.trace or 1.0)
    return np.pad(scores[:, ::-1], [(0, 0), missing]), np.pad(shares, missing)


def _held_out_scores(run: Run) -> Floats:
    """Without the part that the confounds predict, which takes them out of the patterns too."""
    scores = run.evaluation.predictions.scores
    scores = np.where(np.isnan(scores), np.nanmean(scores, axis=0), scores)
    if run.cases.confounds is None:
        return scores
    basis = basis_of(run.cases.confounds)
    return np.asarray(scores - basis @ (basis.T @ scores))


def _typical(space: Space, members: Ints) -> int:
    rows = space.rows
    squares = rows.diagonal() if space.dual else np.einsum("ij,ij->i", rows, rows)
    distances = squares - 2 * space.project(members[None] / members.sum())[0]
    return int(np.where(members, distances, np.inf).argmin())
