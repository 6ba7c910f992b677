"""Writes the forecasts as a hubverse hub (https://hubverse.io), with casecast as its one team."""

import json
from pathlib import Path

from forecasting.quantiles import LEVELS
from warehouse.errors import WarehouseError
from warehouse.scripts import query_text
from warehouse.store import Connection

TEAM = "casecast"
SCHEMAS = "https://raw.githubusercontent.com/hubverse-org/schemas/main/v6.0.0"
LONGEST_TARGET_NAME = 100
TASK_IDS = "reference_date", "target", "horizon", "location", "target_end_date"


def export_hub(connection: Connection, folder: Path, *, issued_only: bool) -> None:
    connection.execute(query_text("hub_targets"))
    connection.execute(query_text("hub_forecasts"), {"issued_only": issued_only})
    files = connection.execute("select distinct model, reference_date from hub_forecasts").fetchall()
    if not files:
        raise WarehouseError("There are no forecasts to export.")
    for model, day in files:
        path = _place(folder / "model-output" / f"{TEAM}-{model}" / f"{day}-{TEAM}-{model}.csv")
        parameters = {"model": model, "reference_date": day, "path": str(path)}
        connection.execute(query_text("hub_model_output"), parameters)
    observations = _place(folder / "target-data" / "time-series.csv")
    connection.execute(query_text("hub_observations"), {"path": str(observations)})
    for model in {model for model, _ in files}:
        metadata = {"team_abbr": TEAM, "model_abbr": model}
        _write(folder / "model-metadata" / f"{TEAM}-{model}.yml", metadata)  # JSON is YAML too
    values = {column: _values(connection, column) for column in TASK_IDS}
    diseases = dict(connection.execute("select target, disease from hub_targets").fetchall())
    configs = {"admin": _ADMIN, "tasks": _tasks(values, diseases), "target-data": _TARGET_DATA}
    for name, config in configs.items():
        _write(
            folder / "hub-config" / f"{name}.json",
            {"schema_version": f"{SCHEMAS}/{name}-schema.json"} | config,
        )
    _write(folder / "hub-config" / "model-metadata-schema.json", _MODEL_METADATA)


_ADMIN: dict = {
    "name": "casecast forecasts",
    "maintainer": TEAM,
    "contact": {},  # required, but for whoever hosts the hub to fill in
    "repository": {},
    "file_format": ["csv"],
    "timezone": "Atlantic/Reykjavik",  # UTC all year; the schema allows only the zones of places
}
_TARGET_DATA: dict = {
    "observable_unit": ["target_end_date", "target", "location"],
    "date_col": "target_end_date",
    "versioned": False,
}
_MODEL_METADATA = {
    "$schema": "https://json-schema.org/draft/2020-12/schema",
    "type": "object",
    "properties": {"team_abbr": {"type": "string"}, "model_abbr": {"type": "string"}},
    "required": ["team_abbr", "model_abbr"],
}


def _tasks(values: dict[str, list], diseases: dict[str, str]) -> dict:
    quantile = {
        "output_type_id": {"required": LEVELS.tolist()},
        "is_required": True,
        "value": {"type": "double", "minimum": 0},
    }
    task = {
        "task_ids": {name: {"required": None, "optional": values[name]} for name in TASK_IDS},
        "output_type": {"quantile": quantile},
        "target_metadata": [_target(target, diseases[target]) for target in values["target"]],
    }
    only_round = {
        "round_id_from_variable": True,
        "round_id": "reference_date",
        "model_tasks": [task],
        "submissions_due": {"relative_to": "reference_date", "start": 0, "end": 365},
    }
    return {"rounds": [only_round], "output_type_id_datatype": "double"}


def _target(target: str, disease: str) -> dict:
    return {
        "target_id": target,
        "target_name": f"Monthly cases of {disease}"[:LONGEST_TARGET_NAME],
        "description": disease,
        "target_units": "count",
        "target_keys": {"target": target},
        "target_type": "continuous",
        "is_step_ahead": True,
        "time_unit": "month",
    }


def _values(connection: Connection, column: str) -> list:
    rows = connection.execute(f"select distinct {column} from hub_forecasts order by {column}").fetchall()
    return [value for (value,) in rows]


def _place(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def _write(path: Path, content: dict) -> None:
    _place(path).write_text(json.dumps(content, indent=2, ensure_ascii=False, default=str), encoding="utf-8")
