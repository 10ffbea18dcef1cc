"""The labels, and how the rows depend on each other."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from fewcase.core.arrays import Bools, Floats, Ints
from fewcase.core.errors import InputError
from fewcase.core.views import unmasked
from fewcase.core.wording import counted, listed


@dataclass(frozen=True)
class Grouping:
    """Each row's group, numbered in order of appearance, and the word for such a group."""

    noun: str
    ids: Ints

    @classmethod
    def of(cls, values: Any, noun: str = "group") -> "Grouping":
        """Rows that share a value. A row with no value is a group of its own."""
        ids = pd.factorize(pd.Series(values))[0]
        ids[ids < 0] = ids.max() + 1 + np.arange(np.count_nonzero(ids < 0))
        return cls(noun, ids)

    @cached_property
    def sizes(self) -> Ints:
        return np.bincount(self.ids)

    @property
    def repeats(self) -> int:
        """How many more rows there are than groups."""
        return len(self.ids) - self.count

    def fix(self, values: Ints) -> bool:
        """Whether each group has one value throughout."""
        return bool(self.uniform(values).all())

    @cached_property
    def count(self) -> int:
        return int(self.ids.max()) + 1

    def within(self, other: "Grouping") -> bool:
        """Whether each of these groups lies inside one of the other's."""
        return self.fix(other.ids)

    def uniform(self, values: Ints) -> Bools:
        """For each row, whether its whole group has the same value."""
        some = np.empty(self.count, dtype=values.dtype)
        some[self.ids] = values
        return np.asarray(np.bincount(self.ids, values != some[self.ids])[self.ids] == 0)

    def split_by(self, other: "Grouping") -> "Grouping":
        return Grouping(self.noun, pd.factorize(self.ids * other.count + other.ids)[0])

    def rows_per_class(self, labels: Ints, n_classes: int, only: Bools | None = None) -> Floats:
        """Shape (n_groups, n_classes)."""
        cells = np.bincount(self.ids * n_classes + labels, only, self.count * n_classes)
        return cells.reshape(-1, n_classes).astype(np.float64)


FEWEST_SUBJECTS = 3
MOST_CLASSES = 100


@dataclass(frozen=True)
class Design:
    """Build one with `make_design`."""

    labels: Ints
    classes: Sequence[Any]
    """The labels that the class numbers stand for. Of two, the second is the positive one."""
    names: list[str]
    """The classes as text."""
    subject: Grouping | None
    """Who each row came from, if that was said."""
    hold_out: Grouping
    """What folds keep whole."""
    related: Sequence[Grouping]
    """Subjects and blocks, where given; the coarser first."""
    counted: Grouping
    """What counts as one independent observation."""
    hierarchy: Sequence[Grouping]
    """Nested groupings that a permutation must respect, from the coarsest down to the rows."""
    strata: Grouping | None = None
    """Labels are permuted only within these, such as bands of a confound."""

    @property
    def n_classes(self) -> int:
        return len(self.classes)

    @property
    def rows(self) -> Grouping:
        """Each row as a group of its own."""
        return self.hierarchy[-1]

    @property
    def subjects(self) -> Ints | None:
        """What a model's inner loops keep whole, or None if rows are independent."""
        repeated = (level for level in self.related if 1 < level.count < len(self.labels))
        return next((level.ids for level in repeated), None)

    @property
    def units(self) -> Grouping:
        """The groups that the result generalises over. Two subjects stand only for themselves."""
        too_few = self.hold_out is self.subject and self.hold_out.count < FEWEST_SUBJECTS
        return self.hold_out if self.hold_out.repeats and not too_few else self.counted

    @property
    def independent(self) -> bool:
        """Whether no two rows belong together."""
        return not (self.hold_out.repeats or self.counted.repeats)

    def per_class(self, grouping: Grouping) -> Ints:
        """How many of the groups hold each class."""
        return np.asarray((grouping.rows_per_class(self.labels, self.n_classes) > 0).sum(axis=0))


