"""A rating's line, which is solved for, against SciPy's bounded least squares and plain grids."""

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats
from two_choices import DESIGN, RW, activations, lowest, people

import discrim_learn as dl

pytestmark = pytest.mark.filterwarnings("ignore::discrim_learn.errors.InputWarning")

HOW = {"response": "linear", "outcome": "x", "seed": 1}
WIDE = {"intercept": (-100, 100), "slope": (-100, 100), "sd": (0.01, 100)}


@pytest.fixture(scope="module")
def rated():
    table = dl.simulate_responses(DESIGN, RW, participants=2, intercept=5, slope=-3, sd=2, **HOW)
    table.loc[[0, 7, 20, 110], "Response"] = np.nan
    return table.groupby("Participant").head(40)


def least_cost(x, y, bounds):
    """Under bounds by name, of which a pair of equal ones holds its parameter."""
    is_given = ~np.isnan(y)
    low, high = np.transpose([bounds["intercept"], bounds["slope"]])
    columns = np.column_stack([np.ones(len(x)), x])[is_given]
    errors = optimize.lsq_linear(columns, y[is_given], (low, high + 1e-12), method="bvls").fun
    sd = np.clip(np.sqrt(np.mean(errors**2)), *bounds["sd"])
    return -stats.norm.logpdf(errors, scale=sd).sum()


@pytest.mark.parametrize("free", [{}, {"alpha": (0, 1)}])
@pytest.mark.parametrize(
    "narrow",
    [
        {},
        {"slope": (-2, 0)},
        {"intercept": (5.5, 9)},
        {"intercept": (0, 4.5), "slope": (-1, 3), "sd": (0.1, 1.5)},
        {"intercept": (4, 4)},
        {"slope": (-2, -2), "sd": (3, 3)},
    ],
)
def test_estimates_and_intervals_keep_to_bounds_and_fixed_values(rated, narrow, free):
    rows = people(rated)[0]
    bounds = WIDE | narrow
    fixed = {name: low for name, (low, high) in bounds.items() if low == high}
    asked = free | {name: ends for name, ends in bounds.items() if name not in fixed}
    fit = dl.fit_table(dl.fit(rows, RW, asked, equilibrium=False, **fixed, **HOW)).iloc[0]
    y = rows["Response"].to_numpy(float)

    def at_rate(alpha, bounds):
        return least_cost(activations(rows, alpha)[:, 0], y, bounds)

    def profile(bounds):
        if not free:
            return at_rate(0.3, bounds)
        logs = np.linspace(-10, 0, 21)
        nearest = min(logs, key=lambda log: at_rate(np.exp(log), bounds))
        around = (nearest - 0.5, min(nearest + 0.5, 0))
        return min(at_rate(0, bounds), lowest(lambda log: at_rate(np.exp(log), bounds), around))

    cost = -fit["log_likelihood"]
    assert profile(bounds) == pytest.approx(cost, abs=1e-3)
    estimates = {name: (fixed.get(name) or fit[name],) * 2 for name in bounds}
    assert at_rate(fit.get("alpha", 0.3), estimates) == pytest.approx(cost)

    rise = stats.chi2(1).ppf(0.95) / 2
    if "sd" in asked:
        residual = fit["responses"] - len(asked) + 1
        rise = fit["responses"] / 2 * np.log1p(stats.f(1, residual).ppf(0.95) / residual)
    for name in asked.keys() & {"intercept", "slope"}:
        for side, bound in zip(("lower", "upper"), bounds[name], strict=True):
            end = fit[f"{name}_{side}"]
            risen = profile(bounds | {name: (end, end)}) - cost
            if end == pytest.approx(bound):
                assert risen < rise + 0.03
            else:
                assert risen == pytest.approx(rise, abs=0.03)


