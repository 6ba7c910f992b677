"""Repeats the five studies' comparisons through `casecast backtest`, on the data in ../shared.

python benchmarks/studies.py [STUDY ...] [--work DIR] [--no-ensemble] [--write]

Prints each table as Markdown. --work keeps the workspaces, so that another run reuses their fits.
--write also puts the tables into docs/studies.md.
"""

import argparse
import resource
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import duckdb
import pandas as pd
from harness import CASECAST, SHARED

HERE = Path(__file__).resolve().parent
DATA = SHARED / "data"
PAGE = HERE.parent / "docs/studies.md"
CASE_COLUMNS = ["region", "disease", "month", "cases"]

ERRORS = """
select disease, model, origin, horizon, month, abs(error) as "MAE", 100 * abs(error) / observed as "MAPE"
from forecast_errors
"""
IMPORTANCE = """
select driver, sum(abs(by_horizon[1])) / $origins as importance
from model_fits inner join history.contributions using (fit_id)
where shown and model = $model and origin >= $first and kind in ('weather', 'economy')
group by driver order by importance desc limit 5
"""
PAPER_TOP_FIVE = ["max_temp", "rel_humidity", "fin_budget", "month_sun", "hour_sun"]


@dataclass(frozen=True)
class Study:
    files: Callable[[], dict[str, pd.DataFrame]]
    settings: str
    last_training_month: str
    models: list[str]
    measures: list[tuple[str, int]]  # each with the test months that it covers
    # By label: one-month-ahead figures, then multi-step ones, in the order of `measures`.
    published: dict[str, list[float | None]] = field(default_factory=dict)

    @property
    def origins(self) -> pd.PeriodIndex:
        return pd.period_range(self.last_training_month, periods=self.measures[-1][1], freq="M")


def cases(file: str, first: str, last: str, region: str, *diseases: str) -> dict[str, pd.DataFrame]:
    rows = pd.read_csv(DATA / file)
    wanted = (rows["region"] == region) & rows["disease"].isin(diseases) & rows["month"].between(first, last)
    return {"cases": rows.loc[wanted, CASE_COLUMNS]}


def liaoning() -> dict[str, pd.DataFrame]:
    """The economy with its gaps, since the authors filled them with the test years in view."""
    rows = pd.read_csv(DATA / "liaoning.csv")
    weather = rows[["region", "month"]].join(rows.loc[:, "avr_air_pressure":"day_max_precipitation"])
    economy = pd.read_csv(DATA / "liaoning_economy_with_gaps.csv")
    return {"cases": rows[CASE_COLUMNS], "weather": weather, "economy": economy}


def anhui() -> dict[str, pd.DataFrame]:
    daily = {name: pd.read_csv(DATA / f"anhui/{name}_daily.csv") for name in ("air", "stocks")}
    return cases("anhui/cases.csv", "2013-12", "2019-12", "Anhui", "Tuberculosis") | daily


NATIONAL, PROVINCES = "china_national.csv", "china_provinces_all.csv.gz"
YEAR = [("MAE", 12), ("MAPE", 12)]
CAPE = [
    "arima",
    "sarima",
    "boosted_arima",
    "ets",
    "prophet",
    "linear",
    "mars",
    "random_walk",
    "bayesian_arima",
]
STUDIES = {
    "liaoning": Study(
        liaoning,
        "liaoning",
        "2015-12",
        [
            *("arima_paper", "arima", "sarima_paper", "sarima_grid", "sarima", "lstm", "arima_lstm"),
            *("lstm_paper", "lstm_paper_all", "lstm_paper_5", "lstm_paper_0"),
        ],
        [("MAPE", 6), ("MAPE", 12), ("MAPE", 24)],
        {
            "ARIMA(2,1,4)": [None, None, None, 6.05, 9.77, 9.93],
            "SARIMA(1,1,1)(0,1,1)": [None, None, None, 20.00, 14.54, 14.15],
            "LSTM": [5.08, 7.81, 7.74, None, None, None],
            "ARIMA-LSTM": [6.87, 6.17, 6.97, None, None, None],
        },
    ),
    "hfrs": Study(
        lambda: cases(NATIONAL, "2004-01", "2018-12", "China", "HFRS"),
        "hfrs",
        "2017-12",
        ["sarima_paper", "sarima_paper_log", "sarima", "xgboost_paper", "xgboost"],
        YEAR,
        {"SARIMA(3,1,0)(1,1,0)": [185.4, 18.56, 259.9, 30.12], "XGBoost": [132.1, 12.35, 173.4, 15.62]},
    ),
    "anhui": Study(
        anhui,
        "anhui",
        "2018-12",
        [
            "sarima_paper",
            "sarima",
            "nar",
            "narx_s1",
            "narx_s2",
            "narx_s3",
            "narx",
            "pso_narx",
            "milstm",
            "pso_milstm",
        ],
        YEAR,
        {"PSO-MiLSTM, on 2022-23": [59.3, 2.11, None, None]},
    ),
    "eastern_cape": Study(
        lambda: cases(PROVINCES, "2010-01", "2019-12", "Guizhou", "Tuberculosis"),
        "cases_only",
        "2018-12",
        [name for single in CAPE for name in (single, f"rf_{single}")],
        YEAR,
        {
            "Bayesian ARIMA, on its own series": [None, None, 1607.0, None],
            "RF-BARIMA, on its own series": [None, None, 986.9, None],
        },
    ),
    "heng": Study(
        lambda: cases(PROVINCES, "2005-01", "2013-12", "Guangxi", "Hepatitis"),
        "cases_only",
        "2012-12",
        ["sarima_paper", "sarima", "grnn", "arima_grnn"],
        [("MAPE", 12)],
        {"ARIMA, in Heng": [None, 9.25], "GRNN, in Heng": [None, 6.25], "ARIMA-GRNN, in Heng": [None, 4.45]},
    ),
    "heng_national": Study(
        lambda: cases(NATIONAL, "2004-01", "2012-12", "China", "Tuberculosis", "HFRS", "Syphilis"),
        "cases_only",
        "2011-12",
        ["sarima", "grnn", "arima_grnn"],
        [("MAPE", 12)],
    ),
}


