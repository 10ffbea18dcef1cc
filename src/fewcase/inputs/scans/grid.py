"""Where a volume's voxels lie in space."""

from dataclasses import dataclass
from itertools import product
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fewcase.core.arrays import Floats, Ints
from fewcase.core.stored import Stored

# Corners this close are in the same place, and differ only by how the header was rounded.
_ROUNDING_VOXELS = 0.1
_ROUNDING_MM = 0.25


@dataclass(frozen=True)
class Turn:
    """How to put a volume's axes in another grid's order and direction."""

    axes: tuple[int, ...]
    flipped: tuple[int, ...]

    def __call__(self, volume: NDArray[Any]) -> NDArray[Any]:
        return np.flip(volume.transpose(self.axes), self.flipped)


@dataclass(frozen=True)
class Grid(Stored):
    """Voxels are numbered as files store them, with the first axis fastest."""

    shape: tuple[int, ...]
    affine: Floats

    @property
    def size(self) -> int:
        return prod(self.shape)

    @property
    def spacing(self) -> Floats:
        return np.asarray(np.linalg.norm(self.affine[:3, :3], axis=0))

    def turn_from(self, other: "Grid") -> Turn | None:
        """None unless the other grid has the same voxels, up to rounding and axis order."""
        to_other = np.linalg.solve(other.affine, self.affine)[:3]
        axes = np.abs(to_other[:, :3]).argmax(axis=0)
        if len(set(axes)) < 3 or tuple(other.shape[axis] for axis in axes) != tuple(self.shape):
            return None
        flipped = to_other[axes, range(3)] < 0
        last = np.array(self.shape) - 1
        corners = np.array(list(product((0, 1), repeat=3))) * last
        found = (corners @ to_other[:, :3].T + to_other[:, 3])[:, axes]
        apart = np.abs(found - np.where(flipped, last - corners, corners))
        if (apart > np.minimum(_ROUNDING_VOXELS, _ROUNDING_MM / self.spacing)).any():
            return None
        return Turn(tuple(axes.tolist()), tuple(np.flatnonzero(flipped).tolist()))

    def volume(self, voxels: Ints, values: Any, outside: float = 0) -> NDArray[np.float32]:
        """A 3-D array with these values at these voxels."""
        flat = np.full(self.size, outside, dtype=np.float32)
        flat[voxels] = values
        return flat.reshape(self.shape, order="F")

    def __str__(self) -> str:
        origin = ", ".join(f"{mm + 0:.6g}" for mm in self.affine[:3, 3])
        return f"{self.extent} from ({origin})"

    @property
    def extent(self) -> str:
        spacing = "×".join(f"{mm:.4g}" for mm in self.spacing)
        return f"{'×'.join(map(str, self.shape))} voxels of {spacing} mm"
