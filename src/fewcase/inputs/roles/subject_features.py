"""A feature that repeats within subjects, such as a code or a birth weight, gives them away."""

import numpy as np
import pandas as pd

from fewcase.core.arrays import Floats, Ints
from fewcase.core.design import Grouping
from fewcase.core.errors import InputError
from fewcase.core.views import View
from fewcase.core.wording import quoted
from fewcase.inputs.roles.groups import CHANCE, evenly_sized, fix_beyond_chance
from fewcase.inputs.roles.repeated_measures import NOT_SUBJECTS

_FEWEST_VALUES, _FEWEST_REPEATS = 8, 20


def check_subject_features(features: View, labels: Ints, distinct: Ints) -> None:
    """Stop if a column has many values that repeat, and each stays within one class.

    Only the `distinct` rows count: copies of whole rows are dealt with on their own.
    """
    values, labels = features.values[distinct], labels[distinct]
    steps = np.diff(np.sort(values, axis=0), axis=0)
    levels = 1 + np.count_nonzero(steps > 0, axis=0)
    repeated = np.count_nonzero(steps == 0, axis=0) >= len(values) / 2
    tried = np.flatnonzero(repeated & (levels >= _FEWEST_VALUES))
    in_order = labels[np.argsort(values[:, tried], axis=0)]
    changes = np.diff(in_order, axis=0) != 0
    for k in np.flatnonzero(~(changes & (steps[:, tried] == 0)).any(axis=0)):
        j = int(tried[k])
        groups = Grouping.of(values[:, j])
        if not fix_beyond_chance(groups, labels, len(tried)):
            continue
        # A good marker also has one class to a value, but its neighbouring values share it.
        changing = np.count_nonzero(changes[:, k] & (steps[:, j] > 0)) / levels[j]
        scattered = changing > 0.2 and (1 - changing) ** groups.repeats < CHANCE / 10 / len(tried)
        in_runs = np.count_nonzero(np.diff(groups.ids)) == groups.count - 1
        counted = in_runs and (steps[steps[:, j] > 0, j] == 1).all()
        plain = j in features.levels or scattered or evenly_sized(groups) or counted
        if plain or _alike(np.delete(values, j, axis=1), groups, labels):
            name = features.names[j]
            raise InputError(
                f"Column {name!r} has {levels[j]} values that repeat, and rows that share one "
                "always share a class, as rows from one subject do. Name the column of subjects, "
                f"as in --subject {quoted(name)}. If it is a finer form of the label, --ignore or "
                f"--keep it. {NOT_SUBJECTS}"
            )


def _alike(values: Floats, groups: Grouping, labels: Ints) -> bool:
    """Whether other features vary less than half as much within a group as within a class."""
    if groups.repeats < _FEWEST_REPEATS:
        return False
    frame = pd.DataFrame(values)
    within = [
        ((frame - frame.groupby(ids).transform("mean")) ** 2).sum() / (len(ids) - ids.max() - 1)
        for ids in (groups.ids, labels)
    ]
    return bool((within[0] < within[1] / 2).mean() > 0.5)
