"""The options of `plan`. Importing this loads no library."""

from collections.abc import Sequence
from dataclasses import MISSING, dataclass

from fewcase.core.keywords import option
from fewcase.core.options import SeedOption

Ratio = float | str | Sequence[float] | None


@dataclass(frozen=True)
class PlanOptions(SeedOption):
    n_features: int = option(
        MISSING, "Features measured on each case.", positional=True, command={"flag": "--features"}
    )
    accuracy: float | None = option(
        None,
        "Best balanced accuracy with unlimited cases. Without it, 0.70 to 0.95 are tried.",
        positional=True,
    )
    model: str = option("lda", "lda, qda, naive-bayes or mixture.", positional=True)
    within: float | None = option(
        None, "Goal: come this close to the best accuracy; 0.02 by default.", positional=True
    )
    auc: float | None = option(None, "Best AUC, in place of the best accuracy.")
    target: float | None = option(None, "Goal: reach this accuracy.")
    assurance: float | None = option(None, "Meet the goal with this probability, not on average.")
    cases: int | None = option(None, "Ask what to expect from so many in the smallest class.")
    n_classes: int | None = option(
        None, "Number of classes; 2 by default.", command={"flag": "--classes"}
    )
    ratio: Ratio = option(None, "Class sizes, such as 1:4 or 1:2:2.")
    informative: int | None = option(None, "So many features carry signal, and are selected first.")
    n_components: int | None = option(
        None, "Subclasses in a mixture's classes; 2 by default.", command={"flag": "--components"}
    )
    precision: float = option(0.05, "Half width of the 95% intervals that a test set should give.")
