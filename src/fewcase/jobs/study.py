"""`study`: the main job, from a user's files to a result."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import Any

import pandas as pd

from fewcase.analyses import ANALYSES
from fewcase.analyses.caveats import caveats
from fewcase.analyses.forecast.answers import check_target
from fewcase.analyses.run import Candidates, Run
from fewcase.core.cases import Rows
from fewcase.core.keywords import takes
from fewcase.core.options import StudyOptions
from fewcase.core.output import write_files
from fewcase.core.rendering import render
from fewcase.core.result import NOT_IN_JSON, Finding, Result, plain
from fewcase.core.seeds import generator, seed_of
from fewcase.core.wording import listed
from fewcase.inputs.load import load_cases
from fewcase.models.conformal.p_values import each_row, fewest_to_rule_out
from fewcase.validation.comparison import Comparison, run_comparison
from fewcase.validation.evaluation import run_evaluation
from fewcase.validation.permutation import check_permutations
from fewcase.validation.summary import Evaluation


@dataclass(frozen=True)
class CaseCounts:
    rows: int
    subjects: int
    features: int
    classes: Mapping[str, int]
    """Rows in each class."""
    subjects_per_class: Mapping[str, int]
    views: Mapping[str, int]
    """Features in each view."""

    @classmethod
    def of(cls, run: Run) -> "CaseCounts":
        rows, names = run.cases.rows, run.design.names
        who = pd.Series(each_row(rows.subjects, len(rows.table)))
        by_class = who.groupby(run.design.labels)
        views = {name: view.values[0].size for name, view in run.cases.views.items()}
        return cls(
            len(who),
            who.nunique(),
            sum(views.values()),
            dict(zip(names, by_class.size().tolist(), strict=True)),
            dict(zip(names, by_class.nunique().tolist(), strict=True)),
            views,
        )


@dataclass(frozen=True, repr=False)
class Study(Result):
    """What `study` found.

    Each analysis is an attribute too, which is None where it does not apply: `groups`, `forecast`,
    `prediction_sets`, `associated_features`, `importance`, `panel`, `brain`, `eeg`,
    `covariates` and `columns`.
    """

    cases: CaseCounts
    evaluation: Evaluation
    """Of several models, that of choosing the best inside each fold."""
    comparison: Comparison | None
    findings: Sequence[Finding]
    seed: int
    analyses: Mapping[str, Any] = field(metadata=NOT_IN_JSON)
    rows: Rows = field(metadata=NOT_IN_JSON)

    def __getattr__(self, name: str) -> Any:
        if name not in ANALYSES:
            raise AttributeError(f"A study has no attribute {name!r}.")
        return self.analyses[name]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *ANALYSES]

    @property
    def regions(self) -> Sequence[Any]:
        """Those of an atlas, the most accurate first."""
        return self.brain.regions if self.brain else []

    def to_dict(self) -> dict[str, Any]:
        """The result as plain data. A number that is undefined or infinite becomes None."""
        return {**super().to_dict(), **plain(self.analyses), "regions": plain(self.regions)}

    def to_frame(self) -> pd.DataFrame:
        """Each case's cross-validated prediction."""
        rows, evaluation, sets = self.rows, self.evaluation, self.prediction_sets
        said = evaluation.predictions
        return rows.predictions(
            list(evaluation.classes),
            said.predicted,
            evaluation.scores_at_prevalence(),
            said.probabilistic,
            before={"subject": rows.subjects, "hold_out": rows.hold_out, "block": rows.blocks},
            beside={"share_correct": said.correct},
            after={} if sets is None else sets.to_frame(),
        )

    def save(self, folder: str | Path, command: str | None = None) -> None:
        """Write the report, the JSON, the predictions and the figures.

        Parameters
        ----------
        folder : path
            It is made if need be. The files of an earlier study in it are replaced.
        command : str, optional
            What the report cites under "To reproduce".
        """
        folder, files = Path(folder), render("files", self, command)
        again = (folder / "study.json").exists()
        write_files(folder, files, self.rows.inputs)
        # These could be taken for this study's, and are not ours to delete.
        found = [p.name for kind in ("*.svg", "*.nii.gz", "regions.csv") for p in folder.glob(kind)]
        if again and (left := sorted(set(found) - set(files))):
            logging.getLogger("fewcase").warning(
                "These files in %s are not from this study: %s.", folder, listed(left)
            )


@takes(StudyOptions)
def study(source: Any, options: StudyOptions) -> Study:
    """Say how well the label can be predicted, and how far to trust that.

    The keywords are the options of `fewcase study`. With a frame or an array, `label`, `subject`,
    `hold_out` and `block` also take one value for each case. `model` also takes what `compare`
    does, and `cv` what `evaluate` does.

    Parameters
    ----------
    source : path, frame, array or recordings
        A table with one row per case, or EEG recordings.
    {options}

    Returns
    -------
    Study
        With `.evaluation`, `.forecast`, `.findings` and `.save(folder)`.

    Examples
    --------
    >>> import fewcase
    >>> from sklearn.datasets import load_iris
    >>> result = fewcase.study(load_iris(as_frame=True).frame, "target", permutations=99)
    >>> result.evaluation.p_value
    0.01
    """
    check_permutations(options.permutations)
    fewest_to_rule_out(options.alpha)
    run = evaluated(source, options)
    findings = list(run.cases.rows.findings)
    for name, module in ANALYSES.items():
        analysis = import_module(module)
        result = analysis.analyse(run) if analysis.applies(run) else None
        findings += [result] if isinstance(result, Finding) else getattr(result, "findings", ())
        run.results[name] = None if isinstance(result, Finding) else result
    findings += caveats(run)
    counts = CaseCounts.of(run)
    return Study(
        counts, run.evaluation, run.comparison, findings, run.seed, run.results, run.cases.rows
    )


def evaluated(source: Any, options: StudyOptions) -> Run:
    """Read the cases, and cross-validate the recipe or compare the recipes."""
    seed, cases = seed_of(options.rng), load_cases(source, options)
    asked = Candidates.of(cases, options, seed, options.jobs)
    check_target(options.target, asked.design.n_classes)
    # The stream is that of `evaluate`, so that both give the same result.
    protocol = asked.design, options.cv, options.permutations, generator(seed), options.prevalence
    comparison = run_comparison(asked.engines, *protocol) if len(asked.engines) > 1 else None
    best = comparison.best if comparison else next(iter(asked.engines))
    engine, decoy_score = asked.engines[best], asked.decoy_scores.get(best)
    evaluation = comparison.selection if comparison else run_evaluation(engine, *protocol)
    return Run(
        cases,
        options,
        seed,
        asked.design,
        engine,
        evaluation,
        comparison,
        asked.decoys,
        decoy_score,
    )
