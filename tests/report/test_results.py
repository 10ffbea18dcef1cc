"""Every result shows itself."""

import json

import pandas as pd
import polars as pl
import pytest
from matplotlib.figure import Figure
from support import gaussian_cases

import fewcase

X, Y = gaussian_cases((15, 15), 3, shift=2)
TABLE = pd.DataFrame(X, columns=["<b>", "b", "c"]).assign(kind=Y)
CLASSES = [fewcase.GaussianClass([0, 0]), fewcase.GaussianClass([1, 1])]
RESULTS = {
    "evaluation": lambda: fewcase.evaluate(X, Y, permutations=19),
    "comparison": lambda: fewcase.compare(X, Y, ["auto", "lda"], permutations=0),
    "forecast": lambda: fewcase.forecast(X, Y),
    "sets": lambda: fewcase.prediction_sets(X, Y),
    "study": lambda: fewcase.study(TABLE, "kind", permutations=19),
    "cohort": lambda: fewcase.fit(TABLE[:16], "kind").score(TABLE[16:], "kind"),
    "plan": lambda: fewcase.plan(5, 0.8),
    "curve": lambda: fewcase.simulate_curve(CLASSES, [10, 20, 40]),
    "explanation": lambda: fewcase.CaseBasedClassifier().fit(X, Y).explain(X[:3] + 0.1),
}


@pytest.mark.parametrize("name", RESULTS)
def test_a_result_has_text_a_notebook_view_a_plot_a_frame_and_json(name):
    result, ax = RESULTS[name](), Figure().subplots()
    assert "array(" not in repr(result)
    assert len(repr(result).split()) > 5
    assert "data:image/svg+xml" in result._repr_html_()
    assert "<b>" not in result._repr_html_()
    assert result.plot(ax=ax) is ax
    assert ax.has_data()
    assert not result.to_frame().empty
    assert json.loads(result.to_json())["format"] == 1


def test_polars_column_names_survive():
    studies = [
        fewcase.study(table, "kind", permutations=99)
        for table in (TABLE, pl.DataFrame(TABLE.to_dict("list")))
    ]
    assert studies[0].to_dict() == studies[1].to_dict()
    assert {feature.name for feature in studies[1].associated_features} == {"<b>", "b"}
