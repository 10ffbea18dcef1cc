"""The regions and maps of a study of scans."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from fewcase.analyses.maps import Maps, draw_maps
from fewcase.analyses.run import Run
from fewcase.cases.volumes.atlas import Atlas
from fewcase.cases.volumes.extraction import VolumeExtraction
from fewcase.cases.volumes.load import Preparation
from fewcase.result import NOT_IN_JSON, Estimate, Finding
from fewcase.validation.pooling import Pooled, pool_top_regions
from fewcase.validation.regions import region_relabelling, score_regions
from fewcase.validation.summary import Evaluation

_MANY_FITS = 20_000
_log = logging.getLogger("fewcase")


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
    findings: Sequence[Finding] = field(default=(), metadata=NOT_IN_JSON)


def analyse_brain(run: Run, evaluation: Evaluation) -> Brain | None:
    """None unless the cases are scans."""
    extraction = run.cases.extraction
    if not isinstance(extraction, VolumeExtraction):
        return None
    maps = draw_maps(run, extraction, evaluation)
    brain = Brain(run.cases.origin, run.setup.bare.name, 0, None, [], maps)
    return brain if extraction.atlas is None else _with_regions(brain, run, extraction.atlas)


def _with_regions(brain: Brain, run: Run, atlas: Atlas) -> Brain:
    settings, members, bare = run.settings, atlas.members(), run.setup.bare
    pooled, chosen = None, [None] * len(members)
    if run.options.volumes.top_regions is not None:
        rng = settings.rng("top regions")
        pooled, shares = pool_top_regions(run.engine, run.design, settings.cv, len(members), rng)
        chosen = shares.round(6).tolist()

    rng, batched = settings.rng("regions"), bare.model.batched
    relabelling = region_relabelling(
        run.design, settings.cv, settings.permutations, rng, batched=batched
    )
    fits = len(members) * len(relabelling.folds) * len(relabelling.labellings)
    if not batched and fits > _MANY_FITS:
        _log.warning(
            "Testing the regions with %s needs %s fits. Fewer permutations shorten it.",
            bare.name,
            f"{fits:,}",
        )
    engine = replace(run.engine, bound=bare)
    scores = score_regions(engine, members, run.design, relabelling, run.setup.confounding)
    regions = [
        Region(label, name, len(own), **vars(score), chosen=share)
        for label, name, own, score, share in zip(
            atlas.labels.tolist(), atlas.names, members, scores, chosen, strict=True
        )
    ]
    regions.sort(key=lambda region: -region.balanced_accuracy.value)
    return replace(brain, region_folds=len(relabelling.folds), pooled=pooled, regions=regions)
