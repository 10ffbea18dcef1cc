"""The EEG part of a report."""

from functools import partial
from itertools import cycle
from typing import TYPE_CHECKING, Any

import numpy as np

from fewcase.analyses.eeg import EEG, Needed
from fewcase.core.arrays import Floats
from fewcase.core.wording import counted
from fewcase.report.figures import COLOURS, GREY, entitle, finish, legend, short
from fewcase.report.formatting import percent
from fewcase.report.section import Chart, Section, Table

if TYPE_CHECKING:
    from matplotlib.axes import Axes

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
    if result.subjects is None:
        return (
            f"Each {result.unit} was taken to be independent. If some share a person, name the "
            "people with --subject, or the score may be too high."
        )
    if result.subjects_assumed:
        return (
            "The recordings were taken to be one person's, so the result applies to new runs of "
            "that person, not to other people. If they are several people's, list them "
            "in a table with --subject."
        )
    if result.subjects == 1:
        new = "new runs of" if result.new_runs else "more trials in this session of"
        return f"The result applies to {new} this one subject, not to other people."
    if result.subjects == 2:
        return "The result applies to these two subjects, not to other people."
    if result.new_subjects:
        return f"The result applies to new subjects like these {result.subjects}."
    return f"The result applies to a new {result.held_out} like those held out."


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
    return preset.meter.description.format(channels=channels, bands=bands, window=preset.window)


def _time(minutes: float) -> str:
    if 0 < minutes < 1.5:
        return f"{60 * minutes:.2g} seconds"
    return f"{minutes:.1f} minutes" if 0 < minutes < 10 else f"{minutes:,.0f} minutes"


_PIXELS = 96
_REACH = 0.5  # of the head's radius: farther from every electrode, nothing is drawn


def draw_spectra(result: EEG, ax: "Axes") -> None:
    at = result.frequencies
    for (name, spectrum), colour in zip(result.spectra.items(), cycle(COLOURS)):
        ax.fill_between(at, spectrum.low, spectrum.high, color=colour, alpha=0.18, linewidth=0)
        ax.semilogy(at, spectrum.median, color=colour, label=f" {short(name)}")
    for band in result.preset.bands:
        ax.axvline(band.high, color=GREY, linewidth=0.5, linestyle=":")
        middle = (band.low + band.high) / 2
        place = ax.get_xaxis_transform()
        ax.text(middle, 0.02, band.name, transform=place, ha="center", size=8, rotation=90)
    ax.yaxis.set_major_formatter("{x:g}")
    narrow = np.ptp(np.log10(ax.get_ylim())) < 1
    ax.yaxis.set_minor_formatter("{x:g}" if narrow else "")
    ax.set_xlim(0, result.preset.bands[-1].high)
    legend(ax, loc="upper right")
    finish(ax, "Spectrum of each class", "Frequency (Hz)", "Power (µV²/Hz)")


def draw_scalp_maps(result: EEG, ax: "Axes") -> None:
    known = np.isfinite(result.positions[:, 0])
    names = [short(name) for name in result.spectra]
    # A fixed least range keeps small differences pale.
    top = max(1.0, *(np.nanmax(np.abs(sizes[known])) for sizes in result.separation.values()))
    scale: dict[str, Any] = {"cmap": "Reds", "vmin": 0, "vmax": top}
    title = "Largest difference between two classes"
    if len(names) == 2:
        scale = {"cmap": "RdBu_r", "vmin": -top, "vmax": top}
        title = f"Red: more power in '{names[1]}'. Blue: more in '{names[0]}'."
    width = 0.92 / len(result.separation)
    for k, band in enumerate(result.preset.bands):
        head = ax.inset_axes((k * width, 0, width, 0.86))
        image = _head(head, result.positions[known], result.separation[band.name][known], scale)
        head.set_title(f"{band.name}, {band.low:g}–{band.high:g} Hz", size=9)
    ax.figure.colorbar(image, cax=ax.inset_axes((0.93, 0.05, 0.012, 0.8)), label="Cohen's d")
    entitle(ax, title)
    ax.set_axis_off()


def _head(ax: "Axes", places: Floats, values: Floats, scale: dict[str, Any]) -> Any:
    from matplotlib.patches import Circle
    from scipy.interpolate import RBFInterpolator
    from scipy.spatial.distance import cdist

    edge = max(1.0, 1.03 * np.hypot(*places.T).max())
    steps = np.linspace(-edge, edge, _PIXELS)
    grid = np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2)
    surface = RBFInterpolator(places, np.nan_to_num(values), kernel="linear", smoothing=1e-3)(grid)
    surface[cdist(grid, places).min(axis=1) > _REACH] = np.nan
    extent = (-edge, edge, -edge, edge)
    image = ax.imshow(surface.reshape(_PIXELS, -1), origin="lower", extent=extent, **scale)
    image.set_clip_path(Circle((0, 0), edge, transform=ax.transData))
    ax.add_patch(Circle((0, 0), 1, fill=False, linewidth=0.8))
    ax.plot([-0.12, 0, 0.12], [0.99, 1.13, 0.99], color="black", linewidth=0.8)
    ax.plot(*places.T, ".", color="black", markersize=1.5)
    ax.set(xlim=(-edge - 0.15, edge + 0.15), ylim=(-edge - 0.15, edge + 0.15))
    ax.set_axis_off()
    return image
