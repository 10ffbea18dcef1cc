"""Each column gets its role, and a study or a model acts on it."""

import re
import shlex

import numpy as np
import pandas as pd
import pytest
from inputs.tables.table_support import codes, load, noise
from jobs.saved_models import recordings, scans
from scipy.stats import f_oneway
from support import shared

import fewcase
from fewcase import InputError
from fewcase.inputs.roles.evidence import likeness

NOISE = ["x0", "x1", "x2", "x3"]
ROW = np.arange(80)
ILL = ROW < 40
SITE = np.where(ROW % 8 == 0, ILL, ~ILL).astype(int)
"""It agrees with the class in seven rows of eight."""


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def roles(cases):
    return {role.name: role.role for role in cases.rows.columns if role.role != "label"}


def advised(table, **options):
    """The cases for each piece of advice in a stop."""
    with pytest.raises(InputError) as stop:
        load(table, **options)
    pieces = re.findall(r"(?:--(?:keep|ignore|hold-out) \w+ ?)+|--independent", str(stop.value))
    assert pieces
    for words in map(shlex.split, pieces):
        names = [word[2:].replace("-", "_") for word in words[::2]]
        yield load(table, **options | dict(zip(names, words[1::2] or [True], strict=True)))


def families(rng, discordant=0):
    who = np.repeat(np.arange(24), rng.integers(1, 6, 24))
    table = noise(len(who), 10)
    table.iloc[:, :10] = 0.4 * table.iloc[:, :10] + rng.normal(size=(24, 10))[who]
    ill = rng.permutation(np.arange(24) % 2)[who]
    ill[rng.choice(len(who), discordant, replace=False)] ^= 1
    return table.assign(diagnosis=ill), who


def at_sites(site=SITE, seed=0, signal=0.0):
    table = noise(80, seed=seed)
    table[NOISE] += 2 * site[:, None] + signal * ILL[:, None] * np.array([1, -1, 1, -1])
    return table


def test_likeness_of_one_feature_is_the_analysis_of_variance(rng):
    groups = np.arange(30) // 3
    x = rng.normal(size=30) + rng.normal(size=10)[groups]
    found, expected = likeness(x[:, None], groups, np.zeros(30, int)), f_oneway(*x.reshape(10, 3))
    assert found.p == pytest.approx(expected.pvalue)
    assert found.share == pytest.approx((expected.statistic - 1) / (expected.statistic + 2))


@pytest.mark.parametrize("name", ["family", "Haushalt", "Tier_ID"])
@pytest.mark.parametrize("form", [int, "K{}".format])
@pytest.mark.parametrize("discordant", [0, 1, 12])
def test_groups_are_kept_whole_whatever_their_name_and_labels(rng, name, form, discordant):
    table, who = families(rng, discordant)
    cases = load(table.assign(**{name: list(map(form, rng.permutation(900)[who]))}))
    np.testing.assert_array_equal(cases.design().hold_out.ids, who)
    assert name not in cases.view.names


def test_groups_are_seen_in_the_sheet_of_labels_and_when_ignored(rng):
    table, who = families(rng)
    table = table.assign(id=[f"k{i}" for i in range(len(who))], litter=who)
    sheet = table[["id", "diagnosis", "litter"]]
    beside = load(table.drop(columns=["diagnosis", "litter"]), labels=sheet)
    for cases in (beside, load(table, ignore="litter")):
        design = cases.design()
        assert (design.hold_out.noun, design.hold_out.count) == ("litter", 24)


def test_families_of_named_subjects_are_held_out_and_gaps_tie_nobody(rng):
    table, who = families(rng)
    table = table.assign(person=range(len(who)), family=np.where(who < 4, np.nan, who))
    cases = load(pd.concat([table, table.assign(x0=table["x0"] + 0.1)]), subject="person")
    assert len(set(cases.rows.subjects)) == len(who)
    assert cases.design().hold_out.count == 20 + np.sum(who < 4)


