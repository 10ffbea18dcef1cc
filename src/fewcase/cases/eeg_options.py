"""What a user says about recordings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

RECORDING_ENDINGS = (".edf", ".bdf", ".vhdr", ".fif", ".fif.gz", ".set")


@dataclass(frozen=True)
class EEGOptions:
    eeg: str | None = None
    """The column of recordings."""
    events: str | Sequence[str] | Mapping[Any, str] | None = None
    """As in "T1=left,T2=right"."""
    interval: str | Sequence[float] | None = None
    """Start and end, in seconds from each event, or from the start of each recording."""
    channels: str | Sequence[str] | None = None
    preset: str = "standard"
    window: float | None = None
    equal_length: bool | None = None
    """Use as much signal from every case. None: where the amount would give the class away."""
    sfreq: float | None = None
    channel_names: Sequence[str] | None = None
    """With `sfreq`, describes an array in volts, of shape (cases, channels, samples)."""

    def apply_to(self, source: Any) -> bool:
        """Whether the features come from recordings."""
        if any(option is not None for option in (self.eeg, self.events, self.sfreq)):
            return True
        return given_directly(source)


def given_directly(source: Any) -> bool:
    """Whether `source` is one or more recordings, and not a table."""
    if isinstance(source, list | tuple):
        return any(map(_is_recording, source))
    return _is_recording(source) or getattr(source, "ndim", 0) == 3


def _is_recording(item: Any) -> bool:
    if isinstance(item, str | PathLike):
        return Path(item).name.lower().endswith((*RECORDING_ENDINGS, ".eeg", ".vmrk", ".fdt"))
    return any(base.__name__ in ("BaseRaw", "BaseEpochs") for base in type(item).__mro__)
