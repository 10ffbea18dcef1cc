"""Labels from a second file."""

import pytest
from inputs.tables.table_support import assert_is_clinic, clinic, codes, load

from fewcase.core.errors import InputError

FEATURES = clinic().drop(columns="diagnosis")
LABELS = clinic()[["id", "diagnosis"]].sample(frac=1, random_state=0)


def test_labels_are_matched_by_id_and_both_files_are_inputs(tmp_path):
    paths = [tmp_path / "features.csv", tmp_path / "labels.xlsx"]
    FEATURES.to_csv(paths[0], index=False)
    LABELS.astype({"id": int}).assign(rater=["A", "B"] * 12).to_excel(paths[1], index=False)
    cases = load(paths[0], labels=paths[1])
    assert_is_clinic(cases)
    assert list(cases.rows.inputs) == paths


def test_features_in_rows_with_labels_in_a_second_table(tmp_path):
    named = FEATURES.assign(id="GSM" + FEATURES["id"]).set_index("id").rename_axis(None)
    named.T.rename_axis("gene").to_csv(tmp_path / "t.csv")
    labels = LABELS.assign(id="GSM" + LABELS["id"]).rename(columns={"id": "sample"})
    assert_is_clinic(load(tmp_path / "t.csv", labels=labels, transpose=True))


def test_ids_on_one_side_only_are_reported():
    labels = LABELS.assign(id=LABELS["id"].replace(FEATURES["id"][0], "9999"))
    cases = load(FEATURES, labels=labels)
    assert list(cases.rows.labels) == list(clinic()["diagnosis"][1:])
    assert {"no-label", "unmatched-labels"} <= codes(cases)


def test_an_id_with_two_labels_is_refused():
    labels = LABELS.iloc[[*range(24), 0]].reset_index(drop=True)
    assert_is_clinic(load(FEATURES, labels=labels))
    labels.loc[24, "diagnosis"] = "other"
    with pytest.raises(InputError, match="differing rows"):
        load(FEATURES, labels=labels)


@pytest.mark.parametrize("index", [False, True])
def test_labels_are_never_matched_by_order(index, tmp_path):
    FEATURES.drop(columns="id").to_csv(tmp_path / "a.csv", index=index)
    LABELS[["diagnosis"]].reset_index(drop=True).to_csv(tmp_path / "b.csv", index=index)
    with pytest.raises(InputError, match="never by order"):
        load(tmp_path / "a.csv", labels=tmp_path / "b.csv")


def test_no_id_in_common_is_refused():
    with pytest.raises(InputError, match="No ID in column 'id'"):
        load(FEATURES, labels=LABELS.assign(id="sub-" + LABELS["id"]))


def test_rows_that_share_an_id_are_repeated_measures():
    twice = FEATURES.iloc[list(range(24)) * 2].assign(volume=[i**1.5 for i in range(48)])
    assert len(set(load(twice, labels=LABELS).rows.subjects)) == 24
    assert len(set(load(twice, labels=LABELS, subject="id").rows.subjects)) == 24
