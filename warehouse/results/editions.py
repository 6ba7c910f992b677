"""A month in one version, and the results that were stored for it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import pandas as pd

from forecasting.alerts.late import LateSignal, ToldAlert
from forecasting.alerts.levels import Level
from forecasting.alerts.settings import SignalSettings
from forecasting.alerts.shares import MONTHS_BACK
from forecasting.data.panel import Series
from forecasting.data.snapshot import Snapshot
from forecasting.models.base import ENSEMBLE
from forecasting.nowcast.nowcast import Foreseen
from forecasting.nowcast.weeks import latest_weeks
from forecasting.paths.drawing import Paths
from forecasting.paths.sums import SumForecast, forecast_sum
from forecasting.review.doubt import DoubtKind
from warehouse.archive.loads import last_load
from warehouse.results import assessments, fits, issues, nowcasts, paths
from warehouse.run_log import last_run
from warehouse.store import Store

RANGES = ["median", "lower50", "upper50", "lower80", "upper80", "lower95", "upper95"]


@dataclass(frozen=True)
class Edition:
    """A month's bulletins show what the warehouse knew after one load and one run."""

    month: pd.Period
    version: int | None  # None if the month was never issued
    load: int
    run: int
    newest: bool

    @property
    def mailable(self) -> bool:
        return self.newest and self.version is not None


@dataclass(frozen=True)
class Backlog:
    """What an audience's earlier bulletins have left for this one to say."""

    late: tuple[LateSignal, ...] = ()
    announced: Mapping[Series, ToldAlert] | None = (
        None  # the episodes that it knows of; None if retrospective
    )
    then: Snapshot | None = None  # behind its last bulletin
    months: tuple[pd.Period, ...] = ()  # of all its bulletins
    foreseen: Foreseen = field(default_factory=dict)  # the nowcasts of its last bulletin
    corrected: Snapshot | None = None  # behind the last version of this month that anyone may have read
    corrected_alerts: Mapping[Series, ToldAlert] = field(default_factory=dict)  # of that version


@dataclass(frozen=True)
class Facts:
    """What a bulletin is written from. Frames have the columns of the query `edition_<name>`."""

    snapshot: Snapshot
    version: int | None  # None if retrospective
    revisions: pd.DataFrame
    fits: pd.DataFrame
    forecasts: pd.DataFrame
    contributions: pd.DataFrame
    driver_skill: pd.DataFrame
    alerts: pd.DataFrame
    falls: pd.DataFrame
    thresholds: pd.DataFrame
    sources: pd.DataFrame
    units: pd.DataFrame
    backlog: Backlog = Backlog()
    doubts: frozenset[DoubtKind] = frozenset()  # in spite of which the month was issued
    follows_an_issue: bool = True  # if not, last month's forecasts were made afterwards
    paths: Paths | None = None  # None if the month's forecasts were stored without any
    nowcasts: pd.DataFrame = field(default_factory=pd.DataFrame)
    weeks: pd.DataFrame = field(default_factory=pd.DataFrame)  # as `latest_weeks` gives them
    driver_values: pd.DataFrame = field(default_factory=pd.DataFrame)
    groups: pd.DataFrame = field(default_factory=pd.DataFrame)  # in the months that shares are held against
    signal_settings: SignalSettings = field(default_factory=SignalSettings)  # by which the alerts were judged

    def __post_init__(self) -> None:
        # Whatever keeps a series' forecast from an audience keeps its paths from them too.
        if self.paths:
            coming = self.forecasts.loc[self.forecasts["origin"] == self.month, ["region", "disease"]]
            forecast = set(map(Series._make, coming.drop_duplicates().to_numpy()))
            visible = self.snapshot.rows.keys() & forecast
            object.__setattr__(self, "paths", self.paths.only(visible))

    @property
    def month(self) -> pd.Period:
        return self.snapshot.month

    def forecast_of(self, series: Sequence[Series]) -> SumForecast | None:
        """Of one series, or of the sum of several that do not overlap. None unless each has a forecast."""
        return forecast_sum(series, self.snapshot, self.paths)


