"""Which cases belong together: subjects, runs, and stretches of one class."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from fewcase.arrays import Ints
from fewcase.cases.cases import Rows, Words
from fewcase.cases.eeg.recording import Recording
from fewcase.cases.eeg.tally import Tally
from fewcase.cases.eeg.trials import Trials
from fewcase.errors import InputError
from fewcase.validation.design import FEWEST_SUBJECTS

_SUBJECT_COLUMN = re.compile(r"(subject|participant|patient)[ _]?(id)?", re.IGNORECASE)
_SUBJECT_IN_NAME = re.compile(r"sub-[a-z0-9]+|s\d+(?=r\d+)|subj(ect)?[-_]?\d+", re.IGNORECASE)
_TOO_FEW_CHANGES = -3.0  # standard deviations


def group(trials: Trials, recordings: Sequence[Recording], tally: Tally) -> Rows:
    """Fill in what the user left unsaid about subjects, hold-out groups and blocks."""
    rows, classes = trials.rows, trials.classes
    subjects = rows.subjects
    if subjects is None:
        subjects = _evident_subjects(trials, recordings, tally)
    n_subjects = 1 if subjects is None else len(set(subjects))
    if n_subjects >= FEWEST_SUBJECTS:
        return replace(rows, subjects=subjects)
    if subjects is None and (not trials.within_recordings or recordings[0].name == "The array"):
        return rows

    # With one or two people, the result is about them, and their trials are what is counted.
    runs = trials.recording_of
    one_class_each = (classes.groupby(runs).nunique() == 1).all()
    if subjects is None and one_class_each:
        return replace(rows, subjects=_words(runs))
    subjects = _words(0 * runs) if subjects is None else subjects
    blocks = rows.blocks
    if blocks is None:
        blocks = _words(runs if one_class_each else _stretches(trials, recordings, tally))
    hold_out = rows.hold_out
    if hold_out is None:
        spread = (g for g in (subjects, _words(runs)) if _fewest_groups(g, classes) > 1)
        hold_out = next(spread, blocks if len(set(runs)) == 1 else _words(runs))
    return replace(rows, subjects=subjects, hold_out=hold_out, blocks=blocks)


def _evident_subjects(
    trials: Trials, recordings: Sequence[Recording], tally: Tally
) -> Words | None:
    """One person on both sides of a fold inflates the score, so plain signs of who is who count."""
    table = trials.rows.table
    columns = [c for c in table if _SUBJECT_COLUMN.fullmatch(c) and c not in trials.rows.reserved]
    names = [_SUBJECT_IN_NAME.match(r.path.name if r.path else "") for r in recordings]
    if columns and table[columns[0]].notna().all() and table[columns[0]].nunique() > 2:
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


def _stretches(trials: Trials, recordings: Sequence[Recording], tally: Tally) -> Ints:
    """Each trial alone; or, if classes change far less often than at random, each stretch of one.

    EEG drifts, so neighbours in time are alike whatever their class (Wald and Wolfowitz's test).
    """
    classes, runs = pd.factorize(trials.classes)[0], trials.recording_of
    alone = np.arange(len(runs))
    if any(r.epochs is not None and r.epoch_onsets is None for r in recordings):
        return alone
    starts = np.append(True, (np.diff(classes) != 0) | (np.diff(runs) != 0))
    expected = variance = 0.0
    for counts in pd.crosstab(runs, classes).to_numpy(float):
        n, squares, cubes = (np.sum(counts**power) for power in (1, 2, 3))
        expected += n + 1 - squares / n
        variance += (squares * (squares + n * (n + 1)) - 2 * n * cubes - n**3) / (
            n**2 * max(n - 1, 1)
        )
    if starts.sum() - expected >= _TOO_FEW_CHANGES * np.sqrt(max(variance, 0)) - 1e-9:
        return alone
    stretches = np.cumsum(starts)
    if _fewest_groups(stretches, trials.classes) < FEWEST_SUBJECTS:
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
    return stretches


def _fewest_groups(groups: Words, classes: pd.Series) -> int:
    return int(pd.Series(groups).groupby(classes.to_numpy()).nunique().min())


def _words(values: object) -> Words:
    return np.asarray(np.asarray(values).astype(str), dtype=object)
