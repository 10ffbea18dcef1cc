"""Which cases belong together: subjects, runs, and stretches of one class."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from fewcase.core.arrays import Ints
from fewcase.core.cases import Rows, Words
from fewcase.core.design import FEWEST_SUBJECTS
from fewcase.core.errors import InputError
from fewcase.inputs.eeg.recording import Recording
from fewcase.inputs.eeg.screening import FaultLog
from fewcase.inputs.eeg.trials import Trials
from fewcase.inputs.roles.decide import with_subjects_found

_SUBJECT_COLUMN = re.compile(r"(subject|participant|patient)[ _]?(id)?", re.IGNORECASE)
_SUBJECT_IN_NAME = re.compile(r"sub-[a-z0-9]+|s\d+(?=r\d+)|subj(ect)?[-_]?\d+", re.IGNORECASE)
_TOO_FEW_CHANGES = -3.0  # standard deviations


def group(trials: Trials, recordings: Sequence[Recording], tally: FaultLog) -> tuple[Rows, bool]:
    """Fill in what the user left unsaid about subjects, hold-out groups and blocks.

    Also says whether all cases were taken for one person's, with nothing to say so.
    """
    rows, classes, runs = trials.rows, trials.classes, trials.recording_of
    subjects = rows.subjects
    if subjects is None and not rows.options.independent:
        subjects = _evident_subjects(trials, recordings, tally)
    rows = replace(rows, subjects=subjects)
    if subjects is None and not (trials.within_recordings and recordings[0].is_session):
        return rows, False
    one_class_each = (classes.groupby(runs).nunique() == 1).all()
    if subjects is None:
        first_of_each = trials.keep(~pd.Series(runs).duplicated().to_numpy()).rows
        found = with_subjects_found(first_of_each, rows.identifying[0])
        if found.subjects is not None:
            subjects = found.subjects[pd.factorize(runs)[0]]
            rows = replace(rows, columns=found.columns, nouns=found.nouns)
        elif one_class_each or (rows.options.independent and len(set(runs)) > 1):
            subjects = _words(runs + 1)
            tally.note(
                "eeg-subjects-assumed",
                "Each recording was taken to be a different person's. If some share a person, "
                "list them in a table with --subject.",
            )
    assumed_one = subjects is None
    if subjects is None:
        subjects = _words(["unnamed"] * len(runs))
    rows = replace(rows, subjects=subjects)
    if len(set(subjects)) < FEWEST_SUBJECTS:
        rows = _of_few_people(replace(trials, rows=rows), recordings, one_class_each, tally)
    elif rows.blocks is None and trials.within_recordings:
        rows = replace(rows, stretches=runs if one_class_each else _stretches(trials, recordings))
    return rows, assumed_one


def _of_few_people(
    trials: Trials, recordings: Sequence[Recording], one_class_each: bool, tally: FaultLog
) -> Rows:
    """With one or two people, the result is about them, and their trials are what is counted."""
    rows, classes, runs = trials.rows, trials.classes, trials.recording_of
    blocks, hold_out, nouns = rows.blocks, rows.hold_out, {}
    if blocks is None and one_class_each:
        blocks, nouns["block"] = _words(runs), "recording"
    elif blocks is None and (stretches := _stretches(trials, recordings)) is not None:
        _check_stretches(stretches, classes, tally)
        blocks = _words(stretches)
    elif blocks is None:
        blocks, nouns["block"] = _words(np.arange(len(runs)) + 1), "trial"
    if hold_out is None:
        if _fewest_groups(rows.subjects, classes) > 1:
            return replace(rows, blocks=blocks, nouns=nouns)
        hold_out, nouns["hold-out group"] = _words(runs + 1), "run"
        if len(set(runs)) == 1:
            hold_out, nouns["hold-out group"] = blocks, nouns.get("block", "block")
    return replace(rows, hold_out=hold_out, blocks=blocks, nouns=nouns)


def _evident_subjects(
    trials: Trials, recordings: Sequence[Recording], tally: FaultLog
) -> Words | None:
    """One person on both sides of a fold inflates the score, so plain signs of who is who count."""
    table = trials.rows.table
    columns = [c for c in table if _SUBJECT_COLUMN.fullmatch(c) and c not in trials.rows.reserved]
    names = [_SUBJECT_IN_NAME.match(r.path.name if r.path else "") for r in recordings]
    # A column "patient" with two values is a yes or no.
    columns = [c for c in columns if c.lower() != "patient" or table[c].nunique() > 2]
    if columns and table[columns[0]].notna().all():
        subjects, where = _words(table[columns[0]]), f"column {columns[0]!r}"
    elif all(names):
        subjects = _words([name[0].lower() for name in names if name])[trials.recording_of]
        where = "the start of the files' names"
    else:
        return None
    if 1 < len(set(subjects)) < len(subjects):
        tally.note(
            "eeg-subjects-assumed",
            f"Subjects were taken from {where}. If that is wrong, name a column with --subject.",
        )
    return subjects


def _stretches(trials: Trials, recordings: Sequence[Recording]) -> Ints | None:
    """Each stretch of trials of one class, if classes change far less often than at random.

    EEG drifts, so neighbours in time are alike whatever their class (Wald and Wolfowitz's test).
    """
    classes, runs = pd.factorize(trials.classes)[0], trials.recording_of
    if any(r.epochs is not None and r.epoch_onsets is None for r in recordings):
        return None
    starts = np.append(True, (np.diff(classes) != 0) | (np.diff(runs) != 0))
    expected = variance = 0.0
    for counts in pd.crosstab(runs, classes).to_numpy(float):
        n, squares, cubes = (np.sum(counts**power) for power in (1, 2, 3))
        expected += n + 1 - squares / n
        variance += (squares * (squares + n * (n + 1)) - 2 * n * cubes - n**3) / (
            n**2 * max(n - 1, 1)
        )
    if starts.sum() - expected >= _TOO_FEW_CHANGES * np.sqrt(max(variance, 0)) - 1e-9:
        return None
    return np.cumsum(starts)


def _check_stretches(stretches: Ints, classes: pd.Series, tally: FaultLog) -> None:
    if _fewest_groups(stretches, classes) < FEWEST_SUBJECTS:
        raise InputError(
            f"The trials come in only {stretches[-1]} stretches of one class, so slow drift cannot "
            f"be told from the class. Record {FEWEST_SUBJECTS} or more stretches of each; or, if "
            "the trials really are independent, say so with --block trial."
        )
    tally.note(
        "eeg-stretches",
        f"The trials come in {stretches[-1]} stretches of one class. Neighbours in time are alike, "
        "so each stretch was kept whole and counted as one.",
    )


def _fewest_groups(groups: Words | None, classes: pd.Series) -> int:
    return int(pd.Series(groups).groupby(classes.to_numpy()).nunique().min())


def _words(values: object) -> Words:
    return np.asarray(np.asarray(values).astype(str), dtype=object)
