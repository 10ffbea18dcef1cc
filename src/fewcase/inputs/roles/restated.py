"""Columns that say what the label says, in whole or in part."""

from collections.abc import Iterator
from itertools import combinations, compress
from math import comb

import numpy as np
from scipy.special import bdtr

from fewcase.core.arrays import Bools, Floats, Ints
from fewcase.core.cases import Words
from fewcase.core.design import Grouping
from fewcase.core.errors import InputError
from fewcase.core.result import Finding
from fewcase.core.views import View
from fewcase.core.wording import as_option, listed
from fewcase.inputs.roles.evidence import crossed
from fewcase.inputs.roles.groups import CHANCE, fix_beyond_chance
from fewcase.inputs.roles.sheet import FEW_COLUMNS, Sheet, at_the_edges
from fewcase.inputs.tables.words import word_key

# A good test agrees with the diagnosis in just these words.
_TEST_RESULTS = frozenset(
    ["yes", "no", "y", "n", "positive", "negative", "pos", "neg", "present", "absent", "0", "1"]
)
_MOST_GRADES, _MOST_CODES = 8, 12
_ALL_BUT, _GOOD_MARKER = 0.95, 0.82
_MOST_SETS = 2000
_SAMPLE = 2000


def check_restated(sheet: Sheet, features: Bools, words: Words, rows: Ints) -> None:
    """Stop if a coarse feature all but defines a class, beyond chance in these `rows`.

    A measurement with many values may separate the classes, and is let through.
    """
    view, labels, n_classes = sheet.view, sheet.labels, int(sheet.labels.max()) + 1
    said = np.array([word_key(word) for word in words], dtype=object)
    categories = features & (sheet.text | (sheet.levels <= n_classes))
    coarse = categories | features & (sheet.levels <= min(_MOST_CODES, len(rows) / 2))
    tries = int(coarse.sum())
    # In a block of counts or genotypes, one that nearly matches the class is a discovery.
    rating = sheet.hinted("measure", "trait") | at_the_edges(coarse & sheet.text)
    rating |= tries <= 2 * FEW_COLUMNS
    found = [
        name
        for j, name, column in sheet.each(coarse & (rating | _unmixed(view.values, labels, coarse)))
        if _same_words(view, j, said)
        or _defines(column[rows], labels[rows], tries, not categories[j], rating[j])
    ]
    together = [] if found else _together(view.values, labels, rows, np.flatnonzero(categories))
    if names := found or [view.names[j] for j in together]:
        one, given = len(names) == 1, as_option(names, most=len(names))
        raise InputError(
            f"Column{'' if one else 's'} {listed(names)} {'spells' if one else 'spell'} out the "
            f"label{' together' if together else ', or a part of it, in nearly every row'}, so the "
            f"score would say nothing about the other features. Add --ignore {given}; or, if that "
            f"was not used to assign the labels and is known before them, --keep {given}."
        )


def _same_words(view: View, j: int, said: Words) -> bool:
    """Whether the column holds the label itself in nearly every row, as an earlier version may."""
    keys = np.array([word_key(word) for word in view.levels.get(j, ())], dtype=object)
    if len((set(keys) - _TEST_RESULTS).intersection(said)) < 2:
        return False
    known = ~np.isnan(view.values[:, j])
    return bool(np.mean(keys[view.values[known, j].astype(int)] == said[known]) >= 0.9)


def _unmixed(values: Floats, labels: Ints, chosen: Bools) -> Bools:
    """Those of the chosen columns in which each class has one value."""
    by_class = [values[labels == k][:, chosen] for k in range(labels.max() + 1)]
    unmixed = chosen.copy()
    unmixed[chosen] = ~np.any([np.fmax.reduce(x) > np.fmin.reduce(x) for x in by_class], axis=0)
    return unmixed


def _defines(column: Floats, labels: Ints, tries: int, ordered: bool, rating: bool) -> bool:
    """Whether the values tell some classes from the rest without error, or better than tests do."""
    known = ~np.isnan(column)
    column, labels = column[known], labels[known]
    if len(np.unique(labels)) < 2:
        return False
    counts = crossed(np.unique(column, return_inverse=True)[1], labels)
    labels, usual = np.unique(labels, return_inverse=True)[1], counts.argmax(axis=0)
    sides = [*np.eye(len(usual), dtype=bool), *(usual == value for value in np.unique(usual))]
    for side in (side for side in sides if not side.all()):
        split = np.column_stack([counts[:, side].sum(axis=1), counts[:, ~side].sum(axis=1)])
        shares = split / split.sum(axis=0)
        errors, n = shares.min(axis=1).sum() / 2, 4 / np.sum(1 / split.sum(axis=0))
        if errors > 1 - _ALL_BUT:
            continue
        # Codes of subtypes jump between the classes; a score passes through each once or twice.
        codes = not ordered or np.count_nonzero(np.diff(shares.argmax(axis=1))) > 2
        strict = tries * (100 if ordered else len(usual) - 1)
        if codes and fix_beyond_chance(Grouping.of(column), side[labels].astype(int), strict):
            return True
        coarse = n >= 3 * len(counts) and (not ordered or len(counts) <= _MOST_GRADES)
        if rating and coarse and bdtr(round(errors * n), int(n), 1 - _GOOD_MARKER) < CHANCE:
            return True
    return False


def _together(values: Floats, labels: Ints, rows: Ints, columns: Ints) -> tuple[int, ...]:
    """The first few categorical columns whose combinations each have one class."""
    codes = {j: np.unique(values[:, j], return_inverse=True)[1] for j in columns[:100].tolist()}

    def cells(chosen: tuple[int, ...], among: Ints | slice) -> Grouping:
        return Grouping.of(sum(codes[j][among] * len(labels) ** i for i, j in enumerate(chosen)))

    sizes = [size for size in (2, 3) if comb(len(columns), size) <= _MOST_SETS]
    sets = [chosen for size in sizes for chosen in combinations(columns.tolist(), size)]
    sample = slice(None, None, 1 + len(labels) // _SAMPLE)
    for chosen in sets:
        fits = all(cells(chosen, part).fix(labels[part]) for part in (sample, slice(None)))
        # The margin is wide, since a few good binary tests also fit the label well.
        if fits and fix_beyond_chance(cells(chosen, rows), labels[rows], 100 * len(sets)):
            return chosen
    return ()


def separating_features(features: View, labels: Ints) -> Iterator[Finding]:
    """Numbers whose ranges do not overlap between classes: fine markers, or what defined them."""
    by_class = [features.values[labels == k] for k in range(labels.max() + 1)]
    lows = np.sort([np.fmin.reduce(values) for values in by_class], axis=0)
    highs = np.sort([np.fmax.reduce(values) for values in by_class], axis=0)
    apart = np.asarray((lows[1:] > highs[:-1]).all(axis=0))
    apart[list(features.levels)] = False
    for values in by_class:  # a few values are apart by chance
        apart[apart] = np.count_nonzero(~np.isnan(values[:, apart]), axis=0) > len(values) / 2
    if names := list(compress(features.names, apart)):
        yield Finding(
            "separating-feature",
            f"{listed(names)} {'each ' * (len(names) > 1)}alone can tell the classes apart. If a "
            "feature was used to assign the labels, or was recorded after them, leave it out with "
            "--ignore.",
        )
