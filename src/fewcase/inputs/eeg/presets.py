"""The named sets of spectral features, and how each is measured on one case's signal."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from fewcase.core.arrays import Bools, Floats, batches
from fewcase.core.errors import InputError
from fewcase.core.stored import Stored
from fewcase.core.wording import listed
from fewcase.inputs.eeg.recording import Reader, Span

SHORTEST_WINDOW = 0.25
_SLOWEST_RATE = 64.0
_READ_AT_ONCE = 2**20
_TRANSFORMED_AT_ONCE = 2**16  # stays in the processor's cache
_FLAT_SECONDS = 0.125
_DEAD = 1e-5  # of the median channel's power
_TINY = 1e-30


@dataclass(frozen=True)
class Band(Stored):
    """From `low` up to, but without, `high`, in hertz."""

    name: str
    low: float
    high: float


@dataclass(frozen=True)
class Preset(Stored):
    """A named set of spectral features, with the window and bands that suit one study."""

    name: str
    window: float
    """In seconds."""
    bands: Sequence[Band]

    @property
    def meter(self) -> type["Meter"]:
        """What estimates the spectrum and turns it into features."""
        return _METERS[self.name]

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
        per_band = [band.name + suffix for suffix in self.meter.suffixes for band in self.bands]
        return [*self.meter.statistics, *per_band]

    def feature_names(self, channels: Sequence[str]) -> list[str]:
        return [f"{channel}_{measure}" for channel in channels for measure in self.measures]

    def check_rate(self, sfreq: float, name: str) -> None:
        needed = max(_SLOWEST_RATE, 2 * self.bands[-1].high)
        if not sfreq >= needed:
            raise InputError(
                f"{name} is sampled at {sfreq:g} Hz, and these features need {needed:g} Hz or "
                "more. Give the recording at its original rate."
            )


def choose_preset(name: str, window: float | None, seconds: float, ceiling: float) -> Preset:
    """Fit a preset to cases that last `seconds` and hold frequencies up to `ceiling`."""
    if name not in _METERS:
        raise InputError(f"There is no preset {name!r}. Choose {listed(_METERS)}.")
    meter = _METERS[name]
    if window is None:
        fitting = np.floor(seconds / SHORTEST_WINDOW + 1e-6) * SHORTEST_WINDOW
        window = float(np.clip(fitting, SHORTEST_WINDOW, meter.longest_window))
    if not SHORTEST_WINDOW <= window <= 60:
        raise InputError(f"--window must be from {SHORTEST_WINDOW} to 60 seconds, not {window:g}.")
    return Preset(name, float(window), meter.bands(window, ceiling))


@dataclass(frozen=True)
class CaseFeatures:
    values: Floats
    """Shape (channels, measures); NaN for a channel that is flat or missing."""
    spectrum: Floats
    """The mean over channels of log10 µV²/Hz."""
    windows: int
    gaps: int
    """Windows with no signal on any channel."""


class Meter(ABC):
    """Measures a preset's features on signals of one sampling rate, a piece at a time.

    `microvolts` is what one unit of each channel is worth. Each preset is a subclass.
    """

    description: ClassVar[str]
    """A sentence for a paper's methods, with places for `channels`, `bands` and `window`."""
    longest_window: ClassVar[float]
    """By default, in seconds."""
    hop: ClassVar[float]
    """From one window's start to the next, in windows."""
    margin: ClassVar[float] = 0.0
    """Seconds that a filter needs on each side of a piece."""
    statistics: ClassVar[Sequence[str]] = ()
    """What is measured in each window besides its spectrum."""
    suffixes: ClassVar[Sequence[str]] = ("",)
    """Of the names of each band's features."""
    equalises_lengths: ClassVar[bool] = True
    """Whether cases are cut to one length by default, where the classes differ in length."""

    def __init__(self, preset: Preset, sfreq: float, microvolts: Floats) -> None:
        self.preset, self.sfreq, self.microvolts = preset, sfreq, microvolts
        self.size = int(preset.window * sfreq + 1e-6)
        self._step = int(self.size * self.hop)
        at = preset.frequencies + 1e-9
        inside = np.array([(band.low <= at) & (at < band.high) for band in preset.bands])
        self._band_weights = inside.T * preset.resolution

    @staticmethod
    @abstractmethod
    def bands(window: float, ceiling: float) -> tuple[Band, ...]:
        """For windows of so many seconds, and signals that hold frequencies up to `ceiling`."""

    @classmethod
    @abstractmethod
    def log_powers(cls, features: Floats) -> Floats:
        """Each band's log10 power, from one channel's features along the last axis."""

    @abstractmethod
    def _in_windows(self, signal: Floats, wanted: slice) -> Floats:
        """For each channel and window of the `wanted` samples: the spectrum, then `statistics`."""

    @abstractmethod
    def _features(self, powers: Floats, statistics: Floats) -> Floats:
        """From the means over windows."""

    def measure(self, read: Reader, spans: Sequence[Span], most: int | None = None) -> CaseFeatures:
        """Average over the windows that fit in `spans`, or over the first `most` with signal."""
        n_lines = len(self._band_weights)
        sums = np.zeros((len(self.microvolts), n_lines + len(self.statistics)))
        counts = np.zeros(len(sums))
        windows = gaps = 0
        for measures, valid in self._windows(read, spans):
            present = valid.any(axis=0)
            gaps += int(np.count_nonzero(~present))
            if most is not None:
                valid &= np.cumsum(present) <= most - windows
            windows += int(valid.any(axis=0).sum())
            measures[~valid] = 0
            sums += measures.sum(axis=1)
            counts += valid.sum(axis=1)
            if windows == most:
                break
        means = sums / np.maximum(counts, 1)[:, None]
        density = means[:, :n_lines] * self.microvolts[:, None] ** 2
        total = density.sum(axis=1)
        usable = (counts > 0) & (2 * counts >= windows)
        spectrum = np.full(n_lines, np.nan)
        if usable.any():
            usable &= total > _DEAD * np.median(total[usable])
        if usable.any():
            spectrum = np.log10(density[usable] + _TINY).mean(axis=0)
        values = self._features(density @ self._band_weights, means[:, n_lines:])
        values[~usable] = np.nan
        return CaseFeatures(values, spectrum, windows, gaps)

    def _windows(self, read: Reader, spans: Sequence[Span]) -> Iterator[tuple[Floats, Bools]]:
        """Measures of shape (channels, windows, measures), and which are of a valid signal."""
        margin = round(self.margin * self.sfreq)
        at_once = max(_READ_AT_ONCE // len(self.microvolts), 8 * margin, self.size) // self._step
        for start, stop in spans:
            for first in range(start, stop - self.size + 1, at_once * self._step):
                last = min(first + (at_once - 1) * self._step + self.size, stop)
                begin = max(first - margin, start)
                signal = read(begin, min(last + margin, stop))
                wanted = slice(first - begin, last - begin)
                yield self._in_windows(signal, wanted), self._valid(signal[:, wanted])

    def _frames(self, signal: Floats) -> Floats:
        return sliding_window_view(signal, self.size, axis=1)[:, :: self._step]

    def _valid(self, signal: Floats) -> Bools:
        """For each channel and window: no sample is missing, and no stretch is flat."""
        block = max(round(_FLAT_SECONDS * self.sfreq), 12)
        whole = signal.shape[1] // block * block
        blocks = signal[:, :whole].reshape(len(signal), -1, block)
        # Comparing three samples rules out nearly every block at little cost.
        flat = (blocks[..., 0] == blocks[..., -1]) & (blocks[..., 0] == blocks[..., block // 2])
        suspects = blocks[flat]
        flat[flat] = (suspects == suspects[:, :1]).all(axis=1)
        with np.errstate(invalid="ignore"):
            finite = np.isfinite(signal.sum())
        if finite and not flat.any():
            return np.ones((len(signal), (signal.shape[1] - self.size) // self._step + 1), bool)
        faulty = ~np.isfinite(signal)
        faulty[:, :whole] |= np.repeat(flat, block, axis=1)
        return np.asarray(~self._frames(faulty).any(axis=2))

    def _scaled(self, taper: Floats) -> Floats:
        """So that squared Fourier coefficients are a one-sided density."""
        return np.asarray(taper * np.sqrt(2 / (self.sfreq * (taper @ taper))))


_MIDDLE = (Band("theta", 4, 8), Band("alpha", 8, 13), Band("beta", 13, 30))


class WelchMeter(Meter):
    """Log and relative band powers, by Welch's method."""

    description = (
        "On each of {channels}, log and relative power in the bands {bands} were estimated by "
        "Welch's method, with Hann windows of {window:g} s that overlapped by half."
    )
    longest_window, hop, suffixes = 2.0, 0.5, ("_log", "_relative")

    @staticmethod
    def bands(window: float, ceiling: float) -> tuple[Band, ...]:
        # Gamma stops well short of mains hum, and of the anti-aliasing filter at 100 Hz.
        every = (Band("delta", 1, 4), *_MIDDLE, Band("gamma", 30, 40))
        # A window must hold a whole cycle of a band's slowest wave.
        return tuple(b for b in every if b.low * window >= 1 and b.high <= max(ceiling, 30))

    @classmethod
    def log_powers(cls, features: Floats) -> Floats:
        return features[..., : features.shape[-1] // 2]

    def _features(self, powers: Floats, statistics: Floats) -> Floats:
        shares = powers / (powers.sum(axis=1, keepdims=True) + _TINY)
        return np.hstack([np.log10(powers + _TINY), shares])

    @cached_property
    def _taper(self) -> Floats:
        return self._scaled(np.sin(np.pi * np.arange(self.size) / self.size) ** 2)

    def _in_windows(self, signal: Floats, wanted: slice) -> Floats:
        frames = self._frames(signal[:, wanted])
        padded = max(round(self.sfreq / self.preset.resolution), self.size)
        lines = self.preset.lines
        density = np.empty((*frames.shape[:2], lines.stop - lines.start))
        with np.errstate(invalid="ignore"):
            for channels in batches(len(frames), _TRANSFORMED_AT_ONCE // frames[0].size):
                some = frames[channels]
                # Without padding, a Hann window keeps the mean out of every line from the second.
                if padded > self.size:
                    some = some - some.mean(axis=2, keepdims=True)
                spectra = fft.rfft(some * self._taper, padded)[..., lines]
                density[channels] = spectra.real**2 + spectra.imag**2
        return density


class SalazarMeter(Meter):
    """The seven features of Salazar et al. (2023), averaged over short epochs."""

    description = (
        "On each of {channels}, filtered to 0.5–30 Hz, the mean, mean absolute value, centroid "
        "frequency and power in the bands {bands} were averaged over epochs of {window:g} s."
    )
    longest_window, hop, margin = 0.25, 1.0, 10.0
    statistics = ("mean", "mean_abs", "centroid")
    equalises_lengths = False  # the paper averages all of a recording

    @staticmethod
    def bands(window: float, ceiling: float) -> tuple[Band, ...]:
        return (Band("delta", 0.5, 4), *_MIDDLE)

    @classmethod
    def log_powers(cls, features: Floats) -> Floats:
        return np.asarray(np.log10(features[..., len(cls.statistics) :] + _TINY))

    def _features(self, powers: Floats, statistics: Floats) -> Floats:
        return np.hstack([statistics[:, :2] * self.microvolts[:, None], statistics[:, 2:], powers])

    @cached_property
    def _waves(self) -> Floats:
        """For an epoch this short, a product with sines and cosines beats a padded FFT."""
        phases = 2 * np.pi * np.outer(np.arange(self.size) / self.sfreq, self.preset.frequencies)
        taper = self._scaled(np.ones(self.size))
        return np.asarray(np.hstack([np.cos(phases), np.sin(phases)]) * taper[:, None])

    def _in_windows(self, signal: Floats, wanted: slice) -> Floats:
        epochs = self._frames(band_pass(signal, self.sfreq)[:, wanted])
        frequencies = self.preset.frequencies
        n = len(frequencies)
        measures = np.empty((*epochs.shape[:2], n + 3))
        for channel, out in zip(epochs, measures, strict=True):
            squares = (channel @ self._waves) ** 2
            density = np.add(squares[:, :n], squares[:, n:], out=out[:, :n])
            out[:, n] = channel.mean(axis=1)
            out[:, n + 1] = np.abs(channel).mean(axis=1)
            out[:, n + 2] = density @ frequencies / np.maximum(density.sum(axis=1), 1e-300)
        return measures


_METERS: dict[str, type[Meter]] = {"standard": WelchMeter, "salazar": SalazarMeter}


def band_pass(signal: Floats, sfreq: float) -> Floats:
    """Keep 0.5 to 30 Hz with no delay, falling to nothing at 0 and 37.5 Hz.

    The cosine transform mirrors the signal at its ends, and gives one response at every rate.
    """
    finite = np.isfinite(signal)
    if not finite.all():
        known = np.where(finite, signal, 0)
        level = known.sum(axis=1) / np.maximum(finite.sum(axis=1), 1)
        signal = np.where(finite, signal, level[:, None])
    n = signal.shape[1]
    padded = fft.next_fast_len(n, real=True)
    ramp = np.interp(np.arange(padded) * sfreq / (2 * padded), [0, 0.5, 30, 37.5], [0, 1, 1, 0])
    coefficients = fft.dct(np.pad(signal, [(0, 0), (0, padded - n)], "symmetric"), overwrite_x=True)
    coefficients *= np.sin(np.pi / 2 * ramp) ** 2
    return np.asarray(fft.idct(coefficients, overwrite_x=True)[:, :n])
