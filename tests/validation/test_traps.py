"""Ways in which cross-validation finds signal in noise, or misses it in plain sight."""

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, KFold, PredefinedSplit, StratifiedKFold
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid
from sklearn.pipeline import make_pipeline
from support import gaussian_cases

import fewcase
from fewcase.core.decisions import Decision, Fold, decide
from fewcase.core.design import make_design
from fewcase.core.recipe import Model
from fewcase.validation.permutation import draw_relabelling
from fewcase.validation.shuffling import Shuffling


class Majority(Model):
    """Predicts the commonest training class: what any model does when heavily regularised."""

    description, probabilistic = "the commonest class", False

    def prepare(self, X, folds, subjects):
        for fold in folds:
            self.n_test = len(fold.test)
            yield self

    def decide(self, labels, n_classes, *, scored):
        predicted = np.tile(labels.mean(axis=1, keepdims=True) > 0.5, self.n_test).astype(int)
        return Decision(predicted, np.eye(2)[predicted])


def subjects_of_noise(seed, n_subjects=16, rows_each=4):
    rng = np.random.default_rng(seed)
    subjects = np.arange(n_subjects).repeat(rows_each)
    X = rng.normal(size=(n_subjects, 8))[subjects] + 0.2 * rng.normal(size=(len(subjects), 8))
    return X, subjects % 2, subjects


def false_positives(run, replicates):
    return np.mean([run(seed).p_value <= 0.05 for seed in range(replicates)])


