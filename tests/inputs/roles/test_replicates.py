"""Copies and replicates are kept whole, and independent rows are left alone."""

import nibabel as nib
import numpy as np
import pandas as pd
import pytest
from inputs.tables.table_support import codes, load
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree
from sklearn.metrics import adjusted_rand_score
from support import shared

import fewcase
from fewcase.inputs.roles.neighbours import Points
from fewcase.inputs.roles.similar_rows import linked

TIES = {"identical-rows", "similar-rows"}


@pytest.fixture
def rng():
    return np.random.default_rng(7)


def replicates(rng, each, features=40, sd=0.3):
    who = rng.permutation(np.repeat(np.arange(len(each)), each))
    subjects = rng.normal(size=(len(each), features))
    return subjects[who] + rng.normal(0, sd, (len(who), features)), who


def table(X, who=None, **more):
    who = np.arange(len(X)) if who is None else who
    return pd.DataFrame(X).add_prefix("x").assign(diagnosis=who % 2, **more)


def assert_found(cases, who):
    """Each subject is whole, and few are joined."""
    assert pd.Series(cases.together).groupby(who).nunique().max() == 1
    assert len(set(cases.together)) >= 0.85 * len(set(who))


def test_rounded_copies_score_as_noise_unless_called_independent(rng):
    once = table(rng.normal(size=(40, 10)))
    twice = pd.concat([once, once.round(2)], ignore_index=True)
    tied, apart = (
        fewcase.study(twice, "diagnosis", permutations=0, jobs=1, independent=independent)
        for independent in (False, True)
    )
    assert tied.evaluation.balanced_accuracy.low < 0.5 < apart.evaluation.balanced_accuracy.low
    (message,) = [finding.message for finding in tied.findings if finding.code == "similar-rows"]
    assert message.startswith("80 rows, in ")


def test_independent_leaves_exact_copies_tied(rng):
    once = table(rng.normal(size=(20, 10)))
    assert len(set(load(pd.concat([once, once]), independent=True).together)) == 20


@pytest.mark.parametrize(
    "each", [[2] * 30, [10] * 10, [1, 3, 7, 10] * 5, [1] * 40 + [3] * 6], ids=lambda e: str(sum(e))
)
def test_replicates_are_found(rng, each):
    X, who = replicates(rng, each)
    assert_found(load(table(X, who)), who)


def test_the_labels_do_not_choose_the_sets(rng):
    X, who = replicates(rng, [3] * 20)
    first, second = (load(table(X, labels)) for labels in (who, rng.permutation(60)))
    np.testing.assert_array_equal(first.together, second.together)
    assert "differ in their label" in second.rows.findings[-1].message


def test_one_near_copy_is_found(rng):
    X = rng.normal(size=(60, 12))
    X[58] = X[4].round(2)
    together = load(table(X)).together
    assert (together[58], len(set(together))) == (together[4], 59)


def test_copies_of_replicates_join_their_subject(rng):
    X, who = replicates(rng, [3] * 20)
    who = np.tile(who, 3)
    assert_found(load(table(np.vstack([X, X, X.round(2)]), who)), who)


def test_gaps_words_counts_and_skew(rng):
    X, who = replicates(rng, [3] * 25, 60, sd=0.2)
    untidy = pd.DataFrame(np.exp(2 * X))
    untidy.iloc[:, :20] = rng.poisson(50 * np.exp(X[:, :20]))
    untidy = untidy.mask(rng.random(X.shape) < 0.1)
    assert_found(load(table(untidy, who, word=np.where(X[:, 0] > 0, "a", "b"))), who)


def test_replicates_are_found_beside_one_strong_factor(rng):
    X, who = replicates(rng, [2] * 40)
    X += 2 * (rng.normal(size=(40, 1))[who] + rng.normal(0, 0.3, (80, 1)))
    assert_found(load(table(X, who)), who)


def test_many_rows(rng):
    X, who = replicates(rng, [2] * 1500)
    together = load(table(X, who)).together
    assert adjusted_rand_score(who, together) > 0.95
    assert load(table(rng.normal(size=X.shape))).together is None