@pytest.mark.parametrize("initial", [0, 0.7])
def test_constant_activations_give_the_mean_and_leave_the_slope_open(rated, initial):
    rows = people(rated)[0]
    still = dl.RescorlaWagner(alpha=0)
    fit = dl.fit_table(dl.fit(rows, still, {"slope": (-2, 2)}, initial=initial, **HOW)).iloc[0]
    assert fit["slope"] == pytest.approx(0, abs=1e-6)
    assert fit["intercept"] == pytest.approx(rows["Response"].mean())
    assert [fit["slope_lower"], fit["slope_upper"]] == pytest.approx([-2, 2])
    half = stats.t(fit["responses"] - 2).ppf(0.975) * fit["sd"] / np.sqrt(fit["responses"] - 2)
    assert fit["intercept_upper"] - fit["intercept"] == pytest.approx(half + 2 * initial)


def test_ratings_without_noise_give_back_their_parameters(rated):
    rows = people(rated)[0]
    rows = rows.assign(Response=1000 + 7 * activations(rows, 0.21)[:, 0])
    fit = dl.fit_table(dl.fit(rows, RW, "alpha", **HOW)).iloc[0]
    assert fit[["alpha", "intercept", "slope"]].tolist() == pytest.approx([0.21, 1000, 7], 1e-4)
    assert fit["converged"]


@pytest.mark.parametrize("name", list(WIDE))
def test_the_rest_of_the_line_follows_a_shared_part(rated, name):
    fit = dl.fit(rated, RW, shared=name, **HOW)
    data = [(activations(rows, 0.3)[:, 0], rows["Response"].values) for rows in people(rated)]

    def total(value):
        return sum(least_cost(x, y, WIDE | {name: (value, value)}) for x, y in data)

    (value,) = np.unique(fit[name])
    cost = -fit["log_likelihood"].sum().item()
    assert [total(value), lowest(total, WIDE[name])] == pytest.approx([cost, cost], abs=1e-4)


def test_ratings_under_a_rule_with_jumps_match_a_fine_grid():
    rule = dl.PearceHall(alpha=1, salience=1, beta1=0.5)
    table = dl.simulate_responses(DESIGN, rule, sd=0.5, **HOW)[:60]
    fit = dl.fit_table(dl.fit(table, rule, "beta1", **HOW)).iloc[0]
    rates = np.linspace(0.001, 1, 600)
    copies = pd.concat([table] * len(rates)).assign(Participant=np.repeat(rates, 60))
    how = {"response": "linear", "outcomes": "x", "parameters": {"beta1": rates}}
    x = dl.steps(copies, rule, **how)["prediction_x"].to_numpy().reshape(-1, 60)
    x = x - x.mean(axis=1, keepdims=True)
    y = table["Response"].to_numpy() - table["Response"].mean()
    spread = (x**2).sum(axis=1)
    slopes = x @ y / spread
    squares = y @ y - slopes**2 * spread
    least = 60 * fit["sd"] ** 2
    assert abs(np.diff(squares, 2)).max() > 0.1
    assert least < squares.min() + 1e-3
    room = least * (1 + stats.f(1, 57).ppf(0.95) / 57) - squares
    inside = room > 0
    half = np.sqrt(room[inside] / spread[inside])
    expected = [rates[inside].min(), rates[inside].max()]
    expected += [(slopes[inside] - half).min(), (slopes[inside] + half).max()]
    ends = fit[["beta1_lower", "beta1_upper", "slope_lower", "slope_upper"]]
    assert ends.tolist() == pytest.approx(expected, abs=0.01)


def test_a_slope_that_makes_up_for_a_vanishing_rate_ends_on_its_bound():
    """Ratings that bend upward are best met by the straightest curve, with the least rate."""
    trial = np.arange(30)
    ratings = [trial + bend * trial**2 + 20 * (-1) ** trial for bend in (0.01, 0.02, 0.03, 0.04)]
    trials = pd.DataFrame({"Participant": np.repeat(range(4), 30), "Response": np.ravel(ratings)})
    free = {"alpha": (0, 1), "slope": (-50_000, 50_000)}
    fit = dl.fit(trials.assign(Cues="A", Outcomes="x"), RW, free, interval=None, **HOW)
    assert fit["slope"].values == pytest.approx(50_000, rel=1e-4)
    assert fit["at_bound"].all()
