"""`load`: opening a model file of this format or of an earlier one."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from fewcase.core.arrays import Ints
from fewcase.core.cases import Cases, Rows, Words
from fewcase.core.errors import InputError
from fewcase.core.options import FitOptions
from fewcase.core.stored import Stored
from fewcase.core.views import View
from fewcase.inputs.covariates import covariate_columns
from fewcase.jobs.model_file import unpacked
from fewcase.jobs.predict import FittedModel, SavedModel

_MOVED = {
    "training": "jobs.load:Training",
    "features": "core.views:View",
    "voxel-names": "inputs.scans.extraction:VoxelNames",
    "scans": "inputs.scans.extraction:VolumeExtraction",
    "grid": "inputs.scans.images:Grid",
    "atlas": "inputs.scans.atlas:Atlas",
    "recordings": "inputs.eeg.extraction:EEGExtraction",
    "eeg-preset": "inputs.eeg.presets:Preset",
    "eeg-band": "inputs.eeg.presets:Band",
}
"""What earlier files call a record, and where its class is now."""


def load(path: str | Path) -> FittedModel:
    """Open a saved model of any format so far. No code in the file is run.

    Parameters
    ----------
    path : path
        A file that `fit` saved.

    Returns
    -------
    FittedModel
        With `.predict(source)` and `.score(source, label)`.

    Examples
    --------
    >>> import fewcase
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True)
    >>> fewcase.fit(X, y, model="lda").save("wine.fewcase")
    >>> fewcase.load("wine.fewcase").holds_cases
    False
    """
    record = unpacked(Path(path), _migrated, _MOVED)
    if isinstance(record, Training):
        record = record.fitted()
    if not isinstance(record, SavedModel):
        raise InputError(f"{path} holds no model. Make one with `fewcase fit`.")
    return FittedModel(record)


def _migrated(number: int, model: Any) -> Any:
    """The manifest's model, with the fields that its records have now."""
    if number < 3:
        known = Training.__dataclass_fields__
        model["fields"] = {name: value for name, value in model["fields"].items() if name in known}
    return model


@dataclass(frozen=True)
class Training(Stored):
    """What formats 1 and 2 hold: the training cases, and no fitted state."""

    model: str
    seed: int
    options: Mapping[str, Any]
    features: View
    extraction: Any
    confounds: Mapping[str, Any]
    labels: Words
    positive: str | None
    subjects: Ints | None
    hold_out: Ints | None
    blocks: Ints | None
    balanced: bool | None = None
    """Whether training labels were balanced on the confounds. Format 1 does not say."""
    array_width: int | None = None

    def fitted(self) -> SavedModel:
        """Fit them as their release did. Its `auto` is the blend."""
        from fewcase.analyses.run import Candidates
        from fewcase.jobs.fit import fitted_state
        from fewcase.steps.confounds import BalanceLabels

        name, kind, scans = "table", "columns", {}
        if hasattr(self.extraction, "voxels"):
            name, kind, scans = "scans", "voxels", {"images": "", "atlas": self.extraction.atlas}
        elif self.extraction is not None:
            name, kind = "recordings", "band powers"
        model = "blend" if self.model == "auto" else self.model
        options = FitOptions(model=model, **self.options, **scans)
        table = pd.DataFrame(self.confounds, index=pd.RangeIndex(1, len(self.labels) + 1))
        cases = Cases(
            Rows(table, self.labels, self.subjects, self.hold_out, self.blocks, self.positive),
            {name: replace(self.features, kind=kind, extraction=self.extraction)},
            covariate_columns(table, options.confounds, "--confounds") if self.confounds else None,
        )
        asked = Candidates.of(cases, options, self.seed)
        engine = asked.engines[model]
        if self.confounds and self.balanced is not None:
            recipe = engine.recipe.without(BalanceLabels)
            recipe = BalanceLabels.added_to(recipe) if self.balanced else recipe
            engine = replace(engine, recipe=recipe)
        return fitted_state(cases, asked.design, engine, options, self.array_width, self.seed)
