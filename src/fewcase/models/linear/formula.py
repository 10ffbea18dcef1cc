"""A fitted panel with the steps before it, on its own features alone and in their own units."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from fewcase.core.decisions import Decision
from fewcase.core.recipe import Fitted, Learned, Transformed
from fewcase.core.views import Features, View
from fewcase.models.linear.fitted import FittedPanel
from fewcase.steps.confounds import Regression
from fewcase.steps.encoding import Encoder


@dataclass(frozen=True)
class Term:
    """One line of a formula: x1, x2, ... for the panel, and c1, c2, ... for any confounds."""

    term: str
    feature: str | None = None
    word: str | None = None
    """If there is one, the term is 1 for this word and 0 for any other."""
    if_missing: float | None = None
    minus: str | None = None
    """What the confounds predict of it, which is taken away before clipping."""
    low: float | None = None
    high: float | None = None
    coefficients: Mapping[str, float] | None = None
    """For each class but the first, whose score is 0."""


@dataclass(frozen=True)
class Formula(Fitted):
    """Fills gaps, removes any confounds, clips and adds up. New cases have only the `features`."""

    encoder: Encoder
    regression: Regression | None
    panel: FittedPanel

    @classmethod
    def of(cls, fitted: Fitted, train: Features) -> Self | None:
        """None unless it is a panel, behind steps that treat each feature on its own."""
        while isinstance(fitted, Transformed):
            if not isinstance(fitted.transform, Encoder | Regression):
                return None
            fitted = fitted.rest
        if not (isinstance(fitted, Learned) and isinstance(panel := fitted.state, FittedPanel)):
            return None
        view = train.view.columns(np.sort(panel.features))
        encoder, regression = Encoder.of(view), None
        if train.confounds is not None:
            regression = Regression.of(encoder.encoded(view.values), train.confounds)
        return cls(encoder, regression, replace(panel, columns=panel.columns.argsort().argsort()))

    def narrowed(self, view: View) -> View:
        """The panel's features, out of all those of the training cases."""
        return replace(view.columns(np.sort(self.panel.features)), extraction=view.extraction)

    def decide(self, new: Features) -> Decision:
        view = self.encoder(new)
        if self.regression is not None:
            view = self.regression(new.with_view(view))
        return self.panel.decide(view.values)

    def terms(self, view: View, confounds: View | None, classes: Sequence[str]) -> list[Term]:
        """The formula line by line, ending in the intercept. `view` is narrowed."""
        panel, inputs = self.panel, list(_inputs(self.encoder, view))
        terms, minus = [], None
        if self.regression is not None and confounds is not None:
            given = enumerate(_inputs(self.regression.basis.encoder, confounds), 1)
            terms = [Term(f"c{number}", *own) for number, own in given]
            minus = self.regression.written([term.term for term in terms])
        weights = np.vstack([panel.coefficients, panel.intercepts])[:, 1:].tolist()
        by_class = [dict(zip(classes[1:], row, strict=True)) for row in weights]
        for i, column in enumerate(panel.columns):
            low, high, adjusted = panel.low[i], panel.high[i], minus[column] if minus else None
            name, word, filling = inputs[column]
            term = Term(f"x{i + 1}", name, word, filling, adjusted, float(low), float(high))
            terms.append(replace(term, coefficients=by_class[i]))
        return [*terms, Term("intercept", coefficients=by_class[-1])]


def _inputs(encoder: Encoder, view: View) -> Iterator[tuple[str, str | None, float]]:
    """For each encoded column: its feature, its word if it has one, and what fills its gaps."""
    for j, median in zip(encoder.sources, np.nan_to_num(encoder.medians), strict=False):
        yield view.names[j], None, float(median)
    for j, (codes, shares) in encoder.words.items():
        for code, share in zip(codes, shares, strict=True):
            yield view.names[j], view.levels[j][int(code)], float(share)
        if not len(codes):  # no word occurs twice, so no case has this one
            yield view.names[j], "", 0.0
