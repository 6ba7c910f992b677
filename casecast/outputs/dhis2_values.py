"""Which values a month has for DHIS2: forecasts and alert levels, by data element and org unit."""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from casecast.errors import CommandError
from casecast.outputs.settings import Dhis2Output, Elements
from forecasting.data.hierarchy import Hierarchy, Place
from forecasting.data.names import fold, is_unknown, listed
from forecasting.data.panel import Series
from reports.figures.scope import MONTHS_AHEAD
from reports.outputs.tables import Tables
from warehouse.deliveries.dhis2_values import KEY

# DHIS2's maps and tables need numbers, and by default it drops a zero.
LEVEL_NUMBERS = {"normal": 1, "raised": 2, "alert": 3, "epidemic": 4}


@dataclass(frozen=True)
class Addressing:
    """The output's settings, applied to the data's places and diseases."""

    output: Dhis2Output
    hierarchy: Hierarchy

    @cached_property
    def units(self) -> dict[str, str]:
        """Each region's code. DHIS2 adds a unit's value to those below it, so none holds another."""
        coded = {name: place.code for name, place in self._places.items() if place.code}
        holds = self.hierarchy.places_within
        coded = {name: code for name, code in coded.items() if len(holds([name]) & coded.keys()) == 1}
        if not coded:
            raise CommandError(
                "No region to write to has a code. Set `columns.code` in the source, or `code` in [regions]."
            )
        if repeated := [code for code, times in Counter(coded.values()).items() if times > 1]:
            raise CommandError(f"Several regions have the code {listed(repeated)}. Name one level in `each`.")
        return coded

    def without_code(self, regions: Collection[str]) -> list[str]:
        """Those of them that are left out for the lack of one."""
        covered, totals = self.hierarchy.places_within(self.units), self.hierarchy.of("region")
        wanted = (one for one in regions if one in self._places and (self.output.each or one not in totals))
        return sorted(one for one in wanted if one not in covered and not is_unknown(one))

    def faults(self) -> Iterator[str]:
        """Of the settings. The rest can still be written."""
        for name in self.output.elements:
            if len(self.hierarchy.names("disease").find(name)) != 1:
                yield f"{name!r} in `elements` is not one disease of the data, so it alone is left out."

    def values(self, tables: Tables) -> pd.Series:
        """By KEY. A forecast that the PDF withholds is left out, since a dashboard shows no caution."""
        forecasts, counts = tables["forecasts"], tables["this_month"]
        rows = pd.concat(
            [
                forecasts[forecasts["caution"] != "outrun"],
                counts.assign(level=counts["level"].map(LEVEL_NUMBERS)),
            ]
        )
        rows = rows.melt(["region", "disease", "month"], list(Elements.model_fields), "figure")
        rows = rows.merge(self._elements).assign(unit=lambda rows: rows["region"].map(self.units))
        rows = rows.dropna(subset=["unit", "value"]).astype({"month": "period[M]", "value": float})
        return rows.set_index(KEY)["value"].round().sort_index(level="unit")

    def trial_values(self, series: Collection[Series], month: pd.Period) -> pd.Series:
        """A 1 for each value that the month could have."""
        names = pd.DataFrame(series, columns=Series._fields)
        ahead = pd.concat(names.assign(month=month + step + 1) for step in range(MONTHS_AHEAD))
        ahead = ahead.assign(median=1, lower80=1, upper80=1, caution=None)
        now = names.assign(month=month, level="normal")
        return self.values({"forecasts": ahead, "this_month": now})

    @cached_property
    def _places(self) -> dict[str, Place]:
        places, each = self.hierarchy.places, self.output.each
        chosen = {name: one for name, one in places.items() if not each or fold(one.level) == fold(each)}
        if not chosen:
            levels = listed(sorted({one.level for one in places.values()}))
            raise CommandError(f"No place has the level {each!r} that `each` names. There are: {levels}.")
        return chosen

    @property
    def _elements(self) -> pd.DataFrame:
        found = (
            (self.hierarchy.names("disease").find(name), own) for name, own in self.output.elements.items()
        )
        rows = [(names[0], *pair) for names, own in found if len(names) == 1 for pair in own if pair[1]]
        return pd.DataFrame(rows, columns=["disease", "figure", "element"], dtype="str")
