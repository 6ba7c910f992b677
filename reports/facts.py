"""What the warehouse knew for one edition, and the part of it that an audience may see."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import pandas as pd

from reports.settings import Audience
from reports.totals import Totals


@dataclass(frozen=True)
class Facts:
    """Frames have the columns of sql/queries/edition_<name>.sql, with months as periods."""

    month: pd.Period
    version: int | None  # None if retrospective
    totals: Totals
    lags: Mapping[str, int]  # by source
    cases: pd.DataFrame
    revisions: pd.DataFrame
    fits: pd.DataFrame
    forecasts: pd.DataFrame
    contributions: pd.DataFrame
    drivers: pd.DataFrame
    driver_skill: pd.DataFrame
    signals: pd.DataFrame
    thresholds: pd.DataFrame
    sources: pd.DataFrame

    def seen_by(self, audience: Audience) -> "Facts":
        """The only filter between an audience and others' data: a bulletin is made from its result."""

        def visible(frame: pd.DataFrame) -> pd.DataFrame:
            for column, names in ("region", audience.regions), ("disease", audience.diseases):
                if names and column in frame:
                    frame = frame[frame[column].isin(names)]
            return frame

        frames = {
            name: visible(frame) for name, frame in vars(self).items() if isinstance(frame, pd.DataFrame)
        }
        drivers = frames["drivers"][frames["drivers"]["region"].isin(frames["cases"]["region"].unique())]
        used = {*frames["cases"]["source"].unique(), *drivers["source"].unique()}
        credited = self.sources["source"].isin(used) | (self.sources["kind"] == "population")
        # A source that has never loaded belongs to no region, so only those who see everything hear of it.
        sources = self.sources.assign(credited=credited)[credited | (not audience.restricted)]
        return replace(self, **frames | {"drivers": drivers, "sources": sources})


def rows_of(frame: pd.DataFrame, series: tuple[str, str]) -> pd.DataFrame:
    return frame[(frame["region"] == series[0]) & (frame["disease"] == series[1])]
