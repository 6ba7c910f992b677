"""A check of each kind of claim against a plain table of counts, which shares no sums with the bulletin."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, is_dataclass

import numpy as np
import pandas as pd
import pytest

from forecasting.alerts.levels import Level
from forecasting.data.panel import Series
from reports.claims import (
    counts,
    drivers,
    findings,
    masked_signals,
    messages,
    notes,
    outlook,
    page_one,
    people,
    size,
    state,
    story,
    tables,
)
from reports.figures.track_record import Missed

CHECKS = {}


@dataclass
class Truth:
    """`table` has the smallest places' rows up to the month, and `parts` the places under each total."""

    table: pd.DataFrame
    facts: object
    parts: dict = field(default_factory=dict)
    met: Counter = field(default_factory=Counter)

    def __post_init__(self):
        self.month = self.facts.month
        self.alerts = self.facts.alerts.set_index(["region", "disease"])
        # A zero that is not believed is no count.
        panel, table = self.facts.snapshot.panel, self.table.astype({"month": "period[M]"})
        doubted = [(*panel.series[row], panel.months[at]) for row, at in np.argwhere(panel.not_reported)]
        table = table.set_index(["region", "disease", "month"]).drop(doubted, errors="ignore").reset_index()
        self.wide = table.pivot(index="month", columns=["region", "disease"]).reindex(panel.months)

    def smallest(self, members):
        own = (
            Series(part, one.disease) for one in members for part in self.parts.get(one.region, [one.region])
        )
        return [one for one in own if one in self.wide["cases"]]

    def of(self, members, measure="cases"):
        return self.wide[measure][self.smallest(members)].sum(axis=1, min_count=1)

    def believed(self, series):
        """A total's zero may be doubted where those of its parts are not."""
        snapshot = self.facts.snapshot
        return self.of([series]).mask(snapshot.panel.not_reported[snapshot.rows[series]])

    def reported(self, members):
        return [one for one in self.smallest(members) if self.wide["cases"][one].iloc[-1] >= 0]

    def whole(self, disease):
        return [Series(*one) for one in self.wide["cases"] if one[1] == disease]

    def level(self, series):
        return Level.of(self.alerts["level"].get(series))

    def on_alert(self, disease):
        return {one for one in self.whole(disease) if self.level(one) >= Level.ALERT}

    def forecast(self, series, horizon=1, back=0):
        rows = self.facts.forecasts.set_index(["region", "disease", "origin", "horizon"])
        return rows.loc[(*series, self.month - back, horizon)]

    def check(self, claim, members=()):
        """And all the claims within it. `members` are those of the story that it is part of."""
        members = getattr(getattr(claim, "counts", None), "members", None) or getattr(
            claim, "members", members
        )
        if check := CHECKS.get(type(claim)):
            check(claim, self, members)
            self.met[type(claim)] += 1
        if is_dataclass(claim):
            inner = [getattr(claim, one.name) for one in fields(claim)]
        elif isinstance(claim, Mapping):
            inner = [*claim, *claim.values()]
        else:
            inner = claim if isinstance(claim, list | tuple) else ()
        for one in inner:
            self.check(one, members)


def checks(*kinds):
    return lambda function: CHECKS.update(dict.fromkeys(kinds, function))


def holds(printed, true):
    """A sum may leave out masked counts, but no more than it owns to."""
    return (
        np.isnan(printed.value) if np.isnan(true) else printed.value <= true <= printed.value + printed.slack
    )


def sign(difference):
    return int(np.sign(np.nan_to_num(difference)))


