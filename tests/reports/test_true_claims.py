"""Every kind of claim is checked against the truth, month after month, in random and in real histories."""

import inspect
import pkgutil
import re
from collections import Counter
from dataclasses import is_dataclass, replace
from importlib import import_module

import numpy as np
import pandas as pd
import pytest

import reports.claims
from forecasting.alerts.late import LateSignal, ToldAlert
from forecasting.alerts.levels import Level, levels_of
from forecasting.alerts.settings import Known, SignalSettings
from forecasting.alerts.signals import signals
from forecasting.alerts.table import alert_table
from forecasting.data.panel import Series
from reports.claims.page_one import NoAlerts
from reports.claims.story import Story
from tests.support.alerts import panel_from
from tests.support.bulletins import assessed, composer_of, facts_from, forecast, page_text
from tests.support.files import archive_of
from tests.support.paths import joined
from tests.support.truth import CHECKS, Truth
from tests.support.workspaces import case_table
from warehouse.results.editions import Backlog

# These assert nothing of their own: they hold other claims, or lead to them.
HOLDERS = (
    "AboutTheData Claims Count DriverSummary Event Findings MaskedAlerts Message Names Notices "
    "Row Source Standing"
)
SIZES = {
    "Influenza": 3000,
    "Dengue": 60,
    "Salmonellosis": 200,
    "Mumps": 3,
    "Cholera": 0.01,
    "HIV": 1.5,
    "Mpox": 20,
}
SHAPES = [{"A": []}, {"A": [], "B": [], "C": []}, {"East": ["A", "B", "C"], "West": ["D", "E"]}]
SETTINGS = SignalSettings(thresholds={"Salmonellosis": 260, "HIV": 3})
ACTIONS = [{"disease": "*", "level": "raised", "text": "Look."}]
MONTHS = 100


def history(random, regions):
    """With seasons, drift, epidemics that places share, local outbreaks, a lockdown, and a new disease."""
    tables, lockdown = [], np.where(np.arange(MONTHS) == MONTHS - 7, 0.05, 1)
    for disease, size in SIZES.items():
        season = random.uniform(0, 1) * np.sin(np.arange(MONTHS) * np.pi / 6)
        epidemics = np.convolve(random.random(MONTHS) < 0.04, [0.8, 1.6, 1.5, 0.6])[:MONTHS]
        shared = np.exp(np.cumsum(random.normal(0.005, 0.05, MONTHS)) + season + epidemics) * lockdown
        for region in regions:
            outbreaks, deadly = random.choice([1, 6], (2, MONTHS), p=[0.94, 0.06])
            cases = random.poisson(size * shared * outbreaks)
            table = case_table(cases, region=region, disease=disease).assign(
                deaths=random.binomial(cases, 0.01 * deadly),
                admissions=random.binomial(cases, 0.1 * np.sqrt(deadly)),
                tests=cases + random.poisson(9 * size * shared),
                young=random.binomial(cases, np.where(outbreaks > 1, 0.8, 0.3)),
                population=1e6,
            )
            tables.append(table[-20:] if disease == "Mpox" else table)
    return pd.concat(tables, ignore_index=True)


