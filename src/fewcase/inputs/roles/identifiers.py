"""Row numbers and IDs, which give the label away in a file sorted by class."""

import re
from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd

from fewcase.core.arrays import Bools, Floats, Ints
from fewcase.inputs.tables.formats.layout import RawTable

Texts = Mapping[str, list[str | None]]

# These match names in lower case, with a space between words.
_WHO = (
    "subjects?|subj|sub|patient|participant|person|individual|volunteer|donor|animal|mouse|rat|"
    "speaker|user|proband|paciente|sujeto|sujet"
)
_WHAT = "sample|specimen|case|record|study|scan|row|serial|accession|obs|observation|file"
_NUMBER = "id|ids|no|nr|num|number|code|name|key|index|identifier"
_SUBJECT_NAME = re.compile(
    rf"(.* )?(({_WHO}) ?({_NUMBER})|(pt|pat|child) ?id)|{_WHO}|id ?({_WHO})|mrn|nhs number|"
    r"(r|p|s|u|e|i|usubj|(sample|specimen|case|record|study) ?)?id|identifier|(full |sample )?name"
)
_ID_NAME = re.compile(
    rf"({_WHAT}) ?({_NUMBER})?|(.* )?(id|uid|uuid|guid|barcode)|id [a-z ]+|"
    r"(.* )?(no|nr|code)|(chart|hospital|lab|screening|registration|tube) number|"
    r"index|idx|number|num|key|unnamed 0|level 0|#|№"
)
_MAY_BE_ID = re.compile(rf"id|no|nr|index|level|mrn|code|name|num|key|#|№|{_WHO}|{_WHAT}")
_SURELY_ID = re.compile(r"(.* )?id|(subj|participant).*")
_RUN_SHARE = 0.75
_FEWEST_IN_ORDER, _FEWEST_SHUFFLED = 6, 12
_DISTINCT_SHARE = 0.9


def names_subjects(name: str) -> bool:
    """Whether a column's name says that it tells who each row came from."""
    return bool(_SUBJECT_NAME.fullmatch(_spaced(name)))


def id_columns(
    table: RawTable,
    values: Floats,
    words: Texts,
    measured: Collection[str],
) -> list[str]:
    """Found without the labels: by name, by counting up, or by a new word in nearly every row."""
    values, words = _without_copies(values, words)
    whole = ((values == np.rint(values)) | np.isnan(values)).all(axis=0)
    counting = _counts(values, whole)
    found = []
    for j, name in enumerate(table.names):
        if counting[j] or name in table.row_names:
            found.append(name)
        elif name in words or _MAY_BE_ID.search(name.lower()):
            cells = words.get(name) or values[~np.isnan(values[:, j]), j].tolist()
            present = [cell for cell in cells if cell is not None]
            distinct = len(set(present))
            own = distinct > 2 and distinct >= _DISTINCT_SHARE * len(present)
            if _named_id(name, distinct, own, coded=name in words or whole[j]) or (
                own and name in words and name not in measured
            ):
                found.append(name)
    return found


def rising_with_class(values: Floats, labels: Ints) -> Bools:
    """Whole numbers that only rise or fall down a file sorted by class, as IDs with gaps do."""
    in_blocks = np.count_nonzero(np.diff(labels)) == labels.max()
    if not in_blocks or len(values) < _FEWEST_SHUFFLED:
        return np.zeros(values.shape[1], dtype=bool)
    steps = np.diff(values, axis=0)
    one_way = (steps > 0).all(axis=0) | (steps < 0).all(axis=0)
    return np.asarray(one_way & (values == np.rint(values)).all(axis=0))


def _without_copies(values: Floats, words: Texts) -> tuple[Floats, Texts]:
    """A row pasted twice repeats its ID. A table of few patterns repeats for another reason."""
    rows = pd.Series(
        list(zip((hash(row.tobytes()) for row in values), *words.values(), strict=True))
    )
    first = np.flatnonzero(~rows.duplicated())
    if not max(_FEWEST_SHUFFLED, len(rows) / 4) <= len(first) < len(rows):
        return values, words
    return values[first], {name: [cells[i] for i in first] for name, cells in words.items()}


def _spaced(name: str) -> str:
    parted = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return " ".join(re.findall(r"[^\W_]+|^[#№]$", parted.lower()))


def _named_id(name: str, distinct: int, own: bool, *, coded: bool) -> bool:
    """`patient` may hold yes or no, and NO may be nitric oxide; `patient_id` is an ID anyhow."""
    spaced = _spaced(name)
    gas = name == "NO" or (name.endswith("NO") and not name.isupper())
    if gas or not (_SUBJECT_NAME.fullmatch(spaced) or _ID_NAME.fullmatch(spaced)):
        return False
    if _SURELY_ID.fullmatch(spaced):
        return distinct > 0
    return coded and (own or (distinct > 3 and names_subjects(name)))


def _counts(values: Floats, whole: Bools) -> Bools:
    """Most steps are one, in the file's order or once sorted; or all steps are equal."""
    counting = np.zeros(len(whole), dtype=bool)
    if len(values) < _FEWEST_IN_ORDER:
        return counting
    steps = np.diff(values[:, whole], axis=0)
    found = (steps == steps[0]).all(axis=0) & (steps[0] != 0)
    # With few rows, one of very many coarse features would pass by chance.
    if len(steps) * _RUN_SHARE * np.log(4) > np.log(100 * max(1, whole.sum())):
        ones = np.maximum((steps == 1).mean(axis=0), (steps == -1).mean(axis=0))
        # A count may start again in each class; one that does so every few rows is a design.
        span = np.fmax.reduce(values[:, whole]) - np.fmin.reduce(values[:, whole])
        found |= (ones >= _RUN_SHARE) & (span >= max(_FEWEST_IN_ORDER - 1, len(values) / 12))
    if len(values) >= _FEWEST_SHUFFLED:
        steps = np.diff(np.sort(values[:, whole], axis=0), axis=0)
        found |= (steps > 0).all(axis=0) & ((steps == 1).mean(axis=0) >= 0.9)
    counting[whole] = found
    return counting
