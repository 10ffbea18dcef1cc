"""`predict` and `score`: a fitted model's answers for new cases. Nothing is learned here."""

import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from fewcase.core.arrays import Floats
from fewcase.core.cases import Cases
from fewcase.core.decisions import Decision, logits_of, softmax
from fewcase.core.errors import InputError
from fewcase.core.keywords import takes
from fewcase.core.options import CohortOptions, PredictOptions
from fewcase.core.output import write_files
from fewcase.core.parallel import one_thread
from fewcase.core.recipe import Fitted, Summary
from fewcase.core.rendering import render
from fewcase.core.result import NOT_IN_JSON, Finding, Result
from fewcase.core.stored import Stored, records_in
from fewcase.core.views import Features
from fewcase.core.wording import listed
from fewcase.inputs.new_cases import Layout
from fewcase.jobs.model_file import packed, unpacked
from fewcase.jobs.novelty import TrainingRange, range_warning
from fewcase.models.conformal.p_values import Ranking, sets_columns
from fewcase.models.linear.formula import Formula, Term
from fewcase.models.probabilities import class_shares, with_priors

if TYPE_CHECKING:
    from fewcase.validation.summary import Evaluation


@dataclass(frozen=True)
class SavedModel(Stored):
    """All that a model file holds. There is no readable ID and no path in it."""

    recipe: Summary
    fitted: Fitted
    ranking: Ranking
    """The left-out scores on which prediction sets rest."""
    classes: Mapping[str, int]
    """The training cases in each class. Of two, the second is the positive one."""
    label_values: Mapping[str, Any]
    layout: Layout
    ranges: Mapping[str, TrainingRange]
    confound_range: TrainingRange | None
    seed: int
    version: str

    def shares(self, decision: Decision) -> Floats:
        """Each case's probabilities; or its scores, put on a scale from 0 to 1."""
        return softmax(logits_of(decision, self.recipe.probabilistic)[0])

    @property
    def terms(self) -> list[Term]:
        """A panel's formula. Any other model has none."""
        if not isinstance(self.fitted, Formula):
            return []
        (view,) = self.layout.views.values()
        return self.fitted.terms(view, self.layout.confounds, list(self.classes))


@dataclass(frozen=True, repr=False)
class Cohort(Result):
    """A fitted model's score on labelled cases from elsewhere."""

    classes: Mapping[str, int]
    evaluation: "Evaluation"
    findings: Sequence[Finding]
    predictions: pd.DataFrame = field(metadata=NOT_IN_JSON)

    def to_frame(self) -> pd.DataFrame:
        """Each case's prediction."""
        return self.predictions


@dataclass(frozen=True)
class Answers:
    """What a model says about some new cases."""

    model: SavedModel
    new: Cases
    decision: Decision
    warnings: list[str]
    options: PredictOptions

    @classmethod
    def of(cls, model: SavedModel, source: Any, options: PredictOptions) -> "Answers":
        new = model.layout.read(source, options, model.classes)
        new = replace(new, rows=replace(new.rows, label_values=model.label_values))
        features = Features(new.views, new.confounds)
        with one_thread():
            decision = model.fitted.decide(features)
            for_all = range_warning(
                [*model.ranges.values(), model.confound_range],
                min(model.classes.values()),
                features,
                model.shares(decision),
                lambda others: model.shares(model.fitted.decide(others)),
                options.extrapolate,
            )
        notes = [model.ranges[name].warnings(view) for name, view in new.views.items()]
        notes.append(model.layout.warnings(new))
        warnings = ["; ".join(filter(None, each)) or for_all for each in zip(*notes, strict=True)]
        return cls(model, new, decision, warnings, options)

    def to_frame(self) -> pd.DataFrame:
        model, new, names = self.model, self.new, list(self.model.classes)
        probabilistic, shares = (
            model.recipe.probabilistic,
            class_shares(self.options.prevalence, names),
        )
        assert self.decision.scores is not None
        scores = self.decision.scores[0]
        if shares is not None and probabilistic:
            scores = with_priors(scores, shares)
        p_values = model.ranking.p_values(logits_of(self.decision, probabilistic)[0], new.confounds)
        sets = sets_columns(p_values, names, new.rows.values_of(names), self.options.alpha)
        return new.rows.predictions(
            names,
            self.decision.predicted[0],
            scores,
            probabilistic,
            after=sets | {"warning": self.warnings},
        )

    def cohort(self) -> Cohort:
        from fewcase.validation.summary import score_cohort  # SciPy, which `predict` does not need

        rows, names = self.new.rows, list(self.model.classes)
        assert rows.labels is not None
        if set(rows.labels) != set(names):
            raise InputError(
                f"The model's classes are {listed(names)}, but the cohort's are "
                f"{listed(sorted(set(rows.labels)))}. Select or merge them with --classes."
            )
        positive = names[1] if len(names) == 2 else None
        rows = replace(rows, positive=positive, hold_out=None, stretches=None)
        design = replace(self.new, rows=rows).design()
        evaluation = score_cohort(self.model.recipe, self.decision, design, self.options.prevalence)
        counts = dict(zip(names, np.bincount(design.labels).tolist(), strict=True))
        if warned := Counter(filter(None, self.warnings)):
            message = (
                f"{warned.total():,} of {len(self.warnings):,} cases are unlike the training "
                f"cases. The commonest warning: {warned.most_common(1)[0][0]}."
            )
            rows = rows.noting(Finding("unlike-training", message))
        return Cohort(counts, evaluation, rows.findings, self.to_frame())


