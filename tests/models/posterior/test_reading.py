import json

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy import special

import bfsurface
from bfsurface.errors import Question
from bfsurface.plots.views import main_chart
from tests.models.posterior.test_model import exact, model, table

LOG_WEIGHTS = np.random.default_rng(0).normal(size=4000)


def answers(draws, **inputs):
    with pytest.raises(Question) as caught:
        model(draws, **inputs)
    return [answer.words for answer in caught.value.answers]


@pytest.mark.parametrize(
    ("name", "weights"),
    [
        ("logwt", LOG_WEIGHTS),
        ("importance_weight", np.exp(LOG_WEIGHTS)),
        ("paino", special.softmax(LOG_WEIGHTS)),
        ("対数重み", special.log_softmax(LOG_WEIGHTS)),
    ],
)
def test_weighted_draws_are_not_read_as_equal_ones(name, weights):
    draws = table().assign(**{name: weights})
    assert answers(draws) == [{"weights": "none"}]
    assert model(draws, weights="none").log_bf() == model().log_bf()


def test_counts_of_repeated_draws_are_used():
    counts = np.random.default_rng(0).integers(1, 4, 4000)
    assert answers(table().assign(weight=counts))[0] == {"weights": "weight"}
    repeated = table().loc[np.arange(4000).repeat(counts)]
    assert model(table().assign(weight=counts), weights="weight").log_bf() == model(repeated).log_bf()


def test_other_parameters_are_not_taken_for_weights():
    others = {
        "weight": LOG_WEIGHTS,
        "b_weight": LOG_WEIGHTS + 9,
        "sigma": np.exp(LOG_WEIGHTS),
        "lp__": LOG_WEIGHTS - 50,
    }
    assert model(table().assign(**others)).log_bf() == model().log_bf()


@pytest.mark.parametrize("estimate", [0, 1.5, 2.5, 3, 4, 8, -5])
@pytest.mark.parametrize("correlation", [0, 0.8])
def test_the_true_anchor_is_not_questioned(estimate, correlation):
    truth = exact("normal", 0, 4, estimate)
    for seed in range(3):
        assert model(table(estimate, seed, correlation=correlation), anchor_log_bf=truth).log_bf() == pytest.approx(
            truth
        )


@pytest.mark.parametrize(("estimate", "anchor"), [(0, 15.7), (0, 1.42), (5, -10.3), (5, 0.1), (4, 450)])
def test_an_anchor_at_odds_with_the_draws_is_questioned(estimate, anchor):
    drop, keep = answers(table(estimate), anchor_log_bf=anchor)
    assert drop == {"anchor_log_bf": ""}
    kept = model(table(estimate), anchor_log_bf=anchor, **keep)
    assert bfsurface.load(kept.surface(points=5).link()).record.analysis.own.log_bf == pytest.approx(anchor)
    assert answers(table(estimate), anchor_log_bf=anchor + 0.5, **keep)


@pytest.mark.parametrize(("column", "word"), [("lp_approx__", "Pathfinder"), ("log_g__", "variational")])
def test_approximate_draws_get_a_note(column, word):
    assert word in " ".join(model(table().assign(**{column: LOG_WEIGHTS - 20})).notes)


def test_arviz_data_are_read_whole_extracted_or_from_a_file(tmp_path):
    dims = ("chain", "draw")
    posterior = xr.Dataset(
        {"beta": (dims, table().beta.to_numpy().reshape(4, -1))}, {"chain": range(4), "draw": range(1000)}
    )
    flags = xr.Dataset({"diverging": (dims, np.arange(4000).reshape(4, -1) < 12)})
    tree = xr.DataTree.from_dict({"posterior": posterior, "sample_stats": flags})
    tree.to_netcdf(tmp_path / "fit.nc", engine="h5netcdf")
    for data in (tree, tmp_path / "fit.nc", posterior.stack(sample=dims)):
        assert model(data).log_bf() == model().log_bf()
    assert "12 of 4,000 transitions" in " ".join(model(tmp_path / "fit.nc").notes)


@pytest.mark.parametrize("estimate", [4, 8])
def test_draws_far_from_zero_give_ratios_to_the_fitted_prior(estimate):
    found, scales = model(table(estimate)), np.array([3, 4, 8, 30])
    truth = exact("normal", 0, scales, estimate) - exact("normal", 0, 4, estimate)
    assert found.relative_log_bf(scale=scales) == pytest.approx(truth, abs=0.03)
    assert "bridge_sampler" in " ".join(found.notes)


@pytest.mark.parametrize("vary", [None, {"scale": (1, 20)}])
def test_a_ratio_is_never_given_as_the_bayes_factor(vary, tmp_path):
    found = model(table(5))
    surface = found.surface(vary, points=9)
    assert np.isnan([found.log_bf(), found.evaluate().log_bf]).all()
    assert np.isnan(surface.log_bf).all()
    assert np.isfinite(surface.relative_log_bf).any()
    assert surface.verdict().headline.startswith("No conclusion can be drawn: each Bayes factor is known only relative")
    chart = main_chart(surface.record)
    assert not (chart.field or chart.y).evidence
    assert "fitted prior's" in (chart.field or chart.y).label
    surface.save(tmp_path / "grid.csv")
    grid = pd.read_csv(tmp_path / "grid.csv")
    assert grid.log_bf.isna().all()
    assert grid.relative_log_bf.to_numpy() == pytest.approx(surface.relative_log_bf.ravel(), nan_ok=True)
    surface.save(tmp_path / "saved.json")
    assert set(json.loads((tmp_path / "saved.json").read_text())["log_bf"]) == {None}
