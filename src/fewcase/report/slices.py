"""Axial slices of volumes, side by side in one image, with the subject's left on the left."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from fewcase.arrays import Floats, Ints
from fewcase.cases.volumes.extraction import VolumeExtraction

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True)
class Slicer:
    at: Ints
    """Each voxel's place in the mask's bounding box, rightwards, forwards and upwards."""
    heights: Floats
    """Each voxel's height in millimetres."""
    aspect: float

    @classmethod
    def of(cls, scans: VolumeExtraction) -> Self:
        from scipy.optimize import linear_sum_assignment

        grid = scans.grid
        index = np.array(np.unravel_index(scans.voxels, grid.shape, order="F"))
        directions = grid.affine[:3, :3] / grid.spacing
        axes = linear_sum_assignment(-np.abs(directions))[1]
        at = index[axes] * np.where(directions[range(3), axes] < 0, -1, 1)[:, None]
        heights = grid.affine[2, :3] @ index + grid.affine[2, 3]
        aspect = float(grid.spacing[axes[1]] / grid.spacing[axes[0]])
        return cls(at - at.min(axis=1, keepdims=True), heights, aspect)

    def levels(self, most: int) -> Ints:
        """Evenly spaced, leaving out the thin ends of the mask."""
        bottom, top = np.quantile(self.at[2], [0.02, 0.98])
        wanted = np.linspace(bottom, top, most)
        filled = np.unique(self.at[2])
        return np.unique(filled[np.abs(filled - wanted[:, None]).argmin(axis=1)])

    def height(self, level: int) -> str:
        return f"z = {round(float(self.heights[self.at[2] == level].mean()))}"

    def tile(self, values: Floats, level: int) -> Floats:
        """One slice with a margin, NaN outside the mask. The front is at the top."""
        width, depth = self.at[:2].max(axis=1) + 1
        side, top = 1 + width // 25, 1 + depth // 7
        tile = np.full((depth + top + 1, width + 2 * side), np.nan, dtype=np.float32)
        inside = self.at[2] == level
        tile[top + depth - 1 - self.at[1, inside], side + self.at[0, inside]] = values[inside]
        return tile

    def show(self, ax: "Axes", tiles: list[Floats], titles: list[str], **style: Any) -> Any:
        """Draw the tiles in rows. Call it again with no titles to lay a map over them."""
        across = len(tiles) if len(tiles) <= 5 else -(-len(tiles) // 2)
        padded = [*tiles, *[np.full_like(tiles[0], np.nan)] * (-len(tiles) % across)]
        mosaic = np.block([padded[i : i + across] for i in range(0, len(padded), across)])
        image = ax.imshow(mosaic, aspect=self.aspect, interpolation="none", **style)
        depth, width = tiles[0].shape
        for i, title in enumerate(titles):
            x, y = (i % across + 0.5) * width - 0.5, (i // across + 0.02) * depth - 0.5
            ax.text(x, y, title, ha="center", va="top", size=8, color="white", parse_math=False)
        for x, side, align in ((0.004, "L", "left"), (0.996, "R", "right")) if titles else ():
            ax.text(x, 0.01, side, ha=align, size=8, color="white", transform=ax.transAxes)
        ax.set(xticks=[], yticks=[], facecolor="black")
        return image
