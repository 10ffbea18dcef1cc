"""How scans become features, kept so that new scans can be given the same ones."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from math import ceil, log, sqrt
from typing import Any

import numpy as np
import pandas as pd

from fewcase.core.arrays import Floats, Ints
from fewcase.core.cases import Cases, Rows
from fewcase.core.errors import InputError
from fewcase.core.options import TableOptions
from fewcase.core.stored import Stored
from fewcase.core.views import View
from fewcase.inputs.given import as_columns
from fewcase.inputs.paths import is_scan
from fewcase.inputs.scans.atlas import Atlas
from fewcase.inputs.scans.images import Grid, Image
from fewcase.inputs.scans.masking import read_voxels
from fewcase.inputs.scans.volumes import Scans
from fewcase.inputs.tables.header import require_columns
from fewcase.inputs.tables.rows import read_rows

_TOP_SHARE = 0.03


@dataclass(frozen=True)
class VoxelNames(Stored, Sequence[str]):
    """Names made on demand, since there may be a million."""

    n_voxels: int

    def __len__(self) -> int:
        return self.n_voxels

    def __getitem__(self, index: Any) -> Any:
        found = range(self.n_voxels)[index]
        return [f"voxel {j}" for j in found] if isinstance(found, range) else f"voxel {found}"


@dataclass(frozen=True)
class VolumeExtraction(Stored):
    column: str | None
    """None if the scans were one 4-D file, named directly."""
    grid: Grid
    voxels: Ints
    """The mask: each feature's voxel, as the grid numbers them."""
    intensity: str
    reference: Ints
    smooth: float
    atlas: Atlas | None

    def new_cases(self, source: Any, table: TableOptions) -> Cases:
        """Read scans, or those that a table names, as the training scans were read."""
        column = self.column or "file"
        given = source if isinstance(source, list | tuple) else [source]
        if directly := all(map(is_scan, given)):
            source, column = _listing(given), "file"
        rows = read_rows(*as_columns(source, table), [column])
        if directly:
            rows = replace(rows, ids=None, id_column=None, identifying=[column])
        elif not is_scan(column):
            require_columns(
                rows.table.columns, [column], "Name the column of scans with --images. "
            )
        scans = Scans.of(rows, column, self.grid)
        values, reference_values = read_voxels(scans, self.voxels, self.reference)
        for case, parts in enumerate(zip(values, reference_values, strict=True)):
            if missing := sum(int((~np.isfinite(part)).sum()) for part in parts):
                raise InputError(
                    f"{scans.name(case)} has no value in {missing:,} voxels that the model uses. "
                    "Repair the scan, or fit again with a --mask that leaves them out."
                )
        return self.cases(rows, scans, values, reference_values)

    def place(self, feature: int) -> str:
        index = np.unravel_index(self.voxels[feature], self.grid.shape, order="F")
        x, y, z = (self.grid.affine @ [*index, 1])[:3]
        return f"the voxel at ({x:z.0f}, {y:z.0f}, {z:z.0f}) mm"

    def cases(self, rows: Rows, scans: Scans, values: Floats, reference_values: Floats) -> Cases:
        """Normalise and smooth `values` in place. Each scan is treated on its own."""
        normalise(values, self.intensity, reference_values, scans.name)
        if self.smooth:
            smooth(values, self.grid, self.voxels, self.smooth)
        inputs = [*rows.inputs, *(path for image in scans.images for path in image.paths)]
        view = View(values, VoxelNames(len(self.voxels)), kind="voxels", extraction=self)
        return Cases(replace(rows, inputs=inputs), {"scans": view})


def _listing(files: Sequence[Any]) -> pd.DataFrame:
    """One row for each volume."""
    return pd.DataFrame({"file": [str(f) for f in files for _ in range(Image.open(f).n_volumes)]})


def normalise(values: Floats, method: str, reference: Floats, name: Callable[[int], str]) -> None:
    """Divide each scan, in place, by the mean of its top 3%, of all of it, or of the reference."""
    if method == "none":
        return
    top = ceil(_TOP_SHARE * values.shape[1])
    for case, scan in enumerate(values):
        part = reference[case] if method == "reference" else scan
        if method == "top":
            part = np.partition(scan, -top)[-top:]
        level = part.mean(dtype=np.float64)
        if not level > 0:
            raise InputError(
                f"{name(case)} cannot be normalised with --intensity {method}: that would divide "
                f"it by {level:.3g}. Check the scan, or give --intensity none."
            )
        scan /= np.float32(level)


def smooth(values: Floats, grid: Grid, voxels: Ints, fwhm: float) -> None:
    """Replace each voxel, in place, by a Gaussian-weighted mean of the voxels in the mask.

    Nothing outside the mask enters, so a gap in some scans cannot show in the voxels beside it.
    """
    from scipy.ndimage import gaussian_filter

    at = tuple(index - index.min() for index in np.unravel_index(voxels, grid.shape, order="F"))
    box = np.zeros([index.max() + 1 for index in at], dtype=np.float32)
    places = np.ravel_multi_index(at, box.shape)
    sigma = fwhm / sqrt(8 * log(2)) / grid.spacing

    def blurred(scan: Floats | float) -> Floats:
        box.reshape(-1)[places] = scan
        return np.asarray(gaussian_filter(box, sigma, mode="constant").reshape(-1)[places])

    weights = blurred(1.0)
    for scan in values:
        scan[:] = blurred(scan) / weights
