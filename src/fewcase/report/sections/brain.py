"""The brain part of a report."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import partial

import numpy as np
import pandas as pd

from fewcase.analyses.scans.brain import Brain, Region
from fewcase.core.arrays import Floats
from fewcase.core.wording import counted
from fewcase.inputs.scans.images import nifti_bytes
from fewcase.inputs.scans.load import Preparation
from fewcase.report import brain_figures as figures
from fewcase.report.formatting import p_text, percent
from fewcase.report.section import Chart, Section, Table
from fewcase.report.spreadsheet import as_csv

WIDE = (8.0, 3.9)
_MOST_PATTERNS = 4
_MOST_ROWS = 30
_WIDESPREAD = 0.75
_KINDS = {
    "intensity": "intensity images",
    "binary": "binary maps",
    "probability": "probability maps",
    "signed": "signed maps",
    "sparse": "sparse maps",
}
_DIVISORS = {
    "top": "the mean of its brightest 3% of voxels",
    "mean": "its mean in the mask",
    "reference": "its mean in the reference region",
}
_HAUFE = (
    "Haufe S et al. (2014). On the interpretation of weight vectors of linear models in "
    "multivariate neuroimaging. NeuroImage 87, 96-110."
)


def sections(result: Brain) -> list[Section]:
    return [_scans(result), _regions(result)] if result.regions else [_scans(result)]


def files(result: Brain) -> dict[str, bytes]:
    """What `--out` saves beside the report, by file name."""
    maps, scans = result.maps, result.maps.extraction

    def nifti(*volumes: Floats | float, outside: float = 0) -> bytes:
        filled = [np.nan_to_num(values, nan=outside) for values in volumes]
        stack = np.stack([scans.grid.volume(scans.voxels, v, outside) for v in filled], axis=-1)
        return nifti_bytes(stack if len(volumes) > 1 else stack[..., 0], scans.grid)

    saved = {
        "voxels-used.nii.gz": nifti(1.0),
        "mean-scan.nii.gz": nifti(maps.mean),
        "pattern.nii.gz": nifti(*maps.patterns.values()),
    }
    if result.regions:
        accuracy = {region.label: region.balanced_accuracy.value for region in result.regions}
        saved["region-accuracy.nii.gz"] = nifti(figures.by_voxel(maps, accuracy))
        frame = pd.json_normalize([asdict(region) for region in result.regions], sep="_")
        frame = frame.rename(columns={"balanced_accuracy_value": "balanced_accuracy"})
        saved["regions.csv"] = as_csv(frame.dropna(axis=1)).encode()
    if tested := {r.label: r.p_corrected for r in result.regions if r.p_corrected is not None}:
        saved["region-p-corrected.nii.gz"] = nifti(figures.by_voxel(maps, tested), outside=1)
    return saved


def _scans(result: Brain) -> Section:
    maps, done = result.maps, _what_was_done(result.scans)
    nearest = "The scan nearest to its class's mean, as the classifier saw it."
    charts = [Chart("examples", nearest, partial(figures.examples, maps), WIDE)]
    for number, name in enumerate(list(maps.patterns)[:_MOST_PATTERNS], start=1):
        caption = (
            "The activation pattern: each voxel's covariance with the held-out score, over the "
            "mean scan. Red is higher and blue lower. Weak values are hidden; this is not a test."
        )
        draw = partial(figures.pattern, maps, name)
        charts.append(Chart(f"pattern-{number}", caption, draw, WIDE))
    ringed = "Found without the labels. Ringed cases were misclassified when held out."
    charts.append(Chart("components", ringed, partial(figures.components, maps)))
    return Section("The scans", [done], figures=charts, methods=done, citations=[_HAUFE])


def _what_was_done(scans: Preparation) -> str:
    mask = "the given mask" if scans.mask_given else "a mask computed without the labels"
    scaled = "their values were left as they are"
    if scans.intensity != "none":
        scaled = f"each was divided by {_DIVISORS[scans.intensity]}"
    smoothed = "No smoothing was applied."
    if scans.smooth:
        smoothed = f"They were smoothed inside the mask ({scans.smooth:g} mm FWHM)."
    return (
        f"The scans had {scans.grid}, of which {scans.voxels:,} were used, from {mask}. They were "
        f"recognised as {_KINDS[scans.kind]}, and {scaled}. {smoothed}"
    )


def _regions(result: Brain) -> Section:
    regions, maps = result.regions, result.maps
    every, passed = counted(len(regions), "region"), len(figures.significant(regions))
    summary = f"Each of {every} was classified on its own ({result.region_model}). "
    methods = (
        f"Each of {every} of an atlas, resampled by nearest neighbour, was classified from its own "
        f"voxels by {result.region_model}, on {result.region_folds} further folds that all regions "
        "shared."
    )
    if regions[0].p_value is None:
        summary += "With no permutations, none was tested."
    else:
        summary += f"After correcting for all of them, {passed or 'none'} "
        summary += f"{'have' if passed > 1 else 'has'} p ≤ 0.05."
        methods += " P-values were corrected by the permutation distribution of the best accuracy."
    paragraphs = [f"{summary} The best one's accuracy is flattered by being the best."]
    if passed > max(_WIDESPREAD * len(regions), 5):
        paragraphs.append(
            "With so many, the difference is widespread, or comes from how the scans were scaled "
            "or made. A low p-value then does not single a region out."
        )
    if pooled := result.pooled:
        paragraphs.append(
            f"The top {counted(pooled.count, 'region')} of each fold, classified separately with "
            f"their counts pooled, give {percent(pooled.balanced_accuracy)}. The study's main "
            "result is for their majority vote."
        )
    ranked = "With 95% intervals. Blue: corrected p ≤ 0.05."
    charts = [
        Chart("regions", "Over the mean scan.", partial(figures.region_map, maps, regions), WIDE),
        Chart("region-ranking", ranked, partial(figures.ranking, regions, len(maps.classes))),
    ]
    title = "Which regions tell the classes apart?"
    return Section(title, paragraphs, [_ranked_table(regions)], charts, methods=methods)


def _ranked_table(regions: Sequence[Region]) -> Table:
    shown = regions[:_MOST_ROWS]
    columns = {
        "Region": [r.name for r in shown],
        "Label": [str(r.label) for r in shown],
        "Voxels": [f"{r.voxels:,}" for r in shown],
        "Balanced accuracy": [percent(r.balanced_accuracy) for r in shown],
        "p": [p_text(r.p_value) for r in shown if r.p_value is not None],
        "Corrected p": [p_text(r.p_corrected) for r in shown if r.p_corrected is not None],
        "Chosen": [f"{r.chosen:.0%}" for r in shown if r.chosen is not None],
    }
    filled = {name: cells for name, cells in columns.items() if cells}
    rows = list(zip(*filled.values(), strict=True))
    return Table(list(filled), rows, terminal_rows=10, left_out=len(regions) - len(shown))
