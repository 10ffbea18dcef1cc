"""How far the seed alone moves a study's balanced accuracy, beside the width of its interval.

python -m benchmarks.validation.seed_noise
"""

import numpy as np

import fewcase
from benchmarks.common import draw, run, sized, tables


def main():
    print("| Cases per class | SD over seeds, median | Largest | Interval's width, median |")
    print("|---|---|---|---|")
    for size in sized((10, 20, 50), [10]):
        spreads, widths = [], []
        for _, X, y in tables("curves"):
            rows = draw(y, (size, size), np.random.default_rng(size))[0]
            found = [
                fewcase.evaluate(X[rows], y[rows], permutations=0, rng=seed).balanced_accuracy
                for seed in range(sized(12, 2))
            ]
            spreads.append(100 * np.std([each.value for each in found], ddof=1))
            widths.append(100 * (found[0].high - found[0].low))
        print(
            f"| {size} | {np.median(spreads):.1f} | {max(spreads):.1f} | {np.median(widths):.0f} |"
        )


if __name__ == "__main__":
    run(main)