@pytest.mark.parametrize(
    "cv",
    [None, StratifiedKFold(5), PredefinedSplit(np.arange(20) // 4)],
    ids=["default", "stratified", "predefined"],
)
def test_stratified_folds_do_not_favour_the_true_labels(cv):
    # On folds stratified for them alone, the true labels would beat nearly every permutation.
    X, y = np.zeros((20, 1)), np.arange(20) % 2
    results = [fewcase.evaluate(X, y, Majority(), cv=cv, permutations=39, rng=s) for s in range(60)]
    assert np.mean([result.p_value for result in results]) > 0.42


def test_the_folds_of_the_test_are_not_stratified_on_the_true_labels():
    design = make_design(np.arange(40) % 2)
    trial = draw_relabelling(design, None, 9, np.random.default_rng(0), batched=True)
    assert np.std([design.labels[fold.test].sum() for fold in trial.folds]) > 0.8


@pytest.mark.parametrize("counts", [(12, 12), (4, 16)])
def test_noise_keeps_the_level(counts):
    def run(seed):
        X, y = gaussian_cases(counts, shift=0, seed=seed)
        return fewcase.evaluate(X, y, cv=StratifiedKFold(4), permutations=19, rng=seed)

    assert 0.01 < false_positives(run, 300) < 0.085


def test_a_foreign_model_meets_no_thinner_class_under_permutation_and_keeps_the_level():
    class Demanding(NearestCentroid):
        def fit(self, X, y):
            assert np.bincount(y).min() >= 3
            return super().fit(X, y)

    def run(seed):
        X, y = gaussian_cases((4, 16), shift=0, seed=seed)
        return fewcase.evaluate(X, y, Demanding(), cv=StratifiedKFold(4), permutations=4, rng=seed)

    # Without ties, p is uniform on 0.2, 0.4, ..., 1, and its mean is 0.6.
    assert 0.52 < np.mean([run(seed).p_value for seed in range(60)]) < 0.75


def test_a_class_absent_from_training_is_never_predicted():
    X, y = gaussian_cases((6, 6, 6), shift=9)
    fold = Fold(np.flatnonzero(y > 0), np.flatnonzero(y == 0))
    prepared = next(fewcase.BlendClassifier().prepare(X, [fold], None))
    decision = decide(prepared, fold, np.stack([y, np.where(y > 0, 2, 0)]), 3, scored=True)
    plain = fewcase.BlendClassifier().fit(X[fold.train], y[fold.train]).predict(X[fold.test])
    np.testing.assert_array_equal(decision.predicted, [plain, [2] * 6])
    assert not decision.scores[..., 0].any()


def test_blocks_of_a_slow_signal_are_permuted_and_counted_whole():
    blocks = np.arange(96) // 6

    def run(seed, **given):
        X, y, _ = subjects_of_noise(seed, rows_each=6)
        return fewcase.evaluate(X, y, hold_out=blocks // 4, permutations=19, rng=seed, **given)

    assert false_positives(run, 100) > 0.13
    assert false_positives(lambda seed: run(seed, blocks=blocks), 100) < 0.1
    assert "between whole blocks" in run(0, blocks=blocks).permutation.scheme


def test_subjects_with_one_label_are_permuted_whole():
    X, y, subjects = subjects_of_noise(0)
    result = fewcase.evaluate(X + 4 * y[:, None], y, groups=subjects, permutations=99)
    assert result.p_value == 0.01
    assert result.permutation.scheme == "labels permuted between whole subjects"


def test_subjects_with_several_labels_are_permuted_within():
    X, _, subjects = subjects_of_noise(0)
    y = np.arange(len(X)) % 2
    result = fewcase.evaluate(X + 2 * y[:, None], y, groups=subjects, permutations=99)
    assert result.p_value == 0.01
    assert result.permutation.scheme == "labels permuted between cases within each subject"


def test_permutations_keep_each_sites_and_subjects_make_up():
    subjects = np.arange(48) // 2
    sites = subjects // 8
    y = np.where(subjects % 8 < 2, np.arange(48) % 2, subjects % 8 > 3 + sites)
    drawn = Shuffling.of(make_design(y, subjects, sites)).draw(200, np.random.default_rng(0))
    by_subject = drawn.reshape(200, 24, 2).sum(axis=2)
    assert ((by_subject == 1) == (np.arange(24) % 8 < 2)).all()
    assert (drawn.reshape(200, 3, 16).sum(axis=2) == np.bincount(sites, y)).all()
    assert (drawn.std(axis=0) > 0.3).all()


@pytest.mark.parametrize("model", ["auto", KNeighborsClassifier(1)], ids=["auto", "foreign"])
def test_subjects_stay_whole(model):
    def score(seed, known):
        X, y, subjects = subjects_of_noise(seed)
        groups = subjects if known else None
        return fewcase.evaluate(X, y, model, groups, cv=2, permutations=0).balanced_accuracy.value

    assert score(0, known=False) > 0.85
    assert np.mean([score(seed, known=True) for seed in range(10)]) < 0.58


def test_subjects_stay_whole_across_hold_out_groups():
    def score(seed):
        X, y, subjects = subjects_of_noise(seed, 24, 2)
        batches = (subjects // 2 + np.arange(48) % 2) % 4
        result = fewcase.evaluate(X, y, groups=subjects, hold_out=batches, permutations=0)
        return result.balanced_accuracy.value

    assert np.mean([score(seed) for seed in range(10)]) < 0.58


def test_subjects_stay_whole_in_a_foreign_inner_loop():
    X, y, subjects = subjects_of_noise(0)
    X = np.column_stack([subjects, X])
    shared = []

    class Spy(NearestCentroid):
        def fit(self, X, y):
            self.seen_ = set(X[:, 0])
            return super().fit(X, y)

        def score(self, X, y):
            shared.append(self.seen_ & set(X[:, 0]))
            return 0.0

    search = GridSearchCV(Spy(), {"metric": ["euclidean"]}, cv=KFold(3, shuffle=True))
    fewcase.evaluate(X, y, make_pipeline(search), subjects, cv="loo", permutations=0)
    assert shared
    assert not any(shared)


@pytest.mark.filterwarnings("ignore:The groups parameter")
def test_a_splitter_that_splits_subjects_is_refused():
    X, y, subjects = subjects_of_noise(0)
    with pytest.raises(fewcase.InputError, match="same subject on both sides"):
        fewcase.evaluate(X, y, groups=subjects, cv=KFold(5, shuffle=True))


def test_selection_happens_inside_the_fold_and_equals_scikit_learns():
    X, y = gaussian_cases((20, 20), 2000, shift=0)
    options = {"cv": StratifiedKFold(5), "permutations": 19}
    plain = fewcase.evaluate(
        X, y, make_pipeline(SelectKBest(k=10), fewcase.AutoClassifier()), **options
    )
    fast = fewcase.evaluate(X, y, fewcase.SelectingClassifier(k=10), **options)
    np.testing.assert_allclose(fast.predictions.scores, plain.predictions.scores)
    assert min(fast.p_value, plain.p_value) > 0.05
    leaked = fewcase.evaluate(SelectKBest(k=10).fit_transform(X, y), y, **options)
    assert fast.balanced_accuracy.value < 0.7 < 0.85 < leaked.balanced_accuracy.value


@pytest.mark.parametrize("model", ["auto", LogisticRegression()], ids=["auto", "foreign"])
def test_nothing_about_a_held_out_case_reaches_another(model):
    X, y = gaussian_cases((15, 15))
    table = pd.DataFrame(X).mask(X > 1.2).assign(word=np.tile(["a", "b", None], 10))
    changed, relabelled = table.copy(), y.copy()
    changed.iloc[0] = [1e6, -1e6, np.nan, 5, 5, "new"]
    relabelled[:10] = 1 - y[:10]
    before, after = (
        fewcase.evaluate(*data, model, cv=KFold(3), permutations=0).predictions.scores[1:10]
        for data in ((table, y), (changed, relabelled))
    )
    np.testing.assert_allclose(before, after, atol=1e-9)


@pytest.mark.parametrize("weights", [None, "balanced"])
def test_a_heavily_regularised_model_scores_chance_by_default(weights):
    X, y = gaussian_cases((10, 10), shift=0)
    model = LogisticRegression(C=1e-6, class_weight=weights)
    assert 0.25 < fewcase.evaluate(X, y, model, permutations=0).balanced_accuracy.value < 0.75


def test_under_leave_one_out_the_permutation_test_sees_through_a_perfect_score():
    class Minority(Majority):
        def decide(self, labels, n_classes, *, scored):
            return super().decide(1 - labels, n_classes, scored=scored)

    result = fewcase.evaluate(*gaussian_cases((10, 10), shift=0), Minority(), cv="loo")
    assert (result.balanced_accuracy.value, result.auc.value, result.p_value) == (1, 0.5, 1)


def test_leave_one_out_pools_its_counts():
    result = fewcase.evaluate(*gaussian_cases((15, 5)), DummyClassifier(), cv="loo", permutations=0)
    assert (result.balanced_accuracy.value, result.accuracy, result.auc.value) == (0.5, 0.75, 0.5)


def test_leave_one_out_ranks_pairs_that_were_left_out_together():
    X, y = gaussian_cases((6, 7))
    areas = []
    for pair in ([i, j] for i in np.flatnonzero(y == 0) for j in np.flatnonzero(y == 1)):
        model = fewcase.AutoClassifier().fit(np.delete(X, pair, axis=0), np.delete(y, pair))
        areas.append(roc_auc_score([0, 1], model.predict_proba(X[pair])[:, 1]))
    assert fewcase.evaluate(X, y, cv="loo", permutations=0).auc.value == pytest.approx(
        np.mean(areas)
    )
