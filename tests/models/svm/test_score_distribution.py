import numpy as np
import pytest
from matplotlib.figure import Figure

from fewcase import InputError
from fewcase.models.svm.score_distribution import ScoreDistribution

SMALL = ScoreDistribution(
    ("well", "ill"), np.array([-3, -2, -1, -0.5, 0.5, 1, 2, 3]), np.array([0, 0, 1, 0, 0, 1, 1, 1])
)


def test_counts_follow_equations_11_and_12():
    assert SMALL.cdf([-2, 0, 9], "well").tolist() == [0.25, 0.75, 1.0]
    assert SMALL.error_rate(-np.inf, 0, "ill") == 1 / 8


def test_distance_between_gaussians_is_near_its_formula():
    labels = np.arange(4000) % 2
    scores = np.random.default_rng(0).normal(size=4000) + labels
    assert ScoreDistribution((0, 1), scores, labels).divergence == pytest.approx(
        (0.5, 0.5), abs=0.08
    )


@pytest.mark.parametrize("scores", [[-1.0, -1, 1, 1], [0.0, 0, 0, 0]])
def test_distance_is_finite_for_classes_without_spread(scores):
    distribution = ScoreDistribution((0, 1), np.array(scores), np.array([0, 0, 1, 1]))
    assert np.isfinite(distribution.divergence).all()


def test_reject_region_by_hand():
    strict, loose = SMALL.reject_region(0.1), SMALL.reject_region(0.25)
    assert (strict.low, strict.high, strict.rejected, strict.error) == (-1, 0.5, 3 / 8, 0)
    assert (loose.rejected, loose.error) == (0, 0.25)


@pytest.mark.parametrize("seed", range(10))
def test_each_side_meets_the_target_despite_equal_scores(seed):
    labels = np.arange(60) % 2
    scores = np.round(np.random.default_rng(seed).normal(size=60) + labels - 0.5, 1)
    kept = ~ScoreDistribution((0, 1), scores, labels).reject_region(0.2).rejects(scores)
    for k, side in enumerate([scores <= 0, scores > 0]):
        assert (labels[kept & side] != k).sum() <= 0.2 * (kept & side).sum() + 1e-9


def test_it_shows_itself():
    assert "distance of well from ill" in str(SMALL)
    assert len(SMALL.plot(Figure().subplots()).collections) == 2
    assert SMALL.to_frame().label[2] == "ill"


def test_bad_input_is_named():
    with pytest.raises(InputError, match="no class 'sick'"):
        SMALL.cdf(0, "sick")
    with pytest.raises(InputError, match="from 0 to 1"):
        SMALL.reject_region(5)
