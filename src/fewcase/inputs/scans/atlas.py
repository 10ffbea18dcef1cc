"""A label atlas on the grid of the scans, and its regions' names, keyed by label value."""

import csv
import json
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import takewhile
from pathlib import Path
from typing import Any, Self
from xml.etree import ElementTree

import numpy as np
from numpy.typing import NDArray

from fewcase.core.arrays import Ints
from fewcase.core.errors import InputError
from fewcase.core.stored import Stored
from fewcase.core.wording import listed
from fewcase.inputs.scans.images import Grid, Image
from fewcase.inputs.tables.formats.text import decoded

_MOST_REGIONS = 5000
_SUFFIXES = (".txt", ".tsv", ".csv", ".xml", ".json")
_WHOLE = re.compile(r"-?\d+([.,]0+)?")
_NUMBER = re.compile(r"[-+]?\d*[.,]?\d+")
_VALUE_HEADINGS = ("index", "value", "label", "id", "roi label", "number")
_NAME_HEADINGS = ("name", "region", "roi name", "label")
Cells = Sequence[str]


@dataclass(frozen=True)
class Atlas(Stored):
    labels: Ints
    """The label value of each region, ascending."""
    names: Sequence[str]
    of_voxel: Ints
    """Each voxel's label value, or 0."""

    @classmethod
    def of(cls, image: Image, grid: Grid) -> Self:
        """Every region of the image, named by number, with every voxel of the grid."""
        volume = image.only_volume("Give a 3-D atlas in which each voxel holds its region's label.")
        found = np.unique(volume[volume != 0])
        labels = np.unique(np.rint(found))
        if not 0 < len(found) <= _MOST_REGIONS or np.abs(found - np.rint(found)).max() > 0.05:
            raise InputError(
                f"{image.name} is not a label atlas: each voxel must hold a whole number that "
                "stands for its region. If it was resampled, do that by nearest neighbour."
            )
        labels = labels[labels != 0].astype(np.int32)
        of_voxel = np.rint(resampled(volume, image.grid, grid)).astype(np.int32)
        return cls(labels, [f"Region {label}" for label in labels], of_voxel)

    def named(self, names: Mapping[int, str]) -> "Atlas":
        pairs = zip(self.labels.tolist(), self.names, strict=True)
        return Atlas(self.labels, [names.get(*pair) for pair in pairs], self.of_voxel)

    def within(self, voxels: Ints) -> "Atlas":
        """These voxels alone, and the regions that still have some."""
        kept = np.flatnonzero(np.isin(self.labels, self.of_voxel[voxels]))
        return Atlas(
            self.labels[kept], [self.names[k] for k in kept.tolist()], self.of_voxel[voxels]
        )

    def members(self) -> list[Ints]:
        """For each region, the positions of its voxels."""
        order = np.argsort(self.of_voxel, kind="stable")
        bounds = np.searchsorted(self.of_voxel[order], [self.labels, self.labels + 1])
        return [order[start:stop] for start, stop in bounds.T]

    def voxels_of(self, patterns: Sequence[str]) -> Ints:
        """The voxels of the regions with these label values or names; `*` matches anything."""
        chosen = []
        for pattern in patterns:
            matches = [
                label
                for label, name in zip(self.labels, self.names, strict=True)
                if pattern in (str(label), name) or fnmatchcase(name.lower(), pattern.lower())
            ]
            if not matches:
                raise InputError(
                    f"--reference {pattern!r} is neither a file nor a region of the atlas. "
                    f"The regions are {listed(self.names)}."
                )
            chosen += matches
        return np.flatnonzero(np.isin(self.of_voxel, chosen))


def resampled(volume: NDArray[Any], own: Grid, grid: Grid) -> NDArray[Any]:
    """The nearest voxel's value for each voxel of `grid`, in its numbering."""
    from scipy.ndimage import affine_transform

    matrix = np.linalg.solve(own.affine, grid.affine)
    # Midway between two voxels, go by direction in space, so that the order of axes cannot matter.
    matrix[:3, 3] += np.linalg.solve(own.affine[:3, :3], np.full(3, 1e-3))
    found = affine_transform(volume, matrix, output_shape=grid.shape, order=0, mode="grid-constant")
    return np.asarray(found.ravel(order="F"))


def names_file_beside(atlas: Path) -> Path | None:
    """For aal.nii.gz, the first of aal.nii.txt, aal.txt, aal.nii.tsv and so on."""
    unzipped = atlas.name.removesuffix(".gz")
    stems = (unzipped, Path(unzipped).stem)
    candidates = (atlas.with_name(stem + suffix) for suffix in _SUFFIXES[:-1] for stem in stems)
    return next((path for path in candidates if path.is_file()), None)


