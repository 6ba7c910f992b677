"""The tables that a bulletin's rows make. They are all that a workbook or an output holds."""

import pandas as pd

_NAMES = "disease", "region"
_RANGE = "median", "lower80", "upper80"
_COUNTS = "month", "cases", "deaths"
_JUDGED = "rate", "usual_low", "usual_high", "level", "reason", "chance_next", "status", "summed"

# By name: the types of rows, and the columns after the names.
_TABLES = {
    "this_month": (["observed_sum", "observed", "late"], [*_COUNTS, *_JUDGED]),
    "forecasts": (["forecast_sum", "forecast"], ["month", *_RANGE, "caution"]),
    "spans": (["span"], ["span", "month", "last_month", *_RANGE, "year_before", "caution"]),
    "peaks": (["peak"], ["month", "chance", "caution"]),
    "nowcasts": (["nowcast"], ["month", *_RANGE]),
    "late_reports": (["late_report"], [*_COUNTS, "reason"]),
    "small_counts": (["masked"], [*_COUNTS]),
    "small_count_alerts": (["masked_signal"], ["month"]),
}
TABLE_NAMES = tuple(_TABLES)

Tables = dict[str, pd.DataFrame]


def tables_of(rows: pd.DataFrame) -> Tables:
    """Some may be empty. A row without a region is of all places together."""
    late = rows["type"] == "late"
    rows = rows.assign(
        status=rows["status"].astype(object).mask(late, "late"),
        summed=rows["summed"].astype(object).mask(late),
    ).sort_values(list(_NAMES), na_position="first", kind="stable")
    return {
        name: rows.loc[rows["type"].isin(types), [*_NAMES, *columns]].reset_index(drop=True)
        for name, (types, columns) in _TABLES.items()
    }
