"""A made-up province whose true counts are known, and the things that happen to its exports."""

import json
from datetime import timedelta

import numpy as np
import pandas as pd

from tests.support.workspaces import make_workspace

PLACES = "Ashby", "Bexley", "Corby", "Denby", "Elstow", "Filey"
DISEASES = "Dengue", "Malaria"
FORECAST = '[forecast]\nmodels = ["seasonal_naive", "random_walk"]\nhorizon = 2\nworkers = 1\n'


class World:
    def __init__(self, seed):
        self.random = np.random.default_rng(seed)
        months = pd.period_range("2020-01", periods=60, freq="M")
        index = pd.MultiIndex.from_product([PLACES, DISEASES, months], names=["place", "disease", "month"])
        levels = np.repeat(self.random.integers(60, 400, len(PLACES) * len(DISEASES)), len(months))
        self.truth = pd.Series(self.random.poisson(levels), index, name="cases").reset_index()
        self.month = months[29]
        self.late = set()  # the places that have not sent this month
        self.spellings = {}  # by place: its new name in the export, and since when
        self.merged = {}  # from a place to the one that has taken it in
        self.declared, self.in_export = {}, {}  # totals, each with its role and parts
        self.clock = timedelta()
        self.slip = None  # what goes wrong with an export, before the right one comes
        self.store_lost = False
        self.unfilled = 0  # months of zeros at the export's end

    def happen(self, event):
        self.clock, self.slip, self.store_lost = timedelta(), None, False
        self.unfilled = 0
        event(self)

    def new_month(self):
        self.month, self.late = self.month + 1, set()

    def month_with_a_late_region(self):
        self.new_month()
        place = self._any(self._regions)
        self.late = {place, *(old for old, new in self.merged.items() if new == place)}

    def month_with_an_unreported_zero(self):
        self.new_month()
        self.truth.loc[self._cell(self.month), "cases"] = 0

    def month_under_a_wrong_clock(self):
        self.new_month()
        self.clock = timedelta(self._any([2, 365, -365]))

    def early_export(self):
        self.new_month()
        self.slip = lambda rows: rows.assign(
            cases=rows["cases"] // np.where(rows["month"] == self.month, 5, 1)
        )

    def doubled_history(self):
        self.new_month()
        self.slip = lambda rows: rows.assign(cases=rows["cases"] * np.where(rows["month"] < self.month, 2, 1))

    def older_export(self):
        self.slip = lambda rows: rows[rows["month"] < self.month]

    def undeclared_renaming(self):
        self.new_month()
        place = self._any([place for place in PLACES[:4] if place not in self.spellings])
        self.slip = lambda rows: rows.assign(
            region=rows["region"].mask(
                rows["region"].eq(place) & rows["month"].eq(self.month), f"{place} Town"
            )
        )

    def template(self):
        self.new_month()
        self.unfilled = 3

    def lost_store(self):
        self.new_month()
        self.store_lost = True

    def revision(self):
        self.truth.loc[self._cell(self.month - self._any(range(14))), "cases"] += self._any(range(1, 60))

    def renaming(self):
        self.new_month()
        place = self._any(self._regions)
        self.spellings.setdefault(place, (f"New {place}", self.month))

    def merger(self):
        if not self.merged and not self.late:
            self.merged = {"Filey": "Elstow"}

    def declared_total(self):
        totals = {"West": ("region", ["ASHBY", "bexley"]), "Province": ("region", "all")}
        name = self._any([*totals, "Fevers"])
        self.declared[name] = totals.get(name, ("disease", "all"))

    def undeclared_total(self):
        name = self._any(["East", "Nation"])
        self.in_export[name] = ["Corby", "Denby"] if name == "East" else list(PLACES)

    @property
    def reported(self):
        """The true counts that have been sent."""
        rows = self.truth[self.truth["month"] <= self.month]
        return rows[(rows["month"] < self.month) | ~rows["place"].isin(self.late)]

    def write(self, folder, settings="", *, slipped=False):
        rows = self.reported.assign(region=self.reported["place"])
        for place, (name, since) in self.spellings.items():
            rows.loc[(rows["place"] == place) & (rows["month"] >= since), "region"] = name
        totals = [
            rows[rows["place"].isin(parts)]
            .groupby(["disease", "month"], as_index=False)["cases"]
            .sum()
            .assign(region=name)
            for name, parts in self.in_export.items()
        ]
        renames = {name: self.merged.get(place, place) for place, (name, _) in self.spellings.items()}
        lines = ["[rename.regions]", *(f'"{old}" = "{new}"' for old, new in (renames | self.merged).items())]
        for name, (role, parts) in self.declared.items():
            lines += ["[[totals]]", f'{role} = "{name}"', f"sum_of = {json.dumps(parts)}"]
        export = pd.concat([rows, *totals])[["region", "disease", "month", "cases"]]
        last = export[export["month"] == self.month]
        export = pd.concat(
            [export, *(last.assign(month=self.month + n + 1, cases=0) for n in range(self.unfilled))]
        )
        export = self.slip(export) if slipped else export
        lines += ["[bulletin]", "panels = 0", settings]
        return make_workspace(folder, export, forecast=FORECAST, settings="\n".join(lines))

    @property
    def _regions(self):
        return [place for place in PLACES if place not in self.merged]

    def _any(self, options):
        return options[self.random.integers(len(options))]

    def _cell(self, month):
        place, disease, truth = self._any(PLACES), self._any(DISEASES), self.truth
        return (truth["place"] == place) & (truth["disease"] == disease) & (truth["month"] == month)


EVENTS = (
    World.new_month,
    World.month_with_a_late_region,
    World.month_with_an_unreported_zero,
    World.month_under_a_wrong_clock,
    World.early_export,
    World.doubled_history,
    World.older_export,
    World.undeclared_renaming,
    World.template,
    World.lost_store,
    World.revision,
    World.renaming,
    World.merger,
    World.declared_total,
    World.undeclared_total,
)
