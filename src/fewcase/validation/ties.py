"""Saying why a study of case-based learning was mostly decided by its baseline."""

from collections.abc import Mapping

from fewcase.theory.cover import separable_probability


def tie_note(flags: Mapping[str, float], n_cases: int, n_features: int) -> str | None:
    """A finding for an evaluation's `flags`, or None unless most of its predictions tied."""
    tied = flags.get("tied", 0.0)
    if tied <= 0.5:
        return None
    opening = (
        f"Case-based learning tied in {tied:.0%} of its predictions, "
        "and there the answer is that of the same SVM fitted without the case. "
    )
    if flags.get("separable", 0.0) < tied / 2:
        return opening + (
            "The hypotheses' models made the same share of errors, as happens when the features "
            "take few values or say little about the label."
        )
    cause = "Whichever label a case was given, the training cases were separated without error"
    chance = float(separable_probability(n_cases, n_features + 1))
    if chance < 0.5:
        return f"{opening}{cause}, which leaves no errors to compare."
    return (
        f"{opening}{cause}. With {n_cases:,} cases and {n_features:,} features a plane can "
        f"separate {chance:.0%} of all possible labellings (Cover's theorem), so a wrong label "
        "costs nothing. The method needs far fewer independent features than cases."
    )
