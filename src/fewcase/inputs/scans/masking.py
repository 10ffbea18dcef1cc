"""Finding the brain, and reading all scans into one array of its voxels. No label is used."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fewcase.core.arrays import Bools, Floats, Ints
from fewcase.core.errors import InputError
from fewcase.inputs.scans.volumes import Scans

_SAMPLE = 4096
_BRIGHT_IN = 0.1
"""A voxel that is bright in this share of intensity images is in the brain."""
_OVERSHOOT = 0.05
"""How far interpolation may push a probability outside 0 to 1."""
_KEPT_BYTES = 200 * 2**20
"""While the mask is unknown, scans are kept up to this size. Any others are read again."""


class IntensityStatistics:
    """Running statistics of scans, which tell what kind they are and where the brain is."""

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


@dataclass(frozen=True)
class MaskedScans:
    values: Floats
    """Shape (n_cases, n_voxels), in single precision."""
    voxels: Ints
    reference_values: Floats
    reference: Ints
    kind: str
    not_finite: int
    not_covered: int


def read_masked(scans: Scans, mask: Ints | None, reference: Ints) -> MaskedScans:
    """Read the voxels of the mask, or of one computed here, and those of a reference region."""
    statistics = IntensityStatistics(scans.grid.size if mask is None else len(mask), len(scans))
    if mask is None:
        kept = _first_pass(scans, statistics)
        voxels: Ints = np.flatnonzero(statistics.brain())
        values, reference_values = read_voxels(scans, voxels, reference, kept)
        finite = statistics.finite[voxels]
    else:
        voxels = mask
        values, reference_values = read_voxels(scans, voxels, reference)
        for scan in values:
            statistics.add(scan)
        finite = statistics.finite
    kind = statistics.kind()
    if not statistics.ever_nonzero.any():
        raise InputError("Every scan is empty inside the mask. Check --images and --mask.")
    covered = _covered(values, scans, kind)
    usable = finite & covered
    if not usable.any():
        worst = int(np.argmin([np.isfinite(scan).sum() for scan in values]))
        raise InputError(
            f"No voxel has a value in every scan, and {scans.name(worst)} has the fewest. "
            "Repair that scan, or remove its row."
        )
    in_all = np.isfinite(reference_values).all(axis=0) & _covered(reference_values, scans, kind)
    return MaskedScans(
        _keep_columns(values, usable),
        voxels[usable].astype(np.int32),
        reference_values.compress(in_all, axis=1),
        reference[in_all].astype(np.int32),
        kind,
        int((~finite).sum()),
        int((finite & ~covered).sum()),
    )


def read_voxels(
    scans: Scans, voxels: Ints, reference: Ints, kept: dict[int, "_PackedScan"] | None = None
) -> tuple[Floats, Floats]:
    """Every scan's values at the voxels, and in the reference region. Empties `kept`."""
    values = np.empty((len(scans), len(voxels)), dtype=np.float32)
    reference_values = np.empty((len(scans), len(reference)), dtype=np.float32)
    both, kept = np.concatenate([voxels, reference], dtype=np.intp), kept or {}
    unread = [case for case in range(len(scans)) if case not in kept]
    unpacked = ((case, kept.pop(case).at(both)) for case in list(kept))
    for source in (unpacked, scans.read(unread, both, "Reading scans") if unread else ()):
        for case, found in source:
            values[case], reference_values[case] = found[: len(voxels)], found[len(voxels) :]
    return values, reference_values


@dataclass(frozen=True)
class _PackedScan:
    """A scan, without its zeros if they are most of it."""

    values: Floats
    nonzero: NDArray[np.uint8] | None
    size: int

    @classmethod
    def of(cls, values: Floats, nonzero: Bools) -> "_PackedScan":
        if np.count_nonzero(nonzero) > len(values) / 2:
            return cls(values, None, len(values))
        return cls(values[nonzero], np.packbits(nonzero), len(values))

    @property
    def n_bytes(self) -> int:
        return self.values.nbytes + (0 if self.nonzero is None else self.nonzero.nbytes)

    def at(self, voxels: Ints) -> Floats:
        if self.nonzero is None:
            return self.values[voxels]
        whole = np.zeros(self.size, dtype=np.float32)
        whole[np.unpackbits(self.nonzero, count=self.size).view(bool)] = self.values
        return whole[voxels]


def _first_pass(scans: Scans, statistics: IntensityStatistics) -> dict[int, _PackedScan]:
    kept, room = {}, _KEPT_BYTES
    for case, values in scans.read(range(len(scans)), slice(None), "Finding the brain"):
        nonzero = statistics.add(values)
        if room > 0:
            kept[case] = _PackedScan.of(values, nonzero)
            room -= kept[case].n_bytes
    return kept


def _covered(values: Floats, scans: Scans, kind: str) -> Bools:
    """In a continuous image, an exact zero where others have a value lies outside the scan.

    Kept, it would tell apart scanners or protocols. Zeros nearly everywhere are instead low counts
    or a threshold.
    """
    zeros = np.zeros(values.shape[1], dtype=np.int32)
    if kind in ("intensity", "signed") and values.size:
        for case, scan in enumerate(values):
            empty = scan == 0
            if kind == "intensity" and empty.all():
                raise InputError(f"{scans.name(case)} is empty. Repair it, or remove its row.")
            zeros += empty
    in_some = (zeros > 0) & (zeros < len(values))
    return np.asarray(~in_some | (in_some.sum() > 4 * (zeros == 0).sum()))


def _keep_columns(values: Floats, kept: Bools) -> Floats:
    """In place, since a copy would double the memory."""
    if kept.all():
        return values
    narrow = values.reshape(-1)[: len(values) * kept.sum()].reshape(len(values), -1)
    for case, scan in enumerate(values):
        narrow[case] = scan[kept]
    return narrow