@dataclass(frozen=True, repr=False)
class FittedModel:
    """What `fit` and `load` return. What was learned is in `saved.fitted`."""

    saved: SavedModel
    findings: Sequence[Finding] = ()
    """What `fit` noticed in the training cases. These are not saved."""
    inputs: Sequence[Path] = ()

    @property
    def holds_cases(self) -> bool:
        """Whether it keeps the features of training cases, which some models cannot do without."""
        return any(record.holds_cases for record in records_in(self.saved))

    @property
    def formula(self) -> pd.DataFrame | None:
        """A panel's terms and coefficients, in the features' own units. None for other models."""
        return render("formula", self) if self.saved.terms else None

    def save(self, path: str | Path) -> None:
        """Write the model to a file that only its owner can read.

        A panel's formula goes beside it: `panel-formula.csv` for `panel.fewcase`.

        Parameters
        ----------
        path : path
            The file, which `load` opens.
        """
        path = Path(path)
        files, beside = {path.name: packed(self.saved)}, formula_path(path)
        earlier = beside.is_file() and beside.read_bytes()
        if self.saved.terms:
            files[beside.name] = render("formula_file", self)
            if earlier is not False and earlier not in (files[beside.name], _formula_in(path)):
                raise InputError(
                    f"The formula would replace {beside}, which is not as fewcase wrote it for "
                    f"{path.name}. Move that file, or choose another --out."
                )
        elif earlier:
            logging.getLogger("fewcase").warning("%s is not the formula of this model.", beside)
        write_files(path.parent, files, self.inputs, private=True)

    @takes(PredictOptions)
    def predict(self, source: Any, options: PredictOptions) -> pd.DataFrame:
        """Classify new cases.

        Parameters
        ----------
        source : path, frame, array, scans or recordings
            The new cases. A table's columns are matched by name.
        {options}

        Returns
        -------
        DataFrame
            For each case its class, its probabilities or scores, its prediction set and any
            warning. Probabilities are for equally common classes unless `prevalence` is given. The
            index is that of a pandas `source`.

        Examples
        --------
        >>> import fewcase
        >>> from sklearn.datasets import load_wine
        >>> X, y = load_wine(return_X_y=True)
        >>> fewcase.fit(X[::2], y[::2], model="lda").predict(X[[1]])["answer"].tolist()
        [0]
        """
        return Answers.of(self.saved, source, options).to_frame()

    @takes(CohortOptions)
    def score(self, source: Any, options: CohortOptions) -> Cohort:
        """Measure the model on labelled cases from elsewhere, with 95% intervals.

        Parameters
        ----------
        source : path, frame, array, scans or recordings
            The cohort. Cases that the model was trained on are left out.
        {options}

        Returns
        -------
        Cohort
            With `.evaluation`, `.findings` and `.predictions`.

        Examples
        --------
        >>> import fewcase
        >>> from sklearn.datasets import load_wine
        >>> X, y = load_wine(return_X_y=True)
        >>> fewcase.fit(X[::2], y[::2]).score(X[1::2], y[1::2]).evaluation.auc.value > 0.99
        True
        """
        if options.label is None:
            raise InputError("Name the column that holds each case's class with label=.")
        return Answers.of(self.saved, source, options).cohort()

    def __repr__(self) -> str:
        return str(render("text", self))


def formula_path(model: Path) -> Path:
    """Where a panel's formula is saved."""
    return model.parent / f"{model.stem}-formula.csv"


def _formula_in(path: Path) -> bytes | None:
    """The formula that was saved with the model that is there now, if that is a panel."""
    try:
        saved = unpacked(path, lambda _, model: model, {})
    except InputError:
        return None
    return render("formula_file", FittedModel(saved)) if getattr(saved, "terms", None) else None
