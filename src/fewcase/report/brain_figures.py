"""Axial slices of volumes, side by side in one image, with the subject's left on the left."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from fewcase.analyses.scans.brain import Region
from fewcase.analyses.scans.maps import Maps
from fewcase.core.arrays import Floats, Ints
from fewcase.inputs.scans.extraction import VolumeExtraction
from fewcase.report.figures import COLOURS, GREY, entitle, finish, legend, short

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


_SLICES = 10
_MOST_EXAMPLES = 10
_RANKED = 15


def examples(maps: Maps, ax: "Axes") -> None:
    slicer, shown = Slicer.of(maps.extraction), dict(list(maps.examples.items())[:_MOST_EXAMPLES])
    levels = slicer.levels(7)
    levels = levels[1:-1] if len(shown) == 2 and len(levels) == 7 else levels[[len(levels) // 2]]
    panels = [(name, scan, level) for name, scan in shown.items() for level in levels]
    tiles = [slicer.tile(scan, level) for _, scan, level in panels]
    titles = [f"{short(name, 12)}, {slicer.height(level)}" for name, _, level in panels]
    low, high = _range(np.concatenate(list(shown.values())))
    image = slicer.show(ax, tiles, titles, cmap="inferno", vmin=low, vmax=high)
    scaled = maps.extraction.intensity != "none"
    _colour_bar(
        ax, image, "A typical scan of each class", "Scaled intensity" if scaled else "Value"
    )


def pattern(maps: Maps, name: str, ax: "Axes") -> None:
    values = maps.patterns[name]
    reach = _range(np.abs(values))[1]
    strong = np.where(np.abs(values) >= reach / 4, values, np.nan)
    title = f"Where scans change as they look more like '{short(name)}'"
    overlay(maps, strong, ax, title, "Change per SD of the score", "RdBu_r", -reach, reach)


def region_map(maps: Maps, regions: Sequence[Region], ax: "Axes") -> None:
    shown = significant(regions) or regions
    percents = {region.label: 100 * region.balanced_accuracy.value for region in shown}
    chance = 100 / len(maps.classes)
    title = "Regions with corrected p ≤ 0.05" if significant(regions) else "Every region"
    bottom = max(chance, min(*percents.values(), 100) - 5)
    top = min(100, max(*percents.values(), bottom + 15))
    overlay(
        maps, by_voxel(maps, percents), ax, title, "Balanced accuracy (%)", "plasma", bottom, top
    )


def overlay(
    maps: Maps,
    values: Floats,
    ax: "Axes",
    title: str,
    unit: str,
    cmap: str,
    low: float,
    high: float,
) -> None:
    """Slices of a map over the mean scan, which shows where the map is NaN."""
    slicer = Slicer.of(maps.extraction)
    levels, (dark, light) = slicer.levels(_SLICES), _range(maps.mean)
    under, over = ([slicer.tile(each, level) for level in levels] for each in (maps.mean, values))
    titles = [slicer.height(level) for level in levels]
    span = light - dark
    slicer.show(ax, under, titles, cmap="gray", vmin=dark - 0.15 * span, vmax=light + 0.6 * span)
    _colour_bar(ax, slicer.show(ax, over, [], cmap=cmap, vmin=low, vmax=high), title, unit)


def ranking(regions: Sequence[Region], n_classes: int, ax: "Axes") -> None:
    shown, passed = regions[:_RANKED], significant(regions)
    for row, region in enumerate(shown):
        score, colour = region.balanced_accuracy, COLOURS[0] if region in passed else GREY
        ax.plot([100 * score.low, 100 * score.high], [row, row], color=colour, linewidth=1.2)
        ax.plot(100 * score.value, row, "o", color=colour, markersize=4)
    ax.axvline(100 / n_classes, color=GREY, linestyle=":", linewidth=1)
    ax.set_yticks(range(len(shown)), [short(region.name, 24) for region in shown], size=8)
    ax.set_ylim(max(len(shown), 5) - 0.4, -0.6)
    finish(ax, "The most accurate regions", "Balanced accuracy (%)", "")


def components(maps: Maps, ax: "Axes") -> None:
    points, size = maps.components[:, :2], float(np.clip(3000 / len(maps.labels), 4, 24))
    for k, name in enumerate(maps.classes):
        style: dict[str, Any] = {"color": COLOURS[k % 6], "marker": "os^vD"[k // 6 % 5], "lw": 0}
        x, y = points[maps.labels == k].T
        ax.scatter(x, y, s=size, alpha=0.75, label=short(name, 14), **style)
    wrong = (maps.predicted >= 0) & (maps.predicted != maps.labels)
    x, y = points[wrong].T
    ax.scatter(x, y, s=2.5 * size, fc="none", ec="black", lw=0.6, label="error")
    legend(ax, loc="upper left", bbox_to_anchor=(1, 1), handletextpad=0.1, borderaxespad=0)
    names = [f"Component {k + 1} ({maps.explained[k]:.0%} of the variance)" for k in (0, 1)]
    finish(ax, "The cases' principal components", *names)


def significant(regions: Sequence[Region]) -> list[Region]:
    return [r for r in regions if r.p_corrected is not None and r.p_corrected <= 0.05]


def by_voxel(maps: Maps, by_label: Mapping[int, float]) -> Floats:
    """Each voxel with the value of its region, or NaN."""
    assert maps.extraction.atlas is not None
    labels, positions = np.unique(maps.extraction.atlas.of_voxel, return_inverse=True)
    return np.array([by_label.get(label, np.nan) for label in labels.tolist()])[positions]


def _range(values: Floats) -> tuple[float, float]:
    low, high = np.quantile(values, [0.002, 0.998])
    if low == high:
        low, high = values.min(), values.max()
    return float(low), float(high if high > low else low + 1)


def _colour_bar(ax: "Axes", image: Any, title: str, unit: str) -> None:
    entitle(ax, title)
    bar = ax.figure.colorbar(image, cax=ax.inset_axes((1.015, 0, 0.02, 1)))
    bar.set_label(unit, size=9)
    bar.ax.tick_params(labelsize=8)
