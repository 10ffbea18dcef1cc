"""Putting scans on one scale, and smoothing them. Each scan is treated on its own."""

from collections.abc import Callable
from math import ceil, log, sqrt

import numpy as np

from fewcase.core.arrays import Floats, Ints
from fewcase.core.errors import InputError
from fewcase.inputs.scans.grid import Grid

_TOP_SHARE = 0.03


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
