"""The last steps of the ensemble: its second member, its ranges far ahead and near zero, and its sums."""

import re

import numpy as np
import pandas as pd
import pytest

from forecasting.drivers.sums import summed_contributions
from forecasting.engine.engine import forecast
from forecasting.ensemble.calibration import calibrate
from forecasting.ensemble.weighting import Kin
from forecasting.paths.sums import forecast_sum
from forecasting.quantiles import MEDIAN, NORMAL
from forecasting.settings import ForecastSections
from tests.support.bulletins import newest_pdf, pdf_text
from tests.support.files import archive_of
from tests.support.workspaces import case_table, make_workspace, query, query_frame, seasonal_counts

MONTH = pd.Period("2023-12", "M")


def forecast_of(counts, horizon=12, **columns):
    """`counts` is by region and month."""
    table = pd.concat(case_table(own, region=f"R{n:02}") for n, own in enumerate(counts)).assign(**columns)
    snapshot = archive_of(table, find_totals=False).latest(MONTH)
    return snapshot, forecast(snapshot, ForecastSections(forecast={"horizon": horizon}))


def waves(persistence, drift=0.0, regions=6, months=120):
    random = np.random.default_rng(0)
    logs = np.zeros((regions, months))
    for month in range(1, months):
        logs[:, month] = persistence * logs[:, month - 1] + random.normal(0, 0.3, regions)
    return random.poisson(
        np.exp(6 + logs + np.sin(np.arange(months) * np.pi / 6) + drift * np.arange(months))
    )


def test_p1_ranges_do_not_narrow_after_a_year():
    logs = np.log1p([fit.quantiles for fit in forecast_of(waves(0.9), 18)[1].fits.values()])
    widths = (logs[..., -3] - logs[..., 2]).mean(axis=0)
    assert widths[12] > widths[11]
    assert widths[12:].min() > 0.93 * widths[11]  # they also follow the season


def test_the_seasonal_member_is_heard_where_years_repeat_and_not_where_the_level_drifts():
    def weight(counts):
        fits = forecast_of(counts)[1].fits.values()
        return np.mean([fit.choice["weights"]["seasonal_pooled"][-1] for fit in fits])

    assert weight(waves(0.5)) > 0.3
    assert weight(waves(0.5, drift=-0.03)) < 0.1


def calibrated(errors):
    """How far each side of a standard normal forecast is stretched. `errors` is by origin and series."""
    past, kin = np.broadcast_to(8 + NORMAL, (*errors.shape, 1, 23)), Kin(*np.zeros((2, errors.shape[1]), int))
    found = calibrate(past[0], past, 8 + errors[..., None], kin._replace(is_total=kin.is_total > 0))[0, 0]
    return tuple((found[[0, -1]] - found[MEDIAN]) / NORMAL[[0, -1]])


def test_p2_a_surprise_that_all_regions_share_is_one_piece_of_evidence():
    errors = np.random.default_rng(0).normal(size=(8, 200))
    errors[:2] += 4
    assert calibrated(errors) == pytest.approx((1, 1))


def test_misses_at_every_origin_widen_their_own_side_alone():
    errors = np.random.default_rng(0).normal(size=(8, 200))
    below, above = calibrated(np.where(errors > 0, 2.5 * errors, errors))
    assert below == pytest.approx(1)
    assert above > 1.2


def test_p4_a_long_run_of_zeros_leaves_a_small_chance():
    paths = forecast_of([[1] + [0] * 128])[1].paths
    assert 0.01 < paths.cases[0].any(axis=0).mean() < 0.1


@pytest.mark.parametrize("rate", [0.03, 0.1, 0.3])
def test_a_sum_over_rare_series_is_about_their_rate(rate):
    snapshot, made = forecast_of(np.random.default_rng(0).poisson(rate, (80, 96)))
    year = forecast_sum(snapshot.panel.series, snapshot, made.paths).spans["next_12_months"]
    assert year.lower80 <= 80 * 12 * rate <= year.upper80
    assert 0.75 < year.median / (80 * 12 * rate) < 1.5


def test_no_range_passes_the_population():
    counts = np.append(seasonal_counts(58, level=5), [120, 850])
    (fit,) = forecast_of([counts], population=1000)[1].fits.values()
    (unbounded,) = forecast_of([counts])[1].fits.values()
    assert fit.quantiles.max() <= 1000 < unbounded.quantiles.max()


def test_a_sums_contributions_add_up_and_weigh_its_parts_by_size():
    large = {"baseline": np.log([9000.0]), "rain": np.log([1.1]), "other_regions": np.log([1.2])}
    small = {"baseline": np.log([1000.0]), "rain": np.log([0.5])}
    summed = summed_contributions([large, small], np.array([12_500.0]), of_places=True)
    assert sum(summed.values()) == pytest.approx(np.log1p(12_500))
    assert np.log(0.5) < summed["rain"][0] < np.log(1.1)
    assert summed["rain"][0] == pytest.approx(0.04, abs=0.01)
    assert "other_regions" not in summed


@pytest.mark.slow
def test_p5_and_p7_a_total_and_a_printed_sum_have_their_parts_drivers(casecast, tmp_path):
    random, months = np.random.default_rng(0), pd.period_range(end=MONTH + 2, periods=122)
    rain = pd.DataFrame(random.normal(100, 20, (122, 3)).round(), months, ["A", "B", "C"])
    rain.loc[MONTH] = 150
    cases = random.poisson(300 * np.exp(0.015 * (rain.shift(fill_value=100)[:120] - 100)))
    table = pd.concat(case_table(own, region=name) for name, own in zip(rain, cases.T, strict=True))
    settings = '[[sources]]\nname = "rain"\nkind = "weather"\npath = "rain.csv"\n'
    settings += '[[totals]]\nregion = "West"\nsum_of = ["A", "B"]\n'
    folder = make_workspace(tmp_path / "one", table, forecast="[forecast]\nworkers = 1", settings=settings)
    rain.rename_axis(index="month", columns="region").stack().rename("rain").to_csv(folder / "rain.csv")
    assert "rain after 2023-12, up to 2024-02, are not used yet" in casecast("run", "-w", folder).text

    rows = query_frame(folder, "from driver_contributions where origin = '2023-12-01' and horizon = 1")
    of_rain = rows[rows["driver"] == "rain"].set_index("region")
    assert of_rain["contribution"]["West"] == pytest.approx(
        of_rain["contribution"][["A", "B"]].mean(), abs=0.02
    )
    assert of_rain["contribution"].min() > 0.3
    assert list(of_rain["value"]) == [150] * 4
    assert of_rain["usual"]["A"] == pytest.approx(rain["A"][11:119:12].mean(), abs=3)
    assert "other_regions" not in set(rows["driver"][rows["region"] == "West"])
    of_west = "issued and model = 'ensemble' and horizon = 1 and region = 'West'"
    [(median,)] = query(folder, f"select median from forecasts where {of_west}")
    assert rows["contribution"][rows["region"] == "West"].sum() == pytest.approx(np.log1p(median), abs=1e-4)
    chart = pdf_text(newest_pdf(folder)).split("What moves the forecasts")[1].split("Forecast for January")[0]
    assert "Wetter than usual (December): 150.0 against 95.5" in chart
    assert of_rain["usual"][["A", "B", "C"]].mean() == pytest.approx(95.5, abs=0.5)
    assert re.search(r"Dengue in A, B and C.* A usual January [\d,]+ .* \+[\d,]+ \(\+\d\d%\)", chart)
