"""What a model file holds. Changing a record's fields changes the format, and needs a migration."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from fewcase.arrays import Ints
from fewcase.cases.cases import Extraction, Words
from fewcase.models.features import Features

FORMAT = 2

RECORDS = {
    "training": "fewcase.storage.records:Training",
    "features": "fewcase.models.features:Features",
    "voxel-names": "fewcase.cases.volumes.extraction:VoxelNames",
    "scans": "fewcase.cases.volumes.extraction:VolumeExtraction",
    "grid": "fewcase.cases.volumes.grid:Grid",
    "atlas": "fewcase.cases.volumes.atlas:Atlas",
    "recordings": "fewcase.cases.eeg.extraction:EEGExtraction",
    "eeg-preset": "fewcase.cases.eeg.presets:Preset",
    "eeg-band": "fewcase.cases.eeg.presets:Band",
}
"""The only classes that a file can name, under tags that stay the same if a class moves."""


@dataclass(frozen=True)
class Training:
    """All that is needed to fit the model again. It holds no IDs and no paths."""

    model: str
    seed: int
    version: str
    options: Mapping[str, Any]
    """The keyword arguments of `fit` that say how to read cases."""
    features: Features
    extraction: Extraction | None
    confounds: Mapping[str, NDArray[Any]]
    labels: Words
    positive: str | None
    subjects: Ints | None
    hold_out: Ints | None
    blocks: Ints | None
    balanced: bool | None
    """Whether training labels are balanced on the confounds. None: that is still to be found."""
    confounds_leave_sets: bool
    """Whether the confounds are removed for the prediction sets too."""
    array_width: int | None
    """If it was fitted to an array, whose columns can be matched only by their places."""


def migrated(manifest: dict[str, Any]) -> Any:
    """The model of any earlier format, as this format would hold it. Its answers stay the same."""
    model = manifest["model"]
    if manifest["format"] < 2:
        model["fields"] |= {"balanced": None, "confounds_leave_sets": False, "array_width": None}
    return model
