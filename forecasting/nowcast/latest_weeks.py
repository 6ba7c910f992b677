"""The last weeks' counts, for a bulletin to show."""

import numpy as np
import pandas as pd

from forecasting.nowcast.nowcaster import Standing
from forecasting.nowcast.weeks import Weeks

WEEKS_SHOWN = 13


def latest_weeks(standing: Standing) -> pd.DataFrame:
    """Columns: region, disease, start, cases, and the `share` of a week's cases that is usually in by now."""
    frames = [_shown(weeks) for weeks in standing.weeks]
    table = (
        pd.concat(frames) if frames else pd.DataFrame(columns=["row", "start", "cases", "share"], dtype=int)
    )
    names = pd.DataFrame(standing.snapshot.panel.series, columns=["region", "disease"])
    table = names.join(table.set_index("row"), how="inner").reset_index(drop=True)
    return table.assign(start=pd.to_datetime(table["start"], unit="D"))


def _shown(weeks: Weeks) -> pd.DataFrame:
    counts, shares = weeks.counts[:, -WEEKS_SHOWN:], weeks.shares[:, -WEEKS_SHOWN:]
    rows, columns = np.nonzero(np.isfinite(counts))
    return pd.DataFrame(
        {
            "row": weeks.rows[rows],
            "start": weeks.first_days[-WEEKS_SHOWN:][columns],
            "cases": counts[rows, columns].round(),
            "share": shares[rows, columns].round(3),
        }
    )
