"""Recognising the subjects that a model was trained on, without keeping their names."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from hashlib import blake2b
from typing import Any, Self

import numpy as np
import pandas as pd

from fewcase.core.arrays import Bools, Ints
from fewcase.core.cases import Rows
from fewcase.core.stored import Stored
from fewcase.inputs.roles.names import hint_of, spaced
from fewcase.inputs.tables.words import NOTHING, as_words, word_key


@dataclass(frozen=True)
class SubjectsSeen(Stored):
    """Hashes of the training cases' subjects and IDs. None is tied to a label or to features."""

    hashes: Ints
    salt: int
    columns: Sequence[str]
    """Those that named subjects or groups, which a cohort need not repeat to show them."""

    @classmethod
    def of(cls, rows: Rows, salt: int) -> Self:
        columns = [each.name for each in rows.columns if each.role in ("subject", "group")]
        names = {name for column in _identifying(rows, columns) for name in column if name}
        return cls(np.sort(_hashes(names, salt)), salt, columns)

    def among(self, rows: Rows) -> Bools:
        """Which of these rows are from such a subject."""
        columns = _identifying(rows, self.columns)
        found = [np.isin(_hashes(names, self.salt), self.hashes) for names in columns]
        return np.asarray(np.any([np.zeros(len(rows.table), dtype=bool), *found], axis=0))


def _identifying(rows: Rows, columns: Sequence[str]) -> Iterator[list[str]]:
    """Each way in which the rows say who they are from; "" where a row does not."""
    yield from (_keys(rows.table[name]) for name in columns if name in rows.table)
    if rows.subjects is not None:
        # Where nothing names the subjects, a reader numbers them itself.
        made_up = re.compile(rf"unnamed|(?:{rows.nouns.get('subject', 'subject')} )?\d+")
        named = rows.options.subject is not None or rows.options.subject_pattern is not None
        yield [key if named or not made_up.fullmatch(key) else "" for key in _keys(rows.subjects)]
    if rows.ids is not None and not _only_counts(keys := _keys(rows.ids), str(rows.id_column)):
        yield keys


def _only_counts(keys: Sequence[str], column: str) -> bool:
    """Any table has a row 1, but a column called `patient` speaks of one patient 1."""
    numbers = [int(key) for key in keys if key.isdecimal()]
    counting = len(numbers) == len(keys) and max(numbers) <= 2 * len(keys)
    return counting and hint_of(spaced(column).removesuffix("id")).kind != "subject"


def _keys(values: Any) -> list[str]:
    """A spreadsheet turns 007 into 7, and people vary their letter case."""
    cells = ["" if pd.isna(value) else str(value) for value in values]
    return [re.sub(r"^0+(?=\d)", "", word_key(word or "")) for word in as_words(cells, NOTHING)]


def _hashes(names: Any, salt: int) -> Ints:
    key = salt.to_bytes(8, "little", signed=True)
    each = (blake2b(name.encode(), digest_size=8, key=key).digest() for name in names)
    return np.frombuffer(b"".join(each), dtype="<i8")
