"""Paths add up, give back the published quantiles, and go together as the errors did."""

from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from forecasting.data.panel import Series
from forecasting.ensemble.members import Evidence
from forecasting.paths.dependence import Dependence
from forecasting.paths.estimation import estimate_dependence
from forecasting.paths.sampling import PATHS, Sampler
from forecasting.quantiles import LEVELS, MEDIAN, NORMAL, normal_quantiles
from tests.support.paths import joined, made_up_fits, panel_of, totals_of

MONTHS = 30
A, B, C, ALL = (Series(name, "Flu") for name in ("A", "B", "C", "All"))
OF_ALL = totals_of({"All": "ABC"})


def random_names(random, prefix):
    """Plain names, and nested or overlapping totals, each with every name under it."""
    plain = [f"{prefix}{number}" for number in range(random.integers(1, 5))]
    totals = {}
    for number, size in enumerate(sorted(random.integers(1, len(plain) + 1, random.integers(0, 4)))):
        leaves = set(map(str, random.choice(plain, size, replace=False)))
        totals[f"{prefix} total {number}"] = leaves | {n for n in totals if totals[n] & set(plain) <= leaves}
    return plain, totals


def random_hierarchy(seed):
    """A panel with late, patchy and absent parts; its totals; and the plain series that it lacks."""
    random = np.random.default_rng(seed)
    (regions, by_region), (diseases, by_disease) = random_names(random, "R"), random_names(random, "D")
    totals = totals_of(by_region, by_disease)
    plain = list(map(Series._make, product(regions, diseases)))
    truth = {one: random.poisson(random.choice([0.2, 8, 400]), MONTHS).astype(float) for one in plain}
    absent = {one for one in plain[1:] if random.random() < 0.15}
    counts = {one: truth[one].copy() for one in plain if one not in absent}
    for values in counts.values():
        values[MONTHS - random.choice([0, 0, 0, 1, 3]) :] = np.nan
        values[MONTHS - 7] = np.nan if random.random() < 0.2 else values[MONTHS - 7]
    for total in map(Series._make, product([*regions, *by_region], [*diseases, *by_disease])):
        if total not in truth:
            inside = totals.within(total) & truth.keys()
            # A source's own total is never late; a computed one is as late as its parts.
            given_by = truth if random.random() < 0.5 or inside & absent else counts
            counts[total] = np.sum([given_by[one] for one in inside], axis=0)
    return panel_of(counts), totals, set(plain), absent


@given(st.integers(0, 10_000))
def test_paths_add_up_and_have_the_published_quantiles(seed):
    panel, totals, plain, absent = random_hierarchy(seed)
    fits, paths = joined(panel, totals, horizon=1 + seed % 14)
    coming = paths.horizons >= 1
    assert set(paths.series) == set(panel.series)
    assert paths.cases.min() >= 0
    for series, fit in fits.items():
        cases, inside = paths.cases[paths.rows[series]], totals.within(series) & plain
        parts = sum(paths.cases[paths.rows[one]] for one in inside - absent)
        if inside & absent:
            assert (cases >= parts)[coming].all()
        else:
            np.testing.assert_array_equal(cases, parts)
        found = np.quantile(cases[coming], LEVELS, axis=1, method="inverted_cdf").T
        np.testing.assert_array_equal(found, fit.quantiles)
        np.testing.assert_allclose(sum(fit.contributions.values()), np.log1p(fit.quantiles[:, MEDIAN]))
        if series in plain:
            counts = panel.cases[panel.series.index(series), paths.horizons[~coming] - 1]
            assert (cases[~coming] == counts[:, None])[np.isfinite(counts)].all()
        for span in fit.spans.values():
            assert span.observed <= span.quantiles[0]


def test_a_series_outside_every_total_keeps_its_forecast():
    panel = panel_of({A: [50] * MONTHS, B: [70] * MONTHS, C: [9] * MONTHS, ALL: [120] * MONTHS})
    fits, _ = joined(panel, totals_of({"All": "AB"}), medians={ALL: 200})
    np.testing.assert_array_equal(fits[C].quantiles, made_up_fits(panel)[2].quantiles)


def test_a_totals_own_forecast_and_its_parts_meet_between():
    panel = panel_of({A: [500] * MONTHS, B: [500] * MONTHS, ALL: [1000] * MONTHS})
    fits, _ = joined(panel, OF_ALL, spread=0.1, medians={ALL: 1440})
    assert fits[ALL].quantiles[:, MEDIAN] == pytest.approx(1160, rel=0.05)
    assert fits[A].quantiles[:, MEDIAN] == pytest.approx(580, rel=0.05)


