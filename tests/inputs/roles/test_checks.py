"""Each leak is stopped or put right, and ordinary tables pass."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from inputs.tables.table_support import clinic, codes, load, noise
from support import shared

import fewcase
from fewcase.core.errors import InputError
from fewcase.inputs.roles.decide import CODES

RNG = np.random.default_rng(0)
NOISE = ["x0", "x1", "x2", "x3"]
WHO, VISIT = np.divmod(np.arange(40), 4)


def subjects(cases):
    return pd.factorize(cases.rows.subjects)[0]


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("n", np.arange(40)),
        ("n", np.arange(40, 0, -1) * 10),
        ("n", np.r_[1:16, 1:26]),
        ("n", np.r_[101:121, 201:221]),
        ("n", np.r_[RNG.permutation(20), 20 + RNG.permutation(20)]),
        ("n", np.cumsum(RNG.integers(1, 50, 40))),
        ("PatientID", RNG.permutation(9000)[:40]),
        ("RID", RNG.permutation(9000)[:40]),
        ("Sample No.", RNG.permutation(9000)[:40]),
        ("Chart No", RNG.permutation(9000)[:40]),
        ("tube", [f"T{i}" for i in range(40)]),
    ],
)
def test_ids_are_not_features(name, values):
    table = noise().assign(**{name: values})
    cases = load(table)
    assert (cases.view.names, codes(cases)) == (NOISE, {"id-column"})
    assert name in load(table, keep=name).view.names


@pytest.mark.parametrize(
    "name", ["ID1", "NO", "exhaled NO", "body mass index", "lipid", "number of falls"]
)
def test_measurements_with_names_like_ids_are_features(rng, name):
    assert name in load(noise().assign(**{name: rng.permutation(900)[:40]})).view.names


def test_a_measurement_that_the_file_is_sorted_by_is_a_feature(rng):
    table = noise().sample(frac=1, random_state=0).assign(cells=np.cumsum(rng.integers(1, 50, 40)))
    assert "cells" in load(table).view.names


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("subject", WHO),
        ("Patient ID", np.r_[0:39, 7] * 7 % 41),
        ("participant_id", [f"sub-{i}" for i in np.arange(40) % 20]),
        ("tag", [f"K{i}" for i in WHO]),
        ("tag", [f"K{i}" for i in np.arange(40) % 20]),
        ("who", np.array(["Al", "Bo", "Cy", "Di", "Ed", "Flo", "Gus", "Hal", "Ida", "Jo"])[WHO]),
        ("who", WHO + 100),
        ("who", RNG.permutation(500)[WHO]),
    ],
)
def test_a_repeating_subject_column_is_kept_whole(name, values):
    table = noise().assign(**{name: values}).sample(frac=1, random_state=0)
    cases = load(table)
    assert cases.view.names == NOISE
    np.testing.assert_array_equal(subjects(cases), pd.factorize(table[name])[0])
    assert load(table, independent=True, ignore=name).rows.subjects is None


def test_subjects_are_known_by_their_likeness_when_nothing_else_tells(rng):
    who = np.repeat(np.arange(10), [2, 5, 3, 6, 4] * 2)
    table = noise().assign(tag=3 * who + who % 2)
    assert "tag" in load(table).view.names
    table[NOISE] += rng.normal(0, 3, (10, 4))[who]
    np.testing.assert_array_equal(subjects(load(table)), who)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("serotype", [f"S{i}" for i in RNG.integers(0, 10, 40)]),
        ("PT", RNG.integers(10, 16, 40)),
        ("PID", RNG.integers(0, 2, 40)),
        ("patient", RNG.choice(["in", "out"], 40)),
    ],
)
def test_features_that_only_sound_like_subjects_pass(name, values):
    assert name in load(noise().assign(**{name: values})).view.names


@pytest.mark.parametrize("name", ["id", "tube"])
def test_rows_pasted_twice_with_their_ids_are_tied(rng, name):
    table = noise()[["diagnosis"]].assign(a=rng.integers(0, 3, 40), **{name: range(40)})
    table[name] = "T" + table[name].astype(str)
    cases = load(pd.concat([table, table[:15]]))
    assert cases.view.names == ["a"]
    np.testing.assert_array_equal(cases.together[:15], cases.together[40:])
    assert len(set(cases.together)) == 40


def test_ignoring_a_subject_column_is_not_enough():
    table = noise().assign(patient=WHO, site=["a", "b"] * 20)
    for options in ({"ignore": "patient"}, {"hold_out": "site"}):
        np.testing.assert_array_equal(subjects(load(table, **options)), WHO)
    assert load(table, independent=True).rows.subjects is None
    assert load(table, hold_out="patient").rows.subjects is None


@pytest.mark.parametrize(
    "form",
    [
        "phon_R01_S{0:02}_{1}",
        "30{0}_{1}",
        "3.{0}.{1}",
        "sub-{0}_ses-{2}_run-{3}",
        "visit{1}_P{0}",
        "S{0}{4}",
        "M{0} scan {5}",
    ],
)
def test_subjects_inside_names_are_kept_whole(form):
    parts = zip(WHO, VISIT, VISIT // 2, VISIT % 2, "abcd" * 10, range(40), strict=True)
    table = noise().assign(name=[form.format(*each) for each in parts])
    for options in ({}, {"subject": "name"}, {"ignore": "name"}):
        np.testing.assert_array_equal(load(table, **options).design().hold_out.ids, WHO)


def test_subjects_with_both_classes_inside_names_are_kept_whole():
    names = [f"S{i % 20}_{'pre' if i < 20 else 'post'}" for i in range(40)]
    np.testing.assert_array_equal(subjects(load(noise().assign(name=names))), np.arange(40) % 20)


@pytest.mark.parametrize(
    "names",
    [
        [f"sub-{i:02}" for i in range(40)],
        [f"{'AD' if i < 20 else 'CN'}_{i % 20}" for i in range(40)],
        [f"{i % 7:03}_S_{i * 37:04}" for i in range(40)],
        [f"site{i % 8}-{i // 8}" for i in range(40)],
        [
            f"AD_{i * 37}_B-cell" if i < 20 else f"{'CN' if i < 30 else 'MCI'}_{i}"
            for i in range(40)
        ],
        [f"subjects/site{i % 4}/{i}" for i in range(40)],
        [f"Patient{'AD' if i < 20 else 'CN'}_{i}" for i in range(40)],
        [f"site{'ABCD'[i % 4]}_{'AD' if i < 20 else 'CN'}_{i % 20 // 4}" for i in range(40)],
    ],
)
def test_names_of_different_subjects_pass(names):
    cases = load(noise().assign(name=names))
    assert (cases.view.names, cases.rows.subjects) == (NOISE, None)


def test_names_that_may_hold_sites_or_subjects_are_reported():
    names = [f"c{i // 10}-{i % 10}" for i in range(40)]
    assert "grouped-names" in codes(load(noise().assign(name=names)))


@pytest.mark.parametrize(("pattern", "cause"), [("(", "not a regular"), ("(Z)", "no subject in")])
def test_a_bad_pattern_is_refused(pattern, cause):
    with pytest.raises(InputError, match=cause):
        load(clinic(), subject_pattern=pattern)


def test_a_subject_in_another_letter_case_is_the_same_subject():
    cases = load(noise().assign(s=[f"p{i}" for i in WHO[:-1]] + ["P9"]), subject="s")
    assert len(set(cases.rows.subjects)) == 10
    assert "merged-groups" in codes(cases)


def test_a_table_of_scans_is_checked_before_any_scan_is_read():
    table = noise().assign(file=[f"scans/{i}.nii" for i in range(40)], scanner=WHO // 5)
    with pytest.raises(InputError, match="'scanner' all but fixes the class"):
        load(table, images="file")


@pytest.mark.parametrize(
    "values",
    [
        np.repeat([1, 0], 20),
        np.repeat(["ill", "well"], 20),
        np.repeat(["early", "late", "young", "old"], 10),
        np.repeat([1, 3, 2, 4], 10),
        ["ill"] * 19 + [None] * 2 + ["well"] * 19,
        ["AD"] * 19 + ["CN"] * 21,
        np.r_[RNG.choice([0.5, 1, 2], 20), np.zeros(20)],
        np.r_[np.ones(21), np.zeros(19)],
    ],
)
def test_a_column_that_spells_out_the_label_stops(values):
    table = noise().assign(group=values)
    with pytest.raises(InputError, match=r"'group' spells out.*--ignore group.*--keep group"):
        load(table)
    assert load(table, ignore="group").view.names == NOISE
    assert "group" in load(table, keep="group").view.names


def test_columns_that_spell_out_the_label_together_stop(rng):
    a, b = rng.choice(["x", "y"], 60), rng.integers(0, 2, 60)
    table = noise(60).assign(a=a, b=b, sex=rng.choice(["F", "M"], 60))
    with pytest.raises(InputError, match="'a', 'b' spell out the label together"):
        load(table.assign(diagnosis=(a == "x") == b))
    with pytest.raises(InputError, match="'b' spells out the label, or a part"):
        load(table.assign(diagnosis=a + b.astype(str)), ignore="a")


@pytest.mark.parametrize(
    "values",
    [
        np.r_[RNG.normal(size=20), RNG.normal(9, size=20)],
        np.r_[RNG.integers(18, 24, 20), RNG.integers(26, 31, 20)],
    ],
)
def test_a_measurement_that_separates_the_classes_is_only_a_finding(values):
    cases = load(noise().assign(marker=values))
    assert (cases.view.names, codes(cases)) == ([*NOISE, "marker"], {"separating-feature"})


def test_a_match_that_chance_explains_does_not_stop():
    assert "sex" in load(noise(6).assign(sex=list("FFFMMM"))).view.names
    table = noise(60).assign(s=np.arange(60) // 10, sex=np.repeat(["F", "M"], 30))
    assert "sex" in load(table, subject="s").view.names


def test_identical_rows_stay_together_and_noise_scores_as_noise():
    table = pd.concat([noise(20, 8)] * 3, ignore_index=True)
    cases = load(table)
    np.testing.assert_array_equal(pd.factorize(cases.together)[0], np.tile(np.arange(20), 3))
    study = fewcase.study(table, "diagnosis", permutations=0, jobs=1)
    assert study.evaluation.balanced_accuracy.low < 0.5
    assert "identical-rows" in {finding.code for finding in study.findings}


def test_a_row_copied_between_subjects_ties_them():
    table = noise().assign(s=WHO)
    table.loc[39, NOISE] = table.loc[0, NOISE]
    together = load(table, subject="s").together
    np.testing.assert_array_equal(pd.factorize(together)[0], np.where(WHO == 9, 0, WHO))


@pytest.mark.parametrize(("n", "features", "levels"), [(60, 1, 5), (60, 3, 2), (300, 4, 3)])
def test_coarse_features_are_not_tied(rng, n, features, levels):
    coarse = pd.DataFrame(rng.integers(0, levels, (n, features)))
    assert load(coarse.assign(diagnosis=noise(n)["diagnosis"])).together is None


def test_a_coarse_table_entered_twice_is_tied():
    table = clinic(60)[["age", "sex", "home", "diagnosis"]]
    together = load(pd.concat([table, table])).together
    assert np.mean(together[:60] == together[60:]) > 0.9


def test_a_column_missing_in_one_class_is_left_out():
    table = noise()
    table.loc[:16, "x0"] = table.loc[::5, "x1"] = np.nan
    cases = load(table)
    assert (cases.view.names, codes(cases)) == (
        NOISE[1:],
        {"missing-by-class", "missing-values"},
    )
    assert load(table, keep_gaps=True).view.names == NOISE


def test_a_few_more_gaps_in_each_of_many_columns_stop(rng):
    table = noise(features=200)
    table.iloc[:20, :200] = table.iloc[:20, :200].mask(rng.random((20, 200)) < 0.15)
    with pytest.raises(InputError, match="--keep-gaps"):
        load(table)


def test_constant_and_empty_columns_are_left_out():
    cases = load(noise().assign(a=1, b=np.nan, c="same"))
    assert (cases.view.names, codes(cases)) == (NOISE, {"constant-column"})
    with pytest.raises(InputError, match=r"no usable feature.*'a'"):
        load(noise()[["diagnosis"]].assign(a=1))


def test_a_tiny_class_is_left_out_unless_it_is_needed_or_asked_for():
    table = noise()
    table.loc[:1, "diagnosis"] = "MCI"
    cases = load(table)
    assert (set(cases.rows.labels), codes(cases)) == ({"AD", "CN"}, {"tiny-class"})
    for source, options in ((table, {"classes": "AD,CN,MCI"}), (table[:20], {})):
        with pytest.raises(InputError, match="'MCI' has only 2"):
            load(source, **options)


@pytest.mark.parametrize("n", [6, 12, 30, 200])
def test_ordinary_clinical_tables_keep_every_column(n):
    for seed in range(10):
        rng = np.random.default_rng([n, seed])
        table = clinic(n, seed).assign(score=rng.permutation(np.arange(n) % 3))
        assert len(load(table).view.names) == 7


def test_real_leaks():
    voices, mice = shared("tables/parkinsons.data"), shared("tables/Data_Cortex_Nuclear.xls")
    assert len(set(load(voices, "status").rows.subjects)) == 32
    with pytest.raises(InputError, match="'Genotype', 'Treatment', 'Behavior' spell"):
        load(mice, "class")
    cases = load(mice, "class", ignore="Genotype,Treatment,Behavior")
    assert cases.view.values.shape == (1080, 77)
    assert len(set(cases.rows.subjects)) == 72


@pytest.mark.parametrize("folder", ["curves", "wide"])
def test_clean_real_tables_pass(folder):
    for path in shared(folder).glob("*.csv.gz"):
        found = codes(load(path, "label"))
        assert found <= {"identical-rows", "similar-rows", "constant-column", "drift"}, path.name


def test_every_code_is_documented():
    root = Path(__file__).parents[3]
    folders = ("inputs/*.py", "inputs/roles/*.py", "inputs/tables/**/*.py", "analyses/caveats.py")
    sources = [path for each in folders for path in root.glob(f"src/fewcase/{each}")]
    sources.remove(root / "src/fewcase/inputs/new_cases.py")
    text = "".join(path.read_text(encoding="utf-8") for path in sources)
    used = set(re.findall(r'(?:Finding\(\s*|^    (?="[a-z-]+": "))"([a-z-]+)"', text, re.MULTILINE))
    used = used - set(CODES) | set(CODES.values())
    manual = (root / "docs/checks.md").read_text(encoding="utf-8")
    assert {"id-column", "small-class"} <= used <= set(re.findall(r"\| `([a-z-]+)`", manual))
