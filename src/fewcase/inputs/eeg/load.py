"""From recordings to checked `Cases`, or to a table of their features."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from fewcase.core.arrays import Bools, Floats, Ints
from fewcase.core.cases import Cases
from fewcase.core.errors import InputError
from fewcase.core.keywords import takes
from fewcase.core.options import EEGOptions, FeatureOptions, FitOptions, TableOptions
from fewcase.core.wording import listed
from fewcase.inputs.eeg.extraction import EEGExtraction
from fewcase.inputs.eeg.grouping import group
from fewcase.inputs.eeg.measuring import Measurements, measure, offered_channels
from fewcase.inputs.eeg.presets import Preset, choose_preset
from fewcase.inputs.eeg.recording import Recording
from fewcase.inputs.eeg.screening import (
    FaultLog,
    check_classes,
    choose_channels,
    common_length,
    differs,
    has_signal,
    lengths_differ,
    name_unused,
)
from fewcase.inputs.eeg.sources import RecordingList, list_recordings
from fewcase.inputs.eeg.trials import Trials, find_trials, parse_events, parse_interval
from fewcase.inputs.given import check_file_options
from fewcase.inputs.roles.decide import with_roles


@dataclass(frozen=True)
class EEGOrigin:
    """What the reader of recordings keeps for the report."""

    preset: Preset
    channels: Sequence[str]
    positions: Floats
    """The files' own, shape (channels, 3); NaN or zero where they give none."""
    spectra: Floats
    """Each case's mean over channels of log10 µV²/Hz."""
    recording_of: Ints
    within_recordings: bool
    subjects_assumed: bool
    """Whether several recordings were taken for one person's, with nothing to say so."""
    minutes: float
    """The length of the recordings used, with the pauses between trials."""
    rates: Sequence[float]
    faults: Mapping[str, Mapping[str, int]]
    unused: Mapping[str, str]


@dataclass
class _Screened:
    """The cases that are still in, and the count of those that are not."""

    trials: Trials
    measured: Measurements
    tally: FaultLog

    def count(self, code: str, flags: Any) -> None:
        self.tally.count(code, flags, self.trials.classes)

    def leave_out(self, code: str, flags: Bools) -> None:
        self.count(code, flags)
        self.trials, self.measured = self.trials.keep(~flags), self.measured.keep(~flags)


def read_cases(source: Any, options: FitOptions) -> Cases:
    """The reader of recordings, or of a table that names them."""
    cases = eeg_cases(source, options, options)
    rows, _ = with_roles(cases.rows, options.confounds, cases.view.extraction.column)
    return replace(cases, rows=rows)


def eeg_cases(source: Any, table: TableOptions, options: EEGOptions, study: bool = True) -> Cases:
    """Unless they are for a `study`, cases need no labels, and copies and overlaps stay in."""
    events, limits = parse_events(options.events), parse_interval(options.interval)
    listing = list_recordings(source, table, options)
    recordings = listing.recordings
    offered = find_trials(listing, events, limits, every_event=True)
    if study and offered.rows.labels is None:
        raise InputError(
            "Say what the classes are: --events T1=left,T2=right for annotated intervals, or a "
            "table of recordings with --eeg and --label."
        )
    used = [recordings[k] for k in np.unique(offered.recording_of)]
    channels = offered_channels(used, options.channels)
    preset = fitting_preset(offered, used, options)

    state = _Screened(offered, measure(offered, recordings, channels, preset), FaultLog())
    _screen_cases(state, study)
    most = _equalise(state, listing, channels, preset, options.equal_length)
    unused = name_unused(listing, offered, state.trials, state.tally)
    check_classes(offered, state.trials, list(unused))
    trials, measured, tally = state.trials, state.measured, state.tally
    used = [recordings[k] for k in np.unique(trials.recording_of)]
    chosen = choose_channels(measured, trials.classes)
    _note_channels(state, channels, chosen, [] if options.channels else used)
    channels = [name for name, kept in zip(channels, chosen, strict=True) if kept]
    measured = replace(measured, values=measured.values[:, chosen])
    _note_rates(trials, recordings, tally)

    rows, assumed_one = group(trials, recordings, tally) if study else (trials.rows, False)
    names = None if options.channel_names is None else list(options.channel_names)
    incomplete = not measured.usable.all()
    extraction = EEGExtraction(
        channels, preset, listing.column, events, limits, most, incomplete, options.sfreq, names
    )
    origin = EEGOrigin(
        preset,
        channels,
        np.array([_position(used[0], name) for name in channels]),
        measured.spectra,
        trials.recording_of,
        trials.within_recordings,
        len(used) > 1 and assumed_one,
        sum(map(_seconds, used)) / 60,
        sorted({recording.sfreq for recording in used}),
        tally.faults,
        unused,
    )
    rows = rows.noting(*tally.all_findings())
    return Cases(rows, {"recordings": replace(extraction.features(measured), origin=origin)})


def fitting_preset(trials: Trials, recordings: Sequence[Recording], options: EEGOptions) -> Preset:
    """One window for all, short enough for three quarters of the cases of every class."""
    seconds = pd.Series([interval.seconds for interval in trials.intervals])
    usual = seconds.groupby(trials.classes).quantile(0.25, interpolation="higher").min()
    if options.window is not None and options.window > usual + 1e-6:
        raise InputError(f"--window is longer than many of the cases, which last {usual:g} s.")
    ceiling = min(recording.ceiling for recording in recordings)
    return choose_preset(options.preset, options.window, usual, ceiling)


