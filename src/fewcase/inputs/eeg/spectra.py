"""The features of one case, from its signal read a piece at a time."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from fewcase.core.arrays import Bools, Floats, batches
from fewcase.inputs.eeg.presets import Preset

Reader = Callable[[int, int], Floats]
"""Gives the samples from start to stop, shape (channels, samples)."""
Span = tuple[int, int]

_READ_AT_ONCE = 2**20
_TRANSFORMED_AT_ONCE = 2**16  # stays in the processor's cache
_FILTER_MARGIN = 10.0
_FLAT_SECONDS = 0.125
_DEAD = 1e-5  # of the median channel's power
_TINY = 1e-30


@dataclass(frozen=True)
class CaseFeatures:
    values: Floats
    """Shape (channels, measures); NaN for a channel that is flat or missing."""
    spectrum: Floats
    """The mean over channels of log10 µV²/Hz."""
    windows: int
    gaps: int
    """Windows with no signal on any channel."""


@dataclass(frozen=True)
class Meter:
    """Measures a preset's features on signals of one sampling rate."""

    preset: Preset
    sfreq: float
    microvolts: Floats
    """What one unit of each channel is worth."""

    @cached_property
    def size(self) -> int:
        """Samples in a window."""
        return int(self.preset.window * self.sfreq + 1e-6)

    def measure(self, read: Reader, spans: Sequence[Span], most: int | None = None) -> CaseFeatures:
        """Average over the windows that fit in `spans`, or over the first `most` with signal."""
        n_lines = len(self._band_weights)
        sums = np.zeros((len(self.microvolts), n_lines + 3 * self.preset.from_paper))
        counts = np.zeros(len(sums))
        windows = gaps = 0
        for measures, sound in self._windows(read, spans):
            present = sound.any(axis=0)
            gaps += int(np.count_nonzero(~present))
            if most is not None:
                sound &= np.cumsum(present) <= most - windows
            windows += int(sound.any(axis=0).sum())
            measures[~sound] = 0
            sums += measures.sum(axis=1)
            counts += sound.sum(axis=1)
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

    def _features(self, powers: Floats, others: Floats) -> Floats:
        if self.preset.from_paper:
            return np.hstack([others[:, :2] * self.microvolts[:, None], others[:, 2:], powers])
        shares = powers / (powers.sum(axis=1, keepdims=True) + _TINY)
        return np.hstack([np.log10(powers + _TINY), shares])

    @cached_property
    def _band_weights(self) -> Floats:
        return self.preset.band_weights

    @cached_property
    def _step(self) -> int:
        return self.size if self.preset.from_paper else self.size // 2

    def _windows(self, read: Reader, spans: Sequence[Span]) -> Iterator[tuple[Floats, Bools]]:
        """Measures of shape (channels, windows, measures), and which are of a sound signal."""
        margin = round(_FILTER_MARGIN * self.sfreq) if self.preset.from_paper else 0
        at_once = max(_READ_AT_ONCE // len(self.microvolts), 8 * margin, self.size) // self._step
        for start, stop in spans:
            for first in range(start, stop - self.size + 1, at_once * self._step):
                last = min(first + (at_once - 1) * self._step + self.size, stop)
                begin = max(first - margin, start)
                signal = read(begin, min(last + margin, stop))
                wanted = slice(first - begin, last - begin)
                sound = self._sound(signal[:, wanted])
                if self.preset.from_paper:
                    measures = self._paper(self._frames(band_pass(signal, self.sfreq)[:, wanted]))
                else:
                    measures = self._welch(self._frames(signal))
                yield measures, sound

    def _frames(self, signal: Floats) -> Floats:
        return sliding_window_view(signal, self.size, axis=1)[:, :: self._step]

    def _sound(self, signal: Floats) -> Bools:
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

    @cached_property
    def _taper(self) -> Floats:
        """Scaled so that squared Fourier coefficients are a one-sided density."""
        hann = np.sin(np.pi * np.arange(self.size) / self.size) ** 2
        taper = np.ones(self.size) if self.preset.from_paper else hann
        return np.asarray(taper * np.sqrt(2 / (self.sfreq * (taper @ taper))))

    def _welch(self, frames: Floats) -> Floats:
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

    @cached_property
    def _waves(self) -> Floats:
        """For an epoch this short, a product with sines and cosines beats a padded FFT."""
        phases = 2 * np.pi * np.outer(np.arange(self.size) / self.sfreq, self.preset.frequencies)
        return np.asarray(np.hstack([np.cos(phases), np.sin(phases)]) * self._taper[:, None])

    def _paper(self, epochs: Floats) -> Floats:
        """Each epoch's periodogram, then its mean, mean absolute value and centroid frequency."""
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
