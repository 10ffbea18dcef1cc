"""What the reader of recordings keeps for the report."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from fewcase.core.arrays import Floats, Ints
from fewcase.inputs.eeg.presets import Preset


@dataclass(frozen=True)
class Recorded:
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
