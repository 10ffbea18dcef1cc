"""A label atlas on the grid of the scans. Regions are keyed by label value throughout."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from fewcase.core.arrays import Ints
from fewcase.core.errors import InputError
from fewcase.core.stored import Stored
from fewcase.core.wording import listed
from fewcase.inputs.scans.files import Image
from fewcase.inputs.scans.grid import Grid

_MOST_REGIONS = 5000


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
