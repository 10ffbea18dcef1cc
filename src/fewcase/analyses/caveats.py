"""What a reader should know about how a score was measured."""

from collections.abc import Iterator, Mapping
from math import exp, isnan, log

from fewcase.analyses.covariates import unremoved_differences
from fewcase.analyses.run import Run
from fewcase.core.result import Finding
from fewcase.core.wording import listed, plural
from fewcase.theory.cover import separable_probability
from fewcase.validation.shuffling import Shuffling

_FEW = 8


def caveats(run: Run) -> Iterator[Finding]:
    design, evaluation, comparison = run.design, run.evaluation, run.comparison
    yield from unremoved_differences(run)
    sizes = design.per_class(design.counted)
    if few := [name for name, size in zip(design.names, sizes, strict=True) if size < _FEW]:
        yield Finding(
            "small-class",
            f"There are fewer than {_FEW} {plural(design.counted.noun)} of {listed(few)}. "
            "With so few, the final model may do better than even the interval says.",
        )
    log_count = Shuffling.of(design).log_count
    if evaluation.permutation and log_count < log(100):
        yield Finding(
            "few-labellings",
            f"This design allows only {exp(log_count):.0f} different labellings, so the "
            "permutation test has little chance of showing even a perfect score to be real.",
        )
    if evaluation.leaves_one_out:
        yield Finding(
            "leave-one-out",
            "Leave-one-out scores swing widely when the signal is weak. The intervals were "
            "widened to include those of the default folds.",
        )
    if (people := design.subject) and people.count > 1 and not people.within(design.hold_out):
        mixed = not people.fix(design.labels)
        yield Finding(
            "subjects-span-folds",
            "Subjects appear in several hold-out groups, so the result applies to new recordings "
            "of these subjects, not to new subjects."
            if mixed
            else "Subjects appear in several hold-out groups. When one was tested, its rows in the "
            "other groups were left out of training.",
        )
    if isnan(evaluation.auc.value):
        yield Finding("no-auc", "There is no AUC: no fold held out cases of two classes together.")
    for each in comparison.evaluations.values() if comparison else [evaluation]:
        if note := tie_note(each.flags, len(design.labels), run.engine.features.width or 1):
            yield Finding("mostly-ties", f"{each.model}: {note}")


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