@checks(counts.Counts)
def _(claim, truth, members):
    cases, month = truth.of(members), truth.month
    for count in claim.now, *[claim.last_month] * (not claim.lacks_places):
        assert holds(count.cases, cases[count.month])
        assert "deaths" not in truth.wide or holds(count.deaths, truth.of(members, "deaths")[count.month])
    assert holds(claim.year_to_date, cases[cases.index.year == month.year].sum(min_count=1))
    believed = pd.concat(map(truth.believed, members), axis=1)
    alike = believed.shift(12).where(believed.notna()).sum(axis=1, min_count=1)
    assert holds(claim.last_year_to_date, alike[alike.index.year == month.year].sum(min_count=1))
    if np.isfinite(claim.rate):
        assert claim.rate == pytest.approx(
            1e5 * cases[month] / truth.of(members, "population")[month], rel=0.03
        )
    if claim.usual and len(members) == 1 and not truth.parts:
        assert [claim.usual.low, claim.usual.high] == list(
            truth.alerts.loc[members[0], ["usual_low", "usual_high"]]
        )


@checks(counts.History)
def _(claim, truth, members):
    drawn, true = claim.cases[-12:], truth.of(members).to_numpy()[-12:]
    assert ((drawn <= true) | np.isnan(drawn)).all()
    assert members[0].disease == "HIV" or np.isnan(drawn[-1]) or drawn[-1] == true[-1]


@checks(state.State)
def _(claim, truth, members):
    cases = truth.of(members)
    assert all(truth.level(one) >= Level.ALERT for one in (*claim.places, *claim.worst, *claim.fresh))
    assert set(claim.epidemic) == {one for one in claim.places if truth.level(one) == Level.EPIDEMIC}
    if claim.overall:
        assert set(truth.smallest(members)) == set(truth.whole(members[0].disease))
        assert cases.iloc[-1] > cases.iloc[-13::-12].head(7).min() or claim.reason != "above_usual"
    else:
        assert set(members) == set(claim.places)
        assert claim.level == max(map(truth.level, members))
    assert claim.trend in (0, sign(cases.iloc[-1] - cases.iloc[-2]))
    years = cases.groupby(cases.index.year).sum()
    assert not claim.record_year or years.iloc[-1] > years.iloc[:-1].max()
    announced = truth.facts.backlog.announced
    if claim.lasting and not claim.overall and announced is not None:
        assert all(one in announced for one in claim.places if truth.level(one) == claim.level)


@checks(state.Spread)
def _(claim, truth, members):
    assert set(claim.on_alert) <= set(claim.peers)
    assert all(truth.level(one) >= Level.ALERT for one in claim.on_alert)
    assert claim.epidemic == sum(truth.level(one) == Level.EPIDEMIC for one in claim.on_alert)
    if claim.largest:
        series, count = claim.largest
        assert (
            count.cases.value
            == truth.of([series]).iloc[-1]
            == max(truth.of([one]).iloc[-1] for one in claim.on_alert)
        )


@checks(findings.Finding)
def _(claim, truth, members):
    assert [claim.level, claim.reason] == [truth.level(claim.series), truth.alerts["reason"][claim.series]]


@checks(story.Story)
def _(claim, truth, members):
    now, usual = truth.of(members).iloc[-1], claim.counts.usual
    for one in claim.size:
        if isinstance(one, size.AgainstUsual) and not claim.counts.now.cases.slack:
            assert one.side == int(now > usual.high) - int(now < usual.low)


@checks(size.AgainstUsual)
def _(claim, truth, members):
    cases = truth.of(truth.reported(members))
    earlier = cases.iloc[-13::-12].head(7)
    assert earlier.min() - 1 <= claim.usual <= earlier.max()
    assert claim.times is None or claim.times == pytest.approx(cases.iloc[-1] / claim.usual, rel=0.12)


@checks(size.NoUsual)
def _(claim, truth, members):
    cases = truth.of(members)
    assert claim.months <= cases.count()
    assert claim.months > 12 or claim.months == cases.count() or len(members) > 1
    assert claim.trend in (0, sign(cases.iloc[-1] - cases.iloc[-2]))


