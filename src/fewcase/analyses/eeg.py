"""The spectra, channels and recording time of a study of EEG."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from math import ceil

import numpy as np
import pandas as pd

from fewcase.analyses.forecast.result import Forecast
from fewcase.analyses.run import Run
from fewcase.core.arrays import Floats
from fewcase.core.design import FEWEST_SUBJECTS, Grouping
from fewcase.core.result import NOT_IN_JSON, Estimate, Finding
from fewcase.inputs.eeg.channels import scalp_positions
from fewcase.inputs.eeg.presets import Preset
from fewcase.validation.shuffling import Shuffling

_FEW_PEOPLE = Finding(
    "eeg-few-subjects",
    "The result applies only to whoever was recorded. To learn how well it carries over to other "
    f"people takes {FEWEST_SUBJECTS} or more subjects, named with --subject.",
)


@dataclass(frozen=True)
class Spectrum:
    """Quartiles over a class's cases, in µV²/Hz, of the geometric mean over channels."""

    low: Floats
    median: Floats
    high: Floats


@dataclass(frozen=True)
class MoreRecording:
    """More recording, and what it would give."""

    more: int
    """Trials, subjects or recordings, in all classes together."""
    minutes: float
    balanced_accuracy: Estimate


@dataclass(frozen=True)
class Needed:
    """What the target takes beyond the pilot; each has its 95% range, None for no limit."""

    balanced_accuracy: float
    probability: float
    """That any amount of recording gets there."""
    more: int
    more_range: tuple[int | None, int | None]
    minutes: float
    minutes_range: tuple[float | None, float | None]


@dataclass(frozen=True)
class EEG:
    preset: Preset
    channels: Sequence[str]
    sampling_rates: Sequence[float]
    recordings: int
    minutes: float
    subjects: int | None
    """None if it was not said who the cases came from."""
    subjects_assumed: bool
    """Whether several recordings were taken for one person's."""
    new_subjects: bool = field(metadata=NOT_IN_JSON)
    new_runs: bool = field(metadata=NOT_IN_JSON)
    """Whether the folds held out subjects, and whether they kept recordings whole."""
    held_out: str
    """What the folds kept whole: subject, run, trial, or another group."""
    unit: str
    """What the forecast counts."""
    frequencies: Floats
    spectra: Mapping[str, Spectrum]
    separation: Mapping[str, Floats]
    """For each band and channel: Cohen's d of log power, for the second class over the first.

    With more classes, it is between the highest and the lowest.
    """
    positions: Floats = field(metadata=NOT_IN_JSON)
    steps: Sequence[MoreRecording]
    needed: Needed | None
    faults: Mapping[str, Mapping[str, int]]
    unused: Mapping[str, str] = field(metadata=NOT_IN_JSON)
    """The recordings that gave no case, and why."""
    findings: Sequence[Finding]


def applies(run: Run) -> bool:
    return run.cases.view.kind == "band powers"


def analyse(run: Run) -> EEG:
    origin, design, subjects = run.cases.view.origin, run.design, run.cases.rows.subjects
    forecast: Forecast = run.results["forecast"]
    quartiles = (
        10 ** np.quantile(origin.spectra[design.labels == k], [0.25, 0.5, 0.75], axis=0)
        for k in range(design.n_classes)
    )
    steps, needed = _more_recording(forecast, origin.minutes)
    people = None if subjects is None else len(set(subjects))
    case = "trial" if origin.within_recordings else "recording"
    return EEG(
        preset=origin.preset,
        channels=origin.channels,
        sampling_rates=origin.rates,
        recordings=len(set(origin.recording_of)),
        minutes=origin.minutes,
        subjects=people,
        subjects_assumed=origin.subjects_assumed,
        new_subjects=design.hold_out is design.subject,
        new_runs=Grouping.of(origin.recording_of).within(design.hold_out),
        held_out=case if design.hold_out is design.rows else design.hold_out.noun,
        unit=case if design.counted is design.rows else forecast.counted,
        frequencies=origin.preset.frequencies,
        spectra={name: Spectrum(*q) for name, q in zip(design.names, quartiles, strict=True)},
        separation=_separation(run, origin.preset),
        positions=scalp_positions(origin.channels, origin.positions),
        steps=steps,
        needed=needed,
        faults=origin.faults,
        unused=origin.unused,
        findings=[_FEW_PEOPLE] if people and people < FEWEST_SUBJECTS else [],
    )


def _separation(run: Run, preset: Preset) -> dict[str, Floats]:
    values, labels = run.cases.view.values, run.design.labels
    values = values.reshape(len(values), -1, len(preset.measures))
    n = len(preset.bands)
    powers = preset.meter.log_powers(values)
    # A subject's own level, where each has several classes, says nothing about the class.
    shuffling = Shuffling.of(run.design)
    table = pd.DataFrame(powers.reshape(len(powers), -1))
    table -= table.groupby(shuffling.strata[shuffling.unit_of_row]).transform("mean")
    means = table.groupby(labels).mean().to_numpy()
    freedom = max(len(table) - len(set(shuffling.strata)) - len(means) + 1, 1)
    spread = np.sqrt(((table - means[labels]) ** 2).sum().to_numpy() / freedom)
    gap = means[1] - means[0] if len(means) == 2 else np.ptp(means, axis=0)
    sizes = np.divide(gap, spread, out=np.zeros_like(gap), where=spread > 0).reshape(-1, n)
    return {band.name: sizes[:, k] for k, band in enumerate(preset.bands)}


def _more_recording(
    forecast: Forecast, minutes: float
) -> tuple[list[MoreRecording], Needed | None]:
    """Classes grow in proportion, and each new unit takes as long as those recorded so far."""

    def more(per_class: int) -> int:
        return max(ceil(per_class * forecast.total / forecast.per_class) - forecast.total, 0)

    each = minutes / forecast.total
    steps = [
        MoreRecording(more(gain.per_class), each * more(gain.per_class), gain.balanced_accuracy)
        for gain in forecast.gains
    ]
    target = forecast.target
    if target is None or target.per_class is None or target.answer in ("reached", "out-of-reach"):
        return steps, None
    low, high = (None if size is None else more(size) for size in (target.low, target.high))
    least, most = (None if count is None else each * count for count in (low, high))
    extra = more(target.per_class)
    goal = (target.balanced_accuracy, target.probability)
    return steps, Needed(*goal, extra, (low, high), each * extra, (least, most))
