"""New rows, read as the rows that a model was fitted on were."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from fewcase.core.arrays import Floats
from fewcase.core.cases import Cases
from fewcase.core.errors import InputError
from fewcase.core.options import TableOptions
from fewcase.core.views import View
from fewcase.inputs.tables.columns import stray_message
from fewcase.inputs.tables.header import require_header
from fewcase.inputs.tables.labels import among_classes, read_labels
from fewcase.inputs.tables.rows import all_rows, with_groups
from fewcase.inputs.tables.words import MISSING, as_words, known_spelling, unknown_among


def new_table_cases(
    source: Any, options: TableOptions, like: View, others: Sequence[str] = ()
) -> Cases:
    """Every row, with the columns of `like`, matched by name. Nothing is checked for leaks.

    `others` are columns that will be needed too, whose letter case may differ as well.
    With a label column, a row that has no label, or none of `options.classes`, gets None.
    """
    columns, rows = all_rows(
        source, replace(options, ignore=(), keep=like.names), [*like.names, *others]
    )
    table, numbers = columns.table, columns.numbers
    require_header(table, options, like.names)
    places = pd.Index(table.names).get_indexer(list(like.names))
    for k in np.flatnonzero(numbers.unread[:, places].any(axis=0)).tolist():
        if k not in like.levels:
            raise InputError(stray_message(table, numbers, places[k]))
    values, levels = numbers.values.take(places, axis=1), {}
    for k, known in like.levels.items():
        words = as_words(table.cells[:, places[k]].text(), MISSING | options.missing_words)
        unknown = unknown_among({*words, *known}) - set(known)
        values[:, k], levels[k] = numbered([None if w in unknown else w for w in words], known)
    if options.label is not None:
        labels, findings = read_labels(table.text(str(options.label)), options, strict=False)
        labels = among_classes(labels, options.classes)
        rows = replace(rows, labels=np.array(labels, object)).noting(*findings)
    return Cases(with_groups(rows), {"table": View(values, like.names, levels)})


def numbered(words: Sequence[str | None], known: Sequence[str]) -> tuple[Floats, list[str]]:
    """A word that is not known becomes a new level."""
    spelled = {word: known_spelling(word, known) for word in dict.fromkeys(filter(None, words))}
    codes = {word: code for code, word in enumerate(dict.fromkeys([*known, *spelled.values()]))}
    return np.array([codes[spelled[w]] if w else np.nan for w in words], dtype=float), list(codes)
