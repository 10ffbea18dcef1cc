"""Cells as words: what is missing, and which spellings are the same word."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd
from numpy.typing import NDArray

_ERRORS = "#n/a #div/0! #value! #ref! #name? #num! #null!"
NOTHING = frozenset(["", "?", "n/a", "n.a.", "nan", "<na>", "nat", ".", *_ERRORS.split()])
"""Missing in any column, whatever the letter case."""
MISSING = NOTHING | {"na", "null"}
"""Missing in a feature."""
_DASHES = frozenset(["-", "–", "—"])
_NOT = "known available done recorded reported assessed measured tested evaluated stated specified"
UNKNOWN = frozenset(
    [
        *_DASHES,
        *[
            "--",
            "missing",
            "unknown",
            "unk",
            "n/k",
            "unspecified",
            "unavailable",
            "refused",
            "declined",
        ],
        *(form.format(word) for word in _NOT.split() for form in ("not {}", "not_{}", "[not {}]")),
        *["[unknown]", "don't know", "no data", "no answer", "-9", "-99", "-999", "-9999"],
    ]
)
"""Missing among a feature's words."""
NO_NUMBER = MISSING | {word for word in UNKNOWN if not word[-1].isdecimal()} | {"none"}
"""Missing among numbers."""

_GENOTYPE = re.compile(r"(([a-z])[/|]?\2)+")
_FILE_NAME = re.compile(r".+\.(nii|img|hdr|mgz|edf|bdf|vhdr|fif|set)(\.gz)?\s*", re.IGNORECASE)
_STRAY_SHARE = 0.2
_CODE_LENGTH = 3


def tidy(cell: str) -> str:
    """One form of each accent, and single spaces between words. A file's name must stay exact."""
    if "." in cell and _FILE_NAME.fullmatch(cell):
        return cell.strip()
    return " ".join((cell if cell.isascii() else normalize("NFC", cell)).split()).lstrip("\ufeff")


def word_key(word: str) -> str:
    """What is left when letter case, letter width and a final full stop are set aside."""
    return normalize("NFKC", word).casefold().removesuffix(".")


def name_key(name: str) -> str:
    """`Scan date` and `scan_date` are the same column."""
    return " ".join(word_key(name).replace("_", " ").split())


def is_genotype(word: str) -> bool:
    return bool(_GENOTYPE.fullmatch(word_key(word)))


def known_spelling(word: str, known: Collection[str]) -> str:
    """The one known word that this is but for its letter case, or else the word itself."""
    if word in known or is_genotype(word):
        return word
    alike = [other for other in known if word_key(other) == word_key(word)]
    return alike[0] if len(alike) == 1 else word


def as_words(cells: Iterable[str], missing: Collection[str]) -> list[str | None]:
    """Tidy each cell. 1.0 is the word 1, since a gap in a column turns one into the other."""
    cells = list(cells)
    words = {cell: _whole(tidy(cell)) for cell in set(cells)}
    kept = {cell: word for cell, word in words.items() if word.casefold() not in missing}
    return [kept.get(cell) for cell in cells]


def unknown_among(words: Collection[str | None]) -> set[str]:
    """Those of a column's words that say nothing. Beside a plus, a dash is a result."""
    signs = _DASHES if any(word and word.startswith("+") for word in words) else ()
    return {word for word in words if word and word.casefold() in UNKNOWN and word not in signs}


def name_parts(names: pd.Series, pattern: str) -> pd.Series:
    """What the pattern's first group to match takes from each name."""
    parts = names.astype(object).str.extract(pattern)
    return parts.iloc[:, 0].where(parts.iloc[:, 0].notna(), parts.iloc[:, -1])


def site_words(cells: pd.Series) -> NDArray[Any]:
    """As words, whatever they were read as. Cases with no site are a site of their own."""
    words = as_words(cells.astype(object).where(cells.notna(), "").map(str), [""])
    return np.array([word or "not given" for word in words], dtype=object)


def _whole(word: str) -> str:
    return word[:-2] if word[-2:] in (".0", ",0") and word[:-2].lstrip("-").isdecimal() else word


@dataclass(frozen=True)
class Spellings:
    """The words of one column that differ only in what `word_key` sets aside."""

    merged: dict[str, str]
    """Each stray spelling, and the usual one."""
    apart: list[list[str]]
    """Sets of spellings in which letter case may carry meaning."""

    def applied(self, words: Iterable[str | None]) -> list[str | None]:
        return [word and self.merged.get(word, word) for word in words]


def spellings(words: Sequence[str | None], *, always: bool = False) -> Spellings:
    """Spellings of a long word are merged. Those of a short code are merged only if rare."""
    counts = Counter(filter(None, words))
    alike = defaultdict(list)
    for word, _ in counts.most_common():
        alike[word if _FILE_NAME.fullmatch(word) else word_key(word)].append(word)
    merged: dict[str, str] = {}
    apart = []
    for key, (usual, *others) in alike.items():
        if not others:
            continue
        rare = all(counts[word] <= max(2, _STRAY_SHARE * counts[usual]) for word in others)
        if always or (not is_genotype(key) and (rare or len(key) > _CODE_LENGTH)):
            merged |= dict.fromkeys(others, usual)
        else:
            apart.append([usual, *others])
    return Spellings(merged, apart)
