"""The EEG part of a report."""

from functools import partial

import numpy as np

from fewcase.analyses.eeg import EEG, Needed
from fewcase.report.eeg_figures import draw_scalp_maps, draw_spectra
from fewcase.report.numbers import percent
from fewcase.report.section import Chart, Section, Table
from fewcase.wording import counted

_FEWEST_FOR_A_MAP = 4
_MNE = (
    "Gramfort A. et al. (2013). MEG and EEG data analysis with MNE-Python. Front. Neurosci. 7, 267."
)


def sections(result: EEG) -> list[Section]:
    return [_recordings(result), _recording_time(result)]


def _recordings(result: EEG) -> Section:
    rates = " and ".join(f"{rate:g}" for rate in result.sampling_rates)
    summary = (
        f"{counted(result.recordings, 'recording')}, {_time(result.minutes)} in all, with "
        f"{counted(len(result.channels), 'channel')} at {rates} Hz."
    )
    caption = "Each class's median over cases, with the middle half shaded; channels are averaged."
    figures = [Chart("eeg-spectra", caption, partial(draw_spectra, result))]
    details = [f"Channels: {', '.join(result.channels)}."]
    if np.isfinite(result.positions[:, 0]).sum() >= _FEWEST_FOR_A_MAP:
        caption = (
            "Each band's difference in log power, in standard deviations, seen from above with the "
            "nose up. It describes these cases and is not a test: noise draws patterns too."
        )
        figures.append(Chart("eeg-scalp", caption, partial(draw_scalp_maps, result), (9.0, 2.5)))
    else:
        details.append(f"A scalp map needs {_FEWEST_FOR_A_MAP} channels with known positions.")
    return Section(
        "The recordings",
        [summary, _applies_to(result)],
        figures=figures,
        details=details,
        methods=_methods(result),
        citations=[_MNE],
    )


def _applies_to(result: EEG) -> str:
    counts = f"The interval counts {result.unit}s."
    if result.subjects is None:
        return (
            f"Each {result.unit} was taken to be independent. If some share a person, name the "
            "people with --subject, or the score may be too high."
        )
    if result.subjects_assumed:
        return (
            "The recordings were taken to be one person's, so the result applies to new runs of "
            f"that person, not to other people. {counts} If they are several people's, list them "
            "in a table with --subject."
        )
    if result.subjects == 1:
        new = "new runs of" if result.held_out == "run" else "more trials in this session of"
        return f"The result applies to {new} this one subject, not to other people. {counts}"
    if result.subjects == 2:
        return f"The result applies to these two subjects, not to other people. {counts}"
    if result.held_out == "subject":
        return f"The result applies to new subjects like these {result.subjects}. {counts}"
    return f"The result applies to a new {result.held_out} like those held out. {counts}"


def _recording_time(result: EEG) -> Section:
    unit, last = result.unit, result.steps[-1]
    rows = [
        (f"{step.more:,}", _time(step.minutes), percent(step.balanced_accuracy))
        for step in result.steps
    ]
    pace = (
        f"At {_time(last.minutes / last.more)} of recording for each {unit}, as so far, and with "
        "the classes in the same proportions:"
    )
    return Section(
        "How much more recording?",
        [_needed(result.needed, unit)] if result.needed else [],
        [Table((f"More {unit}s", "More recording", "Balanced accuracy (95%)"), rows, pace)],
    )


def _needed(needed: Needed, unit: str) -> str:
    goal = f"{100 * needed.balanced_accuracy:.4g}%"
    goal = f"Reaching {goal}" if needed.probability >= 0.95 else f"If {goal} can be reached, that"
    (fewest, most), (shortest, longest) = needed.more_range, needed.minutes_range
    upper = "no upper limit" if longest is None else f"{most:,} ({_time(longest)})"
    spread = f"The 95% range is {fewest or 0:,} ({_time(shortest or 0)}) to {upper}."
    if not needed.more:
        return f"{goal} probably takes no more {unit}s. {spread}"
    return (
        f"{goal} takes about {counted(needed.more, f'more {unit}')}, or "
        f"{_time(needed.minutes)} of recording. {spread}"
    )


def _methods(result: EEG) -> str:
    preset = result.preset
    bands = ", ".join(f"{band.name} ({band.low:g}–{band.high:g} Hz)" for band in preset.bands)
    channels = counted(len(result.channels), "EEG channel")
    if preset.from_paper:
        return (
            f"On each of {channels}, filtered to 0.5–30 Hz, the mean, mean absolute value, "
            f"centroid frequency and power in the bands {bands} were averaged over epochs of "
            f"{preset.window:g} s."
        )
    return (
        f"On each of {channels}, log and relative power in the bands {bands} were estimated by "
        f"Welch's method, with Hann windows of {preset.window:g} s that overlapped by half."
    )


def _time(minutes: float) -> str:
    if 0 < minutes < 1.5:
        return f"{60 * minutes:.2g} seconds"
    return f"{minutes:.1f} minutes" if 0 < minutes < 10 else f"{minutes:,.0f} minutes"
