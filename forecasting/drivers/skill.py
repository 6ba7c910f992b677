"""The verdicts on a panel's drivers, as the view `driver_skill` shows them."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from forecasting.data.panel import Panel
from forecasting.drivers.influence import Influence
from forecasting.drivers.replay import STEPS
from forecasting.drivers.verdicts import DriverVerdict
from forecasting.pooled.examples import Describer
from forecasting.pooled.states import States

OF_KIND = [f"kind_{name}" for name in DriverVerdict._fields]
COLUMNS = ["disease", "driver", "kind", "origins", "forecasts", *DriverVerdict._fields, *OF_KIND]


def influence_of(known: Panel) -> Influence:
    return Influence(Describer(States.of(known, STEPS)), known.drivers)


def driver_skill(known: Panel, diseases: Collection[str], influence: Influence | None) -> pd.DataFrame:
    """For each of these diseases, a row per variable and one for all together, whose driver is None."""
    rows: list[tuple[object, ...]] = []
    if influence:
        names = np.unique([series.disease for series in known.series]).tolist()
        for number, trial in influence.trials.items():
            if (disease := names[number]) in diseases:
                size = len(trial.origins), trial.forecasts
                for driver, own in zip(known.drivers, trial.by_driver, strict=True):
                    rows.append((disease, driver.name, driver.kind, *size, *own, *trial.by_kind[driver.kind]))
                rows.append((disease, None, None, *size, *trial.together, np.nan, np.nan, None))
    table = pd.DataFrame(rows, columns=COLUMNS)
    return table.assign(
        helped=(table["verdict"] == "helped").astype("boolean").where(table["verdict"].notna())
    )