@pytest.mark.parametrize("option", ["subject", "block"])
def test_named_groups_are_joined_only_where_they_share_a_subject(rng, option):
    X, who = replicates(rng, [4] * 20, sd=0.05)
    cases = load(table(X, who, g=who), **{option: "g"})
    assert (cases.together, codes(cases) & TIES) == (None, set())
    renamed = np.where(np.arange(80) == 0, 99, who)
    assert_found(load(table(X, who, g=renamed), **{option: "g"}), who)


def test_replicates_are_found_across_held_out_sites(rng):
    X, who = replicates(rng, [2] * 30)
    site = np.arange(60) % 4
    cases = load(table(X + (site == 0)[:, None], who, g=site), hold_out="g")
    assert_found(cases, who)


def test_small_named_sites_are_not_replicates(rng):
    X, site = replicates(rng, [10] * 10)
    assert load(table(X, g=site), hold_out="g").together is None


@pytest.mark.parametrize(("clusters", "size"), [(2, 6), (2, 30), (3, 10), (5, 12), (8, 40)])
def test_large_clusters_are_not_replicates(rng, clusters, size):
    assert load(table(replicates(rng, [size] * clusters, 200)[0])).together is None


def test_many_small_classes_do_not_stop(rng):
    X, who = replicates(rng, [5] * 10)
    cases = load(table(X).assign(diagnosis=who))
    assert cases.design().counted.count == 50
    assert "similar-class" in codes(cases)


@pytest.mark.parametrize("items", [6, 10, 20])
def test_correlated_likert_items_are_tied_only_when_entered_twice(rng, items):
    def answers():
        latent = rng.normal(size=(120, 1)) + 0.6 * rng.normal(size=(120, items))
        return table(np.digitize(latent, [-1, -0.2, 0.6, 1.4]))

    tables = [answers() for _ in range(10)]
    assert not any(codes(load(each)) & TIES for each in tables)
    together = load(pd.concat([tables[0]] * 2)).together
    assert np.mean(together[:120] == together[120:]) > 0.75


@pytest.mark.parametrize("features", [1, 2, 5, 50])
@pytest.mark.parametrize("n", [8, 30, 300])
def test_independent_rows_are_not_tied(rng, n, features):
    assert load(table(rng.normal(size=(n, features)))).together is None


def test_repeated_scans_are_found(rng, tmp_path):
    X, who = replicates(rng, [2] * 12, 8**3)
    files = [tmp_path / f"{chr(97 + i)}.nii" for i in range(24)]
    for values, file in zip(X, files, strict=True):
        nib.save(nib.Nifti1Image((100 + 5 * values).reshape(8, 8, 8), np.eye(4)), file)
    listing = pd.DataFrame({"file": map(str, files), "diagnosis": who % 2})
    assert_found(load(listing, images="file"), who)


def test_eeg_features_are_tied_only_with_their_near_copies(rng):
    features = fewcase.eeg_features(shared("eeg/eegmat/labels.csv"), eeg="file")
    X = features[features.attrs["features"]].to_numpy()[::2]
    assert load(table(X)).together is None
    who = np.tile(np.arange(36), 2)
    assert_found(load(table(np.vstack([X, X + rng.normal(0, X.std(0) / 5, X.shape)]), who)), who)


def test_neighbours_and_components_agree_with_scipy(rng):
    X = rng.normal(size=(200, 6))
    near = Points(X, None, 0.0).neighbours(rng)
    distances, rows = KDTree(X).query(X, 49)
    np.testing.assert_array_equal(near.rows, rows[:, 1:])
    np.testing.assert_allclose(near.log_distances, np.log(distances[:, 1:]), atol=1e-9)
    ends = rng.integers(0, 500, (2, 300))
    theirs = connected_components(coo_array((np.ones(300), ends), (500, 500)), directed=False)[1]
    np.testing.assert_array_equal(linked(500, ends).ids, theirs)