def read_names(path: Path, labels: Collection[int]) -> dict[int, str]:
    """Names by label value. Of several columns of numbers, the one that fits `labels` is used."""
    try:
        rows = _rows(path)
    except (OSError, ValueError, SyntaxError, csv.Error) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(
            f"Cannot read the region names in {path}: {reason}. Give --atlas-names a text "
            "file with a label value and a name on each line."
        ) from error
    start = next((i for i, row in enumerate(rows) if _is_entry(row, labels)), len(rows))
    header = [cell.lower() for cell in rows[start - 1]] if start else []
    entries = [row for row in rows[start:] if any(map(_WHOLE.fullmatch, row))]
    if not entries:
        raise InputError(
            f"{path} names no label value of the atlas. Give --atlas-names a file with a label "
            "value and a name on each line, such as '1 Precentral_L'."
        )
    columns = range(max(map(len, entries)))
    table = [[row[j] if j < len(row) else "" for row in entries] for j in columns]
    values = [[_whole(cell) for cell in column] for column in table]
    known = set(labels)
    by_value = max(
        columns, key=lambda j: (len(known & set(values[j])), _rank(header, j, _VALUE_HEADINGS))
    )
    by_name = max(columns, key=lambda j: _likeness_to_names(table[j], header, j))
    names: dict[int, str] = {}
    for value, name in zip(values[by_value], table[by_name], strict=True):
        if value in known and value is not None and name and names.setdefault(value, name) != name:
            raise InputError(
                f"{path} gives label {value} two names, {names[value]!r} and {name!r}. Keep one."
            )
    return names


def _rows(path: Path) -> Sequence[Cells]:
    if path.suffix.lower() == ".xml":
        return _xml_rows(ElementTree.parse(path).getroot())
    text = decoded(path.read_bytes()).replace("\0", "")
    if path.suffix.lower() == ".json":
        pairs = json.loads(text)
        if not isinstance(pairs, dict):
            raise ValueError("it does not map label values to names")
        return [(str(key), str(value)) for key, value in pairs.items()]
    lines = [line for line in text.splitlines() if line.strip() and line.lstrip()[0] != "#"]
    for separator in "\t;|,":
        rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        cells = [[" ".join(cell.split()) for cell in row] for row in rows]
        if sum(len(row) > 1 and any(map(_WHOLE.fullmatch, row)) for row in cells) >= len(lines) / 3:
            return cells
    return _spaced_rows(lines)


def _spaced_rows(lines: Sequence[str]) -> Sequence[Cells]:
    """Columns parted by spaces, in which a name may hold spaces too: '17 Area 3 b 255 0 0'."""
    rows = [[a or b for a, b in re.findall(r'"([^"]*)"|(\S+)', line)] for line in lines]
    entries = [row for row in rows if len(row) > 1 and _WHOLE.fullmatch(row[0])]
    if not entries or any('"' in line for line in lines):
        return rows
    trailing = min(len(list(takewhile(_NUMBER.fullmatch, row[:1:-1]))) for row in entries)
    # Keep as many of the closing numbers as the names need to differ, as in 'Area 1', 'Area 2'.
    if trailing and len({tuple(row[1:-trailing]) for row in entries}) <= len(entries) / 2:
        trailing -= 1
    return [
        [row[0], " ".join(row[1 : (end := len(row) - trailing)]), *row[end:]] for row in entries
    ]


def _xml_rows(root: ElementTree.Element) -> Sequence[Cells]:
    """FSL's and SPM's lists. FSL numbers a probabilistic atlas's volumes, one below the labels."""
    shift = (root.findtext("header/type") or "").strip().lower().startswith("probabil")
    return [
        (
            str(int(label.get("index") or label.findtext("index") or "") + shift),
            (label.findtext("name") or label.text or "").strip(),
        )
        for label in root.iter("label")
    ]


def _whole(cell: str) -> int | None:
    return int(re.split("[.,]", cell)[0]) if _WHOLE.fullmatch(cell) else None


def _is_entry(row: Cells, labels: Collection[int]) -> bool:
    named = any(cell and not _NUMBER.fullmatch(cell) for cell in row)
    return named and any(_whole(cell) == 0 or _whole(cell) in labels for cell in row)


def _rank(header: Cells, column: int, headings: Cells) -> int:
    heading = header[column] if column < len(header) else ""
    return len(headings) - headings.index(heading) if heading in headings else 0


def _likeness_to_names(cells: Cells, header: Cells, column: int) -> tuple[bool, int, int, int]:
    """Words beat numbers and colours; then come the heading, variety and length."""
    words = {cell for cell in cells if cell and cell[0] != "#" and not _NUMBER.fullmatch(cell)}
    return bool(words), _rank(header, column, _NAME_HEADINGS), len(words), sum(map(len, words))
