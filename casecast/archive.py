"""The stored fits, in the forecasting package's terms."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import pandas as pd
from pydantic_core import to_json

from forecasting.ensemble.members import MemberForecast
from forecasting.fits import Fit
from forecasting.models.base import Details
from forecasting.panel import Series
from forecasting.plan import FitKey
from warehouse import fits as fit_tables
from warehouse.store import Store


@dataclass(frozen=True)
class StoredFit:
    id: int
    data_key: str
    status: str
    message: str | None
    issued: bool


@dataclass(frozen=True)
class Archive:
    """Sees a fit only if it is the latest of its key and was made with its model's present settings."""

    store: Store
    run_id: int
    settings_keys: Mapping[str, str]  # by model

    def fits(self, origins: Iterable[pd.Period]) -> dict[FitKey, StoredFit]:
        by_day = {origin.start_time: origin for origin in origins}
        rows = self.store.read("latest_fits", origins=list(by_day), keys=list(self.settings_keys.values()))
        return {
            FitKey(row.model, by_day[row.origin], Series(row.region, row.disease)): StoredFit(
                row.fit_id, row.data_key, row.status, row.message or None, row.issued
            )
            for row in rows.itertuples()
        }

    def choices(self, since: pd.Period) -> dict[tuple[str, Series], dict[str, Details]]:
        found: dict[tuple[str, Series], dict[str, Details]] = defaultdict(dict)
        rows = self.store.read("choices", since=since.start_time, keys=list(self.settings_keys.values()))
        for row in rows.itertuples():
            found[row.model, Series(row.region, row.disease)][row.choice_key] = json.loads(row.choice)
        return found

    def forecasts(self, ids: Mapping[FitKey, int]) -> dict[FitKey, MemberForecast]:
        quantiles, contributions = fit_tables.read_forecasts(self.store, list(ids.values()))
        return {key: MemberForecast(quantiles[id], contributions.get(id, {})) for key, id in ids.items()}

    def save(self, fits: Sequence[tuple[Fit, str]], kinds: Mapping[str, str]) -> None:
        """Store each fit with the fingerprint of its data."""
        records = [
            fit_tables.FitRecord(
                columns={
                    "run_id": self.run_id,
                    "region": fit.series.region,
                    "disease": fit.series.disease,
                    "model": fit.model,
                    "origin": fit.origin.start_time,
                    "last_observed": fit.last_observed.start_time,
                    "settings_key": self.settings_keys[fit.model],
                    "data_key": data_key,
                    "status": fit.status,
                    "message": fit.message,
                    "choice_key": fit.choice_key if fit.choice else None,
                    "choice": _json(fit.choice),
                    "diagnostics": _json(fit.diagnostics),
                    "last_count": fit.last_count,
                    "naive_error": fit.naive_error,
                },
                quantiles=fit.quantiles,
                contributions=fit.contributions,
            )
            for fit, data_key in fits
        ]
        fit_tables.save(self.store, records, kinds)


def _json(details: Details) -> str | None:
    if not details:
        return None
    return to_json(details, inf_nan_mode="null", fallback=lambda array: array.tolist()).decode()
