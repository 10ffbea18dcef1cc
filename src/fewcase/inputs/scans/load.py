"""From rows that name scans to `Cases` whose features are voxels."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from fewcase.core.arrays import Ints
from fewcase.core.cases import Cases, Rows
from fewcase.core.errors import InputError
from fewcase.core.options import FitOptions, ScanOptions, comma_separated
from fewcase.core.result import Finding
from fewcase.core.wording import listed
from fewcase.inputs.paths import is_scan, located
from fewcase.inputs.roles.decide import with_roles
from fewcase.inputs.scans.atlas import Atlas, names_file_beside, read_names, resampled
from fewcase.inputs.scans.extraction import VolumeExtraction
from fewcase.inputs.scans.images import Grid, Image
from fewcase.inputs.scans.masking import read_masked
from fewcase.inputs.scans.volumes import Scans, with_default_blocks
from fewcase.inputs.tables.load import labelled_rows


@dataclass(frozen=True)
class Preparation:
    """What was done to the scans."""

    grid: str
    voxels: int
    mask_given: bool
    not_finite: int
    """Voxels of the mask that were left out because some scan has no finite value there."""
    not_covered: int
    """Those left out because some scans, but not all, are exactly zero there."""
    kind: str
    intensity: str
    smooth: float
    lost_regions: Mapping[int, str]
    """Regions of the atlas that have no voxel in the mask."""


def read_cases(source: Any, options: FitOptions) -> Cases:
    """The reader of a table that names scans."""
    files = str(options.images)
    rows, _ = with_roles(labelled_rows(source, options, files), options.confounds, files)
    return volume_cases(rows, options)


def volume_cases(rows: Rows, options: ScanOptions) -> Cases:
    """Nothing here depends on which label a scan has, except the default blocks."""
    images = str(options.images)
    scans = Scans.of(rows, images)
    sources = _AuxiliaryImages(rows.folder, scans.grid, [])
    mask = None if options.mask is None else sources.mask(options.mask)
    whole_atlas = None if options.atlas is None else sources.atlas(options)
    masked = read_masked(scans, mask, sources.reference(options.reference, whole_atlas))
    if options.reference is not None and not len(masked.reference):
        raise InputError("The reference region lies outside the scans. Check --reference.")
    atlas, lost = _regions_in_mask(whole_atlas, masked.voxels)

    intensity = options.intensity if options.reference is None else "reference"
    if intensity == "auto":
        intensity = "top" if masked.kind == "intensity" else "none"
    column = images if images in rows.table.columns else None
    smooth = float(options.smooth or 0)
    extraction = VolumeExtraction(
        column, scans.grid, masked.voxels, intensity, masked.reference, smooth, atlas
    )
    done = Preparation(
        grid=scans.grid.extent,
        voxels=len(masked.voxels),
        mask_given=mask is not None,
        not_finite=masked.not_finite,
        not_covered=masked.not_covered,
        kind=masked.kind,
        intensity=intensity,
        smooth=smooth,
        lost_regions=lost,
    )
    rows = replace(rows, inputs=[*rows.inputs, *sources.read]).noting(*_findings(done, atlas))
    cases = extraction.cases(rows, scans, masked.values, masked.reference_values)
    rows = with_default_blocks(cases.rows, scans, masked.values)
    return Cases(rows, {"scans": replace(cases.view, origin=done)})


@dataclass(frozen=True)
class _AuxiliaryImages:
    """Opens the files that options name, and remembers them."""

    folder: Path
    grid: Grid
    read: list[Path]

    def mask(self, source: Any) -> Ints:
        image = self._open(source, "mask")
        reorient = image.reorientation_to(self.grid, "the scans")
        voxels = np.flatnonzero(_inside(reorient(image.only_volume("Give a 3-D mask."))).ravel("F"))
        if not len(voxels):
            raise InputError(f"{image.name} is empty. Give a mask that is above 0 in the brain.")
        return voxels

    def atlas(self, options: ScanOptions) -> Atlas:
        image = self._open(options.atlas, "atlas")
        atlas, names = Atlas.of(image, self.grid), options.atlas_names
        if isinstance(names, Mapping):
            return atlas.named({int(label): str(name) for label, name in names.items()})
        if names is None:
            path = names_file_beside(image.paths[0]) if image.paths else None
        elif isinstance(names, str | Path):
            path = located(names, self.folder)
        else:
            raise InputError("atlas_names takes a file, or a dictionary from label value to name.")
        if path is None:
            return atlas
        self.read.append(path)
        return atlas.named(read_names(path, atlas.labels.tolist()))

    def reference(self, source: Any, atlas: Atlas | None) -> Ints:
        if source is None:
            return np.empty(0, dtype=np.intp)
        is_image = hasattr(source, "dataobj") or is_scan(source)
        if atlas is not None and not is_image:
            regions = source if isinstance(source, Sequence) else [source]
            return atlas.voxels_of(comma_separated(regions))
        if not is_image:
            raise InputError(f"--reference {source} is not an image. To name regions, add --atlas.")
        image = self._open(source, "reference")
        inside = _inside(image.only_volume("Give a 3-D mask of the reference region."))
        return np.flatnonzero(resampled(inside.astype(np.uint8), image.grid, self.grid))

    def _open(self, source: Any, role: str) -> Image:
        image = Image.open(located(source, self.folder), role)
        self.read.extend(image.paths)
        return image


def _inside(mask: Any) -> Any:
    """Above zero, but for the tiny values that interpolation leaves."""
    return mask > 1e-3 * min(mask.max(), 1) if mask.max() > 0 else mask > 0


def _regions_in_mask(atlas: Atlas | None, voxels: Ints) -> tuple[Atlas | None, dict[int, str]]:
    if atlas is None:
        return None, {}
    kept = atlas.within(voxels)
    if not len(kept.labels):
        raise InputError("No region of the atlas overlaps the scans. Give an atlas in their space.")
    everywhere = zip(atlas.labels.tolist(), atlas.names, strict=True)
    return kept, {label: name for label, name in everywhere if label not in kept.labels}


def _findings(done: Preparation, atlas: Atlas | None) -> Iterator[Finding]:
    if done.not_finite:
        message = f"Voxels left out because they are not finite in every scan: {done.not_finite:,}."
        yield Finding("voxels-not-finite", message)
    if done.not_covered:
        yield Finding(
            "voxels-not-covered",
            "Voxels left out because some scans are exactly zero there, as outside the field of "
            f"view: {done.not_covered:,}.",
        )
    if lost := done.lost_regions:
        yield Finding(
            "regions-lost",
            f"Regions not tested because they have no voxel in the mask: {len(lost):,} "
            f"({listed(lost.values())}).",
        )
    if atlas is not None and (share := float(np.mean(atlas.of_voxel != 0))) < 0.25:
        yield Finding(
            "atlas-overlap",
            f"The atlas labels only {share:.0%} of the voxels. Unless it is meant to cover part of "
            "the brain, check that it is in the same space as the scans.",
        )