def test_a_study_that_finds_its_pairs_is_the_study_that_was_told_them(rng):
    table = noise(60).assign(diagnosis=np.arange(60) % 2, stratum=np.arange(60) // 2)
    found, told = (
        fewcase.study(table, "diagnosis", subject=name, permutations=19, jobs=1).evaluation
        for name in (None, "stratum")
    )
    assert (found.balanced_accuracy, found.p_value) == (told.balanced_accuracy, told.p_value)


def test_nouns_take_their_own_plurals(rng):
    table, who = families(rng)
    text = str(fewcase.study(table.assign(family=who), "diagnosis", permutations=19, jobs=1))
    assert "from 24 families" in text
    assert "familys" not in text


@pytest.mark.parametrize(
    "columns",
    [
        {"site": np.array(["Leeds", "York"])[SITE]},
        {"Plate_No": 7 + 5 * SITE},
        {"scanner model": np.where(ROW % 9, SITE, np.nan)},
        {"where": [f"batch {k}" for k in SITE]},
        {"id": [f"{k + 1:02}-{i:03}" for i, k in enumerate(SITE)]},
        {"id": 1001 + 1000 * SITE + ROW},
    ],
)
def test_a_site_that_goes_with_the_class_is_a_confound(columns):
    table, (name,) = at_sites().assign(**columns), columns
    for options in ({}, {"ignore": name}):
        cases = load(table, **options)
        assert (cases.view.names, roles(cases)[name]) == (NOISE, "site")
        assert list(cases.confounds.levels) == [0]
        assert pd.Series(SITE)[ROW % 9 > 0].groupby(cases.rows.sites[ROW % 9 > 0]).var().max() == 0
    assert load(table, keep=name, ignore=name).confounds is None


def test_noise_at_sites_scores_chance_and_the_report_gives_the_score_without_removal():
    study = fewcase.study(at_sites().assign(site=SITE), "diagnosis", permutations=0, jobs=1)
    plain = fewcase.evaluate(at_sites()[NOISE], at_sites()["diagnosis"], permutations=0)
    assert study.evaluation.balanced_accuracy.value < 0.6 < 0.75 < plain.balanced_accuracy.value
    assert study.covariates.confounds.without_removal.value == plain.balanced_accuracy.value
    assert f"{plain.balanced_accuracy.value:.0%}" in str(study)
    listed = {each["name"]: each for each in study.to_dict()["columns"]}
    assert (listed["site"]["role"], listed["site"]["option"]) == ("site", "--keep site")
    assert listed.keys() == {"site", "diagnosis"}


def test_a_site_that_does_not_go_with_the_class_is_only_left_out():
    cases = load(noise(80).assign(centre=ROW % 4))
    assert (cases.view.names, cases.confounds, cases.rows.nouns["site"]) == (NOISE, None, "centre")


@pytest.mark.parametrize(
    ("name", "values", "options"),
    [
        ("tumour site", SITE, {}),
        ("site", SITE, {"keep": "site"}),
        ("hospital", np.array(["no", "yes"])[SITE], {}),
        ("years of study", SITE + ROW % 3, {}),
        ("household", ROW * 7 % 11 // 2, {}),
        ("LV ID", 40 + ROW**2 % 17, {}),
        ("percent_id", np.sqrt(ROW * 37 % 80), {}),
        ("reaction time", np.sqrt(ROW), {}),
        ("birth year", 1950 + ROW * 7 % 31, {}),
        ("receptor", np.array(["+", "-"])[SITE], {}),
    ],
)
def test_features_that_resemble_a_role_stay_features(name, values, options):
    cases = load(noise(80).assign(**{name: values}), **options)
    assert (cases.view.names, roles(cases), cases.view.has_gaps) == ([*NOISE, name], {}, False)


def test_ranks_and_a_marker_that_sorts_the_file_stay_features(rng):
    table = noise(80)
    assert load(table[NOISE].rank().assign(diagnosis=ILL)).view.names == NOISE
    table["cells"] = rng.normal(150_000 + 130_000 * ILL, 20_000).round()
    assert "cells" in load(table.sort_values(["diagnosis", "cells"])).view.names


def test_held_out_sites_are_removed_only_if_they_resemble_others_of_their_mix(rng):
    site = SITE + 2 * (ROW // 8 % 3)
    alike = load(at_sites().assign(site=site), hold_out="site")
    assert (alike.confounds.names, alike.design().hold_out.noun) == (["site"], "site")
    apart = noise(80).assign(site=site)
    apart[NOISE] += 2 * (site // 2)[:, None]
    assert load(apart, hold_out="site").confounds is None


@pytest.mark.parametrize(
    "columns",
    [
        {"site": ILL},
        {"site": np.r_[ILL[1:], 1]},
        {"batch": ROW // 10},
        {"subject": ROW // 20},
        {"id": [f"site{k:d}_{i}" for i, k in enumerate(ILL)]},
        {"CDR": np.where(ILL ^ (ROW == 50), 1 + ROW % 3, 0) / 2},
        {"os_months": np.sqrt(ROW), "diagnosis": np.where(ILL, "dead", "alive")},
    ],
)
def test_every_advice_of_a_stop_leads_to_a_result(columns):
    for cases in advised(noise(80).assign(**columns)):
        assert cases.design().n_classes == 2


@pytest.mark.parametrize("column", ["site", "id"])
def test_a_saved_model_removes_known_sites_and_predicts_for_new_ones(column, tmp_path):
    def named(table, names):
        cells = names if column == "site" else [f"{s}_{i:03}" for i, s in enumerate(names)]
        return table.assign(**{column: cells})

    known = np.array(["Leeds", "York"])
    fewcase.fit(named(at_sites(signal=2), known[SITE]), "diagnosis").save(tmp_path / "m")
    model, new = fewcase.load(tmp_path / "m"), at_sites(ROW % 2, seed=1, signal=2)
    for table, warned in (
        (named(new, known[ROW % 2]), False),
        (named(new, ["Hull"] * 80), True),
        (new, True),
    ):
        said = model.predict(table)
        assert np.mean(said["prediction"] == new["diagnosis"]) > 0.8
        assert (said["warning"].str.contains("site is new") == warned).all()


@pytest.mark.parametrize(
    "form", ["%Y-%m", "%b-%y", "%B %Y", "%d%b%Y", "%m/%Y", "%Y%m%d", "%d%m%Y", "%Y", "%Y-W%W", "%s"]
)
def test_dates_in_any_spelling_are_not_features(form, rng):
    days = pd.Timestamp("2016-01-01") + pd.to_timedelta(np.sort(rng.choice(1500, 80)), "D")
    cells = (days - pd.Timestamp(0)).total_seconds() if form == "%s" else days.strftime(form)
    cases = load(noise(80).assign(v=cells).sample(frac=1, random_state=0))
    assert (cases.view.names, roles(cases)) == (NOISE, {"v": "date"})


def test_serial_numbers_are_not_features_in_a_shuffled_file(rng):
    table = noise(80).assign(v=np.sort(rng.choice(5000, 80, replace=False)))
    assert roles(load(table.sample(frac=1, random_state=0))) == {"v": "id"}


def test_drift_down_a_sorted_file_is_a_finding(rng):
    table = noise(80)
    assert codes(load(table)) == set()
    table[NOISE] += rng.normal(0, 0.5, (80, 4)).cumsum(axis=0)
    assert codes(load(table)) >= {"drift"}
    assert "drift" not in codes(load(table.assign(diagnosis=ROW % 2)))


def test_follow_up_time_stops_beside_a_status_only(rng):
    table = noise(80).assign(months=rng.exponential(30, 80))
    assert "months" in load(table).view.names
    assert roles(load(table.rename(columns={"months": "OS.time"}))) == {"OS.time": "follow-up time"}
    with pytest.raises(InputError, match=r"follow-up time.*--ignore months"):
        load(table.assign(diagnosis=np.where(ILL, "dead", "alive")))


@pytest.mark.parametrize(
    ("values", "code"),
    [
        (np.sqrt(ROW % 37), -999),
        (20 + ROW % 37, -1),
        (20 + ROW % 37, 999),
        (1 + ROW % 4, 9),
        (np.array(["yes", "no"], dtype=object)[ROW % 2], "Unknown"),
    ],
)
def test_a_missing_code_is_an_empty_cell_for_fit_and_predict(values, code, tmp_path):
    def table(gap, absent):
        return noise(80).assign(m=pd.Series(values, dtype=object).mask(absent, gap))

    assert roles(load(table(code, ILL & (ROW % 5 > 0)))) == {"m": "uneven gaps"}
    coded, empty = (table(gap, ROW % 7 == 0) for gap in (code, None))
    fewcase.fit(coded, "diagnosis").save(tmp_path / "m")
    expected = fewcase.fit(empty, "diagnosis").predict(empty[:1])
    pd.testing.assert_frame_equal(fewcase.load(tmp_path / "m").predict(coded[:1]), expected)


@pytest.mark.parametrize(
    "values", [ROW % 3 - 1, 90 + ROW % 10, ROW % 10, 9 * (ROW % 2), -ROW % 7 - 9]
)
def test_a_code_among_the_other_values_is_one_of_them(values):
    assert not load(noise(80).assign(m=values)).view.has_gaps


def test_a_measured_label_stops_and_is_cut_alike_for_a_model_and_its_cohort(rng, tmp_path):
    def table(seed):
        values = noise(80, seed=seed).drop(columns="diagnosis")
        return values.assign(mmse=np.rint(24 + 4 * values["x0"]).where(ROW > 1, -999))

    with pytest.raises(InputError, match=r"measurement.*--cut \d+"):
        load(table(0), "mmse")
    rows = load(table(0), "mmse", cut=24).rows
    expected = np.where(table(0)["mmse"][2:] < 24, "below 24", "24 or more")
    assert (rows.labels.tolist(), rows.positive) == (expected.tolist(), "24 or more")
    fewcase.fit(table(0), "mmse", cut=24).save(tmp_path / "m")
    cohort = fewcase.load(tmp_path / "m").score(table(1), "mmse")
    assert cohort.classes["24 or more"] == np.sum(table(1)["mmse"] >= 24)
    assert cohort.evaluation.balanced_accuracy.value > 0.85
    assert len(set(load(noise(80).assign(diagnosis=ROW % 10)).rows.labels)) == 10


@pytest.mark.parametrize(
    ("label", "options", "cause"),
    [
        (ROW, {"cut": 500}, "every case is below 500"),
        (np.where(ILL, "a", "b"), {"cut": 1}, "--cut needs numbers"),
        (ROW, {"cut": 5, "classes": "1,2"}, "not both"),
        (ROW, {"cut": float("nan")}, "takes a number"),
    ],
)
def test_a_cut_that_cannot_work_is_refused(label, options, cause):
    with pytest.raises(InputError, match=cause):
        load(noise(80).assign(diagnosis=label), **options)


def test_settings_of_radiomics_and_two_stray_values_raise_no_false_alarm():
    sparse = np.where(ROW % 40 == 0, ROW, np.nan)
    table = noise(80).assign(**{"diagnostics_Image_Mean": np.sqrt(ROW), "sparse": sparse})
    cases = load(table)
    assert (cases.view.names, codes(cases)) == (
        [*NOISE, "sparse"],
        {"metadata-column", "missing-values"},
    )


@pytest.mark.parametrize("kind", [scans, recordings])
def test_a_table_of_files_gets_the_same_roles(kind, tmp_path):
    source, options = kind(tmp_path, 0)
    ill = pd.factorize(source["label"])[0]
    family = pd.Series(ill).groupby(ill).cumcount() // 2 * 2 + ill
    source = source.assign(family=family, scanner=np.where(family < 2, 1 - ill, ill))
    study = fewcase.study(source, "label", permutations=0, jobs=1, **options)
    assert {role.name: role.role for role in study.columns}.items() >= {
        ("family", "group"),
        ("scanner", "site"),
    }
    assert "of whole families" in study.evaluation.folds
    assert study.covariates.confounds.names == ["scanner"]
    said = fewcase.fit(source, "label", **options).predict(kind(tmp_path, 1)[0]["file"])
    assert said["warning"].str.contains("site is new").all()
    plain = load(source, "label", keep="scanner", ignore="scanner", **options)
    assert (len(plain.views), plain.confounds) == (1, None)


def test_real_studies():
    assert roles(load(shared("studies/stemcells.csv"), "celltype"))["study"] == "site"
    with pytest.raises(InputError, match="--ignore rfstime"):
        load(shared("studies/gbsg.csv"), "status")
    assert load(shared("studies/MTBLS404.xlsx"), "Class", ignore="Sex").rows.subjects is None
    sheet = shared("studies/tcga_labels.csv")
    assert load(shared("studies/tcga_mrna.csv"), "subtype", labels=sheet).rows.sites is None
    labels = pd.read_csv(shared("studies/abide/phenotypes.csv")).iloc[:, :2]
    labels = labels[labels["FILE_ID"] != "no_filename"]
    rows = load(
        shared("studies/abide/aseg_table.tsv"), "DX_GROUP", labels=labels, id="FILE_ID"
    ).rows
    assert rows.subjects is None
    assert "UM_1" in set(rows.sites)
