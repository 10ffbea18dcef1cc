"""Columns that say what the label says, in whole or in part."""

from collections.abc import Iterator
from itertools import combinations
from math import comb

import numpy as np

from fewcase.core.arrays import Floats, Ints
from fewcase.core.cases import Words
from fewcase.core.design import Grouping
from fewcase.core.errors import InputError
from fewcase.core.views import View
from fewcase.core.wording import as_option, listed
from fewcase.inputs.roles.groups import fix_beyond_chance
from fewcase.inputs.tables.words import word_key

# A good test agrees with the diagnosis in just these words.
_TEST_RESULTS = frozenset(
    ["yes", "no", "y", "n", "positive", "negative", "pos", "neg", "present", "absent", "0", "1"]
)
_MOST_CODES = 12
_MOST_SETS = 2000
_SAMPLE = 2000


def check_spelled_label(features: View, words: Words, labels: Ints, rows: Ints) -> None:
    """Stop if categories fix the class, or the class fixes them, beyond chance in these `rows`.

    A measurement has an order and more values than there are classes, and is let through.
    """
    said = np.array([word_key(word) for word in words], dtype=object)
    classes = set(said) - _TEST_RESULTS
    found = [j for j in features.levels if _same_words(features, j, said, classes)]
    values, n_classes = features.values, int(labels.max()) + 1
    levels = 1 + np.count_nonzero(np.diff(np.sort(values, axis=0), axis=0) > 0, axis=0)
    text = np.isin(np.arange(len(levels)), list(features.levels))
    coarse = np.flatnonzero(text | (levels <= max(n_classes, min(_MOST_CODES, len(rows) / 2))))
    categories = np.flatnonzero(text | (levels <= n_classes))
    for j in _suspects(values, labels, coarse):
        ordered = not text[j] and levels[j] > n_classes
        tries = len(coarse if ordered else categories)
        if _spells(values[:, j], labels, rows, tries, ordered=ordered):
            found.append(j)
    together = () if found else _together(values, labels, rows, categories)
    if names := [features.names[j] for j in sorted({*found, *together})]:
        one, given = len(names) == 1, as_option(names)
        raise InputError(
            f"Column{'' if one else 's'} {listed(names)} {'spells' if one else 'spell'} out the "
            f"label{' together' if together else ', or a part of it'}, so the score would say "
            f"nothing about the other features. Add --ignore {given}; or, if that is known before "
            f"the class is, --keep {given}."
        )


def _same_words(features: View, j: int, said: Words, classes: set[str]) -> bool:
    """Whether the column holds the label itself in nearly every row, as an earlier version may."""
    keys = np.array([word_key(word) for word in features.levels[j]], dtype=object)
    if len(classes.intersection(keys)) < 2:
        return False
    known = ~np.isnan(features.values[:, j])
    return bool(np.mean(keys[features.values[known, j].astype(int)] == said[known]) >= 0.9)


def _suspects(values: Floats, labels: Ints, columns: Ints) -> list[int]:
    """Those in which each value has one class, or each class one value."""
    values = values[:, columns]
    by_class = [values[labels == k] for k in range(labels.max() + 1)]
    varies = [np.fmax.reduce(part) > np.fmin.reduce(part) for part in by_class]
    order = np.argsort(values, axis=0)
    tied = np.diff(np.take_along_axis(values, order, axis=0), axis=0) == 0
    mixed = (tied & (np.diff(labels[order], axis=0) != 0)).any(axis=0)
    return list(columns[~mixed | ~np.any(varies, axis=0)].tolist())


def _spells(column: Floats, labels: Ints, rows: Ints, tries: int, *, ordered: bool) -> bool:
    rows = rows[~np.isnan(column[rows])]
    if len(np.unique(labels[rows])) < 2:
        return False
    column, labels = column[rows], labels[rows]
    groups = Grouping.of(column)
    if not ordered:
        part = fix_beyond_chance(Grouping.of(labels), groups.ids, tries)
        return part or fix_beyond_chance(groups, labels, tries)
    # Codes of subtypes jump between the classes; a score passes through each class once or twice.
    changes = int(np.count_nonzero(np.diff(labels[np.argsort(column)])))
    return changes > len(np.unique(labels)) and fix_beyond_chance(groups, labels, 100 * tries)


def _together(values: Floats, labels: Ints, rows: Ints, columns: Ints) -> tuple[int, ...]:
    """The first few categorical columns whose combinations each have one class."""
    codes = {j: np.unique(values[:, j], return_inverse=True)[1] for j in columns[:100].tolist()}

    def cells(chosen: tuple[int, ...], among: Ints | slice) -> Grouping:
        return Grouping.of(sum(codes[j][among] * len(labels) ** i for i, j in enumerate(chosen)))

    sets = list(_sets(columns.tolist()))
    sample = slice(None, None, 1 + len(labels) // _SAMPLE)
    for chosen in sets:
        fits = all(cells(chosen, part).fix(labels[part]) for part in (sample, slice(None)))
        # The margin is wide, since a few good binary tests also fit the label well.
        if fits and fix_beyond_chance(cells(chosen, rows), labels[rows], 100 * len(sets)):
            return chosen
    return ()


def _sets(columns: list[int]) -> Iterator[tuple[int, ...]]:
    for size in (2, 3):
        if comb(len(columns), size) <= _MOST_SETS:
            yield from combinations(columns, size)
