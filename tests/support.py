"""What several tests use."""

import sys
from contextlib import redirect_stderr, redirect_stdout
from io import StringIO
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np
import pytest

import fewcase
from fewcase.models.catalogue import named_model
from fewcase.validation.evaluation import start_engine

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


def shared(name):
    """A path in the real data beside the checkout; skips the test where it is absent."""
    if not (DATA / name).exists():
        pytest.skip(f"../shared/data/{name} is absent")
    return DATA / name


def gaussian_cases(counts=(20, 20), features=5, shift=1.0, seed=0):
    """Unit Gaussian classes; class k is moved by `shift` along feature k. 0 gives pure noise."""
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.repeat(np.arange(len(counts)), counts))
    X = rng.normal(size=(len(y), features))
    X[np.arange(len(y)), y % features] += shift
    return X, y


def run_command(*arguments):
    """Run `fewcase` in this process; gives its `status`, `out` and `err`."""
    from fewcase.cli.main import main

    with (
        patch.object(sys, "argv", ["fewcase", *map(str, arguments)]),
        redirect_stdout(StringIO()) as out,
        redirect_stderr(StringIO()) as err,
        pytest.raises(SystemExit) as stopped,
    ):
        main()
    return SimpleNamespace(status=stopped.value.code, out=out.getvalue(), err=err.getvalue())


def estimator(name):
    """The scikit-learn estimator for a `--model` name."""
    thin = {"auto": "AutoClassifier", "blend": "BlendClassifier", "panel": "PanelClassifier"}
    return getattr(fewcase, thin[name])() if name in thin else named_model(name)


def engine_for(model, X, design):
    return start_engine(model, X, design, np.random.default_rng(0), 1)
