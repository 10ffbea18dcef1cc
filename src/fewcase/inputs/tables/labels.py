"""Reading the labels, selecting and merging classes, and choosing the positive one."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import compress

import numpy as np
import pandas as pd

from fewcase.core.errors import InputError
from fewcase.core.options import TableOptions
from fewcase.core.result import Finding
from fewcase.core.wording import counted, listed
from fewcase.inputs.tables.formats.cells import grid_of_frame
from fewcase.inputs.tables.missing_codes import coded_gaps
from fewcase.inputs.tables.numerals import read_numbers
from fewcase.inputs.tables.words import (
    NOTHING,
    as_words,
    is_genotype,
    known_spelling,
    spellings,
    tidy,
)

USUALLY_NEGATIVE = frozenset(
    [
        "0",
        "-1",
        "absent",
        "benign",
        "cn",
        "control",
        "controls",
        "ctrl",
        "false",
        "hc",
        "healthy",
        "nc",
        "neg",
        "negative",
        "no",
        "none",
        "nor",
        "normal",
        "rest",
    ]
)
_NEGATIONS = [word + joint for word in ("n", "no", "non", "not") for joint in ("", " ", "-", "_")]


def read_labels(
    cells: Sequence[str], options: TableOptions, *, strict: bool = True
) -> tuple[list[str | None], list[Finding]]:
    """Each row's class, or None. Unless `strict`, what is unclear is left as it is written."""
    if options.cut is not None:
        return _cut_labels(cells, options, options.cut)
    named = set(re.split(r"\s*[,=+]\s*", ",".join(options.classes)))
    spared = {name.casefold() for name in named} - {""}
    words = as_words(cells, (NOTHING - spared) | options.missing_words)
    found = spellings(words)
    merged = {stray: usual for stray, usual in found.merged.items() if stray not in named}
    words = [word and merged.get(word, word) for word in words]
    findings = list(_merges(cells, words))
    for group in found.apart if strict else ():
        if named.isdisjoint(group) and not is_genotype(group[0]):
            raise InputError(
                f"The labels {listed(group)} differ only in letter case, and none is rare. Merge "
                f"them, as in --classes {group[0]}={'+'.join(group)},... or list them all in "
                "--classes to keep them apart."
            )
        message = f"The classes {listed(group)} differ only in letter case, and were kept apart."
        findings.append(Finding("similar-labels", message))
    for word in {word for word in words if word and word.casefold() in ("na", "null")} - named:
        if _is_class(word, words, strict):
            message = f"{word!r} was read as a class. If it means no label, add --missing {word}."
            findings.append(Finding("na-class", message))
        else:
            words = [None if other == word else other for other in words]
    return words, findings


def cut_classes(cut: float) -> tuple[str, str]:
    return f"below {cut:.10g}", f"{cut:.10g} or more"


def _cut_labels(
    cells: Sequence[str], options: TableOptions, cut: float
) -> tuple[list[str | None], list[Finding]]:
    """A cohort may hold the two classes by name."""
    if options.classes:
        raise InputError("Give either --cut or --classes, not both.")
    (low, high), words = cut_classes(cut), as_words(cells, ())
    grid = grid_of_frame(pd.DataFrame({"label": words}, dtype=object))[1:]
    numbers = read_numbers(grid, options.decimal, options.missing_words)
    for word in compress(words, numbers.unread[:, 0]):
        if word not in (low, high):
            raise InputError(
                f"--cut needs numbers, but {options.label!r} has {word!r}. Write a number there, "
                f"or count it as missing with --missing {word!r}; or drop --cut."
            )
    values = np.where(coded_gaps(numbers.values), np.nan, numbers.values)[:, 0]
    named = [word if word in (low, high) else None for word in words]
    pairs = zip(values, named, strict=True)
    return [low if value < cut else high if value >= cut else name for value, name in pairs], []


def choose_classes(labels: pd.Series, classes: Sequence[str]) -> pd.Series:
    """Apply `NOR,AD=AD1+AD2`. A label that is not named becomes missing."""
    present = list(labels.dropna().unique())
    renamed = class_renaming(classes, present)
    if absent := [member for member in renamed if member not in present]:
        raise InputError(
            f"--classes names {absent[0]!r}, but the labels are {listed(sorted(present))}."
        )
    return labels.map(renamed) if renamed else labels


def among_classes(labels: list[str | None], classes: Sequence[str]) -> list[str | None]:
    """As `choose_classes`, for a cohort, which need not hold them all or write them alike."""
    renamed = class_renaming(classes, list(filter(None, set(labels))))
    if not renamed:
        return labels
    return [label and renamed.get(known_spelling(label, renamed)) for label in labels]


def class_renaming(classes: Sequence[str], present: Sequence[str]) -> dict[str, str]:
    """Each label that `classes` names, and its class. Labels `present` may hold = or +."""
    renamed: dict[str, str] = {}
    for item in map(tidy, classes):
        name, _, merged = (item, "", "") if item in present else item.partition("=")
        parts = (merged or name).strip()
        for member in [parts] if parts in present else map(str.strip, parts.split("+")):
            if renamed.setdefault(member, name.strip()) != name.strip():
                raise InputError(f"--classes puts {member!r} in two classes. Keep one.")
    return renamed


def likely_positive(labels: pd.Series) -> str | None:
    """Of two classes, the one opposite a word such as "control" or "non-AD", if any."""
    names = labels.unique()
    negative = USUALLY_NEGATIVE | {no + name.lower() for name in names for no in _NEGATIONS}
    others = [name for name in names if name.lower() not in negative]
    return str(others[0]) if len(names) == 2 and len(others) == 1 else None


def _merges(cells: Sequence[str], words: Sequence[str | None]) -> Iterator[Finding]:
    """Spaces that every spelling of a class shares are only the file's layout."""
    written = Counter((word, cell) for word, cell in zip(words, cells, strict=True) if word)
    forms = Counter(word for word, _ in written)
    for name in (name for name, count in forms.items() if count > 1):
        strays = {cell: n for (word, cell), n in written.items() if word == name != cell}
        rows = counted(sum(strays.values()), "row")
        message = f"{listed(strays)} joined the class {name!r} ({rows})."
        yield Finding("merged-labels", message)


def _is_class(word: str, words: Sequence[str | None], strict: bool) -> bool:
    """R writes NA for no label, but NA may be North America: its count tells, if anything does."""
    counts = Counter(filter(None, words))
    own = counts.pop(word)
    if len(counts) < 2:
        return True
    share = own / min(counts.values())
    numbered = all(re.fullmatch(r"[-+.\d]+|true|false", other.lower()) for other in counts)
    if own < 3 or share < 1 / 3 or numbered:
        return False
    if share < 0.75 and strict:
        raise InputError(
            f"{own} rows have the label {word!r}. If that means no label, add --missing {word}; "
            "if it is a class, list it with the others in --classes."
        )
    return True
