"""The regions and maps of a study of scans."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from fewcase.analyses.run import Run
from fewcase.analyses.scans.maps import Maps, draw_maps
from fewcase.analyses.scans.regions import (
    Pooled,
    pool_top_regions,
    score_regions,
)
from fewcase.core.result import NOT_IN_JSON, Estimate
from fewcase.inputs.scans.load import Preparation
from fewcase.steps.confounds import BalanceLabels
from fewcase.steps.selection import TopRegions
from fewcase.steps.views import CombineViews


@dataclass(frozen=True)
class Region:
    label: int
    name: str
    voxels: int
    balanced_accuracy: Estimate
    p_value: float | None
    p_corrected: float | None
    """For all the regions, by the permutation distribution of the best one's accuracy."""
    chosen: float | None
    """With `top_regions`, the share of folds that chose this region."""


@dataclass(frozen=True)
class Brain:
    scans: Preparation
    region_model: str
    region_folds: int
    pooled: Pooled | None
    """With `top_regions`. The study's own evaluation is of the regions' vote."""
    regions: Sequence[Region] = field(metadata=NOT_IN_JSON)
    """The most accurate first."""
    maps: Maps = field(metadata=NOT_IN_JSON)


def applies(run: Run) -> bool:
    return run.cases.view.kind == "voxels"


def analyse(run: Run) -> Brain:
    scans, recipe = run.cases.view, run.engine.recipe.for_regions
    brain = Brain(scans.origin, recipe.name, 0, None, [], draw_maps(run))
    if (atlas := scans.extraction.atlas) is None:
        return brain
    members, voxels = atlas.members(), run.engine.features.only(next(iter(run.cases.views)))
    engine = replace(run.engine, recipe=recipe.without(CombineViews), features=voxels)
    pooled, chosen = None, [None] * len(members)
    if recipe.has(TopRegions):
        rng = run.rng("top regions")
        pooled, shares = pool_top_regions(engine, run.design, run.options.cv, len(members), rng)
        chosen = shares.round(6).tolist()
    # Each region has its own check of the confounds' removal.
    engine = replace(engine, recipe=engine.recipe.without(TopRegions, BalanceLabels))
    protocol = run.design, run.options.cv, run.options.permutations, run.rng("regions")
    scores, n_folds = score_regions(engine, members, *protocol, run.decoys)
    regions = [
        Region(label, name, len(own), **vars(score), chosen=share)
        for label, name, own, score, share in zip(
            atlas.labels.tolist(), atlas.names, members, scores, chosen, strict=True
        )
    ]
    regions.sort(key=lambda region: -region.balanced_accuracy.value)
    return replace(brain, region_folds=n_folds, pooled=pooled, regions=regions)
