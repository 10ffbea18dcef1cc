"""The features that the classifier leaned on."""

from fewcase.analyses.correlates import CLOSE
from fewcase.analyses.importance import SHORT_LIST, Importance
from fewcase.report.formatting import first_few
from fewcase.report.section import Section, Table

_TITLE = "Which features did the classifier lean on?"
_METHODS = (
    f"Importance was measured on held-out cases: each of the {SHORT_LIST} strongest features of a "
    "training fold was set to its training median, together with any that had a rank correlation "
    f"of {CLOSE} or more with it, and the loss of evidence for the true class was tested, with "
    "Bonferroni's correction for all features."
)
_HOW = (
    "Each was hidden from the held-out cases by giving them all one typical value. Evidence is how "
    "far the true class's score led on average. Features that overlap cover for each other, so one "
    "that is not named may still go with the label, and accuracy can hold when one is hidden."
)


def sections(result: Importance) -> list[Section]:
    if result.skipped:
        return [Section(_TITLE, [f"Not measured: {result.skipped}."])]
    if not result.features:
        none = "No one feature could be shown to matter by itself. They may cover for each other."
        return [Section(_TITLE, [none], details=[_HOW], methods=_METHODS)]
    summary = "On held-out cases it lost most when these were hidden, one at a time."
    if sum(feature.evidence_lost for feature in result.features) < 0.5:
        summary += " Most of its evidence is spread over other features."
    header = ["Feature", "Evidence lost", "Accuracy lost", "Hidden with it"]
    rows = [
        [f.name, f"{f.evidence_lost:.1%}", f"{f.accuracy_lost:.1%}", first_few(f.together_with)]
        for f in result.features
    ]
    grouped = any(feature.together_with for feature in result.features)
    if grouped:
        summary += " Those in one row are too closely correlated to tell apart."
    shown = slice(None if grouped else -1)
    table = Table(header[shown], [row[shown] for row in rows], terminal_rows=5)
    return [Section(_TITLE, [summary], [table], details=[_HOW], methods=_METHODS)]
