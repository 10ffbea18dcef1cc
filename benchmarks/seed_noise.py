"""How far the seed alone moves a study's balanced accuracy, beside the width of its interval.

python benchmarks/seed_noise.py
"""

import numpy as np
from common import draw, tables

import fewcase

if __name__ == "__main__":
    print("| Cases per class | SD over seeds, median | Largest | Interval's width, median |")
    print("|---|---|---|---|")
    for size in (10, 20, 50):
        spreads, widths = [], []
        for _, X, y in tables("curves"):
            rows = draw(y, (size, size), np.random.default_rng(size))[0]
            found = [
                fewcase.evaluate(X[rows], y[rows], permutations=0, rng=seed).balanced_accuracy
                for seed in range(12)
            ]
            spreads.append(100 * np.std([each.value for each in found], ddof=1))
            widths.append(100 * (found[0].high - found[0].low))
        print(
            f"| {size} | {np.median(spreads):.1f} | {max(spreads):.1f} | {np.median(widths):.0f} |"
        )
