"""The `predict` step of a model in CHAP, DHIS2's platform for climate and health."""

from pathlib import Path

import pandas as pd

from casecast.api import forecast
from casecast.console import say
from casecast.errors import CommandError
from forecasting.data.months import MONTH_PATTERN
from forecasting.data.names import listed
from forecasting.settings import MAX_HORIZON

KEY = ["time_period", "location"]
NOT_DRIVERS = [*KEY, "disease_cases", "population", "parent"]


def predict(history_file: Path, future_file: Path, out_file: Path) -> None:
    history = _read(history_file, [*KEY, "disease_cases"])
    # In an evaluation, the rest of this file may be the weather that really came.
    wanted = _read(future_file, KEY)[KEY]
    if wanted["time_period"].min() <= history["time_period"].max():
        raise CommandError(f"{future_file.name} must begin after the last month of {history_file.name}.")
    last, parts, lacking = pd.Period(wanted["time_period"].max(), "M"), [], wanted
    counted = history.dropna(subset="disease_cases").groupby("location")["time_period"].max()
    # CHAP wants every location, so one that has stopped reporting is forecast from where it stopped.
    while len(lacking):
        ends = counted.reindex(lacking["location"].unique())
        recent = ends >= str(last - MAX_HORIZON)
        if recent.all():
            parts.append(lacking.merge(_samples(history[history["time_period"] <= ends.max()], last)))
        if not recent.all() or parts[-1].empty:
            names = listed(ends.index if recent.all() else ends.index[~recent])
            raise CommandError(
                f"Too few recent counts to forecast {names}. Leave them out of CHAP's dataset."
            )
        lacking = lacking[~lacking["location"].isin(parts[-1]["location"])]
    wanted.merge(pd.concat(parts)).to_csv(out_file, index=False)


def _read(file: Path, columns: list[str]) -> pd.DataFrame:
    try:
        rows = pd.read_csv(file, dtype=dict.fromkeys(KEY, "str"), keep_default_na=False, na_values="")
    except ValueError:
        rows = pd.DataFrame()
    if rows.empty or not set(columns) <= set(rows):
        raise CommandError(f"{file.name} is not one of CHAP's files, which have rows of {listed(columns)}.")
    if not rows["time_period"].str.fullmatch(MONTH_PATTERN).all():
        raise CommandError(
            f"{file.name} has periods that are not months. casecast forecasts months, so choose monthly "
            "data in CHAP."
        )
    return rows.loc[:, ~rows.columns.str.startswith("Unnamed:")]


def _samples(history: pd.DataFrame, last: pd.Period) -> pd.DataFrame:
    """One row per period and location, with a column for each path."""
    # A location is an identifier, which must not be tidied, merged with a namesake or taken for a total.
    names = {
        location: f"Place {number}" for number, location in enumerate(sorted(history["location"].unique()))
    }
    drivers = [name for name in history.select_dtypes("number") if name not in NOT_DRIVERS]
    frame = history.filter([*drivers, "population"]).assign(
        region=history["location"].map(names), month=history["time_period"], cases=history["disease_cases"]
    )
    origin = pd.Period(history["time_period"].max(), "M")
    while True:
        try:
            made = forecast(frame, (last - origin).n, drivers=drivers, disease="Cases", accept=True)
        except ValueError as error:
            raise CommandError(str(error)) from None
        if (newest := made.origin.to_period("M")) >= origin:
            break
        origin = newest  # most of the last counts are blank, so there are more months to forecast
    say(repr(made))
    paths = made.paths.assign(
        time_period=lambda rows: rows["month"].dt.to_period("M").astype("str"),
        location=lambda rows: rows["region"].map(dict(zip(names.values(), names, strict=True))),
    )
    samples = paths.pivot(index=KEY, columns="path", values="cases")
    return samples.rename(columns=lambda path: f"sample_{path - 1}").reset_index()
