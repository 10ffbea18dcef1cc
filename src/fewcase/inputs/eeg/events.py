"""From a recording's events to the intervals that become cases."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from math import isfinite
from operator import attrgetter
from typing import Any

import numpy as np

from fewcase.core.arrays import Ints
from fewcase.core.errors import InputError
from fewcase.core.options import comma_separated
from fewcase.core.wording import listed
from fewcase.inputs.eeg import bids
from fewcase.inputs.eeg.marks import Mark, unusable
from fewcase.inputs.eeg.presets import SHORTEST_WINDOW
from fewcase.inputs.eeg.recording import Recording
from fewcase.inputs.eeg.spectra import Span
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


def event_sources(recording: Recording, events: Collection[str]) -> Iterator[Sequence[Mark]]:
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
    spoiled = unusable([mark for mark in others if mark.name not in matched])
    bad = np.rint(np.reshape(spoiled, (-1, 2)) * recording.sfreq).astype(np.int64)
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


def _marks(recording: Recording, events: Collection[str]) -> tuple[Sequence[Mark], dict[str, str]]:
    """From the first source that has any of the events."""
    if recording.epochs is not None:
        return recording.marks, match_events({mark.name for mark in recording.marks}, events)
    if not events:
        return [Mark("", 0.0, recording.n_samples / recording.sfreq)], {}
    for marks in event_sources(recording, events):
        if matched := match_events({mark.name for mark in marks}, events):
            return sorted(dict.fromkeys(marks), key=attrgetter("onset")), matched
    return [], {}


def _samples(
    recording: Recording, mark: Mark, start: float, seconds: float, bad: Ints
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


def _sidecar_events(recording: Recording, events: Collection[str]) -> Iterator[Sequence[Mark]]:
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
