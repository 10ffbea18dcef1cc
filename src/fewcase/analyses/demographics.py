"""Each class's make-up, and the classifier's errors in each subgroup."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fewcase.core.arrays import Bools, Floats, Ints
from fewcase.core.design import Design
from fewcase.core.result import Estimate
from fewcase.validation.intervals import balanced_interval
from fewcase.validation.predictions import Predictions

_MOST_GROUPS = 8
_FEW_VALUES = 5
"""A column with no more numbers than this holds codes, not measurements."""


@dataclass(frozen=True)
class Spread:
    mean: float
    sd: float
    low: float
    high: float


@dataclass(frozen=True)
class Subgroup:
    name: str
    counts: Mapping[str, int]
    """Subjects in each class."""
    errors: Mapping[str, float]
    """The share of each class that was misclassified."""
    balanced_accuracy: Estimate | None
    """None unless the subgroup has cases of every class."""


@dataclass(frozen=True)
class Described:
    """One column."""

    name: str
    by_class: Mapping[str, Spread] | None
    """None unless it holds measurements."""
    difference: float
    """The largest between two classes, in pooled SDs: of the means, or of any group's share."""
    subgroups: Sequence[Subgroup]


def describe_column(
    name: str, values: Floats, words: Sequence[str] | None, design: Design, said: Predictions
) -> Described:
    """`values` are numbers, or positions in `words`. A subject counts once in each class."""
    known = ~np.isnan(values)
    measured = words is None and len(np.unique(values[known])) > _FEW_VALUES
    groups = dict(_thirds(values) if measured else _levels(values, words))
    columns = pd.DataFrame({name: values} if measured else groups, dtype=float)[known]
    people = (design.subject or design.rows).ids
    classes = columns.groupby([design.labels[known], people[known]]).mean().groupby(level=0)
    means, pooled = classes.mean(), np.sqrt(classes.var().mean())
    gaps = ((means.max() - means.min()) / pooled).dropna()
    by_class = None
    if measured:
        figures = classes[name].agg(["mean", "std", "min", "max"]).reindex(range(design.n_classes))
        rows = figures.to_numpy().tolist()
        by_class = {label: Spread(*row) for label, row in zip(design.names, rows, strict=True)}
    if not known.all():
        groups["(missing)"] = ~known
    subgroups = [_subgroup(group, inside, people, design, said) for group, inside in groups.items()]
    return Described(name, by_class, float(gaps.max()) if len(gaps) else 0.0, subgroups)


def _thirds(values: Floats) -> Iterator[tuple[str, Bools]]:
    cuts = np.nanquantile(values, [1 / 3, 2 / 3], method="lower")
    thirds = np.where(np.isnan(values), -1, np.searchsorted(cuts, values))
    for third in np.unique(thirds[thirds >= 0]):
        inside = values[thirds == third]
        yield f"{inside.min():g} to {inside.max():g}", thirds == third


def _levels(values: Floats, words: Sequence[str] | None) -> Iterator[tuple[str, Bools]]:
    commonest = pd.Series(values).value_counts().index.to_numpy()
    kept = commonest if len(commonest) <= _MOST_GROUPS else commonest[: _MOST_GROUPS - 1]
    names = {f"{code:g}" if words is None else words[int(code)]: code for code in np.sort(kept)}
    for name in names if words is None else sorted(names):
        yield name, values == names[name]
    if len(kept) < len(commonest):
        yield "(other)", np.isin(values, commonest[len(kept) :])


def _subgroup(
    name: str, inside: Bools, people: Ints, design: Design, said: Predictions
) -> Subgroup:
    members = [inside & (design.labels == k) for k in range(design.n_classes)]
    counts = [len(np.unique(people[own])) for own in members]
    tested = [said.correct[own & said.tested] for own in members]
    recalls = [float(right.mean()) if len(right) else np.nan for right in tested]
    accuracy = None
    if not np.isnan(recalls).any():
        correct = np.where(inside, said.correct, np.nan)
        accuracy = balanced_interval(float(np.mean(recalls)), design, correct)
    return Subgroup(
        name,
        dict(zip(design.names, counts, strict=True)),
        {label: 1 - recall for label, recall in zip(design.names, recalls, strict=True)},
        accuracy,
    )