@pytest.mark.parametrize("rate", [0.03, 1.5])
def test_a_total_of_many_small_parts_keeps_its_own_forecast(rate):
    counts = np.random.default_rng(0).poisson(rate, (200, MONTHS))
    parts = {Series(f"R{row}", "Flu"): values for row, values in enumerate(counts)}
    panel = panel_of({ALL: counts.sum(axis=0), **parts})
    fits, paths = joined(panel, totals_of({"All": {one.region for one in parts}}))
    np.testing.assert_array_equal(fits[ALL].quantiles, made_up_fits(panel)[0].quantiles)
    np.testing.assert_array_equal(paths.cases[0], paths.cases[1:].sum(axis=0))
    assert paths.cases[1:].mean(axis=(1, 2)).max() < 6 * rate


def test_a_rare_disease_does_not_move_with_the_total_of_all_diseases():
    rare, total = Series("A", "Mumps"), Series("A", "All")
    panel = panel_of({A: [50_000] * MONTHS, rare: [40] * MONTHS, total: [50_040] * MONTHS})
    fits, _ = joined(panel, totals_of(diseases={"All": {"Flu", "Mumps"}}), medians={total: 100_000})
    assert fits[A].quantiles[:, MEDIAN].min() > 60_000
    assert fits[rare].quantiles[:, MEDIAN] == pytest.approx(40, rel=0.07)


def test_a_total_keeps_the_share_that_its_parts_lack():
    fits, paths = joined(panel_of({A: [300] * MONTHS, ALL: [1000] * MONTHS}), OF_ALL, spread=0.1)
    assert fits[ALL].quantiles[:, MEDIAN] == pytest.approx(1000, rel=0.02)
    assert np.median(paths.cases[paths.rows[ALL]] - paths.cases[paths.rows[A]]) == pytest.approx(
        700, rel=0.02
    )


def test_a_slip_in_a_total_is_no_remainder():
    fits, _ = joined(panel_of({A: [300] * MONTHS, ALL: [*[300] * (MONTHS - 2), 3000, 298]}), OF_ALL)
    assert fits[ALL].recipe.remainder == 0


def test_a_retired_part_leaves_no_remainder():
    panel = panel_of({A: [300] * MONTHS, B: [200] * 27 + [np.nan] * 3, ALL: [500] * 27 + [300] * 3})
    retired = np.zeros(panel.cases.shape, bool)
    retired[1, 27:] = True
    _, paths = joined(replace(panel, retired=retired), OF_ALL)
    np.testing.assert_array_equal(paths.cases[paths.rows[ALL]], paths.cases[paths.rows[A]])


def test_a_total_that_does_not_hold_its_supposed_parts_is_left_alone():
    panel = panel_of({A: [300] * MONTHS, B: [200] * MONTHS, ALL: [320] * MONTHS})
    fits, _ = joined(panel, totals_of({"All": "AB"}, known=False))
    for before in made_up_fits(panel):
        np.testing.assert_array_equal(fits[before.series].quantiles, before.quantiles)


def noisy(level, seed, late=0):
    counts = np.random.default_rng(seed).poisson(level, MONTHS).astype(float)
    return np.where(np.arange(MONTHS) < MONTHS - late, counts, np.nan)


def test_a_late_part_is_drawn_and_its_total_follows_the_parts_that_reported():
    surge, late = np.append(noisy(1000, 1)[:-2], [3000, 3000]), noisy(100, 2, late=2)
    panel = panel_of({A: surge, B: late, ALL: surge + late}, last="2023-03")
    fits, paths = joined(panel, OF_ALL, medians={A: 3000, ALL: 1100})
    drawn = paths.cases[paths.rows[B], paths.horizons < 1]
    assert drawn.shape == (2, PATHS)
    assert np.median(drawn) == pytest.approx(100, rel=0.2)
    assert drawn.std(axis=1).min() > 5
    assert fits[ALL].quantiles[:, MEDIAN] == pytest.approx(3100, rel=0.1)
    assert fits[ALL].spans["calendar_year"].observed == surge[-3:].sum() + late[-3]


@pytest.mark.parametrize("left_out", [False, True])
def test_a_reported_total_tells_what_its_late_parts_had_unless_it_leaves_them_out(left_out):
    whole = {A: noisy(1000, 1), B: noisy(100, 2), C: noisy(300, 3)}
    known = whole | {B: noisy(100, 2, late=1), C: noisy(300, 3, late=1)}
    total = np.nansum(list((known if left_out else whole).values()), axis=0)
    _, paths = joined(panel_of(known | {ALL: total}), OF_ALL)
    a, b, c, everywhere = (paths.cases[paths.rows[one], 0] for one in (A, B, C, ALL))
    np.testing.assert_array_equal(everywhere, a + b + c)
    assert (everywhere == total[-1]).all() != left_out
    assert (np.median(b), np.median(c)) == pytest.approx((100, 300), rel=0.25)


