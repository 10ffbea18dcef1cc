"""Does the forecast stay at chance on noise, and cover the truth with signal, in every design?

    python -m benchmarks.analyses.forecast.designs [--model lda] [--pilots 200] [--most-rows 600]

The truth is the mean balanced accuracy, on new units, of models trained on 1, 4 and 16 times the
pilot's units. The forecast's bounds were set on other draws.
"""

import numpy as np
import pandas as pd

import fewcase
from benchmarks.common import run, sized
from benchmarks.validation.coverage import true_figures
from benchmarks.validation.populations import SIGNALS, cells
from fewcase.analyses.forecast.result import HORIZON

TRAINING_SETS = {1: 60, 4: 15, 16: 4}
"""At each multiple of the pilot's size."""


def true_curve(model, population, distance, rng):
    def accuracy(times):
        sample = population.draw(distance, rng, times * population.units)
        return true_figures(model, *sample, *population.new_cases(distance, rng))

    return {
        times: np.mean([accuracy(times)["balanced_accuracy"] for _ in range(sized(count, 1))])
        for times, count in TRAINING_SETS.items()
    }


def judged(forecast, truth):
    if truth is None:  # a forecast never falls, so the largest size is the furthest from chance
        return {
            "over chance now": forecast.at(forecast.per_class).value - 0.5,
            "at any size": forecast.at(HORIZON).value - 0.5,
            "gives a size": forecast.target.per_class is not None,
        }
    bands = {times: forecast.at(times * forecast.per_class) for times in truth}
    return {f"covers × {k}": band.low <= truth[k] <= band.high for k, band in bands.items()}


def designs(model="lda", pilots=200, most_rows=600):
    means = {}
    for number, population, signal in cells(most_rows):
        rng, distance = np.random.default_rng([number, 2028]), SIGNALS[signal]
        truth = true_curve(model, population, distance, rng) if distance else None
        draws = (population.draw(distance, rng) for _ in range(sized(pilots, 2)))
        forecasts = (fewcase.forecast(X, y, model, target=0.6, **given) for X, y, given in draws)
        found = pd.DataFrame(judged(forecast, truth) for forecast in forecasts)
        means[population.family, str(population), signal] = 100 * found.mean()
    table = pd.DataFrame(means).T
    print(table.round(1).to_string(na_rep=""))
    worst = {name: "min" if name.startswith("covers") else "max" for name in table}
    print("\nEach family's worst cell (targets: 2 points over chance, 90% covered):")
    print(table.groupby(level=0, sort=False).agg(worst).round(1).to_string())


if __name__ == "__main__":
    run(designs)