def make_design(
    y: ArrayLike,
    groups: ArrayLike | None = None,
    hold_out: ArrayLike | None = None,
    blocks: ArrayLike | None = None,
    positive: object = None,
    *,
    stretches: ArrayLike | None = None,
    nouns: Mapping[str, str] | None = None,
) -> Design:
    """Check the labels and groupings. `hold_out` and `blocks` default to the subjects, `groups`.

    `stretches` are runs of rows that are permuted whole without being counted as one. `nouns`
    gives better words for "subject", "block" or "hold-out group".
    """
    nouns = nouns or {}
    labels, classes = _number_classes(y, positive)
    rows = Grouping("case", np.arange(len(labels)))
    subject = _grouping(nouns.get("subject", "subject"), groups, len(labels))
    block = _grouping(nouns.get("block", "block"), blocks, len(labels))
    held = _grouping(nouns.get("hold-out group", "hold-out group"), hold_out, len(labels))
    if subject and block and not subject.within(block):
        block = block.split_by(subject)  # blocks are often numbered afresh in each subject
    related = sorted(filter(None, [subject, block]), key=lambda level: level.count)

    hierarchy = [*related, rows]
    if held:
        widened = sorted([*hierarchy, held], key=lambda level: level.count)
        if all(finer.within(coarser) for coarser, finer in pairwise(widened)):
            hierarchy = widened
    # A larger group with one label throughout is one observation, whatever it is made of.
    chosen = block or subject or rows
    unit = next(level for level in hierarchy if level is chosen or level.fix(labels))
    kept_whole = held or hierarchy[0]
    if stretch := _grouping("block", stretches, len(labels)):
        hierarchy = [*hierarchy[:-1], reduce(Grouping.split_by, hierarchy[:-1], stretch), rows]
    design = Design(
        labels,
        classes,
        [str(name) for name in classes],
        subject,
        kept_whole,
        related,
        unit,
        hierarchy,
    )
    _check_sizes(design)
    return design


def _number_classes(y: ArrayLike, positive: object) -> tuple[Ints, list[Any]]:
    codes, found = _factorize("label", y)
    values = found.tolist()
    if len(values) < 2:
        raise InputError(
            f"The labels hold only one class ({listed(values)}); a study needs two or more."
            if values
            else "There are no labelled cases."
        )
    if len(values) > MOST_CLASSES:
        raise InputError(
            f"The labels take {len(values):,} values, and the limit is {MOST_CLASSES} classes. "
            "Name a column of classes, not of measurements or IDs."
        )
    classes = sorted(values, key=lambda value: (isinstance(value, str), value))
    if positive is not None:
        matches = [value for value in classes if value == positive or str(value) == str(positive)]
        if not matches or len(classes) > 2:
            raise InputError(
                f"The positive class must be one of exactly two; {str(positive)!r} was given and "
                f"the classes are {listed(classes)}. Select or merge classes with --classes."
            )
        classes.sort(key=lambda value: value in matches)
    return np.array([classes.index(value) for value in values])[codes], classes


def _grouping(noun: str, values: ArrayLike | None, n_rows: int) -> Grouping | None:
    if values is None:
        return None
    ids, _ = _factorize(noun, values)
    if len(ids) != n_rows:
        raise InputError(f"There are {n_rows} labels, but {len(ids)} rows have a {noun}.")
    return Grouping(noun, ids)


def _factorize(noun: str, values: ArrayLike) -> tuple[Ints, Any]:
    column = np.asarray(
        unmasked(values), dtype=object if isinstance(values, list | tuple) else None
    )
    if column.ndim == 0 or column.size != len(column):
        raise InputError(f"Give one {noun} per case, not an array of shape {column.shape}.")
    codes, found = pd.factorize(column.ravel())
    if (codes < 0).any():
        raise InputError(
            f"The {noun} is missing for {(codes < 0).sum()} of {len(codes)} cases, first for case "
            f"{np.argmax(codes < 0) + 1}. Fill it in or remove those rows."
        )
    return codes, found


def _check_sizes(design: Design) -> None:
    for grouping, fewest in ((design.counted, FEWEST_SUBJECTS), (design.hold_out, 2)):
        sizes = design.per_class(grouping)
        smallest = int(sizes.argmin())
        if sizes[smallest] < fewest:
            remedy = "Collect more, or leave the class out or merge it with --classes."
            if grouping is design.subject and grouping.count < FEWEST_SUBJECTS:
                remedy = "To study single subjects, name runs with --hold-out, not --subject."
            only = counted(int(sizes[smallest]), grouping.noun)
            raise InputError(
                f"Class {design.names[smallest]!r} has only {only}, and each class needs at least "
                f"{fewest}. {remedy}"
            )
