"""How recordings became features, kept so that new recordings get the same ones."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fewcase.core.cases import Cases
from fewcase.core.errors import InputError
from fewcase.core.options import EEGOptions, TableOptions
from fewcase.core.stored import Stored
from fewcase.core.views import View
from fewcase.core.wording import listed
from fewcase.inputs.eeg.measuring import Measurements, measure
from fewcase.inputs.eeg.presets import Preset
from fewcase.inputs.eeg.recording import Recording
from fewcase.inputs.eeg.screening import FaultLog, name_unused
from fewcase.inputs.eeg.sources import RecordingList, list_recordings
from fewcase.inputs.eeg.trials import Trials, find_trials


@dataclass(frozen=True)
class EEGExtraction(Stored):
    channels: Sequence[str]
    preset: Preset
    column: str
    events: Mapping[str, str]
    interval: tuple[float, float] | None
    most_windows: int | None
    allows_missing: bool
    """Whether some training cases had a flat channel too, so that the model can fill one in."""
    sfreq: float | None = None
    channel_names: Sequence[str] | None = None
    """With `sfreq`, describes the array that was given, if one was."""

    def features(self, measured: Measurements) -> View:
        values = measured.values.reshape(len(measured.values), -1)
        names = self.preset.feature_names(self.channels)
        return View(values, names, kind="band powers", extraction=self)

    def new_cases(self, source: Any, table: TableOptions) -> Cases:
        """Read a table of recordings, recordings, or an array like the one trained on."""
        listing, offered = self.find(source, table)
        measured = measure(
            offered, listing.recordings, self.channels, self.preset, self.most_windows
        )
        valid = measured.usable.mean(axis=1) >= (0.5 if self.allows_missing else 1)
        for k, recording in enumerate(listing.recordings):
            mine = offered.recording_of == k
            if mine.any() and not valid[mine].any():
                raise self.no_signal(recording.name, measured.usable[mine].all(axis=0))
        tally, kept = FaultLog(), offered.keep(valid)
        tally.count("eeg-no-signal", ~valid, offered.classes)
        name_unused(listing, offered, kept, tally)
        rows = kept.rows.noting(*tally.all_findings())
        return Cases(rows, {"recordings": self.features(measured.keep(valid))})

    def find(self, source: Any, table: TableOptions) -> tuple[RecordingList, Trials]:
        sfreq = self.sfreq if isinstance(source, np.ndarray) else None
        options = EEGOptions(
            eeg=self.column, channels=self.channels, sfreq=sfreq, channel_names=self.channel_names
        )
        listing = list_recordings(source, table, options)
        for recording in listing.recordings:
            self._check_channels(recording)
        return listing, find_trials(listing, self.events, self.interval, every_event=False)

    def no_signal(self, name: str, usable: Any) -> InputError:
        faulty = [channel for channel, ok in zip(self.channels, usable, strict=True) if not ok]
        return InputError(
            f"{name} has no usable signal on {listed(faulty)}: it is flat, marked bad or shorter "
            f"than {self.preset.window:g} s. Leave it out, or fit again with other --channels."
        )

    def _check_channels(self, recording: Recording) -> None:
        if missing := [name for name in self.channels if recording.find(name) is None]:
            raise InputError(
                f"{recording.name} has no channel {listed(missing)}, which the model uses. "
                "Fit again with --channels naming those that all recordings have."
            )
