"""Counting the faults in recordings, and screening them so that none gives a class away."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from fewcase.core.arrays import Bools, Floats, Ints
from fewcase.core.errors import InputError
from fewcase.core.result import Finding
from fewcase.core.wording import listed
from fewcase.inputs.eeg.measuring import Measurements
from fewcase.inputs.eeg.sources import RecordingList
from fewcase.inputs.eeg.trials import Trials

FAULTS = {
    "eeg-past-end": "Cases that reach outside their recording, of which the rest was used",
    "eeg-bad-span": "Cases with a span marked bad or a break, which no window crosses",
    "eeg-gap": "Cases with a gap, where every channel is flat or missing, which was skipped",
    "eeg-flat-channel": "Cases with a channel that is flat or marked bad",
    "eeg-overlap": "Cases left out because they overlap an earlier one",
    "eeg-no-signal": "Cases left out for having too little usable signal",
    "eeg-duplicate": "Cases left out because their signal is a copy of an earlier case's",
}
_MOST_CHANNELS_LOST = 0.25
_MOST_IMPUTED = 0.2
_UNEQUAL = 1.15
_SHORTEST_SHARE = 0.05
_NEARLY_ENOUGH = 0.8


@dataclass
class FaultLog:
    """What was wrong with the recordings, and what was done about it."""

    findings: list[Finding] = field(default_factory=list)
    faults: dict[str, Mapping[str, int]] = field(default_factory=dict)
    """For each code, the cases of each class."""

    def count(self, code: str, flags: ArrayLike, classes: pd.Series) -> None:
        if np.any(flags):
            counts = pd.Series(np.asarray(flags)).groupby(classes.to_numpy()).sum()
            earlier = self.faults.get(code, {})
            self.faults[code] = {str(c): int(n) + earlier.get(c, 0) for c, n in counts.items()}

    def note(self, code: str, message: str) -> None:
        self.findings.append(Finding(code, message))

    def all_findings(self) -> list[Finding]:
        counted = [Finding(c, f"{FAULTS[c]}: {_per_class(n)}.") for c, n in self.faults.items()]
        return [*counted, *self.findings]


def name_unused(
    listing: RecordingList, offered: Trials, kept: Trials, tally: FaultLog
) -> dict[str, str]:
    """Each recording that gave no case, and why. Findings are shared, so only the log has names."""
    unused = np.setdiff1d(np.arange(len(listing.recordings)), kept.recording_of)
    reasons = {
        listing.recordings[k].name: "it has too little usable signal, or is a copy of another"
        if k in offered.recording_of
        else "it has none of the events"
        for k in unused
    }
    if not len(kept.intervals):
        raise InputError(
            f"No case has usable signal in {listed(reasons)}: the channels are flat or marked bad, "
            "or the intervals are too short or lie past the end. Check the files and --interval."
        )
    for name, reason in reasons.items():
        logging.getLogger("fewcase").warning("%s was left out: %s.", name, reason)
    if reasons:
        numbers = ", ".join(map(str, listing.rows.table.index[unused]))
        tally.note(
            "eeg-unused-recording",
            f"Recordings that gave no case, by their place in the list: {numbers}.",
        )
    return reasons


def check_classes(offered: Trials, kept: Trials, unused: Sequence[str]) -> None:
    if lost := sorted(set(offered.classes) - set(kept.classes)):
        where = f" These could not be used: {listed(unused)}." if unused else ""
        raise InputError(
            f"No case of {listed(lost)} is left: all are flat, marked bad, too short, past the "
            f"end, copies, or overlap other cases.{where} Check the files and --interval."
        )


def _per_class(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{n:,} of {name!r}" if name else f"{n:,}" for name, n in counts.items())


def has_signal(measured: Measurements, classes: pd.Series) -> Bools:
    """Cases with a quarter or more of the channels that most have, half of them usable."""
    some = measured.usable.any(axis=1)
    if not some.any():
        return np.asarray(some)
    usual = (_shares(measured.usable[some], classes[some]) > 0.5).all(axis=0)
    present, usable = (a[:, usual].sum(axis=1) for a in (measured.present, measured.usable))
    return np.asarray(some & (4 * present >= usual.sum()) & (2 * usable >= present))


def choose_channels(measured: Measurements, classes: pd.Series) -> Bools:
    """Those usable in every case; or nearly every case, if that rule would cost too many."""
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
    """A longer case has less variable features, and from that alone a model can tell its class."""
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
