"""The covariates part of a report."""

from collections.abc import Iterator, Sequence
from math import isnan

from fewcase.analyses.covariates import Confounds, Covariates
from fewcase.analyses.demographics import Described, Spread
from fewcase.report.formatting import number, p_text, percent
from fewcase.report.section import Section, Table

_ROWS = 40


def sections(result: Covariates) -> list[Section]:
    found = [_who(result.described)]
    return [*found, _confounds(result.confounds)] if result.confounds else found


def demographics(columns: Sequence[Described]) -> Table:
    rows = [row for column in columns for row in _make_up(column)]
    caption = "Mean (SD) and range, or count. Difference: the largest between classes, in SDs."
    return Table(("", *columns[0].subgroups[0].counts, "Difference"), rows, caption, _ROWS)


def _who(columns: Sequence[Described]) -> Section:
    classes = list(columns[0].subgroups[0].counts)
    rows = [
        (
            f"{column.name}: {group.name}",
            "undefined" if group.balanced_accuracy is None else percent(group.balanced_accuracy),
            *(_errors(group.errors[name], group.counts[name]) for name in classes),
        )
        for column in columns
        for group in column.subgroups
    ]
    header = ("Subgroup", "Balanced accuracy", *(f"Errors in {name}" for name in classes))
    errors = Table(header, rows, "Held-out errors by subgroup, with 95% intervals:", _ROWS)
    return Section("Who is in the study?", tables=[demographics(columns), errors])


def _make_up(column: Described) -> Iterator[tuple[str, ...]]:
    difference, groups = number(column.difference), column.subgroups
    totals = {name: sum(group.counts[name] for group in groups) for name in groups[0].counts}
    if column.by_class is not None:
        yield (column.name, *map(_spread, column.by_class.values()), difference)
        groups, difference = [group for group in groups if group.name == "(missing)"], ""
    for group in groups:
        cells = (f"{count:,} ({count / totals[name]:.0%})" for name, count in group.counts.items())
        yield (f"{column.name}: {group.name}", *cells, difference)
        difference = ""


def _spread(spread: Spread) -> str:
    if isnan(spread.mean):
        return "none"
    return f"{spread.mean:.4g} ({spread.sd:.3g}), {spread.low:.4g} to {spread.high:.4g}"


def _errors(share: float, count: int) -> str:
    return "no cases" if isnan(share) else f"{share:.0%} of {count:,}"


def _confounds(result: Confounds) -> Section:
    names = ", ".join(result.names)
    tested = "" if result.p_value is None else f", p = {p_text(result.p_value)}"
    balanced = " Training labels were also balanced on them." if result.balanced else ""
    return Section(
        "What do the confounds explain?",
        [
            f"The confounds alone ({names}) give a balanced accuracy of "
            f"{percent(result.balanced_accuracy)}{tested}.",
            f"The classifier was scored with them removed inside each fold.{balanced} Its "
            "permutation test asks whether the features tell more than the confounds do.",
            *_left_in(result),
        ],
    )


def _left_in(result: Confounds) -> Iterator[str]:
    if result.without_removal is not None:
        yield (
            f"Without that removal it would score {percent(result.without_removal)}, of which a "
            "part may come from the confounds."
        )
