"""The settings of the back-test, and their pilots and true curves."""

from dataclasses import dataclass
from functools import cache, partial

from common import tables
from forecast_baselines import baseline_curve
from forecast_pilots import cached, draw_pilot, true_curve
from forecast_tasks import largest_classes


@dataclass(frozen=True)
class Setting:
    model: str
    per_class: int = 25
    pilots: int = 20
    kind: str = "two"
    """The "two" largest classes, "all" of a multi-class table, or two of a "wide" table."""


SETTINGS = {
    "lda": Setting("lda"),
    "auto": Setting("auto"),
    "lda-10": Setting("lda", 10, 8),
    "auto-10": Setting("auto", 10, 6),
    "lda-50": Setting("lda", 50, 6),
    "auto-50": Setting("auto", 50, 3),
    "lda-all": Setting("lda", 25, 6, "all"),
    "auto-all": Setting("auto", 25, 3, "all"),
    "lda-wide": Setting("lda", 10, 4, "wide"),
    "auto-wide": Setting("auto", 10, 4, "wide"),
    "qda": Setting("qda", pilots=8),
    "forest": Setting("forest", pilots=1),
}


@cache
def tasks(kind):
    found = tables("wide" if kind == "wide" else "curves")
    if kind == "all":
        return [largest_classes(name, X, y, y.max() + 1) for name, X, y in found if y.max() > 1]
    return [largest_classes(name, X, y, 2) for name, X, y in found]


def measurements(setting, task):
    """The true curve, the sizes to forecast, and the pilots."""
    name = f"{task.source}-{setting.kind}-{setting.model}"
    if setting.kind == "wide":
        sizes = [size for size in (15, 20, 40, 80) if size <= task.largest(4)]
        draws = dict.fromkeys([10, *sizes], 20)
    else:
        sizes, draws = [100, 300], {10: 60, 20: 40, 25: 60, 40: 30, 50: 30, 100: 20, 200: 8, 300: 8}
        if setting.model in ("lda", "qda"):
            draws = dict.fromkeys(draws, 100)
        elif setting.kind == "all" or setting.model == "forest":
            draws = {25: 20, 50: 8, 100: 6, 300: 3}
    if not sizes:
        return {}, [], []
    truth = cached(f"truth-{name}", partial(true_curve, task, setting.model, draws))

    def measure(rng):
        pilot = draw_pilot(task, setting.model, setting.per_class, rng)
        return {**pilot, "baseline": baseline_curve(pilot, setting.model, rng)}

    names = (f"pilot-{name}-{setting.per_class}-{number}" for number in range(setting.pilots))
    return truth, sizes, [cached(name, measure) for name in names]