def still_rising(reported, *shares):
    """The quantiles of the past year, for counts of whose last months only these shares are usually in."""
    quantiles = np.full((12, len(LEVELS)), np.nan)
    lacking = np.outer(reported * (1 / np.array(shares) - 1), np.exp(0.3 * NORMAL))
    quantiles[-len(shares) :] = (reported + lacking).round()
    return quantiles


@pytest.mark.parametrize("total", [500, 1000])
def test_nowcast_months_are_drawn_and_reach_the_years_sum_and_the_total(total):
    panel = panel_of({A: [300] * MONTHS, B: [200] * MONTHS, ALL: [total] * MONTHS}, last="2023-11")
    shares = *[0.9] * 11, 0.5
    nowcasts = {A: still_rising(300, *shares), ALL: still_rising(total, *shares)}
    fits, paths = joined(panel, OF_ALL, nowcasts=nowcasts, spread=0)
    a, b, everywhere = (paths.cases[paths.rows[one], :12] for one in (A, B, ALL))
    np.testing.assert_array_equal(np.quantile(a, LEVELS, axis=1).T, nowcasts[A])
    assert np.median((everywhere - a - b)[-1]) == pytest.approx(2 * (total - 500), rel=0.01)
    year = fits[A].spans["calendar_year"]
    assert year.observed == 11 * 300
    assert year.median == pytest.approx(10 * 333 + 600 + 300, rel=0.02)
    assert year.upper80 - year.lower80 > nowcasts[A][-1, 19] - nowcasts[A][-1, 3]


def test_an_incomplete_count_is_a_floor():
    panel = panel_of({A: noisy(100, 1, late=1)})
    floors = np.where(np.isnan(panel.cases), 105, np.nan)
    _, paths = joined(replace(panel, floors=floors))
    assert paths.cases[0, 0].min() == 105 < paths.cases[0, 0].max()


def test_a_series_draws_do_not_depend_on_the_others_or_on_their_lateness():
    _, alone = joined(panel_of({A: noisy(100, 1)}))
    _, among = joined(panel_of({A: noisy(100, 1), B: noisy(50, 2, late=4)}))
    np.testing.assert_array_equal(among.only([A]).cases[:, among.horizons >= 1], alone.cases)


WIDE = np.expm1(normal_quantiles(np.full(12, 8.0), np.full(12, 0.5)))
PLACES = [Series(f"R{region}", disease) for region in range(12) for disease in ("Flu", "Mumps")]


def log_draws(dependence):
    """Series by horizon by path."""
    sampler = Sampler(pd.Period("2023-12", "M"), 12, 0)
    return np.log1p([sampler.draw(one, dependence, np.arange(1, 13), WIDE) for one in PLACES])


def test_draws_have_the_stated_correlations():
    flu, mumps, flu_elsewhere = log_draws(Dependence(0.8, 0.9, 0.5, 0.6))[:3].reshape(3, -1)
    assert np.corrcoef(flu, flu_elsewhere)[0, 1] == pytest.approx(0.5, abs=0.07)
    assert np.corrcoef(flu, mumps)[0, 1] == pytest.approx(0.36, abs=0.07)
    assert np.corrcoef(flu[-PATHS:], flu[-2 * PATHS : -PATHS])[0, 1] == pytest.approx(0.7, abs=0.07)


@pytest.mark.parametrize("truth", [Dependence(0.6, 0.7, 0.05, 0.0), Dependence(1.0, 0.96, 0.7, 0.7)])
def test_estimates_go_from_the_defaults_to_what_the_errors_show(truth):
    errors = log_draws(truth).transpose(2, 0, 1)  # each path serves as an origin's outcome
    panel = panel_of(dict.fromkeys(PLACES, [1] * MONTHS))

    def estimate(origins):
        observed = np.where(np.arange(200)[:, None, None] < origins, errors[:200], np.nan)
        quantiles = np.broadcast_to(np.log1p(WIDE)[:, None], (*observed.shape, 1, len(LEVELS)))
        return estimate_dependence(panel, Evidence(["member"], quantiles, observed))["Flu"]

    assert estimate(0) == Dependence()
    assert min(0.4, truth.regions) < estimate(8).regions < max(0.4, truth.regions)
    assert list(vars(estimate(200)).values()) == pytest.approx(list(vars(truth).values()), abs=0.13)
