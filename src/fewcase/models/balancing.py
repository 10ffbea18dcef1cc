"""Training on labels that the confounds do not predict, so that no model can learn from them.

Dropping the surplus cases of the class that is commoner at, say, each age would do that, but every
labelling would then need a fold prepared for itself. Here the surplus gets random labels instead.
They cancel in a vote over several draws, and one prepared fold serves all.
"""

from dataclasses import dataclass, replace

import numpy as np

from fewcase.arrays import Floats, Ints
from fewcase.models.interface import Decision, PreparedFold, indicators
from fewcase.models.voting import vote_shares

_DRAWS = 7
_SLOW_DRAWS = 3
_ROUNDS = 6
_SMALLEST_CELL = 6


@dataclass(frozen=True)
class BalancedFold:
    prepared: PreparedFold
    basis: Floats
    """The training cases' confounds, centred and orthonormal."""
    cells: Ints
    batched: bool

    def decide(self, labels: Ints, n_classes: int, *, scored: bool) -> Decision:
        draws = self._draws(labels, n_classes)
        by_draw = (len(labels), draws.shape[1], -1)
        each = self.prepared.decide(draws.reshape(-1, labels.shape[1]), n_classes, scored=scored)
        shares = vote_shares(each.predicted.reshape(by_draw), n_classes)
        predicted, scores = shares.argmax(axis=2), None
        if scored and each.scores is not None:
            # Less than one vote's worth of the model's own scores orders cases with equal votes.
            mean = each.scores.reshape(*by_draw, n_classes).mean(axis=1)
            scores = shares + np.tanh(mean) / (4 * draws.shape[1])
        flags = {name: flag.reshape(by_draw)[:, 0] for name, flag in each.flags.items()}
        return replace(each, predicted=predicted, scores=scores, flags=flags)

    def _draws(self, labels: Ints, n_classes: int) -> Ints:
        """Shape (n_labellings, n_draws, n_train)."""
        n_draws, n_train = _DRAWS if self.batched else _SLOW_DRAWS, labels.shape[1]
        rng = np.random.default_rng(0)
        # Evenly spaced, so that each case gets each label in close to its due share of draws.
        levels = rng.permuted(np.arange(n_draws)[:, None] + rng.random(n_train), axis=0) / n_draws
        bounds = balanced_chances(labels, n_classes, self.basis, self.cells).cumsum(axis=1)
        draws = np.zeros((len(labels), n_draws, n_train), dtype=labels.dtype)
        for k in range(n_classes - 1):
            draws += bounds[:, k, None] < levels
        lacking = ~np.all([(draws == k).any(axis=2) for k in range(n_classes)], axis=0)
        draws[lacking] = labels[lacking.nonzero()[0]][:, rng.permutation(n_train)]
        return draws


def balanced_chances(labels: Ints, n_classes: int, basis: Floats, cells: Ints) -> Floats:
    """Each case's chance of each label, shape (n_labellings, n_classes, n_cases).

    They start as the true labels. Then each cell gets the overall shares of the classes, which
    takes out sharp edges, and any smooth trend that is left is taken out too.
    """
    from scipy.sparse import csr_array

    chances = indicators(labels, n_classes).astype(np.float64)
    shares, n = chances.mean(axis=2, keepdims=True), len(basis)
    averaging = csr_array((1 / np.bincount(cells)[cells], (np.arange(n), cells)))
    local = (chances.reshape(-1, n) @ averaging)[:, cells].reshape(chances.shape)
    for _ in range(_ROUNDS):
        excess = np.maximum(local / shares, 1e-6)
        kept = chances * (excess.min(axis=1, keepdims=True) / excess)
        chances = kept + shares * (1 - kept.sum(axis=1, keepdims=True))
        local = shares + (chances.reshape(-1, n) @ basis @ basis.T).reshape(chances.shape)
    return chances


def matched_cells(confounds: Floats) -> Ints:
    """Groups of like cases, by halving along the widest of the standardised confounds."""
    smallest = max(_SMALLEST_CELL, np.sqrt(len(confounds)) / 2)
    cells, waiting = np.zeros(len(confounds), dtype=np.intp), [np.arange(len(confounds))]
    while waiting:
        rows = waiting.pop()
        own = confounds[rows]
        middle = np.median(own, axis=0)
        above = np.hstack([own > middle, own >= middle])  # equal values stay together
        sizes = np.minimum(above.sum(axis=0), (~above).sum(axis=0))
        widths = np.where(sizes >= smallest, np.tile(own.std(axis=0).round(9), 2), 0)
        if widths.any():
            upper = above[:, widths.argmax()]
            cells[rows[upper]] = cells.max() + 1
            waiting += [rows[upper], rows[~upper]]
    return cells
