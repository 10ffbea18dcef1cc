"""What kind of images the scans are, and where the brain is. No label is looked at."""

import numpy as np

from fewcase.core.arrays import Bools, Floats

_SAMPLE = 4096
_BRIGHT_IN = 0.1
"""A voxel that is bright in this share of intensity images is in the brain."""
_OVERSHOOT = 0.05
"""How far interpolation may push a probability outside 0 to 1."""


class Survey:
    """Running tallies over scans, each given as its values at the same voxels."""

    def __init__(self, n_voxels: int, n_scans: int) -> None:
        self.finite = np.ones(n_voxels, dtype=bool)
        self.ever_nonzero = np.zeros(n_voxels, dtype=bool)
        self._bright = np.zeros(n_voxels, dtype=np.min_scalar_type(n_scans))
        self._scans: list[tuple[float, float, float]] = []

    def add(self, values: Floats) -> Bools:
        """Count one scan, and return where it is not zero."""
        nonzero: Bools = values != 0
        filled = np.flatnonzero(nonzero) if np.count_nonzero(nonzero) < len(values) / 8 else None
        where = slice(None) if filled is None else filled
        values = values[where]
        finite = np.isfinite(values)
        if not finite.all():
            self.finite[where] &= finite
            values = np.where(finite, values, 0)
        self.ever_nonzero[where] |= values != 0
        sample = values[:: (len(values) // _SAMPLE) | 1]
        sample = sample[sample != 0] if sample.any() else values[values != 0]
        if len(sample):
            sizes = np.abs(sample)
            # As for SPM's global mean: the mean of what stands out from the background.
            level = sizes[sizes > sizes.mean() / 8].mean()
            self._bright[where] += values > level / 2
            negative = np.mean(sample[sizes >= min(level, sizes.max())] < 0)
            self._scans.append((sample.min(), values.max(), negative))
        return nonzero

    def kind(self) -> str:
        """One of binary, signed, probability, sparse and intensity."""
        if not self._scans:
            return "binary"
        lowest, highest, negative = np.array(self._scans).T
        if (lowest == highest).all():
            return "binary"
        if np.median(negative) > 0.01:
            return "signed"
        bright = self._bright[self._bright > 0].astype(np.float64)
        scattered = bright @ bright < 0.5 * len(highest) * bright.sum()
        if highest.max() <= 1 + _OVERSHOOT and lowest.min() >= -_OVERSHOOT:
            # Intensities in small units lie below 1 too, but far below, or each on its own scale.
            typical = np.median(highest)
            if scattered or (typical > 0.1 and highest.min() > typical / 3):
                return "probability"
        return "sparse" if scattered else "intensity"

    def brain(self) -> Bools:
        """Where intensity images are bright, or where any map has a value."""
        if self.kind() == "intensity":
            return np.asarray(self._bright >= _BRIGHT_IN * len(self._scans))
        return self.ever_nonzero
