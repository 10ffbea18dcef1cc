"""A model to take to new cases."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from fewcase.analyses.application import Application
from fewcase.cases.cases import Cases
from fewcase.cases.given import array_width, check_width
from fewcase.cases.load import CaseOptions, load_cases
from fewcase.cases.new_cases import read_new_cases
from fewcase.cohort import Cohort
from fewcase.errors import InputError
from fewcase.models.catalogue import MODEL_NAMES
from fewcase.output import write_files
from fewcase.report.fitted import model_text
from fewcase.result import Finding
from fewcase.seeds import Seed, seed_of
from fewcase.storage.archive import packed, unpacked
from fewcase.storage.records import Training
from fewcase.storage.training import record_of
from fewcase.validation.metrics import Prevalence
from fewcase.wording import listed


@dataclass(frozen=True, repr=False)
class FittedModel:
    """What `fit` and `load` return. It holds the training cases, and all their preprocessing."""

    training: Training
    findings: Sequence[Finding] = ()
    """What `fit` noticed in the training cases. These are not saved."""
    inputs: Sequence[Path] = ()

    def save(self, path: str | Path) -> None:
        """Write the model to a file that only its owner can read."""
        path = Path(path)
        write_files(path.parent, {path.name: packed(self.training)}, self.inputs, private=True)

    def predict(
        self, source: Any, *, alpha: float = 0.1, prevalence: Prevalence = None, **options: Any
    ) -> pd.DataFrame:
        """One row per new case: its class, probabilities or scores, prediction set and warning.

        Probabilities are for equally common classes unless `prevalence` says otherwise.
        `options` say how the file is laid out, such as `sheet=`, or `images=` for another column
        of scans. The result has the index of a pandas frame.
        """
        return self.apply(source, None, **options).to_frame(alpha, prevalence)

    def score(
        self,
        source: Any,
        label: Any,
        *,
        alpha: float = 0.1,
        prevalence: Prevalence = None,
        **options: Any,
    ) -> Cohort:
        """How well the model does on labelled cases from elsewhere, with 95% intervals."""
        return Cohort.of(self.apply(source, label, **options), alpha, prevalence)

    def apply(self, source: Any, label: Any, **options: Any) -> Application:
        record, given = self.training, CaseOptions.of(label=label, **options)
        extraction: Any = record.extraction
        if column := given.volumes.images or given.eeg.eeg:
            if extraction is None:
                raise InputError(
                    "This model was fitted to a table's columns. Drop --images and --eeg."
                )
            extraction = replace(extraction, column=str(column))
        check_width(source, record.array_width)
        trained, classes = CaseOptions.of(**record.options).table, set(record.labels)
        new = read_new_cases(source, given.table, trained, record.features, extraction, classes)
        return Application.of(record, new)

    def __repr__(self) -> str:
        return model_text(self.training, self.findings)


def fit(
    source: Any, label: Any = None, *, model: str = "auto", rng: Seed = 0, **options: Any
) -> FittedModel:
    """Fit a built-in model to all the cases. The arguments are those of `study`."""
    if not isinstance(model, str) or model not in MODEL_NAMES:
        raise InputError(
            f"Only one built-in model can be saved, not {model!r}. "
            f"Choose from {listed(MODEL_NAMES, most=99)}."
        )
    cases = load_cases(source, CaseOptions.of(label=label, **options))
    record = record_of(cases, model, seed_of(rng), options, array_width(source, label))
    # One trial prediction, so that a model which cannot work fails now, not when it is needed.
    first = replace(cases.features, values=cases.features.values[:1])
    tried = Application.of(record, Cases(replace(cases.rows, table=cases.rows.table[:1]), first))
    record = replace(record, balanced=tried.setup.balanced)
    return FittedModel(record, cases.rows.findings, cases.rows.inputs)


def load(path: str | Path) -> FittedModel:
    """Open a saved model. No code in the file is run."""
    record = unpacked(Path(path))
    if not isinstance(record, Training):
        raise InputError(f"{path} holds no model. Make one with `fewcase fit`.")
    return FittedModel(record)
