"""Seasons, and the sums and peaks that are read off the paths."""

import numpy as np
import pytest
from pydantic import ValidationError

from forecasting.data.panel import Series
from forecasting.paths.seasons import season_starts
from forecasting.quantiles import LEVELS
from forecasting.settings import ForecastSections
from tests.support.paths import joined, panel_of

FLU = Series("North", "Flu")
WINTER = np.array([400, 300, 150, 60, 30, 15, 10, 15, 30, 60, 150, 300])  # from January


def winters(*sizes, until=12):
    """Calendar years of these sizes that end in 2023."""
    counts = np.concatenate([size * WINTER for size in sizes]).astype(float)
    return panel_of({FLU: counts[: len(counts) - 12 + until]}, last=f"2023-{until:02}")


def test_a_winter_season_is_not_cut_at_new_year():
    fit = joined(winters(1, 3, 1, 2, until=11), medians={FLU: np.roll(WINTER, 1)})[0][FLU]
    season, year = fit.spans["season"], fit.spans["calendar_year"]
    assert list(map(str, (season.first_month, season.last_month))) == ["2023-07", "2024-06"]
    assert list(map(str, (year.first_month, year.last_month))) == ["2023-01", "2023-12"]
    assert season.observed == 2 * WINTER[6:11].sum()
    assert season.year_before == WINTER[6:].sum() + 2 * WINTER[:6].sum()
    assert season.record == WINTER[6:].sum() + 3 * WINTER[:6].sum()
    assert season.median == pytest.approx(season.observed + 300 + WINTER[:6].sum(), rel=0.05)
    assert (year.chance_above_last, year.chance_above_record) == (1, 0)
    assert str(fit.peak.likely_months.first) <= "2024-01" <= str(fit.peak.likely_months.last)


def test_spans_and_peaks_are_those_of_the_paths():
    fits, paths = joined(winters(1, 1, 1, 1, until=6))
    (cases,), fit = paths.cases, fits[FLU]
    for name, months in ("next_3_months", 3), ("next_6_months", 6), ("next_12_months", 12), ("season", 12):
        sums, span = cases[:months].sum(axis=0), fit.spans[name]
        np.testing.assert_array_equal(span.quantiles, np.quantile(sums, LEVELS, method="inverted_cdf"))
        assert span.chance_above_last == (sums > np.roll(WINTER, 6)[:months].sum()).mean()
    assert fit.peak.chances == pytest.approx(np.bincount(cases.argmax(axis=0), minlength=12) / 500, abs=0.01)
    assert fit.peak.chances.sum() == pytest.approx(1)
    assert list(fit.peak.frequencies) == [month == 6 for month in range(12)]


def test_a_peak_that_has_passed_keeps_its_month():
    peak = joined(winters(1, 1, 1, 1, until=4))[0][FLU].peak
    assert (str(peak.likely_months.first), peak.likely_months.chance, peak.median_height) == (
        "2023-01",
        1,
        400,
    )


def test_a_span_past_the_horizon_or_before_the_series_has_no_forecast():
    fit = joined(winters(1, 1, 1, 1, until=9), horizon=3)[0][FLU]
    assert (set(fit.spans), fit.peak) == ({"next_3_months", "calendar_year"}, None)
    new = joined(panel_of({FLU: [5, 6, 7]}, last="2023-09"))[0][FLU]
    assert set(new.spans) == {"next_3_months", "next_6_months", "next_12_months"}
    assert new.spans["next_3_months"].chance_above_last is None


@pytest.mark.parametrize(("missing", "year_before"), [(2, 1200), (3, None)])
def test_a_year_with_gaps_is_estimated_or_not_compared_with(missing, year_before):
    counts = np.full(42, 100.0)
    counts[26 : 26 + missing] = np.nan
    span = joined(panel_of({FLU: counts}, last="2023-06"))[0][FLU].spans["calendar_year"]
    assert (span.year_before, span.record) == (year_before, 1200)


@pytest.mark.parametrize(("level", "spread"), [(100, 0.2), (100, 1.2), (1, 0.1)])
def test_a_flat_series_has_no_likely_peak(level, spread):
    fit = joined(panel_of({FLU: [level] * 48}), spread=spread, seasons={"Flu": 1})[0][FLU]
    assert fit.peak.likely_months is None


@pytest.mark.parametrize("years", [3, 5, 12])
def test_noise_and_trends_are_seldom_taken_for_a_season(years):
    random = np.random.default_rng(years)
    walks = np.exp(4 + random.normal(0, 0.2, (100, 12 * years)).cumsum(axis=1))
    counts = {("North", f"Disease {row}"): random.poisson(walk) for row, walk in enumerate(walks)}
    assert sum(map(bool, season_starts(panel_of(counts), {}).values())) <= 3


def test_a_season_is_found_in_regions_that_are_small_or_begin_late():
    random = np.random.default_rng(0)
    counts = {(f"R{n}", "Flu"): random.poisson(np.tile(WINTER, 5) / 200).astype(float) for n in range(40)}
    for values in list(counts.values())[:15]:
        values[:20] = np.nan
    assert season_starts(panel_of(counts), {})["Flu"] in (6, 7, 8)


def test_without_a_season_or_cases_there_is_no_peak():
    flat = joined(panel_of({FLU: np.random.default_rng(0).poisson(100, 72)}))[0][FLU]
    assert (flat.peak, "season" in flat.spans) == (None, False)
    assert joined(panel_of({FLU: [0] * 48}), spread=0.1, seasons={"Flu": 7})[0][FLU].peak is None


@pytest.mark.parametrize(("written", "start"), [(10, 10), ("October", 10), (False, None)])
def test_the_settings_set_or_remove_a_season(written, start):
    seasons = ForecastSections(seasons={"Flu": written}).seasons
    assert season_starts(winters(1, 1, 1, 1), seasons) == {"Flu": start}


@pytest.mark.parametrize("written", [0, 13, True, "Octobre", 7.5])
def test_a_season_that_is_no_month_is_refused(written):
    with pytest.raises(ValidationError, match="first month"):
        ForecastSections(seasons={"Flu": written})