@checks(size.Record, size.HighestOfItsMonth)
def _(claim, truth, members):
    cases = truth.of(members).dropna()
    rivals = cases if isinstance(claim, size.Record) else cases[cases.index.month == truth.month.month]
    # A sum begins with its first place, or with those that joined it later.
    assert claim.since in {truth.of([one]).first_valid_index() for one in truth.smallest(members)}
    assert rivals.iloc[-1] > rivals.iloc[:-1].max()


@checks(size.FirstSince)
def _(claim, truth, members):
    since = truth.of(members)[claim.month :]
    assert (since.iloc[0] > 0) == claim.had_cases
    assert since.iloc[1:-1].sum() == 0 < since.iloc[-1]


@checks(size.OverThreshold)
def _(claim, truth, members):
    assert truth.of(members).iloc[-1] > claim.limit == truth.alerts["threshold"][members[0]]


@checks(size.MoreDeaths)
def _(claim, truth, members):
    deaths = truth.of(members, "deaths")
    assert deaths.iloc[-1] > 0
    assert not claim.year_before or deaths.iloc[-1] > deaths.iloc[-13] == claim.year_before.value


@checks(story.Turn)
def _(claim, truth, members):
    rows, cases = truth.facts.weeks, truth.of(members)
    own = rows[[one in members for one in map(Series, rows["region"], rows["disease"])]]
    weeks = own.groupby("start")["cases"].sum()
    assert claim.weeks == sign(weeks.iloc[-1] - weeks.iloc[-3]) != claim.month
    assert claim.month in (0, sign(cases.iloc[-1] - cases.iloc[-2]))


@checks(people.Who)
def _(claim, truth, members):
    young, cases = truth.of(members, "young"), truth.of(members)
    groups = pd.DataFrame({"0-14": young, "15+": cases - young})
    (named,) = claim.breakdown.groups[claim.groups]
    assert holds(claim.cases, groups[named].iloc[-1])
    if claim.has == "excess":
        shares = groups[named] / cases
        assert shares.iloc[-1] > shares.iloc[-13::-12].median()
    else:
        assert groups.iloc[-1].idxmax() == named


@checks(people.Severity)
def _(claim, truth, members):
    shares = truth.of(members, claim.measure) / truth.of(members)
    assert claim.share.now == pytest.approx(shares.iloc[-1])
    assert claim.direction in (0, sign(claim.share.now - claim.share.usual))


@checks(people.Testing)
def _(claim, truth, members):
    tests, positive = truth.of(members, "tests"), claim.positive
    assert [positive.whole, positive.now] == pytest.approx(
        [tests.iloc[-1], truth.of(members).iloc[-1] / tests.iloc[-1]]
    )
    assert claim.explains_rise is not True or tests.iloc[-1] > tests.iloc[-13::-12].min()
    assert claim.explains_rise is not False or positive.now > positive.usual


@checks(outlook.Outlook)
def _(claim, truth, members):
    cases, median = truth.of(members), claim.forecast.median
    assert claim.forecast.month == truth.month + 1
    assert len(members) > 1 or members[0].disease == "HIV" or median == truth.forecast(members[0])["median"]
    assert claim.direction in (0, sign(median - cases.iloc[-1]))
    assert not claim.turns or median < cases.iloc[-1]


@checks(Missed)
def _(claim, truth, members):
    assert claim.too_low == (claim.counts[-1] > claim.forecasts[-1])
    if len(members) == 1 and members[0].disease != "HIV":
        last, now = truth.forecast(members[0], back=1), truth.of(members).iloc[-1]
        assert [claim.forecasts[-1], claim.counts[-1]] == [last["median"], now]
        assert not last["lower80"] <= now <= last["upper80"]


@checks(outlook.Plan)
def _(claim, truth, members):
    assert [one.month for one in claim.months] == [
        truth.month + 1 + step for step in range(len(claim.months))
    ]
    for horizon, one in enumerate(claim.months, start=1):
        assert (
            len(members) > 1
            or members[0].disease == "HIV"
            or one.upper80 == truth.forecast(members[0], horizon)["upper80"]
        )
    if claim.season:
        assert claim.season.first_month <= truth.month + 1 <= claim.season.last_month
        assert claim.season.upper80 >= truth.of(members)[claim.season.first_month :].sum()