def read_edition(store: Store, month: pd.Period, *, newest: bool) -> Edition:
    """The latest issued version, or else the month as it is known now."""
    if issue := issues.latest(store, month):
        return Edition(month, issue.version, issue.load_id, issue.run_id, newest)
    return Edition(month, None, last_load(store), last_run(store), newest)


def earlier_versions(store: Store, edition: Edition) -> list[Edition]:
    rows = store.read("earlier_versions", month=edition.month.start_time.date(), version=edition.version)
    return [Edition(edition.month, row.version, row.load_id, row.run_id, False) for row in rows.itertuples()]


def read_alerts(store: Store, edition: Edition) -> dict[Series, ToldAlert]:
    """The series that the edition had on alert."""
    assessed = assessments.latest(store, edition.month, edition.version)
    rows = store.read("edition_alerts", assessment=assessed and assessed.id).itertuples()
    told = {Series(row.region, row.disease): ToldAlert(Level.of(row.level), row.reason) for row in rows}
    return {series: one for series, one in told.items() if one.level >= Level.ALERT}


def read_state(store: Store, edition: Edition) -> str:
    """As long as this and the edition are the same, the store holds the same for its bulletins."""
    return store.read("edition_state", month=edition.month.start_time.date()).to_csv()


def read_revisions(store: Store, edition: Edition, since: int) -> pd.DataFrame:
    month = edition.month.start_time.date()
    return store.read_months("edition_revisions", month=month, since=since, load=edition.load)


def read_facts(store: Store, edition: Edition, known: Snapshot, origins: Iterable[pd.Period]) -> Facts:
    """With the ensemble's forecasts from these origins. Revisions and a backlog depend on the audience."""

    def read(name: str, **parameters: object) -> pd.DataFrame:
        return store.read_months(f"edition_{name}", **parameters)

    month, load, run = edition.month.start_time.date(), edition.load, edition.run
    standing = list(fits.standing(store, load, run, origins, [ENSEMBLE]).values())
    assessed = assessments.latest(store, edition.month, edition.version)
    assessment = assessed.id if assessed else None
    compared = [(edition.month - back).start_time.date() for back in MONTHS_BACK.tolist()]
    by_group = store.value("has_groups", load=load)
    return Facts(
        snapshot=known.redrawn().alone(),
        version=edition.version,
        revisions=read_revisions(store, edition, since=load),
        fits=read("fits", month=month, load=load, run=run),
        forecasts=read("forecasts", load=load, month=month, fits=standing),
        contributions=read("contributions", load=load, month=month, fits=standing),
        driver_skill=read("driver_skill", assessment=assessment),
        driver_values=read("driver_values", assessment=assessment),
        alerts=read("alerts", assessment=assessment),
        falls=read("falls", assessment=assessment),
        thresholds=read("thresholds", month=month, assessment=assessment),
        sources=read("sources", load=load),
        paths=paths.read(store, edition.month, standing),
        signal_settings=SignalSettings.model_validate_json(assessed.settings if assessed else "{}"),
        follows_an_issue=edition.month - 1 in issues.months(store),
        units=read("units", load=load),
        nowcasts=nowcasts.read_table(store, edition.month, edition.version, load).drop(columns="quantiles"),
        weeks=latest_weeks(known.weeks, known.panel.series),
        groups=read("groups", load=load, month=month, months=compared) if by_group else pd.DataFrame(),
    )


class SeriesRecord(NamedTuple):
    """Frames have the columns of the query `explain_<name>`, with months as periods."""

    forecasts: pd.DataFrame
    fits: pd.DataFrame
    contributions: pd.DataFrame
    driver_skill: pd.DataFrame


def read_series_record(store: Store, series: Series, month: pd.Period) -> SeriesRecord:
    of_disease = {"month": month.start_time.date(), "disease": series.disease}
    own = (
        store.read_months(f"explain_{name}", region=series.region, **of_disease)
        for name in ("forecasts", "fits", "contributions")
    )
    forecasts, fits, contributions = own
    return SeriesRecord(
        forecasts, fits, contributions, store.read_months("explain_driver_skill", **of_disease)
    )
