"""The score in each site, run or subject, from the study's own held-out predictions."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from fewcase.analyses.run import Run
from fewcase.core.arrays import Floats
from fewcase.core.design import Design, Grouping
from fewcase.core.result import Estimate
from fewcase.validation.intervals import balanced_interval

_SITE_CASES, _SUBJECT_TRIALS = 5, 10
"""The fewest rows that the median site or subject needs, for its score to say anything."""
_PEOPLE = re.compile("subj|patient|participant|person|donor|famil", re.IGNORECASE)


@dataclass(frozen=True)
class GroupScore:
    name: str
    """A site's own name. Subjects are numbered from 1, in order of appearance."""
    kind: str
    """Such as site, run or subject."""
    cases: int
    classes: Mapping[str, int]
    """Its cases in each class that it holds."""
    balanced_accuracy: Estimate
    """The mean recall of those classes: with one class, the share that was classified rightly."""


class Groups(list[GroupScore]):
    """Each group's score, with a 95% interval for further cases of that group."""

    def __init__(self, scores: list[GroupScore], overall: Estimate, n_classes: int) -> None:
        super().__init__(scores)
        self.overall, self.n_classes = overall, n_classes


def applies(run: Run) -> bool:
    return _named_grouping(run) is not None


def analyse(run: Run) -> Groups:
    chosen, design, said = _named_grouping(run), run.design, run.evaluation.predictions
    assert chosen is not None
    grouping, names = chosen
    # Inside a site it is the subjects that vary, and inside a subject the blocks or rows.
    levels = (design.counted, *design.related, design.rows)
    finer = next(level for level in levels if level.count > grouping.count)
    inside, correct = replace(design, hold_out=finer, counted=finer), said.correct
    scores = [
        _score(name, grouping.noun, inside, np.where(grouping.ids == number, correct, np.nan))
        for number, name in enumerate(names)
        if said.tested[grouping.ids == number].any()
    ]
    scores.sort(key=lambda score: score.name.zfill(20) if score.name.isdigit() else score.name)
    return Groups(scores, run.evaluation.balanced_accuracy, design.n_classes)


def _named_grouping(run: Run) -> tuple[Grouping, list[str]] | None:
    """What was held out, or else the recognised sites, or else the subjects."""
    rows, design = run.cases.rows, run.design
    people = design.subject
    held = rows.options.hold_out
    for values, noun, column in (
        (rows.hold_out, design.hold_out.noun, held if isinstance(held, str) else ""),
        (rows.sites, rows.nouns.get("site", "site"), ""),
    ):
        if values is not None and _large(sites := Grouping.of(values, noun), _SITE_CASES):
            # The names of groups that each hold one person would give away who that is.
            if _PEOPLE.search(column) or (people and people.count > 1 and sites.within(people)):
                return sites, _numbers(sites)
            first = np.unique(sites.ids, return_index=True)[1]
            return sites, ["(missing)" if pd.isna(name) else str(name) for name in values[first]]
    return (people, _numbers(people)) if people and _large(people, _SUBJECT_TRIALS) else None


def _large(grouping: Grouping, fewest: int) -> bool:
    return grouping.count > 1 and bool(np.median(grouping.sizes) >= fewest)


def _numbers(grouping: Grouping) -> list[str]:
    return [str(number) for number in range(1, grouping.count + 1)]


def _score(name: str, kind: str, design: Design, correct: Floats) -> GroupScore:
    own = ~np.isnan(correct)
    held, labels, counts = np.unique(design.labels[own], return_inverse=True, return_counts=True)
    accuracy = min(float((np.bincount(labels, correct[own]) / counts).mean()), 1.0)
    classes = {design.names[k]: int(count) for k, count in zip(held, counts, strict=True)}
    return GroupScore(
        name, kind, len(labels), classes, balanced_interval(accuracy, design, correct)
    )