@checks(outlook.Watch)
def _(claim, truth, members):
    assert truth.level(claim.series) < Level.ALERT
    assert claim.chance == pytest.approx(truth.alerts["chance_next"][claim.series], abs=0.005)


@checks(outlook.Rise)
def _(claim, truth, members):
    assert claim.forecast.lower50 > claim.now.cases.value
    assert holds(claim.now.cases, truth.of(members).iloc[-1])


@checks(outlook.Passing)
def _(claim, truth, members):
    assert not truth.of([claim.series]).iloc[-1] > claim.forecast.threshold
    assert claim.forecast.chance >= 0.5


@checks(drivers.Explanation)
def _(claim, truth, members):
    assert claim.start + claim.own_counts + sum(one.cases for one in claim.steps) == claim.forecast
    assert len(members) > 1 or claim.forecast == pytest.approx(truth.forecast(members[0])["median"], rel=0.05)
    assert (
        not claim.start_month
        or truth.of(members)[claim.start_month] == claim.start
        or members[0].disease == "HIV"
    )


@checks(drivers.DriverStep, drivers.LocalEffect)
def _(claim, truth, members):
    rows = truth.facts.contributions.query("horizon == 1").set_index(["region", "disease", "driver"])
    own = np.expm1([rows["contribution"][(*one, claim.variable)] for one in members])
    if isinstance(claim, drivers.LocalEffect):
        assert 0.01 <= claim.largest <= np.abs(own).max() + 1e-9
    else:
        assert min(own.min(), 0) - 0.01 <= claim.effect <= max(own.max(), 0) + 0.01
        assert claim.cases * claim.effect >= 0


@checks(tables.Raised)
def _(claim, truth, members):
    assert claim.level == truth.level(claim.series)
    assert holds(claim.count.cases, truth.of([claim.series]).iloc[-1])


@checks(tables.PlaceRow)
def _(claim, truth, members):
    cases = truth.of(members)
    assert claim.level == claim.levels[-1] == truth.level(members[0]) or members[0].disease == "HIV"
    assert claim.late == np.isnan(cases.iloc[-1])
    assert not claim.is_record or cases.iloc[-1] > cases.iloc[:-1].max()


@checks(tables.DiseaseRow)
def _(claim, truth, members):
    assert (
        members[0].disease == "HIV"
        or len(members) == 1
        or all(
            one in claim.places_on_alert or truth.alerts["episode"][one] == "known"
            for one in truth.on_alert(members[0].disease)
        )
    )
    assert all(truth.level(one) >= Level.ALERT for one in claim.places_on_alert)


@checks(tables.DiseaseTable)
def _(claim, truth, members):
    assert not any(truth.of(truth.whole(one)).iloc[-1] > 0 for one in claim.without_cases)
    listed = {row.counts.members[0].disease for row in claim.rows}.union(claim.without_cases, claim.withheld)
    assert listed >= {disease for (_, disease), cases in truth.wide["cases"].iloc[-1].items() if cases >= 0}


@checks(tables.PlaceTable)
def _(claim, truth, members):
    assert all(truth.of([one]).iloc[-1] == 0 for one in claim.without_cases)
    if not claim.has_masked and members[0].disease != "HIV":
        raised = sum(truth.level(one) >= Level.RAISED for one in members)
        assert sum(row.level >= Level.RAISED for row in claim.rows) + claim.left_out == raised


@checks(tables.Whereabouts)
def _(claim, truth, members):
    disease = members[0].disease
    assert all(
        level in (truth.level(Series(region, disease)), Level.UNKNOWN)
        for region, level in claim.levels.items()
    )
    raised = sum(level >= Level.RAISED for level in claim.levels.values())
    assert len(claim.highest) + claim.more_raised == raised


