"""`prediction_sets`: for each case of a study, a single class or "cannot tell"."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from fewcase.arrays import Bools, Floats, Ints
from fewcase.models.conformity import fewest_to_rule_out
from fewcase.models.encoding import encoded
from fewcase.models.features import Features, as_features
from fewcase.parallel import one_thread
from fewcase.result import NOT_IN_JSON, Result
from fewcase.seeds import Seed, generator
from fewcase.validation.design import Design, make_design
from fewcase.validation.grouping import Grouping
from fewcase.validation.set_folds import held_out_p_values

if TYPE_CHECKING:
    from matplotlib.axes import Axes

CANNOT_TELL = "cannot tell"
OUTCOMES = ("right", "wrong", "several", "empty")


@dataclass(frozen=True, repr=False)
class PredictionSets(Result):
    """Each case's set was made without the labels of its own `unit`."""

    alpha: float
    unit: str
    """What the guarantee is for a new one of: a case, subject, block or hold-out group."""
    classes: Sequence[str]
    single: float
    """The share of cases given one class. With `several` and `empty` it adds up to 1."""
    several: float
    empty: float
    right_when_single: float
    """Not the coverage, and not guaranteed. NaN if no answer was single."""
    coverage: Mapping[str, float]
    """How often each class's sets held it, counting each unit once."""
    outcomes: Mapping[str, Mapping[str, int]]
    """For each true class, the number of cases with each of `OUTCOMES`."""
    needed: int
    """The units of a class to rank against before it can be ruled out."""
    too_small: Sequence[str]
    """The classes that had fewer."""
    p_values: Floats = field(metadata=NOT_IN_JSON)
    """Shape (n_cases, n_classes)."""

    @property
    def sets(self) -> Bools:
        return self.p_values > self.alpha

    def to_frame(self) -> pd.DataFrame:
        """One row per case: its answer, the classes that remain possible, and their p-values."""
        return sets_frame(self.p_values, self.classes, self.alpha)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """The kinds of answer in each true class."""
        from fewcase.report.prediction_sets import draw_sets

        return draw_sets(self, ax)

    def __str__(self) -> str:
        from fewcase.report.prediction_sets import sets_text

        return sets_text(self)


def sets_frame(p_values: Floats, classes: Sequence[str], alpha: float) -> pd.DataFrame:
    members = [np.compress(row, classes).tolist() for row in p_values > alpha]
    columns: dict[str, Any] = {
        "answer": [names[0] if len(names) == 1 else CANNOT_TELL for names in members],
        "possible": ["; ".join(names) for names in members],
    }
    for name, column in zip(classes, p_values.T, strict=True):
        columns[f"p_value_{name}"] = column
    return pd.DataFrame(columns)


def prediction_sets(
    X: Any, y: ArrayLike, alpha: float = 0.1, groups: ArrayLike | None = None, rng: Seed = 0
) -> PredictionSets:
    """Cross-validate the sets of `ConformalClassifier(alpha)`.

    `X`, `y`, `groups` and `rng` are as for `evaluate`.
    """
    return run_prediction_sets(X, make_design(y, groups), alpha, generator(rng))


def run_prediction_sets(
    X: Any,
    design: Design,
    alpha: float,
    rng: np.random.Generator,
    confounds: Features | None = None,
) -> PredictionSets:
    """`prediction_sets`, for a design that is already checked."""
    needed, features = fewest_to_rule_out(alpha), as_features(X)
    design.check_cases(features)
    # Encoding reads no label and treats all rows alike, which is all that the guarantee needs.
    values = encoded(features, len(design.labels))
    units = _units(design, needed)
    with one_thread():
        p_values, ranked = held_out_p_values(
            values, design.labels, units.ids, alpha, rng, confounds
        )
    sets = p_values > alpha
    covered = sets[np.arange(len(sets)), design.labels]
    counts = _outcome_counts(sets.sum(axis=1), covered, design)
    right, wrong, several, empty = (counts.sum(axis=0) / len(sets)).tolist()
    return PredictionSets(
        alpha=float(alpha),
        unit=units.noun,
        classes=design.names,
        single=right + wrong,
        several=several,
        empty=empty,
        right_when_single=right / (right + wrong) if right + wrong else np.nan,
        coverage=dict(zip(design.names, _coverage(covered, design, units).tolist(), strict=True)),
        outcomes={
            name: dict(zip(OUTCOMES, row, strict=True))
            for name, row in zip(design.names, counts.tolist(), strict=True)
        },
        needed=needed,
        too_small=np.compress(ranked < needed, design.names).tolist(),
        p_values=p_values,
    )


def _units(design: Design, needed: int) -> Grouping:
    """What is left out whole: the hold-out groups if there are enough to rank, else subjects."""
    finer = next((level for level in design.related if level.count > 1), design.counted)
    finer = min(design.counted, finer, key=lambda level: level.count)
    enough = design.per_class(design.hold_out).min() > needed + 1
    return design.hold_out if enough and finer.within(design.hold_out) else finer


def _outcome_counts(sizes: Ints, covered: Bools, design: Design) -> Ints:
    """Shape (n_classes, len(OUTCOMES))."""
    kinds = [(sizes == 1) & covered, (sizes == 1) & ~covered, sizes > 1, sizes == 0]
    return np.transpose([np.bincount(design.labels[k], minlength=design.n_classes) for k in kinds])


def _coverage(covered: Bools, design: Design, units: Grouping) -> Floats:
    rows = units.rows_per_class(design.labels, design.n_classes)
    held = units.rows_per_class(design.labels, design.n_classes, covered)
    return np.asarray((held / np.maximum(rows, 1)).sum(axis=0) / design.per_class(units))
