"""Every option of `study`, `fit`, `predict` and `features`. Importing this loads no library.

A list of names is written "a,b" or ["a", "b"], and is a tuple once the options are made.
"""

import csv
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from math import isfinite
from numbers import Integral, Real
from os import PathLike
from typing import Any, Self

from fewcase.core.errors import InputError
from fewcase.core.keywords import Options, option
from fewcase.core.wording import listed

Column = str | Any
"""A column's name; or, beside a frame or an array, one value for each case."""
File = str | PathLike[str] | Any
"""A path; or what the file would hold, such as a frame or a nibabel image."""
Prevalence = float | Mapping[Any, float] | None
INTENSITIES = ("auto", "top", "mean", "reference", "none")


def comma_separated(names: Any) -> tuple[str, ...]:
    """From "a,b" or ["a", "b"]. As in a CSV file, double quotes protect a comma."""
    if isinstance(names, str | int | float):
        names = next(csv.reader([" ".join(str(names).splitlines())], skipinitialspace=True), [])
    return tuple(filter(None, (str(name).strip() for name in names)))


def _names(help: str, metavar: str = "COLUMNS", **more: Any) -> Any:
    return option((), help, metavar, parse=comma_separated, **more)


def _prevalence(given: Any) -> Any:
    if not isinstance(given, str):
        return given
    try:
        if "=" not in given:
            return float(given)
        pairs = (item.rpartition("=") for item in given.split(","))
        return {name.strip(): float(share) for name, _, share in pairs}
    except ValueError as error:
        raise InputError(f"--prevalence takes 0.1 or A=0.9,B=0.1, not {given!r}.") from error


def _folds(given: Any) -> Any:
    return int(given) if isinstance(given, str) and given.isdecimal() else given


def _intensity(given: str) -> str:
    if given not in INTENSITIES:
        raise InputError(f"--intensity takes {listed(INTENSITIES)}, not {given!r}.")
    return given


def _cut(given: Any) -> float:
    if isinstance(given, bool) or not (isinstance(given, Real) and isfinite(given)):
        raise InputError(f"--cut takes a number, not {given!r}.")
    return float(given)


def _width(given: Any) -> float:
    if not (isinstance(given, Real) and 0 <= float(given) <= 100):
        raise InputError(f"--smooth takes a width from 0 to 100 mm, not {given!r}.")
    return float(given)


def _region_count(given: Any) -> int:
    if not (isinstance(given, Integral) and int(given) >= 1):
        raise InputError(f"--top-regions takes a count from 1, not {given!r}.")
    return int(given)


def panel_size(given: Any) -> int | str:
    size = _folds(given)
    if isinstance(size, Integral) and not isinstance(size, bool) and int(size) >= 1:
        return int(size)
    if not (isinstance(size, str) and size == "auto"):
        raise InputError(f"A panel's size is a count from 1, or auto, not {given!r}.")
    return size


@dataclass(frozen=True)
class FileOptions(Options):
    """How a table's file was saved."""

    sheet: str | int | None = option(None, "A workbook's sheet, by name or number from 1.", "NAME")
    no_header: bool = option(False, "The first row is a case, and the columns are 1, 2, ...")
    separator: str | None = option(None, "A character, tab or space. Found by default.", "SIGN")
    encoding: str | None = option(None, "Such as cp1250. Found by default.", "NAME")


@dataclass(frozen=True)
class LabelOption(Options):
    label: Column = option(None, "The column with each case's class.", "COLUMN", positional=True)


@dataclass(frozen=True)
class RowOptions(FileOptions):
    """How to read a table's rows, and which of them belong together."""

    transpose: bool = option(False, "Each row is a feature and each column a case.")
    decimal: str | None = option(None, "The decimal sign (. or ,). Found by default.", "SIGN")
    missing: Sequence[str] = _names("More cells that mean a missing value: -99,ND.", "CELLS")
    labels: File = option(None, "A second table that holds the labels.", "FILE")
    id: str | None = option(None, "The column of IDs, by which the labels are matched.", "COLUMN")
    classes: Sequence[str] = _names("Select and merge classes, as in NOR,AD=AD1+AD2.", "CLASSES")
    cut: float | None = option(
        None, "Two classes from a measured label: below this, and the rest.", "VALUE", parse=_cut
    )
    subject: Column = option(None, "The column that says who a row came from.", "COLUMN")
    subject_pattern: str | None = option(
        None, r"A regular expression for the subject inside a name: '(.+)_\d+'.", "REGEX"
    )
    independent: bool = option(False, "Each row is a new subject, however it looks.")
    block: Column = option(
        None, "What is permuted and counted as one. By default, the subject.", "COLUMN"
    )
    ignore: Sequence[str] = _names("Columns that are not features: a,b.")


@dataclass(frozen=True)
class TableOptions(RowOptions, LabelOption):
    """All that a user can say about a table of training cases."""

    hold_out: Column = option(
        None, "What folds keep whole, such as site or run. By default, the subject.", "COLUMN"
    )
    positive: str | Any = option(None, "The positive class, of two.", "CLASS")
    keep: Sequence[str] = _names(
        "Columns that are features whatever the checks say, also beside scans or recordings."
    )
    keep_gaps: bool = option(False, "Keep columns whose gaps differ by class.")
    categorical: Sequence[str] = _names("Columns whose numbers are only codes.")

    def for_reading_again(self) -> Self:
        """These options for a frame made from `Rows.table`, which is no longer as it was saved."""
        return replace(
            self, labels=None, sheet=None, no_header=False, transpose=False, decimal=None
        )

    @property
    def roles(self) -> list[str]:
        """The columns that say what a case is or where it belongs."""
        named = (self.label, self.subject, self.hold_out, self.block, self.id)
        return [str(name) for name in named if name is not None]

    @property
    def columns(self) -> list[str]:
        """Every column that one of these options names."""
        return [*self.roles, *self.ignore, *self.keep, *self.categorical]

    @property
    def missing_words(self) -> set[str]:
        return {word.casefold() for word in self.missing}


