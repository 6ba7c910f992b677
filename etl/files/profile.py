"""What a table's values say about its columns, whatever their headers. Each is profiled once."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

from etl.files.numbers import MISSING, PLAIN_VALUE, is_suppressed, marks_nothing, readings
from etl.files.periods import TIME_OF_DAY, from_serial, is_period

Holding = Literal["nothing", "counts", "numbers", "periods", "text"]

_VALUES_SEEN = 500  # of a column's distinct values, the commonest
_CELLS_SAMPLED = 200
BULK = 0.8  # of a column's filled cells; the others are marks and slips
_MANY_TEXTS = 1000
# As databases export local dates: 1 January in Beijing is 16:00 UTC on 31 December.
_MIDNIGHT_IN_THE_EAST = r"\d{4}-\d\d-\d\d[T ](1[3-9]|2[0-3]):[03]0:00(\.0+)?(Z|\+00(:?00)?)"


class Column:
    def __init__(self, cells: pd.Series) -> None:
        self.codes, self.values = pd.factorize(cells)
        self.rows = np.bincount(self.codes, minlength=len(self.values))  # with each value

    @cached_property
    def counts(self) -> pd.Series:
        """The rows with each of the commonest values."""
        order = np.argsort(-self.rows, kind="stable")[:_VALUES_SEEN]
        return pd.Series(self.rows[order], self.values[order])

    @cached_property
    def commonest(self) -> pd.Series:
        """The same, but for marks of a missing value."""
        return self.counts[[not marks_nothing(text) for text in self.counts.index]]

    @cached_property
    def is_plain(self) -> bool:
        """It has numbers without any mark, and perhaps blanks."""
        filled = self.values[self.values != ""][:_VALUES_SEEN]
        return len(filled) > 0 and bool(filled.str.fullmatch(PLAIN_VALUE).all())

    @cached_property
    def sample(self) -> pd.Series:
        """Filled cells from all over the column."""
        codes = self.codes[~self.blank]
        return pd.Series(self.values[codes[:: max(len(codes) // _CELLS_SAMPLED, 1)]])

    @cached_property
    def blank(self) -> np.ndarray:
        return self.values.str.lower().str.removesuffix(".").isin(MISSING)[self.codes]

    @property
    def size(self) -> int:
        """How many values it has."""
        return len(self.commonest) if len(self.values) <= _VALUES_SEEN else len(self.values)

    @property
    def is_key(self) -> bool:
        """Nearly every row has a value of its own."""
        return len(self.codes) > 2 and len(self.values) >= BULK * len(self.codes)

    @cached_property
    def numbers(self) -> np.ndarray:
        """For each row; NaN where it has none. Of two readings, a whole number goes first."""
        plain = np.asarray(self.values.str.fullmatch(PLAIN_VALUE), bool)
        numbers = np.full(len(plain), np.nan)
        numbers[plain] = self.values[plain].astype("float64[pyarrow]").to_numpy(float)
        numbers[~plain] = [_number(text) for text in self.values[~plain].tolist()]
        return numbers[self.codes]

    @cached_property
    def dates(self) -> pd.Series:
        """Each of its values, as `spelt_out` gives it."""
        return spelt_out(pd.Series(self.values))

    @cached_property
    def holds(self) -> Holding:
        rows = self.commonest[[not is_suppressed(text) for text in self.commonest.index]]
        if rows.empty:
            return "nothing"
        numbers = np.array([_number(text) for text in rows.index])
        if np.average(known := np.isfinite(numbers), weights=rows) >= BULK:
            whole = (numbers[known] % 1 == 0) & (numbers[known] >= 0)
            return "counts" if whole.mean() >= 0.95 or whole[numbers[known] >= 0].all() else "numbers"
        return "periods" if np.average(list(map(is_period, rows.index)), weights=rows) >= 0.5 else "text"


class Profile:
    def __init__(self, cells: pd.DataFrame) -> None:
        self.cells = cells
        self._columns: dict[str, Column] = {}

    def __getitem__(self, header: str) -> Column:
        if header not in self._columns:
            self._columns[header] = Column(self.cells[header])
        return self._columns[header]

    def groups(self, headers: Sequence[str], within: np.ndarray | None = None) -> np.ndarray:
        """A number for each row, which is equal where the rows agree in these columns and in `within`."""
        numbers = np.zeros(len(self.cells), np.int64) if within is None else within
        for header in headers:
            numbers = pd.factorize(numbers * len(self[header].values) + self[header].codes)[0]
        return numbers

    def follows(self, header: str, groups: np.ndarray) -> float:
        """The share of the groups in which the column has a single value. At 1 it depends on them."""
        filled = ~self[header].blank
        pairs = pd.unique(groups[filled].astype(np.int64) << 32 | self[header].codes[filled]) >> 32
        values = np.bincount(pairs)
        return float((values == 1).sum() / max((values > 0).sum(), 1))

    def nests(self, inner: str, outer: str) -> bool:
        """Each value of one lies within one of the other, but for namesakes."""
        return self[inner].size > self[outer].size and self.follows(outer, self[inner].codes) >= BULK


def spelt_out(cells: pd.Series) -> pd.Series:
    """Without times of day, and with what a spreadsheet did to them undone."""
    codes, distinct = pd.factorize(cells)
    if len(distinct) and re.fullmatch(_MIDNIGHT_IN_THE_EAST, distinct[0]):
        distinct = _local_days(distinct)
    if (
        len(distinct) > _MANY_TEXTS
    ):  # Arrow cuts off the usual times, which leaves few for Python's slower pattern
        shared, distinct = pd.factorize(distinct.str.replace(r"[T ]\d\d?:\d\d.*$", "", regex=True))
        codes = shared[codes]
    texts = [from_serial(re.sub(TIME_OF_DAY, "", text).strip()) for text in distinct.tolist()]
    texts = [re.sub(r"^(\d\d?|\d{6})\.0$", r"\1", text) for text in texts]
    if any(re.fullmatch(r"\d{4}\.0\d", text) for text in texts):  # 2020.10 was taken for a number
        texts = [re.sub(r"^(\d{4})\.(\d)$", r"\1.\g<2>0", text) for text in texts]
    return pd.Series(pd.array(texts, "str").take(codes), cells.index, copy=False)


def _local_days(times: pd.Index) -> pd.Index:
    """The next days, if all are one place's midnight in summer or winter."""
    if not times.str.fullmatch(_MIDNIGHT_IN_THE_EAST).all() or times.str[11:16].nunique() > 2:
        return times
    days = pd.to_datetime(times.str[:10], format="%Y-%m-%d", errors="coerce") + pd.Timedelta(days=1)
    return days.strftime("%Y-%m-%d").where(days.notna(), times)


def _number(text: str) -> float:
    values = list(readings(text).values())
    return next((value for value in values if value.is_integer()), values[0] if values else np.nan)
