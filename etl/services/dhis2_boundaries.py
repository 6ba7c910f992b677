"""The boundaries of a DHIS2 source's org units, kept beside its downloads for the bulletin's maps."""

import json
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from etl.boundaries import DOWNLOADED
from etl.errors import SourceError
from etl.services.http import Client
from warehouse.drafts import write_whole

PATH = "/api/organisationUnits.geojson"


class _Feature(BaseModel):
    id: str
    geometry: dict[str, Any] | None = None


class _Features(BaseModel):
    features: list[_Feature]


def keep_boundaries(
    client: Client, org_units: Sequence[str], regions: Collection[str], folder: Path
) -> tuple[str, ...]:
    """Under the IDs of the `regions`, which are their codes. A failure costs no cases, and is only noted."""
    levels = [unit.removeprefix("LEVEL-") for unit in org_units if unit.startswith("LEVEL-")]
    if not levels:  # DHIS2 gives boundaries by level only
        return ()
    if not all(map(str.isdigit, levels)):
        return ("No new boundaries for the maps: give the level in `org_units` by its number.",)
    parents = [unit for unit in org_units if unit.isalnum()]
    try:
        found = client.json(_Features, PATH, {"level": levels, "parent": parents})
    except SourceError as error:
        return (f"No new boundaries for the maps: {error}",)
    features = [
        {"type": "Feature", "properties": {"code": one.id}, "geometry": one.geometry}
        for one in found.features
        if one.id in regions and "Polygon" in str((one.geometry or {}).get("type"))
    ]
    if features:
        collection = {"type": "FeatureCollection", "features": features}
        write_whole(folder / DOWNLOADED, json.dumps(collection).encode())
    return ()
