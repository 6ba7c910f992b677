"""Long series, asked for a year at a time. Months that are past revision are kept, not asked for again."""

import hashlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pandas as pd

from etl.errors import SourceError
from etl.source import Context
from warehouse.drafts import write_whole

# Rows from a first to a last day: `start`, `value`, and text columns that tell the series apart.
Ask = Callable[[date, date], pd.DataFrame]


class TooMuchError(SourceError):
    """The service might answer for a shorter span."""


@dataclass(frozen=True)
class Downloads:
    context: Context
    first: date
    last: date
    overlap_months: int
    tolerance: float = 0.05  # daily drivers shift a little when local time changes for the summer

    @property
    def overlap_start(self) -> pd.Timestamp:
        return (pd.Period(self.last, "M") - self.overlap_months).start_time

    def pull(self, request: object, ask: Ask) -> pd.DataFrame:
        """Every row. `request` holds all that the answers depend on, and names the file they are kept in."""
        name = hashlib.sha256(repr((request, self.first)).encode()).hexdigest()[:24]
        file = self.context.downloads / f"{name}.parquet"
        kept = self._read(file)
        if len(kept):
            # The last month kept is asked for again. If it has changed, so may all before it have.
            joint = kept["start"].max().replace(day=1)
            years = self._years(joint.date(), ask)
            fresh = next(years)
            again = fresh[fresh["start"] < joint + pd.DateOffset(months=1)]
            if self._agree(kept[kept["start"] >= joint], again):
                return self._extend(file, pd.concat([kept[kept["start"] < joint], fresh]), years)
        years = self._years(self.first, ask)
        return self._extend(file, next(years), years)

    def _years(self, first: date, ask: Ask) -> Iterator[pd.DataFrame]:
        for year in range(first.year, max(first, self.last).year + 1):
            yield _span(ask, max(first, date(year, 1, 1)), min(self.last, date(year, 12, 31)))

    def _extend(self, file: Path, rows: pd.DataFrame, years: Iterator[pd.DataFrame]) -> pd.DataFrame:
        self._write(file, rows)
        for year in years:
            rows = pd.concat([rows, year])
            self._write(file, rows)
        return rows.reset_index(drop=True)

    def _agree(self, kept: pd.DataFrame, fresh: pd.DataFrame) -> bool:
        series = list(kept.columns.drop(["start", "value"]))
        sizes = [rows.set_index(series)["value"].abs().groupby(series).sum() for rows in (kept, fresh)]
        before, after = sizes[0].align(sizes[1])
        return np.allclose(before, after, rtol=self.tolerance)

    def _settled(self, rows: pd.DataFrame) -> pd.DataFrame:
        return rows[rows["start"] < self.overlap_start]

    def _read(self, file: Path) -> pd.DataFrame:
        try:
            return self._settled(pd.read_parquet(file))
        except (OSError, ValueError):  # absent or damaged, and the service still has it all
            return pd.DataFrame()

    def _write(self, file: Path, rows: pd.DataFrame) -> None:
        if not self.context.read_only:
            write_whole(file, self._settled(rows).to_parquet(index=False))


def _span(ask: Ask, first: date, last: date) -> pd.DataFrame:
    try:
        rows = ask(first, last)
    except TooMuchError:
        if (last - first).days < 7:
            raise
        middle = first + (last - first) // 2
        return pd.concat([_span(ask, first, middle), _span(ask, middle + timedelta(days=1), last)])
    rows = rows.astype(dict.fromkeys(rows, "str") | {"start": "datetime64[us]", "value": "float"})
    return rows[rows["start"].between(pd.Timestamp(first), pd.Timestamp(last)) & rows["value"].notna()]