@checks(page_one.NoAlerts)
def _(claim, truth, members):
    assert set(truth.alerts.query("level in ('alert', 'epidemic')")["episode"]) <= {"known"}
    assert claim.explained == ("known" in set(truth.alerts["episode"]))


@checks(page_one.Disruption)
def _(claim, truth, members):
    assert set(claim.regions) <= set(truth.facts.falls["region"])
    for series, year in claim.examples.items():
        assert [year.now, year.before] == list(truth.of([series]).iloc[[-1, -13]]) or year.slack


@checks(page_one.LateReports)
def _(claim, truth, members):
    assert all(holds(count.cases, truth.of([series])[count.month]) for series, count, _ in claim.reports)


@checks(page_one.Ended)
def _(claim, truth, members):
    for series in *claim.fallen, *claim.not_fallen, *claim.beside_others:
        assert truth.level(series) < Level.ALERT
        assert truth.facts.backlog.announced is None or series in truth.facts.backlog.announced
    assert all(truth.of([one]).diff().iloc[-1] >= 0 for one in claim.not_fallen)


@checks(page_one.Unreported)
def _(claim, truth, members):
    for series in claim.series:
        assert truth.facts.backlog.announced[series].level >= Level.ALERT
        assert np.isnan(truth.of([series]).iloc[-1])


@checks(page_one.Explained)
def _(claim, truth, members):
    for series, count, note in claim.notes:
        assert {truth.alerts["note"][one] for one in series} == {note}
        assert holds(count.cases, truth.of(series).iloc[-1])


@checks(page_one.BelowAlert)
def _(claim, truth, members):
    assert all(
        truth.level(one) == Level.RAISED
        for first, rest in claim.raised.items()
        for one in (first.series, *rest)
    )
    for one in claim.records:
        assert one.level < Level.ALERT
        assert one.count.cases.value > truth.of([one.series]).iloc[:-1].max()
    for disease, (so_far, before) in claim.high_years.items():
        cases = truth.of(truth.whole(disease))
        assert holds(so_far, cases.iloc[-truth.month.month :].sum())
        assert so_far.value > before.value


@checks(page_one.Ahead)
def _(claim, truth, members):
    assert all(one.chance >= 0.5 for one in claim.likely_alerts)


@checks(masked_signals.AreaSignal)
def _(claim, truth, members):
    area = [Series(claim.area, claim.disease)] if claim.area else truth.whole(claim.disease)
    assert not claim.cases or holds(claim.cases, truth.of(area)[claim.month])
    assert claim.is_late or {"alert", "epidemic"} & set(truth.alerts.xs(claim.disease, level=1)["level"])


@checks(messages.OtherAlerts)
def _(claim, truth, members):
    assert claim.are_news or all(one.state.lasting and not one.state.fresh for one in claim.stories)


@checks(messages.Advice)
def _(claim, truth, members):
    for disease, action in claim.actions.items():
        rows = truth.alerts.xs(disease, level="disease")
        assert max(map(Level.of, rows["level"])) >= min(Level.of(action.level), Level.RAISED)


@checks(notes.Note)
def _(claim, truth, members):
    if claim.kind == "late":
        late = {Series(*one) for one, cases in truth.wide["cases"].iloc[-1].items() if np.isnan(cases)}
        assert set(truth.smallest(claim.about.series)) <= late
        assert all(set(truth.whole(one)) <= late for one in claim.about.diseases)


@checks(notes.Revised)
def _(claim, truth, members):
    assert holds(claim.now, truth.of([claim.series], claim.measure)[claim.month]) or claim.now.slack


@checks(notes.Accuracy)
def _(claim, truth, members):
    for subject, missed in claim.missed.items():
        CHECKS[Missed](missed, truth, subject)
    assert sum(claim.hits) <= 12 * truth.wide["cases"].shape[1]
