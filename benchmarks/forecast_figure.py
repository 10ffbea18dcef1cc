"""Redraw the figure in docs/forecast.md: `python benchmarks/forecast_figure.py`."""

from pathlib import Path

from sklearn.datasets import load_breast_cancer

import fewcase
from fewcase.report.figures import rendered

if __name__ == "__main__":
    X, y = load_breast_cancer(return_X_y=True)
    result = fewcase.forecast(X[::8, 10:18], y[::8], target=0.9)
    path = Path(__file__).parents[1] / "docs" / "images" / "forecast-example.png"
    path.write_bytes(rendered(lambda ax: result.plot(ax, proxy=True), "png"))
    print(result, result.paragraph(), sep="\n\n")
