"""The cases that recordings offer, before any signal is read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
import pandas as pd

from fewcase.core.arrays import Bools, Ints
from fewcase.core.cases import Rows
from fewcase.core.errors import InputError
from fewcase.core.options import TableOptions
from fewcase.core.wording import listed
from fewcase.inputs.eeg.events import Interval, event_sources, find_intervals
from fewcase.inputs.eeg.presets import SHORTEST_WINDOW
from fewcase.inputs.eeg.recording import ARRAY, Recording
from fewcase.inputs.eeg.sources import Listing
from fewcase.inputs.tables.header import require_columns
from fewcase.inputs.tables.rows import read_rows


@dataclass(frozen=True)
class Trials:
    """A case is an event's interval, an epoch, or a whole recording."""

    rows: Rows
    intervals: Sequence[Interval]
    recording_of: Ints
    within_recordings: bool
    """Whether a recording can give several cases."""

    @property
    def classes(self) -> pd.Series:
        """Without labels, all cases are of one class."""
        labels = self.rows.labels
        return pd.Series([""] * len(self.intervals) if labels is None else labels, dtype=object)

    def keep(self, kept: Bools) -> "Trials":
        return Trials(
            self.rows.only(kept),
            list(compress(self.intervals, kept)),
            self.recording_of[kept],
            self.within_recordings,
        )


def find_trials(
    listing: Listing,
    events: Mapping[str, str],
    limits: tuple[float, float] | None,
    every_event: bool,
) -> Trials:
    """With `every_event`, an event that no recording has is taken for a typing slip."""
    found = [find_intervals(recording, events, limits) for recording in listing.recordings]
    intervals = [interval for some, _ in found for interval in some]
    absent = [name for name in events if not any(name in names for _, names in found)]
    if absent and (every_event or not intervals):
        raise InputError(_no_such_event(absent, listing.recordings))
    if not intervals:
        raise InputError("There are no epochs. Give some that have not all been dropped.")
    recording_of = np.repeat(np.arange(len(found)), [len(some) for some, _ in found])
    within = bool(events) or any(r.epochs is not None for r in listing.recordings)
    table = listing.rows.table.iloc[recording_of]
    options = listing.options
    if within:
        _check_durations(intervals, events)
        table = _describe(table, intervals, recording_of, listing.recordings)
        name = "event" if "label" in table else "label"
        if any(interval.event for interval in intervals):
            table[name] = [interval.event for interval in intervals]
            options = replace(options, label=options.label or name)
    rows, kept = _with_roles(table, options, listing)
    if within:
        place = [] if listing.recordings[0].name == ARRAY else [listing.column, "onset"]
        rows = replace(rows, ids=None, id_column=None, identifying=place, index=None)
    return Trials(rows, [intervals[k] for k in kept], recording_of[kept], within)


def _with_roles(table: pd.DataFrame, options: TableOptions, listing: Listing) -> tuple[Rows, Ints]:
    """The cases of the chosen classes, with labels and groups, and their places in `table`."""
    options = replace(options.for_reading_again(), id=None)
    require_columns(table.columns, options.columns)
    roles = read_rows(table[list(dict.fromkeys([listing.column, *options.columns]))], options)
    kept, given = roles.table.index.to_numpy() - 1, listing.rows
    table = table.iloc[kept]
    rows = replace(
        given,
        table=table,
        labels=roles.labels,
        subjects=roles.subjects,
        hold_out=roles.hold_out,
        blocks=roles.blocks,
        positive=roles.positive,
        reserved=[*roles.reserved, listing.column],
        findings=list(dict.fromkeys([*given.findings, *roles.findings])),
        ids=None if given.id_column is None else table[given.id_column].to_numpy(object),
        options=options,
        identifying=[] if given.id_column == listing.column else [listing.column],
    )
    return rows, kept


def _describe(
    table: pd.DataFrame,
    intervals: Sequence[Interval],
    recording_of: Ints,
    recordings: Sequence[Recording],
) -> pd.DataFrame:
    """Add each case's place in its recording, and an epoch's metadata."""
    own = pd.DataFrame(
        {
            "trial": np.arange(len(intervals)) + 1,
            "onset": [round(interval.onset, 6) for interval in intervals],
            "duration": [round(interval.seconds, 6) for interval in intervals],
        }
    )
    numbers = np.array([interval.number for interval in intervals])
    metadata = [
        r.epochs.iloc[numbers[mine]].set_axis(np.flatnonzero(mine)).rename(columns=str)
        for k, r in enumerate(recordings)
        if r.epochs is not None and (mine := recording_of == k).any()
    ]
    parts = [table.reset_index(drop=True), *([pd.concat(metadata)] if metadata else []), own]
    joined = pd.concat(parts, axis=1).sort_index()
    return joined.loc[:, ~joined.columns.duplicated()].set_axis(joined.index + 1).copy()


def _check_durations(intervals: Sequence[Interval], events: Mapping[str, str]) -> None:
    seconds = pd.Series([interval.seconds for interval in intervals])
    typical = seconds.groupby([interval.event or "" for interval in intervals]).median()
    if typical.min() < SHORTEST_WINDOW - 1e-6:
        raise InputError(
            f"The events of {typical.idxmin()!r} last {typical.min():.2g} s, too short for a "
            "spectrum. Say which seconds to use from each event, as in --interval 0,4."
            if events
            else f"The epochs last {typical.min():.2g} s; a spectrum needs {SHORTEST_WINDOW} s."
        )


def _no_such_event(absent: Sequence[str], recordings: Sequence[Recording]) -> str:
    names = {m.name: None for r in recordings for marks in event_sources(r, {}) for m in marks}
    if not any(names):
        return (
            "The recordings have no annotations or triggers. Put each one's events beside it, as "
            "NAME_events.tsv with the columns onset, duration and trial_type."
        )
    return f"--events names {listed(absent)}, but the recordings' events are {listed(names, 20)}."
