"""A made-up province whose drivers' effects are known."""

import json
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd

YEARS = 10
DISTRICTS = {"Eastfield": 820_000, "Harbour": 1_450_000, "Highmoor": 310_000, "Westvale": 560_000}


@dataclass(frozen=True)
class SimulatedDisease:
    name: str
    rate_per_100k: float
    peak_month: int
    seasonality: float
    fatality: float
    driver: str
    delay: int  # months from the driver to the cases
    effect: float  # on log cases, of one standard deviation of the driver
    days_to_report: float  # on average
    admitted: float
    risks: tuple[float, ...]  # by age group, against each other


DISEASES = (
    SimulatedDisease(
        "Dengue", 14, 9, 0.9, 0.002, "rainfall", 2, 0.30, 10, 0.15, (0.6, 1, 1.3, 1.1, 0.9, 0.7)
    ),
    SimulatedDisease(
        "Influenza", 45, 1, 1.0, 0.001, "temperature", 1, -0.25, 6, 0.05, (3, 2, 0.8, 0.7, 0.7, 1.3)
    ),
    SimulatedDisease("Tuberculosis", 7, 4, 0.12, 0.02, "pm25", 3, 0.12, 20, 0.3, (0.2, 0.2, 1, 1, 1.2, 2)),
)
OUTBREAK = "Harbour", "Dengue", (1.8, 3.5)  # and its multiples in the last two months
AGES = {"0-4": 0.07, "5-14": 0.14, "15-24": 0.14, "25-44": 0.29, "45-64": 0.24, "65+": 0.12}  # of the people
OUTBREAK_AGES = 0.3, 0.6, 0.1, 0, 0, 0  # of its extra cases
SEXES = "Female", "Male"


def as_reported(cases: pd.DataFrame, today: pd.Timestamp, seed: int = 0) -> pd.DataFrame:
    """The monthly cases by age, sex, day of onset and day of report, as far as they are in by `today`."""
    random = np.random.default_rng(seed)
    newest = cases[cases["month"] == cases["month"].max()]
    rows = pd.concat([cases, newest.assign(month=newest["month"] + 1)], ignore_index=True)  # it goes on alike
    each = rows.loc[rows.index.repeat(rows["cases"])]
    days = random.integers(0, each["month"].dt.days_in_month)
    waits = random.gamma(2, each["disease"].map({one.name: one.days_to_report for one in DISEASES}) / 2)
    onset = each["month"].dt.start_time + pd.to_timedelta(days, "D")
    each = each.assign(
        onset_date=onset,
        report_date=onset + pd.to_timedelta(waits.round(), "D"),
        cases=1,
        deaths=each.groupby(level=0).cumcount() < each["deaths"],
    )
    admitted = each["disease"].map({one.name: one.admitted for one in DISEASES})
    each = each.assign(
        age=_ages(each, newest["month"].iloc[0], random),
        sex=random.choice(SEXES, len(each)),
        admissions=random.random(len(each)) < admitted,
    )
    key = ["region", "disease", "onset_date", "report_date", "age", "sex"]
    counts = ["cases", "deaths", "admissions"]
    return each[each["report_date"] <= today].groupby(key, as_index=False)[counts].sum()


def _ages(cases: pd.DataFrame, last: pd.Period, random: np.random.Generator) -> np.ndarray:
    groups = np.empty(len(cases), int)
    for disease in DISEASES:
        own, weights = cases["disease"].eq(disease.name), np.multiply(list(AGES.values()), disease.risks)
        groups[own] = random.choice(len(AGES), own.sum(), p=weights / weights.sum())
    region, name, (first, second) = OUTBREAK
    multiples = np.select([cases["month"] >= last, cases["month"] == last - 1], [second, first], 1)
    extra = (
        cases["region"].eq(region) & cases["disease"].eq(name) & (random.random(len(cases)) > 1 / multiples)
    )
    groups[extra] = random.choice(len(AGES), extra.sum(), p=OUTBREAK_AGES)
    return np.array(list(AGES))[groups]


