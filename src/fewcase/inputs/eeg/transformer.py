"""The EEG features as a scikit-learn transformer."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from fewcase.core.arrays import Floats
from fewcase.core.errors import InputError
from fewcase.core.options import EEGOptions, TableOptions
from fewcase.inputs.eeg.extraction import EEGExtraction
from fewcase.inputs.eeg.load import fitting_preset
from fewcase.inputs.eeg.measuring import measure, offered_channels
from fewcase.inputs.eeg.sources import list_recordings
from fewcase.inputs.eeg.trials import find_trials
from fewcase.inputs.paths import are_recordings


class EEGFeatures(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Spectral features, one row for each epoch or whole recording.

    `X` is an array in volts, of shape (cases, channels, samples) or (cases, samples); MNE `Epochs`;
    or a list of `Epochs`, `Raw` or files. `fit` only notes the channels, the length and the
    sampling rate, so a case's features never depend on another's signal. A flat channel gives NaN.

    Parameters
    ----------
    sfreq : float, optional
        The sampling rate of an array, in hertz.
    channel_names : list of str, optional
        The names of an array's channels.
    channels : str or list of str, optional
        The channels to use. By default, the EEG channels that every recording has.
    preset : {"standard", "salazar"}
        Log and relative band powers, or the seven features of Salazar et al. (2023).
    window : float, optional
        Seconds in each spectral window.

    Examples
    --------
    >>> import fewcase, numpy as np
    >>> volts = np.random.default_rng(0).normal(0, 1e-5, (6, 2, 256))
    >>> fewcase.EEGFeatures(sfreq=128).fit_transform(volts).shape
    (6, 20)
    """

    def __init__(
        self,
        sfreq: float | None = None,
        channel_names: Sequence[str] | None = None,
        *,
        channels: str | Sequence[str] | None = None,
        preset: str = "standard",
        window: float | None = None,
    ) -> None:
        self.sfreq = sfreq
        self.channel_names = channel_names
        self.channels = channels
        self.preset = preset
        self.window = window

    def fit(self, X: Any, y: Any = None) -> Self:
        source = _as_source(X)
        sfreq = self.sfreq if isinstance(source, np.ndarray) else None
        if isinstance(source, np.ndarray) and sfreq is None:
            raise InputError("Give the array's sampling rate, as in EEGFeatures(sfreq=256).")
        options = EEGOptions(
            channels=self.channels or (),
            preset=self.preset,
            window=self.window,
            sfreq=sfreq,
            channel_names=self.channel_names,
        )
        listing = list_recordings(source, TableOptions(), options)
        recordings = listing.recordings
        channels = offered_channels(recordings, options.channels)
        if self.channels is None:
            channels = [c for c in channels if all(r.find(c) for r in recordings)] or channels
        preset = fitting_preset(find_trials(listing, {}, None, False), recordings, options)
        self.extraction_ = EEGExtraction(
            channels, preset, listing.column, {}, None, None, True, self.sfreq, self.channel_names
        )
        return self

    def transform(self, X: Any) -> Floats:
        check_is_fitted(self)
        how = self.extraction_
        listing, trials = how.find(_as_source(X), TableOptions())
        values = how.features(measure(trials, listing.recordings, how.channels, how.preset)).values
        # Trials are in the order of time, and epochs need not be.
        numbers = np.array([interval.number for interval in trials.intervals])
        return np.asarray(values[np.lexsort((numbers, trials.recording_of))])

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        check_is_fitted(self)
        how = self.extraction_
        return np.array(how.preset.feature_names(how.channels), dtype=object)


def _as_source(X: Any) -> Any:
    """scikit-learn's splitters hand over lists, and arrays of objects."""
    if are_recordings(X):
        return X
    items = list(X)
    return items if are_recordings(items) else np.asarray(X)
