"""A panel's formula, in words and as a table."""

from collections.abc import Sequence
from dataclasses import asdict
from math import log10

import pandas as pd

from fewcase.models.linear.formula import Term
from fewcase.report.section import Section, Table


def formula_section(terms: Sequence[Term], classes: Sequence[str], *, rounded: bool) -> Section:
    """Unless it is `rounded`, it has the digits to reproduce `predict`."""
    # A feature far from 0 for its spread is cancelled by the intercept, and both need more digits.
    offsets = [abs(t.low) / (t.high - t.low) for t in terms if t.low and t.high and t.high > t.low]
    digits = (4 if rounded else 6) + int(log10(max([1, *offsets])))

    def written(value: float | None) -> str:
        return "" if value is None else f"{value:.{digits}g}"

    two = len(classes) == 2
    header = ["Term", "Feature", "If missing", "Low", "High"]
    header += ["Coefficient"] if two else [f"For '{name}'" for name in classes[1:]]
    rows = [
        [
            term.term,
            (term.feature or "") + ("" if term.word is None else f" = {term.word}"),
            *map(written, (term.if_missing, term.low, term.high)),
            *(written((term.coefficients or {}).get(name)) for name in classes[1:]),
        ]
        for term in terms
    ]
    steps = [
        "count a word as 1 and any other as 0" if any(t.word is not None for t in terms) else "",
        "fill a gap",
        "take away what the confounds predict" if any(term.minus for term in terms) else "",
        "and keep the value between Low and High",
    ]
    rule = (
        f"Above 0 it predicts '{classes[1]}', whose probability is 1 / (1 + exp(-score))"
        if two
        else f"There is one for each class, and that of '{classes[0]}' is 0. The highest wins, and "
        "the probabilities are in proportion to exp(score)"
    )
    paragraphs = [
        f"For each term, {', '.join(filter(None, steps))}. The score is the intercept plus each "
        f"term times its coefficient. {rule}, for equally common classes.",
        *(f"From {term.term} take away {term.minus}" for term in terms if term.minus),
    ]
    return Section("The formula", paragraphs, [Table(header, rows, terminal_rows=len(rows))])


def formula_frame(terms: Sequence[Term]) -> pd.DataFrame:
    rows = [asdict(term) for term in terms]
    for row in rows:
        row |= {f"coefficient_{k}": value for k, value in (row.pop("coefficients") or {}).items()}
    frame = pd.DataFrame(rows)
    return frame if frame["minus"].notna().any() else frame.drop(columns="minus")
