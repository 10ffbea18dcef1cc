"""Row numbers and IDs. They are found as the table is read, so that 007 stays 007."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence

import numpy as np
import pandas as pd

from fewcase.core.arrays import Bools, Floats
from fewcase.inputs.roles.names import hint_of
from fewcase.inputs.tables.formats.layout import RawTable

Texts = Mapping[str, list[str | None]]

_RUN_SHARE = 0.75
_FEWEST_IN_ORDER, _FEWEST_SHUFFLED = 6, 12
_DISTINCT_SHARE = 0.9


def id_columns(
    table: RawTable, values: Floats, words: Texts, measured: Collection[str]
) -> list[str]:
    """Found without the labels: by counting up, by a new word in nearly every row, or by name."""
    values, words = _without_copies(values, words)
    whole = ((values == np.rint(values)) | np.isnan(values)).all(axis=0)
    counting = _row_numbers(table.names, values, whole)
    found = []
    for j, name in enumerate(table.names):
        hint, text = hint_of(name), name in words
        if counting[j] or name in table.row_names:
            found.append(name)
        elif text or hint.noun or hint.kind == "id":
            cells = words.get(name) or values[~np.isnan(values[:, j]), j].tolist()
            present = [cell for cell in cells if cell is not None]
            distinct = len(set(present))
            own = distinct > 2 and distinct >= _DISTINCT_SHARE * len(present)
            # `patient` may hold yes or no, and `LV ID` is a diameter.
            if hint.kind == "subject":
                is_id = distinct > 0 if hint.numbered else distinct > 3 and (text or whole[j])
            elif text:
                is_id = hint.numbered and hint.kind == "id" and not hint.noun and distinct > 3
            else:
                is_id = own and whole[j] and (hint.kind in ("id", "group") or hint.numbered)
            if is_id or (own and text and (name not in measured or hint.kind == "id")):
                found.append(name)
    return found


def _without_copies(values: Floats, words: Texts) -> tuple[Floats, Texts]:
    """A row pasted twice repeats its ID. A table of few patterns repeats for another reason."""
    rows = pd.Series(
        list(zip((hash(row.tobytes()) for row in values), *words.values(), strict=True))
    )
    first = np.flatnonzero(~rows.duplicated())
    if not max(_FEWEST_SHUFFLED, len(rows) / 4) <= len(first) < len(rows):
        return values, words
    return values[first], {name: [cells[i] for i in first] for name, cells in words.items()}


def _row_numbers(names: Sequence[str], values: Floats, whole: Bools) -> Bools:
    """Ranks count from 1 too, but they come several together, or under a measurement's name."""
    in_order, shuffled = _counts(values, whole)
    ranks = shuffled & (np.count_nonzero(shuffled & ~in_order) > 1)
    if lone := np.flatnonzero(shuffled & ~ranks).tolist():
        stems = Counter(name.rstrip("0123456789") for name in names)
        for j in lone:
            stem = names[j].rstrip("0123456789")
            one_of_many = bool(stem) and stems[stem] > 2
            ranks[j] = one_of_many or hint_of(names[j]).kind == "measure"
    ranks[0] &= not in_order[0]
    return (in_order | shuffled) & ~ranks


def _counts(values: Floats, whole: Bools) -> tuple[Bools, Bools]:
    """Whether most steps are one, or all are equal, in the file's order; and once sorted."""
    in_order, shuffled = np.zeros((2, len(whole)), dtype=bool)
    if len(values) < _FEWEST_IN_ORDER:
        return in_order, shuffled
    steps = np.diff(values[:, whole], axis=0)
    in_order[whole] = (steps == steps[0]).all(axis=0) & (steps[0] != 0)
    # With few rows, one of very many coarse features would pass by chance.
    if len(steps) * _RUN_SHARE * np.log(4) > np.log(100 * max(1, whole.sum())):
        ones = np.maximum((steps == 1).mean(axis=0), (steps == -1).mean(axis=0))
        # A count may start again in each class; one that does so every few rows is a design.
        span = np.fmax.reduce(values[:, whole]) - np.fmin.reduce(values[:, whole])
        long = span >= max(_FEWEST_IN_ORDER - 1, len(values) / 12)
        in_order[whole] |= (ones >= _RUN_SHARE) & long
    if len(values) >= _FEWEST_SHUFFLED:
        steps = np.diff(np.sort(values[:, whole], axis=0), axis=0)
        shuffled[whole] = (steps > 0).all(axis=0) & ((steps == 1).mean(axis=0) >= 0.9)
    return in_order, shuffled
