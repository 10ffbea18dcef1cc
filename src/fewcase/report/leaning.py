"""Whether the model leaned on few features or on many, in plain words."""

from fewcase.core.decisions import FEW_FEATURES
from fewcase.validation.summary import Evaluation

_MOSTLY = 0.7


def leaning(result: Evaluation) -> list[str]:
    """One paragraph; or none, for a model that does not say or a score that may be chance."""
    share = result.flags.get(FEW_FEATURES)
    if share is None or result.verdict != "beats-chance":
        return []
    if share >= _MOSTLY:
        return [
            f"The model leaned on few features: a handful held most of its weight in {share:.0%} "
            "of the folds."
        ]
    if share <= 1 - _MOSTLY:
        return [
            "The model drew on its features broadly: its weight was spread over many in "
            f"{1 - share:.0%} of the folds."
        ]
    return [
        f"The model leaned on few features in {share:.0%} of the folds and on many in the others, "
        "so these cases do not settle which is better."
    ]