def _screen_cases(state: _Screened, study: bool) -> None:
    intervals = state.trials.intervals
    state.count("eeg-past-end", [interval.past_end for interval in intervals])
    state.count("eeg-bad-span", [interval.marked_bad for interval in intervals])
    state.count("eeg-gap", state.measured.gaps > 0)
    if study:
        state.leave_out("eeg-overlap", np.array([interval.overlaps for interval in intervals]))
    state.leave_out("eeg-no-signal", ~has_signal(state.measured, state.trials.classes))
    if study:
        copies = pd.Series([case.tobytes() for case in state.measured.values]).duplicated()
        state.leave_out("eeg-duplicate", copies.to_numpy(bool))


def _equalise(
    state: _Screened,
    listing: RecordingList,
    channels: Sequence[str],
    preset: Preset,
    asked: bool | None,
) -> int | None:
    """Measure again on as many windows from every case, if need be, and give that number."""
    windows = state.measured.windows
    if not len(windows) or not (asked or lengths_differ(windows, state.trials.classes)):
        return None
    cause = "" if asked else "The classes differ in length, which a model can learn. "
    if asked is False or (asked is None and not preset.meter.equalises_lengths):
        advice = "Rule that out with --equal-length or --interval."
        state.tally.note("eeg-unequal-length", cause + advice)
        return None
    most, enough = common_length(windows)
    state.leave_out("eeg-no-signal", ~enough)
    shortened = measure(state.trials, listing.recordings, channels, preset, most)
    state.measured = replace(shortened, gaps=state.measured.gaps)
    seconds = preset.window * (1 + (most - 1) * preset.meter.hop)
    message = f"{cause}Only the first {seconds:g} usable seconds of each case were used."
    state.tally.note("eeg-equal-length", message)
    return most


def _note_channels(
    state: _Screened, channels: Sequence[str], chosen: Bools, recordings: Sequence[Recording]
) -> None:
    measured, names = state.measured, np.array(channels, dtype=object)
    shared = measured.present.all(axis=0)
    state.count("eeg-flat-channel", (measured.present & ~measured.usable).any(axis=1))
    others = {c.name: None for r in recordings for c in r.channels.values() if not c.is_eeg}
    filled = chosen & ~measured.usable.all(axis=0)
    for code, what, which in (
        ("eeg-not-eeg", "Not used as EEG", [name for name in others if name not in channels]),
        ("eeg-channel-absent", "Left out as absent from some recordings", names[~shared]),
        ("eeg-channel-dropped", "Left out as flat or bad in some cases", names[shared & ~chosen]),
        ("eeg-channel-filled", "Filled in from the training cases where flat", names[filled]),
    ):
        if len(which):
            state.tally.note(code, f"{what}: {listed(which)}.")


def _note_rates(trials: Trials, recordings: Sequence[Recording], tally: FaultLog) -> None:
    rates = np.array([recording.sfreq for recording in recordings])[trials.recording_of]
    if differs(rates, trials.classes):
        tally.note(
            "eeg-rate-goes-with-class",
            "The classes were recorded at different sampling rates. The features allow for that, "
            "but if the equipment differed too, the model may have learned the equipment.",
        )


def _position(recording: Recording, name: str) -> Any:
    channel = recording.find(name)
    return np.full(3, np.nan) if channel is None or channel.position is None else channel.position


def _seconds(recording: Recording) -> float:
    """Epochs took as long to record as the time that they span."""
    if (onsets := recording.epoch_onsets) is not None:
        return float(np.ptp(onsets)) + recording.marks[0].duration
    return recording.n_samples / recording.sfreq


@takes(FeatureOptions)
def eeg_features(source: Any, options: FeatureOptions) -> pd.DataFrame:
    """Measure the spectral features of EEG recordings, without studying them.

    Parameters
    ----------
    source : path, frame, recordings or array
        As for `study`. No label is needed.
    {options}

    Returns
    -------
    DataFrame
        One row per case: the columns that describe it, then its features. `attrs["findings"]`
        lists what was left out, and `attrs["features"]` names the columns of features.

    Examples
    --------
    >>> import fewcase, numpy as np
    >>> volts = np.random.default_rng(0).normal(0, 1e-5, (6, 2, 256))
    >>> table = fewcase.eeg_features(volts, sfreq=128, channel_names=["O1", "O2"])
    >>> table.attrs["features"][:2]
    ['O1_delta_log', 'O1_theta_log']
    """
    return as_table(measured_cases(source, options))


def measured_cases(source: Any, options: FeatureOptions) -> Cases:
    check_file_options(source, options)
    return eeg_cases(source, options, options, study=False)


def as_table(cases: Cases) -> pd.DataFrame:
    rows, names = cases.rows, list(cases.view.names)
    about = rows.table.drop(columns=names, errors="ignore").reset_index(drop=True)
    if rows.labels is not None:
        about[rows.reserved[0]] = rows.labels  # as --classes merged them
    table = pd.concat([about, pd.DataFrame(cases.view.values, columns=names)], axis=1)
    table.attrs = {"findings": list(rows.findings), "features": names}
    return table
