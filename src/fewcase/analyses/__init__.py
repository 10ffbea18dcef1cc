"""The parts of a study: one file or folder for each question."""

ANALYSES = {
    "groups": "fewcase.analyses.groups",
    "panel": "fewcase.analyses.panel",
    "forecast": "fewcase.analyses.forecast.forecasting",
    "associated_features": "fewcase.analyses.associations",
    "importance": "fewcase.analyses.importance",
    "brain": "fewcase.analyses.scans.brain",
    "eeg": "fewcase.analyses.eeg",
    "covariates": "fewcase.analyses.covariates",
    "prediction_sets": "fewcase.analyses.prediction_sets",
    "columns": "fewcase.analyses.columns",
}
"""Each one's name in a study and its JSON, and its module, in the order of the report.

A module has `applies(run)` and `analyse(run)`. That gives a result, which may have `findings`; or
a `Finding` alone, which says why there is no result for the recipe that ran.
"""
