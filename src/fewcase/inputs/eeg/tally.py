"""Counting, for each class, what was wrong with the recordings."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from fewcase.core.errors import InputError
from fewcase.core.result import Finding
from fewcase.core.wording import listed
from fewcase.inputs.eeg.sources import Listing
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


@dataclass
class Tally:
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


def name_unused(listing: Listing, offered: Trials, kept: Trials, tally: Tally) -> dict[str, str]:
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
