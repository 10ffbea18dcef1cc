"""Choosing cases, channels and lengths so that faults in the recordings give no class away."""

import numpy as np
import pandas as pd

from fewcase.core.arrays import Bools, Floats, Ints
from fewcase.core.errors import InputError
from fewcase.inputs.eeg.measuring import Measurements

_MOST_CHANNELS_LOST = 0.25
_MOST_IMPUTED = 0.2
_UNEQUAL = 1.15
_SHORTEST_SHARE = 0.05
_NEARLY_ENOUGH = 0.8


def has_signal(measured: Measurements, classes: pd.Series) -> Bools:
    """Cases with a quarter or more of the channels that most have, half of them sound."""
    some = measured.usable.any(axis=1)
    if not some.any():
        return np.asarray(some)
    usual = (_shares(measured.usable[some], classes[some]) > 0.5).all(axis=0)
    present, usable = (a[:, usual].sum(axis=1) for a in (measured.present, measured.usable))
    return np.asarray(some & (4 * present >= usual.sum()) & (2 * usable >= present))


def choose_channels(measured: Measurements, classes: pd.Series) -> Bools:
    """Those sound in every case; or nearly every case, if that rule would cost too many."""
    shared, complete = measured.present.all(axis=0), measured.usable.all(axis=0)
    if not shared.any():
        raise InputError(
            "No EEG channel is in every recording. Give the same electrodes the same names, or "
            "leave out the recordings that were made with another montage."
        )
    if complete.sum() >= (1 - _MOST_CHANNELS_LOST) * shared.sum():
        return np.asarray(complete)
    nearly = shared & (_shares(~measured.usable, classes) <= _MOST_IMPUTED).all(axis=0)
    # A model can see which values were filled in, so that must say nothing about the class.
    chosen = complete if differs((~measured.usable[:, nearly]).sum(axis=1), classes) else nearly
    if not chosen.any():
        raise InputError(
            "Every channel is flat or marked bad in some cases, and more so in one class, which "
            "would give the class away. Repair those recordings, or leave them out."
        )
    return np.asarray(chosen)


def lengths_differ(windows: Ints, classes: pd.Series) -> bool:
    """A longer case has steadier features, and from that alone a model can tell its class."""
    quartiles = pd.Series(windows).groupby(classes.to_numpy()).quantile([0.25, 0.5, 0.75]).unstack()
    return bool((quartiles.max() > _UNEQUAL * quartiles.min()).any()) and differs(windows, classes)


def common_length(windows: Ints) -> tuple[int, Bools]:
    """The windows that nearly every case has, and the cases that come close enough."""
    most = int(np.quantile(windows, _SHORTEST_SHARE, method="lower"))
    return most, windows >= _NEARLY_ENOUGH * most


def differs(values: Ints | Floats, classes: pd.Series) -> bool:
    """Whether some class's values lie apart from the rest's: Kolmogorov and Smirnov, at 10%."""
    steps = np.unique(values)
    for name in classes.unique() if classes.nunique() > 1 else ():
        inside = (classes == name).to_numpy()
        a, b = np.sort(values[inside]), np.sort(values[~inside])
        below = [np.searchsorted(side, steps, side="right") / len(side) for side in (a, b)]
        if np.abs(below[0] - below[1]).max() >= min(1.22 * np.sqrt(1 / len(a) + 1 / len(b)), 1):
            return True
    return False


def _shares(flags: Bools, classes: pd.Series) -> Floats:
    """Shape (classes, channels)."""
    return np.asarray(pd.DataFrame(flags).groupby(classes.to_numpy()).mean())
