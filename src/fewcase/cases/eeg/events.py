"""From a recording's events to the intervals that become cases."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from math import isfinite
from typing import Any

import numpy as np

from fewcase.cases.eeg import bids
from fewcase.cases.eeg.marks import Mark, unusable
from fewcase.cases.eeg.presets import SHORTEST_WINDOW
from fewcase.cases.eeg.recording import Recording
from fewcase.cases.eeg.spectra import Span
from fewcase.cases.table_options import comma_separated
from fewcase.errors import InputError

_TOLERATED_OVERLAP = 0.05  # onsets and durations are often rounded


@dataclass(frozen=True)
class Interval:
    number: int
    """Its place among the recording's events or epochs."""
    event: str | None
    """The class that its event stands for."""
    onset: float
    seconds: float
    spans: Sequence[Span]
    """The samples that exist and are not marked bad."""
    past_end: bool
    marked_bad: bool
    overlaps: bool


def parse_events(events: Any) -> dict[str, str]:
    """From "T1=left,T2=right" to each event's class. "T1+T3=left" merges two."""
    if isinstance(events, Mapping):
        return {str(name): str(label) for name, label in events.items()}
    classes: dict[str, str] = {}
    for item in comma_separated(events):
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


def event_sources(recording: Recording) -> Iterator[Sequence[Mark]]:
    """The places that may name the events, in the order in which they are trusted."""
    yield from _sidecar_events(recording)
    yield recording.marks
    yield from recording.triggers()


def matching(name: str, events: Mapping[str, str]) -> str | None:
    """The wanted event that a mark names: "Stimulus/S  1" answers to "S1", and "2.0" to "2"."""
    if name in events:
        return name
    spellings = {_bare(part) for part in (name, *name.split("/"))}
    return next((event for event in events if _bare(event) in spellings), None)


def find_intervals(
    recording: Recording, events: Mapping[str, str], limits: tuple[float, float] | None
) -> tuple[list[Interval], set[str]]:
    """One for each wanted event or each epoch, or else the whole; and the events that occur."""
    marks, found = _wanted(recording, events)
    epoched = recording.epochs is not None
    spoiled = [] if epoched else unusable([*chain(recording.marks, *_sidecar_events(recording))])
    bad = np.rint(np.reshape(spoiled, (-1, 2)) * recording.sfreq).astype(np.int64)
    intervals, free_from = [], -np.inf
    for number, mark, event in marks:
        start, stop = np.subtract(limits, recording.epoch_start) if limits else (0, mark.duration)
        first = round((mark.onset + start) * recording.sfreq)
        last = first + round((stop - start) * recording.sfreq)
        low, high = 0, recording.n_samples
        if epoched:
            low, high = (round((mark.onset + t) * recording.sfreq) for t in (0, mark.duration))
        spans = _without(bad, max(first, low), min(last, high))
        onset, seconds = mark.onset + start, float(stop - start)
        if recording.epoch_onsets is not None:
            onset = recording.epoch_onsets[number] + recording.epoch_start + start
        overlaps = bool(onset < free_from - _TOLERATED_OVERLAP * seconds)
        free_from = free_from if overlaps else onset + seconds
        kept = sum(b - a for a, b in spans)
        past_end = first < low or last > high + 1
        marked = kept < min(last, high) - max(first, low) or len(spans) > 1
        intervals.append(
            Interval(number, event, float(onset), seconds, spans, past_end, marked, overlaps)
        )
    return intervals, found


def _wanted(
    recording: Recording, events: Mapping[str, str]
) -> tuple[list[tuple[int, Mark, str | None]], set[str]]:
    epoched = recording.epochs is not None
    if not events and not epoched:
        return [(0, Mark("", 0.0, recording.n_samples / recording.sfreq), None)], set()
    if not events:
        marks: list[tuple[int, Mark, str | None]]
        marks = [(k, mark, mark.name or None) for k, mark in enumerate(recording.marks)]
    else:
        marks, found = [], set[str]()
        for source in event_sources(recording):
            names = {name: matching(name, events) for name in {mark.name for mark in source}}
            if found := set(filter(None, names.values())):
                ordered = source if epoched else sorted(dict.fromkeys(source), key=_onset)
                chosen = [(k, m, e) for k, m in enumerate(ordered) if (e := names[m.name])]
                marks = [(k, mark, events[event]) for k, mark, event in chosen]
                break
    if (onsets := recording.epoch_onsets) is not None:
        marks.sort(key=lambda item: onsets[item[0]])
    return marks, found if events else set()


def _onset(mark: Mark) -> float:
    return mark.onset


def _sidecar_events(recording: Recording) -> Iterator[Sequence[Mark]]:
    if recording.path and recording.epochs is None:
        table = bids.sidecar(recording.path, "events")
        yield from bids.read_events(table) if table else ()


def _bare(name: str) -> str:
    return re.sub(r"\s+|(?<=\d)\.0+$", "", name).casefold()


def _without(bad: Any, start: int, stop: int) -> list[Span]:
    """What is left from start to stop, around the bad spans."""
    spans = []
    for first, last in bad[(bad[:, 1] > start) & (bad[:, 0] < stop)].tolist():
        spans.append((start, first))
        start = max(start, last)
    return [(a, b) for a, b in [*spans, (start, stop)] if b > a]
