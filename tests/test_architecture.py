"""Each kind of addition takes one new file and one line, as docs/architecture.md says."""

import ast
import json
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
from support import gaussian_cases

import fewcase
from fewcase.analyses import ANALYSES
from fewcase.core.cases import Cases, Rows
from fewcase.core.decisions import Decision, stack_decisions
from fewcase.core.keywords import Options
from fewcase.core.recipe import Model, Transform
from fewcase.core.views import as_view
from fewcase.inputs import load
from fewcase.models import catalogue, recipes

X, Y = gaussian_cases(shift=3)
TABLE = pd.DataFrame(X).assign(y=Y)


def test_a_new_step_reaches_every_part_of_a_study(monkeypatch):
    class Blank(Transform):
        sentence = "The features were blanked."

        @classmethod
        def wanted(cls, model, features, options):
            return cls()

        def learn(self, train):
            return lambda cases: cases.view.with_values(0 * cases.view.values)

    monkeypatch.setitem(sys.modules, "blank", SimpleNamespace(Blank=Blank))
    monkeypatch.setattr(recipes, "STEPS", [*recipes.STEPS, "blank:Blank"])
    study = fewcase.study(TABLE, "y", permutations=19)
    assert Blank.sentence in study.evaluation.recipe.methods
    assert (study.evaluation.auc.value, study.forecast.signal) == (0.5, False)
    assert study.prediction_sets.single < 0.3
    assert fewcase.fit(TABLE, "y").predict(TABLE)["probability_1"].nunique() == 1


def test_a_new_model_is_studied_and_fitted(monkeypatch):
    @dataclass(frozen=True)
    class Means:
        means: np.ndarray

        def decide(self, X):
            scores = -np.linalg.norm(X[None, :, None] - self.means, axis=3)
            return Decision(scores.argmax(axis=2), scores)

    class Nearest(Model):
        description, probabilistic = "the nearest class mean", False

        def learn(self, X, labels, subjects):
            return Means(np.array([X[labels == k].mean(axis=0) for k in np.unique(labels)]))

        def prepare(self, X, folds, subjects):
            for fold in folds:

                def decide(labels, n_classes, scored, fold=fold):
                    states = (self.learn(X[fold.train], row, None) for row in labels)
                    return stack_decisions([state.decide(X[fold.test]) for state in states])

                yield SimpleNamespace(decide=decide)

    monkeypatch.setitem(sys.modules, "fewcase.models.nearest", SimpleNamespace(Nearest=Nearest))
    monkeypatch.setitem(catalogue._MODELS, "nearest", ("nearest", "Nearest", {}))
    study = fewcase.study(TABLE, "y", model="nearest", permutations=19)
    assert (study.evaluation.p_value, study.prediction_sets.model) == (0.05, "nearest")
    assert (fewcase.fit(TABLE, "y", model="nearest").predict(TABLE).prediction == Y).mean() > 0.9


def test_a_new_analysis_is_in_the_result_the_json_and_the_report(monkeypatch, tmp_path):
    @dataclass(frozen=True)
    class Width:
        """How wide is the table?"""

        columns: int

    module = SimpleNamespace(
        applies=lambda run: True, analyse=lambda run: Width(run.engine.features.width)
    )
    monkeypatch.setitem(sys.modules, "width", module)
    monkeypatch.setitem(ANALYSES, "width", "width")
    study = fewcase.study(TABLE, "y", permutations=0)
    study.save(tmp_path)
    assert study.width == Width(5)
    assert json.loads(study.to_json())["width"] == {"columns": 5}
    assert "How wide is the table?" in str(study)
    assert "How wide is the table?" in (tmp_path / "report.html").read_text()


def test_a_new_kind_of_input_is_studied(monkeypatch):
    def read_cases(source, options):
        rows = Rows(pd.DataFrame(index=range(1, 41)), source.classes.astype(str).astype(object))
        return Cases(rows, {"spectra": as_view(source.spectra)})

    kind = load.Kind("spectra", "spectra", Options, lambda source, _: hasattr(source, "spectra"))
    monkeypatch.setitem(sys.modules, "spectra", SimpleNamespace(read_cases=read_cases))
    monkeypatch.setattr(load, "KINDS", [kind, *load.KINDS])
    study = fewcase.study(SimpleNamespace(spectra=X, classes=Y), permutations=19)
    assert (study.cases.views, study.evaluation.p_value) == ({"spectra": 5}, 0.05)


def test_no_two_public_classes_share_a_name():
    trees = (ast.parse(path.read_text()) for path in Path(fewcase.__file__).parent.rglob("*.py"))
    names = Counter(n.name for tree in trees for n in tree.body if isinstance(n, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1 and name[0] != "_"] == []
