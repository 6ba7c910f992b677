"""What passes the mask as it is. Any other field has to be masked, and any other column is dropped."""

from dataclasses import fields, replace
from typing import Any, TypeVar

import pandas as pd

from forecasting.data.panel import Panel
from forecasting.data.snapshot import Snapshot
from reports.errors import ReportError
from warehouse.results.editions import RANGES, Backlog, Facts

Part = TypeVar("Part", Facts, Backlog, Snapshot, Panel)

# Nothing here gives a count away. Facts itself drops the `paths` of the forecasts that are withheld.
SAFE: dict[type, str] = {
    Facts: "version fits driver_skill driver_values sources units doubts follows_an_issue paths "
    "signal_settings",
    Backlog: "months",
    Snapshot: "load hierarchy lineage population estimated",
    Panel: "series months not_reported population disrupted retired region_total disease_total unsettled "
    "drivers",
}
# Of the frames in Facts, beside region and disease: those that are safe in the rows that masking leaves.
COLUMNS = {
    "revisions": ["month", "earlier", "cases"],
    "fits": ["message", "fallback"],
    "forecasts": ["origin", "horizon", "month", *RANGES],
    "contributions": ["horizon", "driver", "kind", "contribution"],
    "driver_skill": ["driver", "verdict", "improvement", "kind", "kind_verdict", "kind_improvement"],
    "driver_values": ["driver", "horizon", "first_month", "last_month", "value", "usual", "effect"],
    "alerts": [
        *("level", "reason", "probable", "threshold", "high_year", "episode", "note", "rank"),
        *("chance_next", "levels"),
    ],
    "falls": ["status"],
    "thresholds": ["month", "method", "threshold", "chance"],
    "sources": ["source", "failed", "attribution", "kind"],
    "units": ["variable", "unit"],
    "nowcasts": ["horizon", "month", "reported", *RANGES, "basis"],
    "weeks": ["start", "cases", "share"],
}


def passed(part: Part, **masked: Any) -> Part:
    """With these masked fields in place of its own. Raises if it has another that is not declared safe."""
    safe = next(names for kind, names in SAFE.items() if isinstance(part, kind)).split()
    kept = {name: getattr(part, name) for name in safe} | masked
    if unknown := [one.name for one in fields(part) if one.name not in kept]:
        raise ReportError(f"{type(part).__name__}.{unknown[0]} is neither masked nor declared in {__name__}.")
    return replace(part, **{name: _declared(name, value) for name, value in kept.items()})


def _declared(name: str, value: Any) -> Any:
    is_frame = isinstance(value, pd.DataFrame)
    return value.filter(["region", "disease", *COLUMNS.get(name, ())]) if is_frame else value
