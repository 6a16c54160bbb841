from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, signal, special, stats

import bfsurface
from bfsurface.examples.sleep_draws import DIFFERENCES

FIT = {"parameter": "beta", "fitted_prior": "normal", "fitted_scale": 4}
PRIORS = {"location": np.linspace(-12, 12, 25)[:, None], "scale": np.geomspace(1e-4, 300, 14)}


def table(estimate=1.5, seed=0, count=4000, correlation=0.0, scale=4):
    """Four chains from the posterior for an estimate with a standard error of 1, under Normal(0, scale)."""
    noise = np.random.default_rng(seed).normal(size=(4, count // 4))
    noise[:, 1:] *= np.sqrt(1 - correlation**2)
    variance = 1 / (1 + scale**-2)
    draws = estimate * variance + np.sqrt(variance) * signal.lfilter([1], [1, -correlation], noise)
    return pd.DataFrame({"chain": np.arange(count) // (count // 4), "beta": draws.ravel()})


def exact(prior, location, scale, estimate=1.5):
    if prior == "cauchy":
        return np.log(special.voigt_profile(estimate - location, 1, scale)) - stats.norm.logpdf(estimate)
    return stats.norm.logpdf(estimate, location, np.hypot(1, scale)) - stats.norm.logpdf(estimate)


def model(draws=None, **inputs):
    return bfsurface.model("posterior", table() if draws is None else draws, **FIT | inputs)


@pytest.mark.parametrize("prior", ["normal", "cauchy"])
@pytest.mark.parametrize("correlation", [0, 0.8])
@pytest.mark.parametrize("anchor", [None, exact("normal", 0, 4)])
def test_unmasked_cells_lie_within_four_standard_errors(prior, correlation, anchor):
    tables = (table(seed=seed, correlation=correlation) for seed in range(20))
    runs = [model(draws, prior=prior, anchor_log_bf=anchor).evaluate(**PRIORS) for draws in tables]
    scores = np.abs([(run.masked - exact(prior, **PRIORS)) / run.error for run in runs])
    kept = scores[np.isfinite(scores)]
    assert kept.size > 0.2 * scores.size
    assert np.mean(kept < 4) >= 0.99
    assert np.mean(kept < 0.1) < 0.5  # The errors are not blown up to pass.


def test_real_jags_draws_give_the_t_test():
    t, n = stats.ttest_1samp(DIFFERENCES, 0).statistic, len(DIFFERENCES)
    effects = np.linspace(-2, 6, 4001)
    likelihood = stats.nct.pdf(t, n - 1, effects * np.sqrt(n)) / stats.t.pdf(t, n - 1)
    location, scale = np.linspace(-1, 3, 13)[:, None], np.geomspace(0.02, 30, 9)
    truth = np.log(np.trapezoid(likelihood * stats.cauchy.pdf(effects, location[..., None], scale[:, None]), effects))
    found = bfsurface.model("posterior", example="sleep").evaluate(location=location, scale=scale)
    assert found.reliable.mean() > 0.9
    assert np.nanmax(np.abs(found.masked - truth) / found.error) < 4
    assert np.median(found.error) < 0.15


@pytest.mark.parametrize(
    ("inputs", "h1", "h0"),
    [
        ({"side": "less"}, [(-40, 0)], None),
        ({"null_width": 0.5}, [(-40, -0.5), (0.5, 40)], [(-0.5, 0.5)]),
        ({"null_width": 0.2, "side": "greater"}, [(0.2, 40)], [(-0.2, 0.2)]),
    ],
)
def test_sides_and_interval_nulls(inputs, h1, h0):
    prior = stats.t(8, 0.5, 2)

    def mean(region):
        area = sum(integrate.quad(lambda x: prior.pdf(x) * stats.norm.pdf(x, 1.5), *part)[0] for part in region)
        return area / sum(prior.cdf(high) - prior.cdf(low) for low, high in region)

    found = model(prior="student", **inputs).evaluate(location=0.5, scale=2, df=8)
    assert abs(found.masked - np.log(mean(h1) / (mean(h0) if h0 else stats.norm.pdf(1.5)))) < 4 * found.error < 0.5


def test_the_default_prior_is_the_fitted_one_and_gives_back_the_anchor():
    assert model(table(8), anchor_log_bf=28.5, fitted_location=0.5).log_bf() == pytest.approx(28.5, abs=1e-9)


def test_a_mask_gives_its_cause_and_the_notes_say_which_prior_to_refit_under():
    narrow = model(table(2, scale=0.3), fitted_scale=0.3)
    assert list(narrow.evaluate(scale=3).doubts) == ["the prior reaches beyond the draws"]
    assert "refit under a wider prior, such as Cauchy(0, 0.9)" in narrow.record.all_notes[-1]
    assert "refit under its prior" in model().record.all_notes[-1]


def test_chains_that_disagree_mask_everything():
    draws = table()
    assert not model(draws.assign(beta=draws.beta + (draws.chain == 2))).evaluate().reliable


@pytest.mark.parametrize("column", ["chain", ".chain", "chain__", "Chain ID", "walker"])
def test_interleaved_chains_are_put_back_in_order(column):
    draws = table(correlation=0.9)
    mixed = draws.iloc[np.arange(4000).reshape(4, -1).T.ravel()].rename(columns={"chain": column})
    assert model(mixed).record.words() == model(draws).record.words()
    assert 100 < model(mixed).record.inputs["effective"] < 300


def test_cmdstan_files_are_read_together(tmp_path):
    draws, paths = table().round(5), [tmp_path / f"fit_{chain}.csv" for chain in range(4)]
    for chain, path in enumerate(paths):
        warm_up = "-90,-2\n" * 100 * (chain % 2)
        rows = "".join(f"-7.5,{value}\n" for value in draws.beta[draws.chain == chain])
        path.write_text(
            f"# model = fit\n#   id = {chain}\nlp__,beta.1\n{warm_up}# Adaptation terminated\n{rows}# Elapsed Time: 1\n"
        )
    assert model(paths, parameter="beta[1]").log_bf() == model(draws).log_bf()


def test_divergent_transitions_are_counted():
    assert "50 of 4,000 transitions (1.25%)" in model(table().assign(divergent__=[1, *[0] * 79] * 50)).record.notes[-1]
    assert "divergent" not in str(model(table().assign(divergent__=0)).notes)


@pytest.mark.parametrize("others", [{}, {"total": range(1001, 2001), "b[1,2]": range(1501, 2001, 2)}])
def test_coda_files_are_read_with_their_index(tmp_path, others):
    draws, steps = table().round(5), others | {"beta": range(1001, 2001)}
    ends = np.cumsum([0, *map(len, steps.values())])
    index, chains = tmp_path / "CODAindex.txt", [tmp_path / f"CODAchain{chain}.txt" for chain in range(1, 5)]
    index.write_text("".join(f"{name} {ends[i] + 1} {ends[i + 1]}\n" for i, name in enumerate(steps)))
    for path, values in zip(chains, draws.beta.to_numpy().reshape(4, -1), strict=True):
        lines = [f"{step}  0.5\n" for part in others.values() for step in part]
        path.write_text("".join([*lines, *map("{}  {}\n".format, steps["beta"], values)]))
    assert model([*chains, index]).record.words() == model(draws).record.words()
    for files, message in ((chains, "index is missing"), (index, "together with its chains")):
        with pytest.raises(bfsurface.InputError, match=message):
            model(files)
    chains[0].write_text(chains[0].read_text().rsplit("\n", 9)[0])
    with pytest.raises(bfsurface.InputError, match="cut short"):
        model([index, *chains])


def test_an_index_of_chains_and_draws_gives_the_order():
    draws = table(correlation=0.9).assign(draw=np.arange(4000) % 1000)
    mixed = draws.set_index(["draw", "chain"]).sort_index(ascending=[False, True])
    assert model(mixed).record.words() == model(draws).record.words()


def test_several_parameters_in_one_column_are_refused(tmp_path):
    long = table().assign(iteration=np.arange(4000) % 1000, other=table(seed=1).beta).melt(["chain", "iteration"])
    long.query("chain == 0")[["iteration", "value"]].to_csv(coda := tmp_path / "c", sep=" ", header=False, index=False)
    for data, name in (
        (long[["variable", "value"]], "value"),
        (long.drop(columns="variable"), "value"),
        (coda, "column 2"),
    ):
        with pytest.raises(bfsurface.InputError, match="several parameters"):
            model(data, parameter=name)


class Variable:
    """As much of xarray's DataArray as is used."""

    def __init__(self, values, dims):
        self.values, self.dims, self.size = values, dims, values.size

    def transpose(self, *first):
        dims = (*first[:-1], *(name for name in self.dims if name not in first))
        return Variable(self.values.transpose([self.dims.index(name) for name in dims]), dims)

    def __getitem__(self, name):
        return SimpleNamespace(values=["age", "dose"])


def test_arviz_data_is_read_by_element():
    beta = table().beta.to_numpy().reshape(4, -1)
    variables = {"beta": Variable(np.stack([-beta, beta]), ("term", "chain", "draw"))}
    data = SimpleNamespace(posterior=SimpleNamespace(data_vars=variables, sizes={"chain": 4, "draw": 1000}))
    assert model(data, parameter="beta[dose]").log_bf() == model().log_bf()


def test_a_link_is_short_and_gives_the_same_surface():
    original = model(table(count=100_000).assign(secret=1.0))
    words = original.record.words()
    assert len(str(words)) < 1500 and "secret" not in str(words)
    assert np.array_equal(bfsurface.model("posterior", **words).log_bf(**PRIORS), original.log_bf(**PRIORS), True)


@pytest.mark.parametrize("unit", [1e-9, 1 / 3, 2.54e6])
def test_units_do_not_matter(unit):
    draws = table().round(4)
    scaled = model(draws * unit, fitted_scale=4 * unit)
    assert scaled.log_bf(scale=unit) == pytest.approx(model(draws).log_bf(scale=1), abs=1e-9)


@pytest.mark.parametrize(
    ("draws", "inputs", "name"),
    [
        (table(count=40), {}, "parameter"),
        (table().round(), {}, "parameter"),
        (table(0).abs(), {"anchor_log_bf": 0}, "parameter"),
        (table().assign(beta=lambda t: t.beta * (t.index % 2)), {}, "parameter"),
        (table(), {"parameter": "gamma"}, "parameter"),
        (table(), {"fitted_prior": "student"}, "fitted_df"),
        (table(), {"fitted_scale": 1e-3}, "fitted_scale"),
    ],
)
def test_unusable_fits_are_refused(draws, inputs, name):
    with pytest.raises(bfsurface.InputError) as refusal:
        model(draws, **inputs)
    assert refusal.value.name == name


@given(st.integers(0, 10**6), st.integers(1, 60), st.floats(-45, 45), st.floats(-45, 45), st.floats(0, 6))
def test_any_link_is_refused_or_opens_cleanly(seed, bins, unit, scale, unevenness):
    rng = np.random.default_rng(seed)
    edges = np.sort(rng.normal(size=bins + 1)) * 10**unit
    counts = np.round(10 ** rng.uniform(0, unevenness, bins))
    inputs = {"edges": edges, "counts": counts, "effective": rng.integers(1, 1.1 * counts.sum() + 1)}
    inputs |= {"fitted_prior": rng.choice(["normal", "cauchy"]), "fitted_scale": 10**scale}
    try:
        built = bfsurface.model("posterior", anchor_log_bf=rng.choice([None, 1]), **inputs)
    except bfsurface.InputError:
        return
    surface = built.surface(points=5)
    assert np.isfinite(surface.log_bf[surface.reliable]).all()
    prior = surface.record.analysis.prior
    assert built.record.describe().data and built.record.charts(prior)
    assert built.record.diagnostics(prior, surface.record.grid, 3)


@pytest.mark.parametrize("correlation", [0, 0.8])
def test_the_ceiling_is_the_peak_of_the_likelihood_ratio(correlation):
    for seed in range(10):
        draws, known = table(seed=seed, correlation=correlation), {"anchor_log_bf": exact("normal", 0, 4)}
        assert model(draws, **known).record.ceiling({}) == pytest.approx(1.5**2 / 2, abs=0.15)
    assert model(side="less").record.ceiling({}) == 0


def test_there_is_no_ceiling_unless_the_draws_show_one_peak_and_the_null():
    two_peaks = table(0).assign(beta=lambda d: d.beta + np.resize([2.0, -2.0, 2.0], len(d)))
    cut_short = model(table(3, scale=0.3), fitted_scale=0.3)
    for fitted in (cut_short, model(two_peaks), model(table(8)), model(null_width=0.1)):
        assert fitted.record.ceiling({}) is None
