"""Copies and replicates of one case must not be trained on and then tested."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from fewcase.core.arrays import Bools, Ints
from fewcase.core.cases import Cases, Rows
from fewcase.core.design import FEWEST_SUBJECTS, Grouping
from fewcase.core.result import Finding
from fewcase.core.wording import counted, listed
from fewcase.inputs.roles.groups import joined
from fewcase.inputs.roles.identical_rows import copied_sets, first_rows, same_rows
from fewcase.inputs.roles.similar_rows import similar_rows


def with_replicates_together(cases: Cases) -> Cases:
    """Tie identical rows, near copies and unnamed replicates, found by their features alone."""
    rows = cases.rows
    assert rows.labels is not None
    labels, classes = pd.factorize(rows.labels)
    same, known = same_rows(cases.view.values), _known_groups(cases, labels)
    groups, findings = known, []
    if same.repeats:
        copies = _copies(cases, same)
        groups = joined(known, copies)
        if groups.count < known.count:
            tied = _in_sets(copies, known).sum()
            message = f"{tied:,} rows have the same features as another row."
            findings.append(Finding("identical-rows", message + _done(copies, labels)))
    if not rows.options.independent:
        similar, before = _similar(cases, same, groups), groups
        too_few = _too_few(joined(before, similar), before, labels)
        similar = _undone(similar, too_few[labels])
        groups = joined(before, similar)
        findings += _of_similar(similar, before, labels, classes[too_few])
    together = cases.together if groups.count == known.count else groups.ids
    return replace(cases, rows=rows.noting(*findings), together=together)


def _known_groups(cases: Cases, labels: Ints) -> Grouping:
    """What is counted as one already, and must remain so."""
    rows = cases.rows
    for given in (cases.together, rows.subjects, rows.blocks):
        if given is not None:
            return Grouping.of(given)
    if rows.hold_out is not None and Grouping.of(rows.hold_out).fix(labels):
        return Grouping.of(rows.hold_out)
    return Grouping("group", np.arange(len(labels)))


def _copies(cases: Cases, same: Grouping) -> Grouping:
    copied, ids = copied_sets(cases.view, same)[same.ids], cases.rows.ids
    keys = np.where(copied, same.ids, np.nan)
    if ids is not None and (named := Grouping.of(ids)).fix(same.ids):
        keys = np.where(copied, same.ids, same.count + named.ids)  # the same ID too is not chance
    return Grouping.of(keys)


def _similar(cases: Cases, same: Grouping, known: Grouping) -> Grouping:
    distinct = first_rows(same)
    found = similar_rows(cases.view.values, distinct, Grouping.of(known.ids[distinct]))
    ids = found.ids[same.ids]
    sets = Grouping.of(np.where(found.sizes[ids] > 1, ids, np.nan))
    return _undone(sets, _whole_sites(sets, cases.rows))


def _whole_sites(sets: Grouping, rows: Rows) -> Bools:
    """The rows of sets that are most of a site or hold-out group, which is alike for being one."""
    named = rows.sites if rows.hold_out is None else rows.hold_out
    if named is None:
        return np.zeros(len(sets.ids), dtype=bool)
    sites = Grouping.of(named)
    most = sets.sizes[sets.ids] > np.maximum(sites.sizes[sites.ids] / 2, 2)
    return sets.uniform(sites.ids) & most


def _too_few(groups: Grouping, before: Grouping, labels: Ints) -> Bools:
    """The classes that these groups would leave too small to study.

    A small class that is far from the others looks just like one subject's replicates.
    """
    now, earlier = (
        np.count_nonzero(each.rows_per_class(labels, labels.max() + 1), axis=0)
        for each in (groups, before)
    )
    return np.asarray(now < np.minimum(earlier, FEWEST_SUBJECTS))


def _undone(sets: Grouping, rows: Bools) -> Grouping:
    return Grouping.of(np.where(rows, np.nan, sets.ids)) if rows.any() else sets


def _in_sets(sets: Grouping, known: Grouping) -> Bools:
    """The rows of the sets that were not whole already."""
    return ~sets.uniform(known.ids)


def _done(sets: Grouping, labels: Ints) -> str:
    clash = "" if sets.fix(labels) else " Some of them differ in their label."
    return f" Each such set was kept in one fold and counted once.{clash}"


def _of_similar(sets: Grouping, known: Grouping, labels: Ints, spared: Ints) -> Iterator[Finding]:
    if (tied := _in_sets(sets, known)).any():
        yield Finding(
            "similar-rows",
            f"{tied.sum():,} rows, in {counted(len(set(sets.ids[tied])), 'set')}, are far closer "
            "to each other than to other rows, as near copies and replicates are."
            f"{_done(sets, labels)} Use --subject if a column says whose they are, or "
            "--independent if they are separate cases.",
        )
    if len(spared):
        yield Finding(
            "similar-class",
            f"The rows of {listed(spared)} are as close to each other as the replicates of one or "
            "two subjects. They were taken for separate cases. If they are replicates, the score "
            "is too high.",
        )
