"""A small clinical table, and ways to load and compare it."""

import numpy as np
import pandas as pd

from fewcase.core.options import FitOptions
from fewcase.inputs.load import load_cases


def clinic(n=24, seed=0):
    """Sorted by class, as files often are."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "id": [f"{i:04}" for i in rng.choice(900, n, replace=False)],
            "age": rng.integers(50, 90, n),
            "sex": rng.permutation(np.resize(["F", "M"], n)),
            "home": rng.permutation(np.resize(["Málaga", "Zürich", "New York"], n)),
            "volume": rng.normal(3000, 900, n).round(2),
            "ratio": rng.normal(size=n).round(3),
            "cells": rng.integers(500, 9000, n),
            "diagnosis": np.where(np.arange(n) < n // 2, "AD", "Contrôle"),
        }
    )
    table.loc[3, "ratio"] = np.nan
    return table


def noise(n=40, features=4, seed=0):
    values = np.random.default_rng(seed).normal(size=(n, features))
    labels = np.where(np.arange(n) < n // 2, "AD", "CN")
    return pd.DataFrame(values).add_prefix("x").assign(diagnosis=labels)


def load(source, label="diagnosis", **options):
    return load_cases(source, FitOptions(label=label, **options))


def codes(cases):
    return {finding.code for finding in cases.rows.findings}


def column(cases, name):
    """A feature as numbers, or as words."""
    j = list(cases.view.names).index(name)
    values, words = cases.view.values[:, j], cases.view.levels.get(j)
    return values if words is None else [None if np.isnan(v) else words[int(v)] for v in values]


def assert_is_clinic(cases):
    table = clinic()
    assert list(cases.view.names) == ["age", "sex", "home", "volume", "ratio", "cells"]
    assert list(cases.rows.labels) == list(table["diagnosis"])
    for name in cases.view.names:
        np.testing.assert_array_equal(column(cases, name), table[name].to_numpy())
