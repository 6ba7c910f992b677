"""Writes data values to DHIS2, and reads them back, through /api/dataValueSets.

Values are a series of numbers by `element`, `unit` and `month`.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import pandas as pd
from pydantic import AliasChoices, AliasPath, BaseModel, Field

from etl.services.http import Client, Query, RefusedError
from etl.services.service import is_uid

PATH = "/api/dataValueSets"
BATCH = 2000  # values; few enough for a server to answer before the request times out
UNITS_PER_READING = 100  # they go into the address, whose length servers limit
REMEDIES = {
    "Check `elements`.": ("E7610", "E8103"),
    "Check the regions' codes, and `codes`.": ("E7612", "E8107"),
    "Give the token's user these org units for data capture.": ("E7617", "E8011"),
    "The data set needs open future periods, and no lock on these months.": (
        *("E7640", "E7641", "E7643", "E7644", "E8030"),
    ),
    "Put each element into one monthly data set, assigned to these org units.": (
        *("E7632", "E7633", "E7636", "E8002", "E8003", "E8020", "E8021", "E8022"),
    ),
}


def _in_summary(*path: str) -> AliasChoices:
    return AliasChoices(AliasPath("response", *path), AliasPath(*path))


class _Conflict(BaseModel):
    value: str = ""  # the message
    code: str = Field("", validation_alias="errorCode")
    indexes: list[int] = []


class _Counts(BaseModel):
    imported: int = 0
    updated: int = 0
    deleted: int = 0


class _Reply(BaseModel):
    counts: _Counts = Field(validation_alias=_in_summary("importCount"))
    status: str = Field(validation_alias=_in_summary("status"))
    conflicts: list[_Conflict] = Field([], validation_alias=_in_summary("conflicts"))


class _Value(BaseModel, coerce_numbers_to_str=True):
    element: str = Field(validation_alias="dataElement")
    unit: str = Field(validation_alias="orgUnit")
    period: str
    value: str | None = None


class _Values(BaseModel):
    values: list[_Value] = Field([], validation_alias="dataValues")


@dataclass(frozen=True)
class Summary:
    taken: int  # how many values were stored or deleted
    refused: frozenset[int]  # the positions that conflicts name; they need not name all
    reasons: dict[str, str]  # one example for each kind of conflict


@dataclass(frozen=True)
class DataValues:
    client: Client
    codes: Literal["uid", "code"] | None  # of the units; None takes each for what it looks like

    def batches(self, values: pd.Series) -> Iterator[pd.Series]:
        """Each has units of one kind."""
        for _, alike in values.groupby(values.index.get_level_values("unit").map(self._scheme)):
            yield from (alike.iloc[first : first + BATCH] for first in range(0, len(alike), BATCH))

    def send(self, values: pd.Series, *, delete: bool = False, dry_run: bool = False) -> Summary:
        """One batch. The status code says little: a partial write is 409 on 2.42, and 200 later."""
        options = {"dataElementIdScheme": "uid", "orgUnitIdScheme": self._scheme(values.index[0][1])}
        strategy = "DELETE" if delete else "CREATE_AND_UPDATE"
        rows = [
            {"dataElement": element, "orgUnit": unit, "period": _period(month), "value": f"{value:.0f}"}
            for (element, unit, month), value in values.items()
        ]
        query = options | {"importStrategy": strategy, "dryRun": str(dry_run).lower()}
        reply = self.client.json(_Reply, PATH, query, post=options | {"dryRun": dry_run, "dataValues": rows})
        reasons = {one.code or one.value: self._reason(one) for one in reversed(reply.conflicts)}
        if reply.status == "ERROR" and not reasons:
            reasons = {"ERROR": "The import ended in an error, which the server's log has."}
        refused = frozenset(index for one in reply.conflicts for index in one.indexes)
        return Summary(sum(dict(reply.counts).values()), refused, reasons)

    def read(self, batch: pd.Series) -> pd.Series | None:
        """What the server has in place of these values, or NaN. None if it refuses to say."""
        keys = batch.index
        elements, units, months = (list(keys.unique(level)) for level in keys.names)
        query = {"dataElement": elements, "period": list(map(_period, months))}
        schemes = dict.fromkeys(["orgUnitIdScheme", "inputOrgUnitIdScheme"], self._scheme(units[0]))
        found: dict[tuple[str, str, str], str | None] = {}
        for first in range(0, len(units), UNITS_PER_READING):
            asked: Query = {**query, **schemes, "orgUnit": units[first : first + UNITS_PER_READING]}
            try:
                reply = self.client.json(_Values, f"{PATH}.json", asked)
            except RefusedError:
                return None
            found |= {(one.element, one.unit, one.period): one.value for one in reply.values}
        texts = pd.Series([found.get((element, unit, _period(month))) for element, unit, month in keys], keys)
        return pd.to_numeric(texts, errors="coerce").astype(float)

    def _scheme(self, unit: str) -> str:
        return self.codes or ("uid" if is_uid(unit) else "code")

    def _reason(self, conflict: _Conflict) -> str:
        remedy = next((text for text, codes in REMEDIES.items() if conflict.code in codes), "")
        return f"{self.client.quoted(f'{conflict.code} {conflict.value}').rstrip('.')}. {remedy}".strip()


def _period(month: pd.Period) -> str:
    return f"{month.year}{month.month:02}"
