"""Which features are associated with the label, corrected for having tried them all."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fewcase.analyses.run import Run
from fewcase.core.arrays import Floats, Ints, batches
from fewcase.core.design import Design
from fewcase.core.progress import track
from fewcase.core.views import View
from fewcase.steps.scaling import Scaling
from fewcase.steps.selection import explained_variance
from fewcase.validation.permutation import p_values
from fewcase.validation.shuffling import Shuffling
from fewcase.validation.summary import LEVEL

_COLUMNS_AT_ONCE = 1024
_LABELLINGS_AT_ONCE = 256


@dataclass(frozen=True)
class Association:
    name: str
    """The feature, or `feature = word` for one word of a text feature."""
    highest_in: str
    explained: float
    """The share of the variance of its ranks that lies between the classes."""
    p_corrected: float


class AssociatedFeatures(list[Association]):
    """Those with a corrected p of at most 0.05, strongest first."""


def applies(run: Run) -> bool:
    return bool(run.options.permutations and _named_views(run))


def analyse(run: Run) -> AssociatedFeatures:
    rng = run.rng("features")
    return associated_features(_named_views(run), run.design, run.options.permutations, rng)


def _named_views(run: Run) -> list[View]:
    """Voxels have maps instead."""
    return [view for view in run.cases.views.values() if view.is_table and view.kind != "voxels"]


def associated_features(
    views: Sequence[View], design: Design, permutations: int, rng: np.random.Generator
) -> AssociatedFeatures:
    """Test each feature of these views on its own.

    Each feature's Kruskal-Wallis statistic is set against the largest of all features' under each
    permutation (Westfall and Young). On noise, at most 5% of studies name any feature.
    """
    shuffling = Shuffling.of(design)
    permuted = shuffling.draw(permutations, rng)
    each = [_with_words_as_columns(view) for view in views]
    values, names = np.hstack([own for own, _ in each]), [n for _, own in each for n in own]
    strata = shuffling.strata[shuffling.unit_of_row]
    members = np.eye(design.n_classes)[design.labels]
    observed, highest = np.empty(len(names)), np.empty(len(names), dtype=np.intp)
    largest = np.zeros(permutations)
    blocks = batches(len(names), _COLUMNS_AT_ONCE)
    for columns in track(blocks, "Testing features", len(blocks)):
        ranks = _standardised_ranks(values[:, columns], strata)
        observed[columns] = explained_variance(ranks, design.labels[None], design.n_classes)[0]
        highest[columns] = ((members / members.sum(axis=0)).T @ ranks).argmax(axis=0)
        for batch in batches(permutations, _LABELLINGS_AT_ONCE):
            shares = explained_variance(ranks, permuted[batch], design.n_classes)
            largest[batch] = np.maximum(largest[batch], shares.max(axis=1))
    corrected = p_values(observed, largest)
    return AssociatedFeatures(
        Association(names[j], design.names[highest[j]], float(observed[j]), float(corrected[j]))
        for j in np.argsort(-observed, kind="stable")
        if corrected[j] <= LEVEL
    )


def _with_words_as_columns(features: View) -> tuple[Floats, list[str]]:
    if not features.levels:
        return features.values, list(features.names)
    numeric = [j for j in range(len(features.names)) if j not in features.levels]
    columns, names = [features.values[:, numeric]], [features.names[j] for j in numeric]
    for j, words in features.levels.items():
        codes = features.values[:, [j]]
        counts = np.bincount(codes[~np.isnan(codes)].astype(np.intp), minlength=len(words))
        # Of two words, the second only repeats the first.
        kept = np.flatnonzero(counts > 1)[: 1 if len(words) == 2 else None]
        columns.append(np.where(np.isnan(codes), np.nan, codes == kept))
        names += [f"{features.names[j]} = {words[word]}" for word in kept]
    return np.hstack(columns), names


def _standardised_ranks(values: Floats, strata: Ints) -> Floats:
    """A missing value sits at its stratum's mean, so it counts for no class."""
    ranks = pd.DataFrame(values).rank()
    # What a permutation cannot change, such as a subject's own level, is only noise.
    centred = np.nan_to_num(ranks - ranks.groupby(strata).transform("mean"))
    return Scaling.of(centred)(centred)