def residents(year: int) -> pd.DataFrame:
    """By district, age and sex."""
    rows = (
        (district, year, age, sex, round(people * share / len(SEXES)))
        for (district, people), (age, share), sex in product(DISTRICTS.items(), AGES.items(), SEXES)
    )
    return pd.DataFrame(rows, columns=["region", "year", "age", "sex", "population"])


def simulate(last: pd.Period, seed: int = 0) -> dict[str, pd.DataFrame]:
    """Long tables by kind of data. Prices and searches are noise: they affect nothing."""
    random = np.random.default_rng(seed)
    months = pd.period_range(end=last, periods=12 * YEARS, freq="M")

    def wave(peak_month: int) -> np.ndarray:
        return np.cos(2 * np.pi * (months.month.to_numpy() - peak_month) / 12)

    def noise(persistence: float) -> np.ndarray:
        shocks = random.normal(size=len(months)) * np.sqrt(1 - persistence**2)
        return np.convolve(shocks, persistence ** np.arange(len(months)))[: len(months)]

    cases, weather, air = [], [], []
    for district, population in DISTRICTS.items():
        anomaly = {name: noise(0.3) for name in ("rainfall", "temperature", "pm25")}
        place = pd.DataFrame({"region": district, "month": months})
        rainfall = 120 * np.exp(0.7 * wave(7) + 0.3 * anomaly["rainfall"])
        temperature = 19 + 8 * wave(7) + 1.2 * anomaly["temperature"]
        weather.append(place.assign(rainfall=rainfall.round(1), temperature=temperature.round(1)))
        air.append(place.assign(pm25=(35 + 10 * wave(1) + 5 * anomaly["pm25"]).round(1)))
        for disease in DISEASES:
            push = disease.effect * pd.Series(anomaly[disease.driver]).shift(disease.delay, fill_value=0)
            log_risk = disease.seasonality * wave(disease.peak_month) + push.to_numpy() + 0.08 * noise(0.7)
            expected = population / 1e5 * disease.rate_per_100k * np.exp(log_risk)
            if (district, disease.name) == OUTBREAK[:2]:
                expected[-2:] *= OUTBREAK[2]
            counts = random.poisson(expected)
            deaths = random.binomial(counts, disease.fatality)
            cases.append(
                place.assign(disease=disease.name, cases=counts, deaths=deaths, population=population)
            )
    calendar = pd.DataFrame({"month": months})
    return {
        "cases": pd.concat(cases),
        "weather": pd.concat(weather),
        "pollutant": pd.concat(air),
        "economy": calendar.assign(consumer_prices=(102 + noise(0.9)).round(1)),
        "search": calendar.assign(fever_searches=(50 + 8 * noise(0.4)).round()),
    }


CENTRE = 545, 230
# From the centre outwards, between each district and the next.
BORDERS = (
    ((540, 238), (531, 240), (524, 249), (512, 251)),
    ((551, 236), (553, 246), (562, 250), (566, 261)),
    ((554, 224), (563, 223), (570, 215), (582, 213)),
    ((541, 221), (533, 218), (531, 209), (523, 202)),
)
COASTS = {
    "Highmoor": ((515, 262), (526, 270), (538, 267), (549, 274), (560, 270)),
    "Eastfield": ((578, 260), (590, 251), (588, 240), (594, 229), (589, 219)),
    "Harbour": ((579, 203), (568, 197), (559, 205), (552, 204), (549, 194), (535, 193)),
    "Westvale": ((512, 205), (503, 215), (506, 226), (499, 236), (504, 246)),
}


def boundaries() -> str:
    """As GeoJSON."""
    features = []
    for number, (name, coast) in enumerate(COASTS.items()):
        ring = [CENTRE, *BORDERS[number], *coast, *reversed(BORDERS[(number + 1) % len(BORDERS)]), CENTRE]
        geometry = {"type": "Polygon", "coordinates": [ring]}
        features.append({"type": "Feature", "properties": {"name": name}, "geometry": geometry})
    return json.dumps({"type": "FeatureCollection", "features": features})
