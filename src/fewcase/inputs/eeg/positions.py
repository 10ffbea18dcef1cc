"""Where the electrodes are on the head, seen from above."""

from collections.abc import Sequence
from functools import cache
from importlib.util import find_spec

import numpy as np

from fewcase.core.arrays import Floats
from fewcase.inputs.eeg.channels import key


def scalp_positions(channels: Sequence[str], own: Floats) -> Floats:
    """Shape (channels, 2), nose up, with the ears at a radius of 1; NaN where unknown.

    Standard names are placed by the 10-05 system, and others by the recording's `own` positions.
    """
    standard = np.array([_standard().get(key(name), np.full(3, np.nan)) for name in channels])
    known = np.linalg.norm(own, axis=1) > 0
    points = standard
    if known.sum() > np.isfinite(standard[:, 0]).sum():
        points = np.where(known[:, None], own - _centre(own[known]), np.nan)
    elif 2 * np.isfinite(standard[:, 0]).sum() < len(channels):
        points = np.full_like(own, np.nan)  # a numbered cap's "C3" is not the 10-20 system's
    x, y, z = points.T
    radius, angle = np.arctan2(np.hypot(x, y), z) / (np.pi / 2), np.arctan2(y, x)
    return np.column_stack([radius * np.cos(angle), radius * np.sin(angle)])


def _centre(points: Floats) -> Floats:
    """Of the sphere that fits best."""
    terms = np.column_stack([2 * points, np.ones(len(points))])
    return np.asarray(np.linalg.lstsq(terms, (points**2).sum(axis=1))[0][:3])


@cache
def _standard() -> dict[str, Floats]:
    if find_spec("mne") is None:  # arrays can be studied without it
        return {}
    from mne.channels import get_builtin_montages, make_standard_montage

    name = next(n for n in ("spherical_1005", "standard_1005") if n in get_builtin_montages())
    places = make_standard_montage(name).get_positions()["ch_pos"]
    centre = _centre(np.array(list(places.values())))
    return {key(label): place - centre for label, place in places.items()}
