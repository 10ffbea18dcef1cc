"""The volumes of a 4-D file as a time series, in which neighbours are not independent."""

from dataclasses import replace

import numpy as np
import pandas as pd

from fewcase.core.arrays import Floats, Ints
from fewcase.core.cases import Rows
from fewcase.core.design import FEWEST_SUBJECTS
from fewcase.core.errors import InputError
from fewcase.core.result import Finding
from fewcase.inputs.scans.scans import Scans

_SAMPLED_VOXELS = 2000


def with_default_blocks(rows: Rows, scans: Scans, values: Floats) -> Rows:
    """Unless the user said otherwise, consecutive volumes with one label form a block."""
    own_subjects = rows.subjects is not None and len(set(rows.subjects)) == len(scans)
    if rows.blocks is not None or rows.labels is None or own_subjects:
        return rows
    if all(image.n_volumes == 1 for image in scans.images):
        return rows
    order = np.lexsort((scans.volume_of, scans.image_of))
    starts = np.diff(scans.volume_of[order]) != 1
    for column in (scans.image_of, rows.labels, rows.subjects, rows.hold_out):
        if column is not None:
            starts |= column[order][1:] != column[order][:-1]
    blocks = np.empty(len(order), dtype=np.intp)
    blocks[order] = np.append(0, starts.cumsum())

    if pd.Series(blocks).groupby(rows.labels).nunique().min() >= FEWEST_SUBJECTS:
        message = (
            f"Consecutive volumes with one label were permuted and counted as one, which makes "
            f"{blocks.max() + 1:,} blocks. If each volume is another subject, give --subject."
        )
        rows = replace(rows, blocks=blocks.astype(str).astype(object))
        return rows.noting(Finding("default-blocks", message))
    if _neighbours_alike(values, order, blocks[order]):
        raise InputError(
            f"Neighbouring volumes are alike, as in a time series, and a class has fewer than "
            f"{FEWEST_SUBJECTS} blocks of consecutive volumes: its label cannot be told from "
            "drift. Record more blocks; or, if each volume is another subject, give --subject."
        )
    message = (
        "The volumes are sorted by class and neighbours are no more alike than others, so they "
        "were taken as separate scans, not as a time series."
    )
    return rows.noting(Finding("stacked-scans", message))


def _neighbours_alike(values: Floats, order: Ints, blocks: Ints) -> bool:
    """Whether, inside blocks, adjacent volumes are closer than in 199 random orders."""
    sample = values[order, :: max(1, values.shape[1] // _SAMPLED_VOXELS)].astype(np.float64)
    sample -= pd.DataFrame(sample).groupby(blocks).transform("mean").to_numpy()
    products, inside = sample @ sample.T, np.diff(blocks) == 0
    rng = np.random.default_rng(0)
    orders = [np.arange(len(order))]
    orders += [np.lexsort((rng.random(len(order)), blocks)) for _ in range(199)]
    likeness = np.array([products[each[1:], each[:-1]][inside].sum() for each in orders])
    return bool(likeness[0] > likeness[1:].max())
