"""The score in each site or subject."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import fewcase
from fewcase.analyses import groups
from fewcase.core.options import StudyOptions
from fewcase.jobs.study import evaluated

QUICK = {"model": "lda", "permutations": 0}
PLACES = np.repeat(["Oslo", "<b>$Lima$", "Kyiv", "Bern"], 30)
PEOPLE = np.repeat(["Smith", "Jones", "Patel", "Okoye", "Meyer", "Rossi"], 20)


def table(y=None, **columns):
    y = np.arange(120) % 2 if y is None else y
    X = np.random.default_rng(0).normal(size=(120, 3)) + y[:, None]
    return pd.DataFrame(X).add_prefix("x").assign(y=y, **columns)


def test_held_out_sites_are_scored_by_name(tmp_path):
    y = np.where(PLACES == "Bern", 1, np.arange(120) % 2)
    study = fewcase.study(table(y, site=PLACES), "y", hold_out="site", **QUICK)
    found, said = study.to_dict()["groups"], study.evaluation.predictions.correct
    assert [group["name"] for group in found] == sorted(set(PLACES))
    for group in found:
        own, score = group["name"] == PLACES, group["balanced_accuracy"]
        recall = pd.Series(said[own]).groupby(y[own]).mean().mean()
        assert (group["cases"], score["value"]) == (30, pytest.approx(recall))
        assert 0.1 < score["high"] - score["low"] < 0.4
    assert found[1]["classes"] == {"1": 30}
    study.save(tmp_path)
    page = (tmp_path / "report.html").read_text()
    assert "lacks a class" in page
    assert "<b>$Lima" not in page
    assert "variation between the 4 " in page.split("<h2>Methods</h2>")[1]
    assert "$Lima$" in (tmp_path / "groups.svg").read_text()


@pytest.mark.parametrize(
    "options",
    [{"subject": "patient"}, {"hold_out": "patient"}, {"subject": PEOPLE, "hold_out": PEOPLE}],
)
def test_subjects_are_numbered(options, tmp_path):
    named = {"patient": PEOPLE} if "patient" in map(str, options.values()) else {}
    study = fewcase.study(table(**named), "y", **options, **QUICK)
    assert [group.name for group in study.groups] == list("123456")
    study.save(tmp_path)
    for name in ("report.html", "study.json", "groups.svg"):
        assert "Smith" not in (tmp_path / name).read_text()


def test_a_recognised_site_is_scored_though_it_was_not_held_out():
    run = evaluated(table(), StudyOptions(label="y", **QUICK))
    assert not groups.applies(run)
    rows = replace(run.cases.rows, sites=PLACES, nouns={"site": "batch"})
    found = groups.analyse(replace(run, cases=replace(run.cases, rows=rows)))
    assert [(group.kind, group.cases) for group in found] == [("batch", 30)] * 4


def test_pairs_have_no_table():
    study = fewcase.study(table(pair=np.arange(120) // 2), "y", subject="pair", **QUICK)
    assert study.to_dict()["groups"] is None
    assert "How did each" not in str(study)
