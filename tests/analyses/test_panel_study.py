"""What a study says about a panel."""

import json

import numpy as np
import pandas as pd
import pytest
from jobs.saved_models import recordings, scans
from support import gaussian_cases

import fewcase
from fewcase.analyses.panel import stability


def markers(shift=2.0, counts=(30, 30), features=300):
    X, y = gaussian_cases(counts, features, shift=0)
    X[:, :3] += shift * y[:, None]
    return pd.DataFrame(X).add_prefix("g").assign(y=y)


def said(study):
    return " ".join(str(study).split())


def test_it_names_the_markers_and_their_stand_ins(tmp_path):
    frame = markers().assign(twin=lambda own: 0.3 * own.g9 - own.g0)
    study = fewcase.study(frame, "y", panel=3, permutations=99)
    panel = json.loads(study.to_json())["panel"]
    by_name = {feature["name"]: feature for feature in panel["features"]}
    (first,) = set(by_name) & {"g0", "twin"}
    assert set(by_name) == {first, "g1", "g2"}
    assert {first, *(own["name"] for own in by_name[first]["stand_ins"])} == {"g0", "twin"}
    assert by_name["g1"]["chosen_in"] > 0.9
    assert panel["stability"] > 0.75
    fitted = fewcase.fit(frame, "y", panel=3).formula.set_index("feature")["coefficient_1"]
    assert by_name["g1"]["coefficient"] == fitted["g1"] > 0
    # The curve is on the study's own folds, and the default model is as a plain study finds it.
    own = study.evaluation.balanced_accuracy.value
    assert panel["by_size"][2] == {"size": 3, "balanced_accuracy": pytest.approx(own)}
    plain = fewcase.study(frame, "y", permutations=0)
    assert study.panel.all_features == plain.evaluation.balanced_accuracy
    assert plain.panel is None
    study.save(tmp_path)
    assert "Score against the panel" in (tmp_path / "panel.svg").read_text()


def test_coefficients_are_in_the_users_units():
    frame = markers()
    first, second = (
        fewcase.study(own, "y", panel=3, permutations=0).panel.features
        for own in (frame, frame.assign(g1=1000 * frame.g1))
    )
    ratios = {a.name: a.coefficient / b.coefficient for a, b in zip(first, second, strict=True)}
    assert ratios == pytest.approx({"g0": 1, "g1": 1000, "g2": 1})


def test_it_says_when_the_panel_is_one_of_many_or_noise():
    frame = markers(0)
    assert "do not report these features" in said(fewcase.study(frame, "y", panel=5))
    frame.iloc[:, :100] += 1.5 * frame[["y"]].to_numpy()
    assert "one of many" in said(fewcase.study(frame, "y", panel=5, permutations=99))


def test_stability_is_kunchevas_index_for_panels_of_one_size():
    chosen = np.random.default_rng(0).random((12, 30)).cumsum(axis=0).argsort().argsort() < 4
    shared = (chosen @ chosen.T.astype(int))[np.triu_indices(12, 1)].mean()
    assert stability(chosen) == pytest.approx((shared - 16 / 30) / (4 - 16 / 30))
    assert np.isnan(stability(np.ones((5, 3), bool)))


def test_auto_with_three_classes_words_and_subjects(tmp_path):
    frame = markers(counts=(15, 15, 15), features=20)
    frame = frame.assign(word=np.where(frame.y == 1, "u", "v"), who=np.arange(45))
    frame.loc[::5, "word"] = "u"
    frame = pd.concat([frame, frame.assign(g0=frame.g0 + 0.1)], ignore_index=True)
    study = fewcase.study(frame, "y", subject="who", panel="auto", permutations=19)
    assert study.evaluation.balanced_accuracy.value > 0.8
    assert sum(study.panel.sizes_chosen.values()) == pytest.approx(1)
    assert set(study.panel.features[0].coefficient) == {"1", "2"}
    study.save(tmp_path)


def test_a_confound_alone_gives_no_panel():
    rng, scores = np.random.default_rng(0), []
    for _ in range(4):
        y = np.arange(60) % 2
        age = rng.normal(size=60) + 1.5 * y
        frame = pd.DataFrame(np.exp(rng.normal(size=(60, 30)) + age[:, None])).add_prefix("g")
        study = fewcase.study(frame.assign(age=age), y, confounds="age", panel=3, permutations=0)
        scores.append(study.evaluation.balanced_accuracy.value)
    assert np.mean(scores) < 0.58


def test_eeg_features_make_a_panel(tmp_path):
    source, options = recordings(tmp_path, 0)
    options |= {"model": "panel", "panel": 2}
    names = [f.name for f in fewcase.study(source, "label", **options).panel.features]
    fewcase.fit(source, "label", **options).save(tmp_path / "m")
    model, new = fewcase.load(tmp_path / "m"), recordings(tmp_path, 1)[0]
    assert model.formula["feature"].dropna().tolist() == names
    assert model.score(new, "label").evaluation.accuracy > 0.9
    with pytest.raises(fewcase.InputError, match="identical to training"):
        model.score(source, "label")
    with pytest.raises(fewcase.InputError, match="one set of features"):
        fewcase.study(source.assign(age=np.arange(24) * 7 % 11), "label", keep="age", **options)


def test_what_cannot_be_a_panel_is_refused(tmp_path):
    with pytest.raises(fewcase.InputError, match="not from voxels"):
        fewcase.study(scans(tmp_path, 0)[0], "label", images="file", panel=5)
    with pytest.raises(fewcase.InputError, match="--model panel,lda"):
        fewcase.study(markers(), "y", model="lda", panel=5)
    with pytest.raises(fewcase.InputError, match="larger than the table"):
        fewcase.study(markers(features=4), "y", panel=5)
    both = fewcase.study(markers(), "y", model="panel,lda", panel=3, permutations=0)
    assert len(both.panel.features) == 3
