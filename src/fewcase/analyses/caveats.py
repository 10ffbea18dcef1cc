"""What a reader should know about how a score was measured."""

from collections.abc import Iterator
from math import exp, isnan, log

from fewcase.analyses.run import Run
from fewcase.result import Finding
from fewcase.validation.comparison import Comparison
from fewcase.validation.shuffling import Shuffling
from fewcase.validation.summary import Evaluation
from fewcase.validation.ties import tie_note
from fewcase.wording import listed

_FEW = 8


def caveats(run: Run, evaluation: Evaluation, comparison: Comparison | None) -> Iterator[Finding]:
    design = run.design
    sizes = design.per_class(design.counted)
    if few := [name for name, size in zip(design.names, sizes, strict=True) if size < _FEW]:
        yield Finding(
            "small-class",
            f"There are fewer than {_FEW} {design.counted.noun}s of {listed(few)}. With so few, "
            "the final model may do better than even the interval says.",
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
            "Leave-one-out scores swing widely when the signal is weak. Let the permutation "
            "test, not the interval, decide whether this one is better than chance.",
        )
    subjects = [level for level in design.related if level.noun == "subject" and level.count > 1]
    if subjects and not subjects[0].within(design.hold_out):
        mixed = not subjects[0].uniform(design.labels).all()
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
        if note := tie_note(each.flags, *run.cases.features.values.shape):
            yield Finding("mostly-ties", f"{each.model}: {note}")
