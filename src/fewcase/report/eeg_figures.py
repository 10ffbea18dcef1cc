"""Spectra and scalp maps."""

from itertools import cycle
from typing import TYPE_CHECKING, Any

import numpy as np

from fewcase.analyses.eeg import EEG
from fewcase.arrays import Floats
from fewcase.report.figures import COLOURS, GREY, entitle, finish, legend, short

if TYPE_CHECKING:
    from matplotlib.axes import Axes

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
