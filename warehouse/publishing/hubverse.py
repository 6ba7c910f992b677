"""Writes the forecasts as a hubverse hub (https://hubverse.io), with casecast as its one team."""

import json
from datetime import date
from pathlib import Path
from typing import NamedTuple

from forecasting.data.submissions import hub_target
from forecasting.quantiles import LEVELS
from warehouse.errors import WarehouseError
from warehouse.scripts import query_text
from warehouse.store import Connection

TEAM = "casecast"
SCHEMAS = "https://raw.githubusercontent.com/hubverse-org/schemas/main/v6.0.0"
LONGEST_TARGET_NAME = 100


class HubFile(NamedTuple):
    model: str
    reference_date: date


def gather_forecasts(connection: Connection, *, issued_only: bool) -> list[HubFile]:
    """Fills the temporary tables that the other functions read, and returns the files to write."""
    diseases = [disease for (disease,) in connection.execute(query_text("hub_diseases")).fetchall()]
    connection.execute(
        query_text("hub_targets"), {"diseases": diseases, "targets": list(map(hub_target, diseases))}
    )
    connection.execute(query_text("hub_forecasts"), {"issued_only": issued_only})
    connection.execute(query_text("hub_counts"))
    files = [HubFile(*row) for row in connection.execute(query_text("hub_files")).fetchall()]
    if not files:
        raise WarehouseError("There are no forecasts to export.")
    return files


def write_forecasts(connection: Connection, folder: Path, file: HubFile) -> None:
    name = f"{TEAM}-{file.model}"
    path = _place(folder / "model-output" / name / f"{file.reference_date}-{name}.csv")
    connection.execute(query_text("hub_model_output"), {**file._asdict(), "path": str(path)})
    metadata = {"team_abbr": TEAM, "model_abbr": file.model}
    _write(folder / "model-metadata" / f"{name}.yml", metadata)  # JSON is YAML too


def write_observations(connection: Connection, folder: Path) -> None:
    for query, name in ("hub_observations", "time-series.csv"), ("hub_oracle", "oracle-output.csv"):
        connection.execute(query_text(query), {"path": str(_place(folder / "target-data" / name))})


def write_config(connection: Connection, folder: Path) -> None:
    (values,) = connection.sql(query_text("hub_task_values")).to_arrow_table().to_pylist()
    diseases = dict(connection.table("hub_targets").select("target", "disease").fetchall())
    configs = {"admin": _ADMIN, "tasks": _tasks(values, diseases), "target-data": _TARGET_DATA}
    for name, config in configs.items():
        version = {"schema_version": f"{SCHEMAS}/{name}-schema.json"}
        _write(folder / "hub-config" / f"{name}.json", version | config)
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
    "oracle-output": {"has_output_type_ids": False},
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
        "task_ids": {name: {"required": None, "optional": values[name]} for name in values},
        "output_type": {"quantile": quantile},
        "target_metadata": [_target(target, diseases[target]) for target in values["target"]],
    }
    only_round = {
        "round_id_from_variable": True,
        "round_id": "reference_date",
        "model_tasks": [task],
        "submissions_due": {"relative_to": "reference_date", "start": 0, "end": 365},
    }
    return {
        "rounds": [only_round],
        "output_type_id_datatype": "double",
        "derived_task_ids": ["target_end_date"],
    }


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


def _place(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def _write(path: Path, content: dict) -> None:
    _place(path).write_text(json.dumps(content, indent=2, ensure_ascii=False, default=str), encoding="utf-8")
