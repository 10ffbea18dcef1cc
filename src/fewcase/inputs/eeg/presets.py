"""The named sets of features."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from fewcase.core.arrays import Floats
from fewcase.core.errors import InputError
from fewcase.core.stored import Stored
from fewcase.core.wording import listed

SHORTEST_WINDOW = 0.25
_SLOWEST_RATE = 64.0


@dataclass(frozen=True)
class Band(Stored):
    """From `low` up to, but without, `high`, in hertz."""

    name: str
    low: float
    high: float


@dataclass(frozen=True)
class Preset(Stored):
    name: str
    window: float
    """In seconds."""
    bands: Sequence[Band]

    @property
    def from_paper(self) -> bool:
        return self.name == "salazar"

    @property
    def resolution(self) -> float:
        """Hertz between the lines of a spectrum. Short windows are padded to give 0.5."""
        return 1 / max(self.window, 2.0)

    @property
    def lines(self) -> slice:
        """The Fourier coefficients that the bands cover; the same at every sampling rate."""
        edges = np.array([self.bands[0].low, self.bands[-1].high]) / self.resolution
        return slice(*np.ceil(edges - 1e-9).astype(int).tolist())

    @property
    def frequencies(self) -> Floats:
        return np.arange(self.lines.start, self.lines.stop) * self.resolution

    @property
    def measures(self) -> list[str]:
        """What is measured on each channel."""
        powers = [band.name for band in self.bands]
        if self.from_paper:
            return ["mean", "mean_abs", "centroid", *powers]
        return [f"{name}_{kind}" for kind in ("log", "relative") for name in powers]

    def feature_names(self, channels: Sequence[str]) -> list[str]:
        return [f"{channel}_{measure}" for channel in channels for measure in self.measures]

    @property
    def band_weights(self) -> Floats:
        """Shape (frequencies, bands): what integrates a spectrum over each band."""
        at = self.frequencies + 1e-9
        inside = np.array([(band.low <= at) & (at < band.high) for band in self.bands])
        return np.asarray(inside.T * self.resolution)

    def check_rate(self, sfreq: float, name: str) -> None:
        needed = max(_SLOWEST_RATE, 2 * self.bands[-1].high)
        if not sfreq >= needed:
            raise InputError(
                f"{name} is sampled at {sfreq:g} Hz, and these features need {needed:g} Hz or "
                "more. Give the recording at its original rate."
            )


_MIDDLE = (Band("theta", 4, 8), Band("alpha", 8, 13), Band("beta", 13, 30))
PRESETS = {
    # Gamma stops well short of mains hum, and of the anti-aliasing filter at 100 Hz.
    "standard": Preset("standard", 2.0, (Band("delta", 1, 4), *_MIDDLE, Band("gamma", 30, 40))),
    "salazar": Preset("salazar", 0.25, (Band("delta", 0.5, 4), *_MIDDLE)),
}


def choose_preset(name: str, window: float | None, seconds: float, ceiling: float) -> Preset:
    """Fit a preset to cases that last `seconds` and hold frequencies up to `ceiling`."""
    if name not in PRESETS:
        raise InputError(f"There is no preset {name!r}. Choose {listed(PRESETS)}.")
    preset = PRESETS[name]
    if window is None:
        fitting = np.floor(seconds / SHORTEST_WINDOW + 1e-6) * SHORTEST_WINDOW
        window = float(np.clip(fitting, SHORTEST_WINDOW, preset.window))
    if not SHORTEST_WINDOW <= window <= 60:
        raise InputError(f"--window must be from {SHORTEST_WINDOW} to 60 seconds, not {window:g}.")
    # A window must hold a whole cycle of a band's slowest wave.
    bands = [
        band
        for band in preset.bands
        if preset.from_paper or (band.low * window >= 1 and band.high <= max(ceiling, 30))
    ]
    return replace(preset, window=float(window), bands=tuple(bands))