def backtest(study: Study, folder: Path, models: list[str]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, rows in study.files().items():
        rows.to_csv(folder / f"{name}.csv", index=False)
    shutil.copy(HERE / f"study_settings/{study.settings}.toml", folder / "casecast.toml")
    origins = f"{study.origins[0]}:{study.origins[-1]}"
    command = [CASECAST, "backtest", "-w", folder, "--origins", origins, "--models", ",".join(models)]
    subprocess.run(command, check=True, stdout=sys.stderr)


def error_table(study: Study, errors: pd.DataFrame, models: list[str]) -> str:
    first = study.origins[0].start_time
    errors = errors[errors["origin"] >= first]
    kinds = {
        "One month ahead": errors[errors["horizon"] == 1],
        "Multi-step": errors[errors["origin"] == first],
    }
    diseases = sorted(errors["disease"].unique())
    columns = {}
    for kind, rows in kinds.items():
        for disease in diseases:
            for measure, months in study.measures:
                last = (study.origins[0] + months).start_time
                scored = rows[(rows["disease"] == disease) & (rows["month"] <= last)].groupby("model")[
                    measure
                ]
                label = f"{kind}: {measure}" + f", {disease}" * (len(diseases) > 1)
                label += f", {months} months" * (len(study.origins) > 12)
                # A model that missed an origin gets no figure, not one for easier months.
                columns[label] = scored.mean().where(scored.size() == months).reindex(models)
    ours = pd.DataFrame(columns).rename(index="`{}`".format)
    published = pd.DataFrame.from_dict(study.published, "index", float, ours.columns)
    table = pd.concat([published.rename(index="Published: {}".format), ours])
    digits = [0 if "MAE" in label else 2 for label in table]
    rows = [
        [
            name,
            *(
                "" if pd.isna(value) else f"{value:.{places}f}"
                for value, places in zip(values, digits, strict=True)
            ),
        ]
        for name, *values in table.itertuples()
    ]
    return markdown(["Model", *table], rows)


def ranking_table(study: Study, warehouse: duckdb.DuckDBPyConnection) -> str:
    """The mean absolute SHAP value, one month ahead over the test months, as a percentage of cases."""
    columns = {"Published": [f"`{name}`" for name in PAPER_TOP_FIVE]}
    for model in "lstm_paper", "lstm_paper_all", "lstm":
        values = {"model": model, "first": study.origins[0].start_time, "origins": len(study.origins)}
        top = [f"`{name}` {size:.1%}" for name, size in warehouse.execute(IMPORTANCE, values).fetchall()]
        columns[f"`{model}`"] = top + ["none selected"] * (5 - len(top))
    return markdown(
        ["Rank", *columns], [[str(i + 1), *row] for i, row in enumerate(zip(*columns.values(), strict=True))]
    )


def markdown(header: list[str], rows: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])


def tables(name: str, folder: Path, ensemble: bool) -> dict[str, str]:
    study = STUDIES[name]
    models = [*study.models, "seasonal_naive", *["ensemble"] * ensemble]
    backtest(study, folder, models)
    with duckdb.connect(folder / "warehouse.duckdb", read_only=True) as warehouse:
        found = {name: error_table(study, warehouse.sql(ERRORS).df(), models)}
        return found | ({"ranking": ranking_table(study, warehouse)} if name == "liaoning" else {})


def write_table(key: str, table: str) -> None:
    before, start, rest = PAGE.read_text("utf-8").partition(f"<!-- {key} -->")
    PAGE.write_text(f"{before}{start}\n\n{table}\n\n{rest[rest.index('<!-- end -->') :]}", "utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("studies", nargs="*", metavar="STUDY", help=", ".join(STUDIES))
    parser.add_argument("--work", type=Path, metavar="DIR")
    parser.add_argument("--no-ensemble", action="store_true")
    parser.add_argument("--write", action="store_true")
    options = parser.parse_args()
    if unknown := set(options.studies) - set(STUDIES):
        parser.error(f"there is no study {unknown.pop()!r}; choose from {', '.join(STUDIES)}")
    if not DATA.is_dir():
        sys.exit("Skipped: the real data in ../shared is absent.")
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.studies or STUDIES:
            folder = (options.work or Path(scratch)) / name
            for key, table in tables(name, folder, not options.no_ensemble).items():
                print(f"\n{key}\n\n{table}\n", flush=True)
                if options.write:
                    write_table(key, table)
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(f"CPU time: {usage.ru_utime + usage.ru_stime:.0f} s")


if __name__ == "__main__":
    main()
