"""The cases that recordings offer, from their events or epochs, before any signal is read."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, compress
from math import isfinite
from operator import attrgetter
from typing import Any

import numpy as np
import pandas as pd

from fewcase.core.arrays import Bools, Ints
from fewcase.core.cases import Rows
from fewcase.core.errors import InputError
from fewcase.core.options import TableOptions, comma_separated
from fewcase.core.wording import listed
from fewcase.inputs.eeg import bids
from fewcase.inputs.eeg.presets import SHORTEST_WINDOW
from fewcase.inputs.eeg.recording import Annotation, Recording, Span, bad_spans
from fewcase.inputs.eeg.sources import RecordingList
from fewcase.inputs.tables.header import require_columns
from fewcase.inputs.tables.rows import read_rows
from fewcase.inputs.tables.words import word_key

_TOLERATED_OVERLAP = 0.05  # onsets and durations are often rounded


@dataclass(frozen=True)
class Interval:
    number: int
    """Its place among the recording's events or epochs."""
    event: str | None
    """The class that its event stands for."""
    onset: float
    seconds: float
    overlaps: bool
    spans: Sequence[Span]
    """The samples that exist and are not marked bad."""
    past_end: bool
    marked_bad: bool


def parse_events(events: Any) -> dict[str, str]:
    """From "T1=left,T2=right" to each event's class. "T1+T3=left" merges two."""
    if isinstance(events, Mapping):
        return {str(name): str(label) for name, label in events.items()}
    classes: dict[str, str] = {}
    for item in comma_separated(events or ()):
        names, _, label = item.rpartition("=") if "=" in item else (item, "", item)
        for name in map(str.strip, re.split(r"(?<=\w)\+(?=\w)", names)):
            if not name or not label.strip():
                raise InputError(f"--events takes EVENT=CLASS, as in T1=left, not {item!r}.")
            if classes.setdefault(name, label.strip()) != label.strip():
                raise InputError(f"--events puts {name!r} in two classes. Keep one.")
    return classes


def parse_interval(interval: str | Sequence[float] | None) -> tuple[float, float] | None:
    if interval is None:
        return None
    try:
        start, stop = map(float, interval.split(",") if isinstance(interval, str) else interval)
    except (TypeError, ValueError):
        start = stop = 0.0
    if not (isfinite(stop - start) and stop - start >= SHORTEST_WINDOW):
        raise InputError(
            f"--interval takes a start and an end in seconds, at least {SHORTEST_WINDOW} apart, "
            f"as in 0.5,4; not {interval!r}."
        )
    return start, stop


def event_sources(recording: Recording, events: Collection[str]) -> Iterator[Sequence[Annotation]]:
    """The places that may name the events, in the order in which they are trusted."""
    yield from _sidecar_events(recording, events)
    yield recording.marks
    yield from recording.triggers()


def match_events(names: Collection[str], events: Collection[str]) -> dict[str, str]:
    """The wanted event that each name stands for.

    Failing an exact match, "Stimulus/S  1" answers to "S1", and "2.0" to "2".
    """
    loose = {_bare(event): event for event in events if event not in names}
    matched = {}
    for name in sorted(set(names) - set(events)):
        found = {loose[part] for part in map(_bare, [*name.split("/"), name]) if part in loose}
        if len(found) > 1:
            raise InputError(
                f"The event {name!r} answers to {listed(sorted(found))}. Give whole names."
            )
        if found:
            matched[name] = found.pop()
    return matched | {event: event for event in events if event in names}


def find_intervals(
    recording: Recording, events: Mapping[str, str], limits: tuple[float, float] | None
) -> tuple[list[Interval], set[str]]:
    """One for each wanted event or each epoch, or else the whole; and the events that occur."""
    marks, matched = _marks(recording, events)
    others = chain(recording.marks, *_sidecar_events(recording, ()))
    rejected = bad_spans([mark for mark in others if mark.name not in matched])
    bad = np.rint(np.reshape(rejected, (-1, 2)) * recording.sfreq).astype(np.int64)
    times = recording.epoch_onsets
    order = range(len(marks)) if times is None else np.argsort(times, kind="stable").tolist()
    intervals, free_from = [], -np.inf
    for number in order:
        mark = marks[number]
        if events and mark.name not in matched:
            continue
        start, stop = np.subtract(limits, recording.epoch_start) if limits else (0, mark.duration)
        seconds = float(stop - start)
        onset = start + (mark.onset if times is None else times[number] + recording.epoch_start)
        overlaps = bool(onset < free_from - _TOLERATED_OVERLAP * seconds)
        free_from = free_from if overlaps else onset + seconds
        event = events[matched[mark.name]] if events else mark.name or None
        samples = _samples(recording, mark, start, seconds, bad)
        intervals.append(Interval(number, event, float(onset), seconds, overlaps, *samples))
    return intervals, set(matched.values())


def _marks(
    recording: Recording, events: Collection[str]
) -> tuple[Sequence[Annotation], dict[str, str]]:
    """From the first source that has any of the events."""
    if recording.epochs is not None:
        return recording.marks, match_events({mark.name for mark in recording.marks}, events)
    if not events:
        return [Annotation("", 0.0, recording.n_samples / recording.sfreq)], {}
    for marks in event_sources(recording, events):
        if matched := match_events({mark.name for mark in marks}, events):
            return sorted(dict.fromkeys(marks), key=attrgetter("onset")), matched
    return [], {}


def _samples(
    recording: Recording, mark: Annotation, start: float, seconds: float, bad: Ints
) -> tuple[list[Span], bool, bool]:
    """The usable spans, and whether any samples lie outside the recording, or are marked bad."""
    first = round((mark.onset + start) * recording.sfreq)
    last = first + round(seconds * recording.sfreq)
    low, high = 0, recording.n_samples
    if recording.epochs is not None:
        low, high = (round((mark.onset + t) * recording.sfreq) for t in (0, mark.duration))
        bad = bad[:0]
    inside = max(first, low), min(last, high)
    spans = _without(bad, *inside)
    return spans, first < low or last > high + 1, inside[0] < inside[1] and spans != [inside]


def _sidecar_events(
    recording: Recording, events: Collection[str]
) -> Iterator[Sequence[Annotation]]:
    if recording.path and recording.epochs is None:
        table = bids.sidecar(recording.path, "events")
        yield from bids.read_events(table, events) if table else ()


def _bare(name: str) -> str:
    return re.sub(r"\s+|(?<=\d)\.0+$", "", word_key(name))


def _without(bad: Ints, start: int, stop: int) -> list[Span]:
    """What is left from start to stop, around the bad spans."""
    spans = []
    for first, last in bad[(bad[:, 1] > start) & (bad[:, 0] < stop)].tolist():
        spans.append((start, first))
        start = max(start, last)
    return [(a, b) for a, b in [*spans, (start, stop)] if b > a]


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
        rows, intervals = self.rows.only(kept), list(compress(self.intervals, kept))
        return Trials(rows, intervals, self.recording_of[kept], self.within_recordings)


def find_trials(
    listing: RecordingList,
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
        place = [listing.column, "onset"] if listing.recordings[0].is_session else []
        rows = replace(rows, ids=None, id_column=None, identifying=place, index=None)
    return Trials(rows, [intervals[k] for k in kept], recording_of[kept], within)


def _with_roles(
    table: pd.DataFrame, options: TableOptions, listing: RecordingList
) -> tuple[Rows, Ints]:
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
