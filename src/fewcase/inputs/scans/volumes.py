"""Which volume of which file belongs to each row, and which volumes form a time series."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fewcase.core.arrays import Floats, Ints
from fewcase.core.cases import Rows
from fewcase.core.design import FEWEST_SUBJECTS
from fewcase.core.errors import InputError
from fewcase.core.progress import track
from fewcase.core.result import Finding
from fewcase.core.wording import counted
from fewcase.inputs.paths import is_scan, located, path_in_cell
from fewcase.inputs.scans.images import Grid, Image, Reorientation
from fewcase.inputs.tables.header import require_columns

_SAMPLED_VOXELS = 2000


@dataclass(frozen=True)
class Scans:
    """The scans of a table's rows, checked against one grid but not yet read."""

    grid: Grid
    images: Sequence[Image]
    reorientations: Sequence[Reorientation]
    image_of: Ints
    volume_of: Ints

    @classmethod
    def of(cls, rows: Rows, images: str, grid: Grid | None = None) -> Self:
        """`images` is a column or a 4-D file. Without a `grid`, the commonest is taken."""
        whole = rows.table if rows.whole is None else rows.whole
        names = _file_names(whole, images, rows.folder)
        own = names.loc[rows.table.index]
        if own.isna().any():
            raise InputError(
                f"Column {images!r} is empty in row {own.isna().idxmax()}. Name a scan for every "
                "case, or remove the row."
            )
        image_of, files = pd.factorize(own)
        opened = [Image.open(file) for file in files]
        volumes = pd.Series(0, index=whole.index)
        for file, image in zip(files, opened, strict=True):
            if image.n_volumes > 1:
                volumes[names == file] = _volume_numbers(whole[names == file], image)
        whose = "the other scans" if grid is None else "the training scans"
        grid = grid or _commonest([image.grid for image in opened])
        reorientations = [image.reorientation_to(grid, whose) for image in opened]
        return cls(grid, opened, reorientations, image_of, volumes.loc[own.index].to_numpy())

    def __len__(self) -> int:
        return len(self.image_of)

    def name(self, case: int) -> str:
        image = self.images[int(self.image_of[case])]
        if image.n_volumes == 1:
            return image.name
        return f"{image.name} (volume {self.volume_of[case]}, counting from 0)"

    def read(
        self, cases: Collection[int], voxels: Ints | slice, activity: str
    ) -> Iterator[tuple[int, NDArray[np.float32]]]:
        """Yield each of these cases with its values at `voxels`, in the order of the files."""
        wanted: dict[int, dict[int, list[int]]] = {}
        for case in cases:
            in_file = wanted.setdefault(self.image_of[case], {})
            in_file.setdefault(self.volume_of[case], []).append(case)
        yield from track(self._read(wanted, voxels), activity, len(cases))

    def _read(
        self, wanted: Mapping[int, Mapping[int, list[int]]], voxels: Ints | slice
    ) -> Iterator[tuple[int, NDArray[np.float32]]]:
        for number, cases_at in wanted.items():
            image, reorient = self.images[number], self.reorientations[number]
            for volume, stored in enumerate(image.volumes()):
                for case in cases_at.get(volume, ()):
                    yield case, image.scaled(reorient(stored).ravel(order="F")[voxels])


def _file_names(table: pd.DataFrame, images: str, folder: Path) -> pd.Series:
    if images not in table.columns and is_scan(images):
        return pd.Series(str(located(images, folder)), index=table.index)
    require_columns(table.columns, [images])
    return table[images].astype(object).map(lambda cell: _path(cell, folder), na_action="ignore")


def _volume_numbers(rows: pd.DataFrame, image: Image) -> Ints:
    """The rows that name a 4-D file take its volumes in order, or as a column numbers them."""
    order = np.arange(image.n_volumes)
    if len(rows) != image.n_volumes:
        raise InputError(
            f"{image.name} holds {image.n_volumes:,} volumes, but the table has "
            f"{counted(len(rows), 'row')} for it. Give one row per volume, and leave volumes out "
            "with --classes or an empty label."
        )
    if "volume" in rows.columns:
        numbers = pd.to_numeric(rows["volume"], errors="coerce").to_numpy(float, na_value=np.nan)
        if np.array_equal(np.sort(numbers) - numbers.min(), order):
            return np.asarray(numbers - numbers.min(), dtype=np.intp)
    return order


def _commonest(grids: Sequence[Grid]) -> Grid:
    """So that a mismatch names the odd file, even if that comes first."""
    keys = [(grid.shape, *grid.affine.round(1).ravel().tolist()) for grid in grids]
    return grids[keys.index(Counter(keys).most_common(1)[0][0])]


def _path(cell: Any, folder: Path) -> str | None:
    return str(path_in_cell(cell, folder)) if str(cell).strip() else None


def with_default_blocks(rows: Rows, scans: Scans, values: Floats) -> Rows:
    """Unless the user said otherwise, consecutive volumes with one label form a block."""
    own_subjects = rows.subjects is not None and len(set(rows.subjects)) == len(scans)
    if rows.blocks is not None or rows.labels is None or own_subjects:
        return rows
    if all(image.n_volumes == 1 for image in scans.images):
        return rows
    order = np.lexsort((scans.volume_of, scans.image_of))
    starts = np.diff(scans.volume_of[order]) != 1
    for column in (scans.image_of, rows.labels, rows.subjects, rows.hold_out):
        if column is not None:
            starts |= column[order][1:] != column[order][:-1]
    blocks = np.empty(len(order), dtype=np.intp)
    blocks[order] = np.append(0, starts.cumsum())

    if pd.Series(blocks).groupby(rows.labels).nunique().min() >= FEWEST_SUBJECTS:
        message = (
            f"Consecutive volumes with one label were permuted and counted as one, which makes "
            f"{blocks.max() + 1:,} blocks. If each volume is another subject, give --subject."
        )
        rows = replace(rows, blocks=blocks.astype(str).astype(object))
        return rows.noting(Finding("default-blocks", message))
    if _neighbours_alike(values, order, blocks[order]):
        raise InputError(
            f"Neighbouring volumes are alike, as in a time series, and a class has fewer than "
            f"{FEWEST_SUBJECTS} blocks of consecutive volumes: its label cannot be told from "
            "drift. Record more blocks; or, if each volume is another subject, give --subject."
        )
    message = (
        "The volumes are sorted by class and neighbours are no more alike than others, so they "
        "were taken as separate scans, not as a time series."
    )
    return rows.noting(Finding("stacked-scans", message))


def _neighbours_alike(values: Floats, order: Ints, blocks: Ints) -> bool:
    """Whether, inside blocks, adjacent volumes are closer than in 199 random orders."""
    sample = values[order, :: max(1, values.shape[1] // _SAMPLED_VOXELS)].astype(np.float64)
    sample -= pd.DataFrame(sample).groupby(blocks).transform("mean").to_numpy()
    products, inside = sample @ sample.T, np.diff(blocks) == 0
    rng = np.random.default_rng(0)
    orders = [np.arange(len(order))]
    orders += [np.lexsort((rng.random(len(order)), blocks)) for _ in range(199)]
    likeness = np.array([products[each[1:], each[:-1]][inside].sum() for each in orders])
    return bool(likeness[0] > likeness[1:].max())
