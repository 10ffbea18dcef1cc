"""Real cases that scikit-learn ships."""

import numpy as np
import pandas as pd
from sklearn.datasets import load_breast_cancer

_PER_CLASS = 30


def demo_table() -> pd.DataFrame:
    """60 breast biopsies, half of them malignant (Wolberg, Street and Mangasarian, Wisconsin)."""
    data = load_breast_cancer()
    rng = np.random.default_rng(0)
    rows = [rng.choice(np.flatnonzero(data.target == k), _PER_CLASS, replace=False) for k in (0, 1)]
    table = pd.DataFrame(data.data, columns=data.feature_names)
    table["diagnosis"] = data.target_names[data.target]
    return table.iloc[np.sort(np.concatenate(rows))].reset_index(drop=True)
