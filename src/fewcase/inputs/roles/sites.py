"""Sites and batches are not features, and one that goes with the class is a confound."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from fewcase.core.cases import ColumnRole, Rows
from fewcase.core.design import FEWEST_SUBJECTS, Grouping
from fewcase.core.errors import InputError
from fewcase.core.result import Finding
from fewcase.core.wording import as_option, counted, listed, plural, quoted
from fewcase.inputs.roles.evidence import association, fewest_per_class, likeness_by_mix
from fewcase.inputs.roles.groups import CHANCE, independent_rows
from fewcase.inputs.roles.names import hint_of, spaced
from fewcase.inputs.roles.shared import FEWEST_CODES, SMALL, Shared
from fewcase.inputs.tables.words import site_words

_GOES_WITH = 0.2  # a p-value; removing a site that is innocent costs little
_FIXES = 0.95
_NOT_PLACES = {"control", "controls", "ctrl", "healthy", "normal", "yes", "male", "pre", "left"}


def with_sites(rows: Rows, shared: Sequence[Shared], confounds: Collection[str]) -> Rows:
    """Note each case's site, and act on every kind of site. `confounds` are the user's."""
    assert rows.labels is not None
    nouns = dict(rows.nouns)
    if rows.options.hold_out is not None and (noun := hint_of(str(rows.options.hold_out)).noun):
        nouns["hold-out group"] = noun
    classes, grouped = set(map(spaced, set(rows.labels))), {role.name for role in rows.columns}
    found = [each for each in shared if _is_site(each, classes)]
    sites = [each for each in found if not each.inside and each.part.column not in grouped]
    sites.sort(
        key=lambda each: (each.part.column != rows.options.hold_out, each.hint.noun != "site")
    )
    if not sites:
        inside = [each for each in found if each.inside and _holds_subjects(each.groups, rows)]
        sites = sorted(inside, key=lambda each: (not each.hint.noun, -each.groups.count))[:1]
    if not sites:
        return replace(rows, nouns=nouns).noting(*_doubts(rows, shared))
    for each in sites:
        rows = _with_site(rows, each, not each.inside and each.part.column in confounds)
    nouns["site"] = sites[0].hint.noun or "site"
    return replace(rows, sites=site_words(sites[0].cells), nouns=nouns)


def _is_site(shared: Shared, classes: set[str]) -> bool:
    count, kind = shared.cells.nunique(), shared.hint.kind
    if not (kind in ("site", "place") or shared.leading) or shared.is_fractional:
        return False
    if not len(shared.units) or (count >= FEWEST_CODES and shared.size < 2):
        return False
    # `cohort` may hold the classes, `hospital` yes or no, and IDs may start with the sex.
    said = [set(re.findall(r"[^\W\d]+", spaced(cell))) for cell in shared.words]
    others = {word for word in classes | _NOT_PLACES if len(word) > 1}
    if np.mean([bool(words & others) for words in said]) > 0.3 or set.union(*said) == {"m", "f"}:
        return False
    if kind in ("site", "place"):
        return kind == "site" or shared.likeness.beyond(0.03, CHANCE / 10)
    # Starts that fix the class, such as P and C, are the classes' own names.
    seen = shared.seen
    large = shared.size >= SMALL and np.mean(seen.sizes[seen.ids] > 2) > 0.8
    return bool(large and association(seen.ids, shared.labels).share < _FIXES)


def _holds_subjects(groups: Grouping, rows: Rows) -> bool:
    """Whether each has several whole subjects. Otherwise it is a visit, or the subject itself."""
    subjects = None if rows.subjects is None else Grouping.of(rows.subjects)
    return subjects is None or (subjects.within(groups) and groups.count <= subjects.count / 2)


def _with_site(rows: Rows, site: Shared, asked: bool) -> Rows:
    sites = Grouping.of(site_words(site.cells), site.hint.noun or "site")
    some, sheet, name = independent_rows(rows), site.sheet, as_option([site.part.column])
    tie = association(sites.ids[some], sheet.labels[some])
    whole = rows.subjects if rows.hold_out is None else rows.hold_out
    unseen = whole is not None and len(set(whole)) > 1 and sites.fix(pd.factorize(whole)[0])
    removed = asked or tie.p < _GOES_WITH
    if unseen and not asked:
        # A model cannot know a site that it never saw, unless it resembles others of its mix.
        removed &= likeness_by_mix(sheet.ranks, sites.ids, sheet.labels).beyond(0.1, _GOES_WITH)
    elif tie.beyond(_FIXES, CHANCE) and not asked:
        raise InputError(_fixes_the_class(site, sites))
    reason = f"{'The IDs hold' if site.inside else 'It holds'} {counted(sites.count, sites.noun)}"
    if removed:
        rows = replace(rows, site_confounds=[*rows.site_confounds, site.part])
        reason += "," if asked else " that go with the class, so"
        reason += " whose effect was removed." if asked else " their effect was removed."
    elif unseen:
        reason += ", each tested by a model that never saw it."
    else:
        reason += " that do not go with the class. They are not a feature."
    usable = sheet.offered[site.place] and not site.inside
    option = f"--keep {name}" if usable else f"--keep {name} --ignore {name}"
    role = ColumnRole(site.part.column, "site", reason, None if asked or unseen else option)
    return replace(rows, columns=[*rows.columns, role])


def _fixes_the_class(site: Shared, sites: Grouping) -> str:
    noun, name = sites.noun, as_option([site.part.column])
    remedy = f"Collect both classes in one {noun}"
    if not site.inside and fewest_per_class(sites.ids, site.sheet.labels) >= FEWEST_SUBJECTS:
        remedy = f"Add --hold-out {quoted(site.part.column)}, to test on unseen {plural(noun)}"
    return (
        f"{site.where} all but fixes the class, so a score could not tell the classes from the "
        f"{plural(noun)}. {remedy}. If these are not {plural(noun)}, or you accept that doubt, add "
        f"--keep {name} --ignore {name}."
    )


def _doubts(rows: Rows, shared: Sequence[Shared]) -> Iterator[Finding]:
    """What goes with the class as a site may, but may as well be a tumour's place or a subtype."""
    names = {
        each.part.column: None
        for each in shared
        if rows.subjects is None and len(each.units) and each.size >= SMALL
        if each.hint.kind == "place" or (each.leading and each.seen.count > each.labels.max() + 1)
        if association(each.seen.ids, each.labels).p < CHANCE
    }
    if names:
        yield Finding(
            "grouped-names",
            f"The values in {listed(names)}, or their beginnings, go with the class. If they are "
            "sites, put them in a column called site; if subjects, use --subject or "
            "--subject-pattern.",
        )