@dataclass(frozen=True)
class ScanOptions(Options):
    images: str | PathLike[str] | None = option(
        None, "The column of scan files, or one 4-D file with a volume per row.", "COLUMN"
    )
    mask: File = option(
        None, "The voxels to use. By default computed, without the labels.", "FILE", needs="images"
    )
    intensity: str = option(
        "auto",
        "Divide each scan by: top (mean of its top 3%), mean, reference or none. auto is top for "
        "intensity images and none for maps.",
        "METHOD",
        parse=_intensity,
        needs="images",
    )
    reference: File = option(
        None,
        "The region to divide by: an image, or atlas regions such as 'Vermis*'.",
        "REGION",
        needs="images",
    )
    smooth: float | None = option(
        None, "Smooth by this FWHM, in millimetres.", "MM", parse=_width, needs="images"
    )
    atlas: File = option(None, "A label atlas, to test each region.", "FILE", needs="images")
    atlas_names: File = option(
        None, "Label values and names. By default the file beside the atlas.", "FILE", needs="atlas"
    )
    top_regions: int | None = option(
        None,
        "Classify by a vote of the best regions, chosen in each fold.",
        "N",
        parse=_region_count,
        needs="atlas",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.reference is not None and self.intensity not in ("auto", "reference"):
            raise InputError(f"Give either --reference or --intensity {self.intensity}, not both.")
        if self.intensity == "reference" and self.reference is None:
            raise InputError("--intensity reference needs --reference. Name the region with it.")


@dataclass(frozen=True)
class EEGOptions(Options):
    eeg: str | None = option(None, "The column of EEG files.", "COLUMN")
    events: Sequence[str] | Mapping[Any, str] | None = option(
        None, "One case per annotated interval, as in T1=left,T2=right.", "EVENTS"
    )
    interval: str | Sequence[float] | None = option(
        None, "Seconds to use from each event or recording, as in 0.5,4. By default, all.", "A,B"
    )
    channels: Sequence[str] = _names("The channels to use: C3,C4. By default, all EEG.", "NAMES")
    preset: str = option("standard", "The features, or salazar for the paper's seven.", "NAME")
    window: float | None = option(None, "Seconds in each spectral window; 2 by default.", "SECONDS")
    equal_length: bool | None = option(
        None, "Use as much EEG from every case. By default, if the length goes with the class."
    )
    sfreq: float | None = option(
        None, "The sampling rate of an array of volts, (cases, channels, samples).", command=False
    )
    channel_names: Sequence[str] | None = option(
        None, "The names of that array's channels.", command=False
    )


@dataclass(frozen=True)
class SeedOption(Options):
    rng: int | Any = option(
        0, "The same seed gives the same result.", "N", command={"flag": "--seed", "type": int}
    )


@dataclass(frozen=True)
class AnswerOptions(Options):
    alpha: float = option(0.1, "How often a prediction set may miss the true class.")
    prevalence: Prevalence = option(
        None,
        "The positive class's share where the model will be used, or A=0.7,B=0.3.",
        "SHARE",
        parse=_prevalence,
        command={"type": str},
    )


@dataclass(frozen=True)
class FeatureOptions(TableOptions, EEGOptions):
    """Those of `eeg_features`."""


@dataclass(frozen=True)
class FitOptions(SeedOption, TableOptions, ScanOptions, EEGOptions):
    confounds: Sequence[str] = _names("Columns whose effect is removed inside each fold: age,sex.")
    model: str | Any = option(
        "auto", "The classifier, or several to choose from: auto,lda.", "NAME"
    )
    panel: int | str | None = option(
        None, "A linear model of this many features, or auto.", "SIZE", parse=panel_size
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.panel is None:
            return
        names = comma_separated(self.model) if isinstance(self.model, str | list | tuple) else ()
        if names == ("auto",):
            object.__setattr__(self, "model", "panel")
        elif "panel" not in names:
            raise InputError(
                "--panel is a model of its own. Leave out --model, or to compare them, list panel "
                "too: --model panel,lda."
            )

    @property
    def covariates(self) -> list[str]:
        """The columns that describe the cases."""
        return list(self.confounds)


@dataclass(frozen=True)
class StudyOptions(AnswerOptions, FitOptions):
    describe: Sequence[str] = _names("Columns to summarise by class, with errors by subgroup.")
    cv: int | str | Any = option(
        None, "loo, or a number of folds. By default, 10 × 5.", "FOLDS", parse=_folds
    )
    permutations: int = option(999, "0 skips the permutation tests.", "N")
    target: float | None = option(None, "Forecast the cases needed for this balanced accuracy.")
    jobs: int | None = option(
        None, "Cores to use; -1 is all. It does not change the result.", command={"default": -1}
    )

    @property
    def covariates(self) -> list[str]:
        return [*self.describe, *self.confounds]


@dataclass(frozen=True)
class PredictOptions(AnswerOptions, RowOptions):
    images: str | None = option(None, "The column of scans, if it is not the fit's.", "COLUMN")
    eeg: str | None = option(None, "The column of EEG files, if it is not the fit's.", "COLUMN")
    extrapolate: bool = option(False, "Go on though a feature is outside its training range.")


@dataclass(frozen=True)
class CohortOptions(PredictOptions, LabelOption):
    """Those of `score`."""