def forecasts_and_drivers(random, snapshot):
    """Forecasts repeat the month before their origin, and so are often far off."""
    rows = {"forecasts": [], "contributions": [], "thresholds": [], "weeks": []}
    month, starts = snapshot.month, pd.date_range(end=snapshot.month.end_time.date(), periods=5, freq="7D")
    for series, counts in zip(snapshot.panel.series, np.nan_to_num(snapshot.panel.counts), strict=True):
        for back in range(4):
            medians = [round(counts[-2 - back] * 1.3**step) for step in range(3)]
            rows["forecasts"] += forecast(series.disease, medians, region=series.region, origin=month - back)
        effects = {"rain": random.normal(0, 0.1), "wind": random.choice([-0.012, 0.012])}
        parts = effects | {"baseline": np.log1p(counts[-2]) - sum(effects.values())}
        rows["contributions"] += [(*series, 1, name, "weather", value) for name, value in parts.items()]
        course = np.linspace(1, random.uniform(0.3, 2), 5)
        rows["weeks"] += [
            (*series, *week, 1) for week in zip(starts, (course * counts[-1] // 4), strict=True)
        ]
        if series.disease == "Salmonellosis":
            rows["thresholds"].append((*series, month + 1, "threshold", 260, random.random()))
    return rows


def months_of(seed, shape, count):
    """The truth of each month, with the facts that a reader of all the earlier ones would get."""
    random, parts = np.random.default_rng(seed), {name: own for name, own in shape.items() if own}
    table = history(random, [one for name, own in shape.items() for one in own or [name]])
    totals = [{"region": name, "sum_of": own} for name, own in parts.items()]
    announced, then, late = {}, None, None
    for month in pd.period_range(end=table["month"].max(), periods=count, freq="M"):
        known = table[table["month"] <= str(month)]
        # A place without a parent is late now and then, and its count is told in the month after.
        if len(shape) == 3 and not month.month % 5:
            on_alert = (
                one for one in announced if announced[one].level >= Level.ALERT and one.disease != "HIV"
            )
            late = min(on_alert, default=Series("C", "Dengue"))
            known = known[known[["region", "disease", "month"]].ne([*late, str(month)]).any(axis=1)]
        elif month.month % 5 > 1:
            late = None
        snapshot = archive_of(known.drop(columns="young"), totals=totals).latest(month).alone()
        levels = levels_of(snapshot, SETTINGS)
        explained = [Known(disease="Influenza", month=str(month), note="Screening")] * (month.month % 4 == 0)
        alerts = alert_table(levels, explained).assign(
            probable=False, threshold=lambda rows: rows["alert_limit"]
        )
        groups = pd.concat(
            known.assign(age_group=name, cases=cases, sex="Unknown", population=np.nan)
            for name, cases in [("0-14", known["young"]), ("15+", known["cases"] - known["young"])]
        )
        reports = (
            (LateSignal(late, month - 1, "above_usual", 1, 1, True),) if late and month.month % 5 else ()
        )
        facts = replace(
            facts_from(snapshot, **forecasts_and_drivers(random, snapshot)),
            alerts=alerts.assign(chance_next=random.random(len(alerts))),
            falls=signals(levels).query("method == 'disruption' and status in ('new', 'ongoing')"),
            groups=groups.assign(month=pd.PeriodIndex(groups["month"], freq="M")),
            backlog=Backlog(reports, announced, then, (month - 1,) if then else ()),
        )
        if month.month % 6 == 1:  # drawing them takes most of a month's time
            facts = replace(facts, paths=joined(snapshot.panel, snapshot.hierarchy)[1])
        yield Truth(known, facts, parts)
        announced, then = still_on_alert(facts, announced), snapshot


def still_on_alert(facts, announced):
    rows = facts.alerts.dropna(subset="episode").query("episode != 'over'")
    told = {
        Series(row.region, row.disease): ToldAlert(Level.of(row.level), row.reason)
        for row in rows.itertuples()
    }
    return {series: one for series, one in told.items() if one.level >= Level.ALERT or series in announced}


def check_lead(claims, truth):
    """Quiet only without an alert, and an old alert only without a new one."""
    lead, rows = (
        claims.messages[0].claim,
        truth.alerts.query("level in ('alert', 'epidemic') and episode != 'known'"),
    )
    news = [
        one
        for one, row in rows.iterrows()
        if row["episode"] != "continuing" or one not in truth.facts.backlog.announced
    ]
    # After a masked count, an alert is told as new.
    if isinstance(lead, Story) and lead.disease != "HIV":
        assert lead.state.level >= Level.ALERT
        assert not lead.state.lasting or lead.state.fresh or not any(one[1] != "HIV" for one in news)
        assert lead.state.lasting or lead.state.overall or any(one[1] == lead.disease for one in news)
    assert not (isinstance(lead, NoAlerts) and len(rows))
    return type(lead)


def kinds_of_claims():
    modules = (
        import_module(one.name) for one in pkgutil.iter_modules(reports.claims.__path__, "reports.claims.")
    )
    classes = ((module, one) for module in modules for _, one in inspect.getmembers(module, inspect.isclass))
    return {
        one
        for module, one in classes
        if one.__module__ == module.__name__ and (is_dataclass(one) or issubclass(one, tuple))
    }


def test_each_kind_of_claim_has_a_check():
    assert sorted(one.__name__ for one in kinds_of_claims() - CHECKS.keys()) == HOLDERS.split()


def check_history(seed, shape, months):
    met = Counter()
    for truth in months_of(seed, shape, months):
        composer = composer_of(truth.facts, actions=ACTIONS)
        truth.check(claims := composer.claims(2))
        met += truth.met + Counter([check_lead(claims, truth)])
        if truth.month.month % 6 == 1:
            assert not re.search(r"\b(nan|inf|None)\b|[{}]|\.\.", page_text(composer.draft()))
    return met


def test_every_claim_is_true_in_a_random_history():
    assert len(check_history(0, SHAPES[2], 7)) > len(CHECKS) / 2


@pytest.mark.slow
def test_every_kind_of_claim_is_met_and_true_in_random_histories():
    met = sum((check_history(seed + 1, shape, 24) for seed, shape in enumerate(SHAPES)), Counter())
    assert [kind.__name__ for kind in CHECKS if not met[kind]] == []


@pytest.mark.slow
@pytest.mark.parametrize(("name", "last"), [("china", "2019-12"), ("brazil", "2016-12")])
def test_three_years_of_a_real_panel_have_no_stale_or_false_lead(shared, name, last):
    table = pd.read_csv(shared / f"benchmark/panels/{name}.csv").filter(
        ["region", "disease", "month", "cases"]
    )
    panel, announced, then, leads = panel_from(table), {}, None, Counter()
    for month in pd.period_range(end=last, periods=36, freq="M"):
        facts = assessed(panel, month)
        facts = replace(facts, backlog=Backlog((), announced, then))
        truth, claims = (
            Truth(table[table["month"] <= str(month)], facts),
            composer_of(facts, internal=True).claims(),
        )
        truth.check(claims.messages)
        leads[check_lead(claims, truth)] += 1
        announced, then = still_on_alert(facts, announced), facts.snapshot
    assert leads[Story] >= 12
