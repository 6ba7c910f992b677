"""The model for CHAP, on files as chap-core 2.5.1 writes them."""

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from forecasting.models.registry import MODELS
from tests.support.workspaces import case_table, seasonal_counts

# Identifiers that a reader of names would take for one place, for no place or for a total.
LEVELS = {"01": 20, "1": 200, "NA": 2000, "Total": 60}
COMING = ["2024-01", "2024-02", "2024-03"]


def history():
    tables = (
        case_table(seasonal_counts(level=level, seed=level) * 1.0, region=name)
        for name, level in LEVELS.items()
    )
    rows = pd.concat(tables, ignore_index=True).drop(columns="disease")
    rows.columns = ["location", "time_period", "disease_cases"]
    return rows.assign(
        rainfall=np.random.default_rng(0).gamma(4, 25, len(rows)), population=1e6 + 0.5, parent="-"
    )


def future(periods=COMING, rainfall=100.0):
    rows = pd.MultiIndex.from_product([LEVELS, periods], names=["location", "time_period"]).to_frame(
        index=False
    )
    return rows.assign(rainfall=rainfall, population=1e6, parent="-")


def samples_in(file):
    return pd.read_csv(
        file, dtype={"location": "str"}, keep_default_na=False, index_col=["location", "time_period"]
    )


def are_of_their_places(samples):
    medians = samples.median(axis=1).groupby("location").mean()
    return (medians / pd.Series(LEVELS)).between(0.8, 2).all()


@pytest.fixture
def predict(casecast, tmp_path, monkeypatch):
    for name in "neural_pooled", "seasonal_pooled":
        monkeypatch.setitem(MODELS, name, MODELS["seasonal_naive"])

    def call(past, coming, code=0):
        past.to_csv(tmp_path / "historic.csv")
        coming.to_csv(tmp_path / "future.csv")
        outcome = casecast(
            "chap", *(tmp_path / f"{one}.csv" for one in ("historic", "future", "out")), code=code
        )
        return outcome.text if code else samples_in(tmp_path / "out.csv")

    return call


@pytest.mark.slow
def test_the_projects_commands_give_samples_for_every_row_whatever_weather_is_to_come(tmp_path):
    project = (Path(__file__).parents[2] / "chap/MLproject").read_text(encoding="utf-8")
    script = " && ".join(re.findall(r'command: "(.*)"', project))
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    history().to_csv(tmp_path / "past.csv")
    for name, rainfall in ("dry", 0), ("wet", 900):
        future(rainfall=rainfall).to_csv(tmp_path / "future.csv")
        command = script.format(
            model="model", historic_data="past.csv", future_data="future.csv", out_file=name
        )
        subprocess.run(command, shell=True, cwd=tmp_path, env=environment, check=True)
    samples = samples_in(tmp_path / "dry")
    assert list(samples.index) == [(name, month) for name in LEVELS for month in COMING]
    assert list(samples) == [f"sample_{number}" for number in range(500)]
    assert are_of_their_places(samples)
    assert samples.equals(samples_in(tmp_path / "wet"))
    assert (tmp_path / "model").exists()


@pytest.mark.parametrize(
    ("silent", "since"), [(["1"], "2023-11"), (["1"], "2022-06"), (["1", "01", "NA"], "2023-12")]
)
def test_locations_whose_last_counts_are_blank_are_forecast_too(predict, silent, since):
    past = history()
    past.loc[past["location"].isin(silent) & (past["time_period"] >= since), "disease_cases"] = np.nan
    samples = predict(past, future())
    assert len(samples) == len(future())
    assert are_of_their_places(samples)


def test_a_location_without_a_recent_count_is_named(predict):
    past = history()
    past.loc[(past["location"] == "NA") & (past["time_period"] >= "2020-01"), "disease_cases"] = np.nan
    assert "Too few recent counts to forecast NA." in predict(past, future(), code=1)


@pytest.mark.parametrize(
    ("past", "coming", "message"),
    [
        (history().assign(time_period="2023-12-25/2023-12-31"), future(), "choose monthly data"),
        (history(), future(["2024W01"]), "choose monthly data"),
        (history(), future(["2023-12"]), "must begin after"),
        (history().drop(columns="disease_cases"), future(), "not one of CHAP's files"),
        (history().assign(disease_cases=-1), future(), "negative"),
    ],
)
def test_what_cannot_be_forecast_is_refused(predict, past, coming, message):
    assert message in predict(past, coming, code=1)
