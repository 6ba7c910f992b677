"""How often a bulletin would say that most extra cases are of some ages, by chance and when they are.

python benchmarks/groups.py
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from harness import SHARED

from etl.groups import age_names
from forecasting.alerts.shares import MONTHS_BACK, with_the_excess
from forecasting.alerts.usual import FEWEST_YEARS, endemic_channel
from forecasting.data.ages import by_age
from forecasting.data.months import at

BASE, PLANTED = 30, 20
FIRST = 12 * FEWEST_YEARS
LISTS, MONTHS = 60, 96
random = np.random.default_rng(0)


def named(cases: np.ndarray, month: int, added: np.ndarray | int = 0) -> slice | None:
    """As in a bulletin, which looks for the groups only where the count is above its usual range."""
    compared = at(cases, month - MONTHS_BACK)
    compared[:, -1] += added
    usual = endemic_channel(cases.sum(axis=0)[None, :month], np.array([month]))
    return (
        with_the_excess(compared, usual.middle.item()) if compared[:, -1].sum() > usual.high.item() else None
    )


def trials(cases: np.ndarray, months: range) -> Iterator[dict[str, bool]]:
    for month in months:
        mix = cases[:, month - 12 : month].sum(axis=1) / cases[:, month - 12 : month].sum()
        yield {"said with nothing planted": named(cases, month) is not None}
        yield {
            "said of a rise in all ages": named(cases, month, random.multinomial(PLANTED, mix)) is not None
        }
        for group, planted in enumerate(PLANTED * np.eye(len(cases))):
            found = named(cases, month, planted)
            yield {
                "planted group is named": bool(found and found.start <= group < found.stop),
                "and alone": found == slice(group, group + 1),
            }


def by_group(rows: pd.DataFrame) -> np.ndarray:
    table = rows.pivot_table("cases", "age_group", "month", "sum", fill_value=0)
    return table.loc[sorted(table.index, key=by_age)].to_numpy(float)


def on_the_base(cases: np.ndarray) -> np.ndarray:
    """About BASE of each month's own cases. A month with fewer borrows those of the next."""
    months = []
    for month, size in enumerate(random.poisson(BASE, cases.shape[1])):
        pools = np.roll(cases, -month, axis=1).cumsum(axis=1).astype(int)
        months.append(random.multivariate_hypergeometric(pools[:, pools.sum(axis=0) >= size][:, 0], size))
    return np.column_stack(months).astype(float)


def simulated_list() -> np.ndarray:
    """Single ages around a middle that differs between lists, and moves a little from month to month."""
    season = np.exp(0.2 * np.sin(2 * np.pi * np.arange(MONTHS) / 12))
    months = np.repeat(np.arange(MONTHS), random.poisson(BASE * season))
    middles = random.uniform(15, 45) * random.lognormal(0, 0.05, MONTHS)
    ages = pd.Series(random.gamma(1.5, middles[months] / 1.5).clip(max=99).astype(int).astype(str))
    return by_group(
        pd.DataFrame({"month": months, "age_group": ages.map(age_names(ages.unique())), "cases": 1})
    )


if __name__ == "__main__":
    denmark = {
        name: by_group(rows)
        for name, rows in pd.read_csv(SHARED / "data/denmark_by_age.csv").groupby("disease")
    }
    sets = {f"{name} (median {np.median(own.sum(axis=0)):.0f})": [own] for name, own in denmark.items()}
    sets["Denmark's two commoner diseases, on the base"] = [
        on_the_base(denmark[one]) for one in ("STEC", "Salmonellosis")
    ]
    sets["Simulated lists"] = [simulated_list() for _ in range(LISTS)]
    shares = {
        name: pd.DataFrame(
            row
            for own in tables
            for row in trials(own, range(FIRST, own.shape[1], 1 + 4 * (len(tables) == LISTS)))
        )
        .astype(float)
        .mean()
        for name, tables in sets.items()
    }
    print((100 * pd.DataFrame(shares).T).round(1).to_string())
