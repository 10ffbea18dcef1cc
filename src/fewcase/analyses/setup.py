"""Fitting the design and the model to the kind of cases."""

from copy import copy
from dataclasses import dataclass, replace
from typing import Any

from fewcase.analyses.covariate_columns import covariate_columns
from fewcase.cases.cases import Cases
from fewcase.cases.load import CaseOptions
from fewcase.cases.table_options import comma_separated
from fewcase.cases.volumes.atlas import Atlas
from fewcase.cases.volumes.extraction import VolumeExtraction
from fewcase.errors import InputError
from fewcase.models.binding import Bound, bind
from fewcase.models.confounds import ConfoundRemoval
from fewcase.models.features import Features
from fewcase.models.top_regions import TopRegions
from fewcase.seeds import stream_of
from fewcase.validation.confounding import Confounding, behind_removal, stratified
from fewcase.validation.design import Design, make_design


@dataclass(frozen=True)
class Setup:
    bound: Bound
    """The model behind every step that runs inside a fold, and the array that they take."""
    bare: Bound
    """The same without the choice of regions and the removal of confounds."""
    confounds: Features | None = None
    confounding: Confounding | None = None
    decoy_score: float | None = None
    """What labels that depend on the confounds alone score after plain removal."""

    @property
    def balanced(self) -> bool:
        return isinstance(self.bound.model, ConfoundRemoval) and self.bound.model.balance


def design_of(cases: Cases, options: CaseOptions) -> Design:
    """With confounds, its permutations keep their tie to the labels."""
    design = plain_design(cases)
    confounds = _confounds(cases, options, design)
    return design if confounds is None else stratified(design, confounds)


def plain_design(cases: Cases) -> Design:
    rows = cases.rows
    assert rows.labels is not None
    return make_design(
        rows.labels,
        cases.groups,
        rows.hold_out,
        rows.blocks,
        rows.positive,
        stretches=rows.stretches,
        nouns=rows.nouns,
    )


def set_up(
    model: Any,
    cases: Cases,
    options: CaseOptions,
    design: Design,
    seed: int,
    balanced: bool | None = None,
) -> Setup:
    """`cases` may hold new cases after those of `design`, whose labels are then never read.

    `balanced` spares the trial of the confounds' removal, if its outcome is known.
    """
    bound = bare = bind(model, cases.features, design.labels, design.classes, seed)
    atlas = None
    if isinstance(cases.extraction, VolumeExtraction):
        bound = bare = _on_voxels(bare)
        atlas = cases.extraction.atlas
    if options.volumes.top_regions is not None:
        bound = _by_top_regions(bare, atlas, options.volumes.top_regions)
    confounds = _confounds(cases, options, design)
    if confounds is None:
        return Setup(bound, bare)
    if balanced is not None:
        return Setup(behind_removal(bound, confounds, balanced), bare, confounds)
    confounding = Confounding.of(confounds, design, stream_of(seed, "confounds"))
    bound, decoy_score = confounding.removed_from(bound)
    return Setup(bound, bare, confounds, confounding, decoy_score)


def _on_voxels(bound: Bound) -> Bound:
    """Voxels share one unit, and standardising them would only amplify the quiet ones."""
    model: Any = bound.model
    if not hasattr(model, "standardize"):
        return bound
    return replace(bound, model=copy(model).set_params(standardize=False))


def _by_top_regions(bound: Bound, atlas: Atlas | None, count: int) -> Bound:
    if atlas is None:
        raise InputError("--top-regions needs --atlas. Give that too.")
    if count > len(atlas.labels):
        raise InputError(
            f"--top-regions is {count}, but only {len(atlas.labels)} regions of the atlas lie in "
            "the mask. Ask for fewer."
        )
    top = TopRegions(bound.model, atlas.members(), count)
    return Bound(f"{bound.name}, as a vote of the top {count} regions", top, bound.X)


def _confounds(cases: Cases, options: CaseOptions, design: Design) -> Features | None:
    names = comma_separated(options.covariates.confounds)
    if not names:
        return None
    for role in ("label", "subject"):
        if (name := getattr(cases.rows.options, role)) in names:
            raise InputError(f"Column {name!r} is the {role}. Leave it out of --confounds.")
    return covariate_columns(cases.rows.table, names, len(design.labels), "--confounds")
