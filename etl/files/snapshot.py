"""A source's files, read into one set of observations."""

import pandas as pd

from etl.files.settings import FileSource
from etl.source import Context, Observations


def read_source(source: FileSource, context: Context) -> Observations:
    rows = pd.read_csv(context.folder / str(source.path), dtype={"region": str, "disease": str})
    rows = rows.rename(columns={"date": "month"})
    rows = rows.assign(start=pd.to_datetime(rows.pop("month")))
    rows["step"] = "day" if rows["start"].dt.day.nunique() > 4 else "month"
    if "region" not in rows:
        rows["region"] = source.region or ""
    keys = ["region", "start", "step"]
    if source.kind == "population":
        return Observations(population=rows)
    kinds = source.drivers or {c: source.kind for c in rows if c not in keys and source.kind != "cases"}
    drivers = rows.melt(keys, list(kinds), "variable").dropna().drop_duplicates([*keys, "variable"])
    drivers["kind"] = drivers["variable"].map(kinds)
    return Observations(rows if source.kind == "cases" else pd.DataFrame(), drivers)
