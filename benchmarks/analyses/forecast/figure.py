"""Redraw the figure in docs/forecast.md: `python -m benchmarks.analyses.forecast.figure`."""

from sklearn.datasets import load_breast_cancer

import fewcase
from benchmarks.common import ROOT, destination, run
from fewcase.report.figures import rendered


def main():
    X, y = load_breast_cancer(return_X_y=True)
    result = fewcase.forecast(X[::8, 10:18], y[::8], target=0.9)
    path = destination(ROOT / "docs" / "images" / "forecast-example.png")
    path.write_bytes(rendered(lambda ax: result.plot(ax, proxy=True), "png"))
    print(result, result.paragraph(), sep="\n\n")


if __name__ == "__main__":
    run(main)
