"""Subjects inside the names of rows, as S01 is inside phon_R01_S01_1."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fewcase.core.arrays import Ints
from fewcase.core.design import Grouping
from fewcase.inputs.roles.groups import fix_beyond_chance

FEWEST_SUBJECTS = 5
SETTING = re.compile(
    r"(site|cent(er|re)|clinic|hospital|ward|batch|plate|scanner|cohort)"
    r"[-_ ]?(\d+|[a-z](?![a-z\d]))?",
    re.IGNORECASE,
)
"""A word for where cases come from, and so not for a subject."""


@dataclass(frozen=True)
class Cut:
    """One way to take a stem from each name."""

    pattern: str
    example: str
    groups: Grouping
    one_class: bool
    """Whether each stem has one class, and there are too many for them to be the classes."""
    numbered: bool
    """Whether the same few endings follow the stems."""

    @property
    def likely(self) -> bool:
        """A few numbered rows are a subject's. Many, of mixed classes, may be a site's."""
        small = self.groups.count >= max(FEWEST_SUBJECTS, np.median(self.groups.sizes))
        return self.one_class or (self.numbered and bool(small))


def cuts(names: pd.Series, labels: Ints) -> Iterator[Cut]:
    """Those that leave some names alike."""
    distinct = names.nunique()
    for pattern, leading in _patterns(names):
        found = names.str.extract(pattern, expand=False)
        if found.isna().all():
            continue
        # A name with no ending may be a subject's first row, as in P07 and P07_2.
        stems = found.fillna(names)
        groups = Grouping.of(stems)
        if not 1 < groups.count < distinct or _only_settings(stems, labels):
            continue
        endings = {name.replace(stem, "", 1) for name, stem in zip(names, stems, strict=True)}
        first = int(np.argmax((stems != names).to_numpy()))
        yield Cut(
            pattern if found.notna().all() else f"{pattern}|(.+)",
            f"{stems.iloc[first]!r} in {names.iloc[first]!r}",
            groups,
            groups.count > 2 * (labels.max() + 1) and fix_beyond_chance(groups, labels),
            leading and len(endings) <= len(names) / 2,
        )


def _only_settings(stems: pd.Series, labels: Ints) -> bool:
    """Whether the stems tell no more than the class and the site, as in site2_AD."""
    rest = {stem: SETTING.sub("", stem) for stem in set(stems)}
    return Grouping("group", labels).fix(pd.factorize(stems.map(rest))[0])


def _patterns(names: pd.Series) -> Iterator[tuple[str, bool]]:
    """Each as plain as these names allow, and whether it takes their start."""
    text = "".join(names)
    if signs := "".join(sign for sign in "-_./ " if sign in text):
        part, join = f"[^{signs}]+", signs if signs in ("_", "-") else f"[{signs}]"
        yield rf"^(.+){join}\d+$", True
        for k in range(min(6, names.str.count(join).max())):
            yield f"^({part}{(join + part) * k})", True
            yield rf"^{(part + join) * (k + 1)}([A-Za-z]+-?\d+)", False
    yield r"^(\D*\d+)", True
