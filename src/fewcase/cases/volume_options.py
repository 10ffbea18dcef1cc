"""What a user says about scans."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from numbers import Integral, Real
from os import PathLike
from pathlib import Path
from typing import Any

from fewcase.errors import InputError
from fewcase.wording import listed

SCAN_ENDINGS = (".nii", ".nii.gz", ".hdr", ".hdr.gz", ".img", ".img.gz")
INTENSITIES = ("auto", "top", "mean", "reference", "none")


@dataclass(frozen=True)
class VolumeOptions:
    """`mask`, `atlas` and `reference` take a path or a nibabel image."""

    images: str | Path | None = None
    """A column of file names, or one 4-D file with a volume for each row."""
    mask: Any = None
    intensity: str = "auto"
    reference: Any = None
    """An image of the reference region, or regions of the atlas by name or label value."""
    smooth: float | None = None
    """The full width at half maximum, in millimetres."""
    atlas: Any = None
    atlas_names: str | Path | Mapping[int, str] | None = None
    top_regions: int | None = None

    def __post_init__(self) -> None:
        given = [f.name for f in fields(self) if _differs(getattr(self, f.name), f.default)]
        for name, needs in _NEEDS.items():
            if name in given and needs not in given:
                raise InputError(f"--{name.replace('_', '-')} needs --{needs}. Give that too.")
        if self.intensity not in INTENSITIES:
            raise InputError(f"--intensity takes {listed(INTENSITIES)}, not {self.intensity!r}.")
        if self.reference is not None and self.intensity not in ("auto", "reference"):
            raise InputError(f"Give either --reference or --intensity {self.intensity}, not both.")
        if self.smooth is not None and not (
            isinstance(self.smooth, Real) and 0 <= self.smooth <= 100
        ):
            raise InputError(f"--smooth takes a width from 0 to 100 mm, not {self.smooth!r}.")
        if self.top_regions is not None and not (
            isinstance(self.top_regions, Integral) and self.top_regions >= 1
        ):
            raise InputError(f"--top-regions takes a count from 1, not {self.top_regions!r}.")
        if self.intensity == "reference" and self.reference is None:
            raise InputError("--intensity reference needs --reference. Name the region with it.")


def is_scan(name: Any) -> bool:
    return isinstance(name, str | PathLike) and str(name).strip().lower().endswith(SCAN_ENDINGS)


_NEEDS = {
    **dict.fromkeys(("mask", "intensity", "reference", "smooth", "atlas"), "images"),
    "atlas_names": "atlas",
}


def _differs(value: Any, default: Any) -> bool:
    return value is not None if default is None else bool(value != default)
