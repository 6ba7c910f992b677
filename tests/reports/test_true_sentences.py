"""Each claim of a key message is checked against the counts, over many random and real months."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from tests.support.alerts import panel_from
from tests.support.bulletins import assessed, draft_of
from tests.support.workspaces import case_table
from warehouse.results.editions import Backlog

N = r"([\d,]*\d)"


def numbers(pattern, text):
    found = re.search(pattern, text)
    return found and [float(group.replace(",", "")) for group in found.groups() if group]


def check_account(text, counts):
    """`counts` are the sums by month of what the text is about."""
    now, earlier, same_month = counts.iloc[-1], counts.iloc[:-1], counts.iloc[-13::-12]
    assert numbers(f"{N} cases?", text) == [now]
    if up := numbers(f"up from {N}", text):
        assert up[0] == earlier.iloc[-1] < now
    if down := numbers(f"down from {N}", text):
        assert down[0] == earlier.iloc[-1] > now
    if usual := numbers(f"Usual for \\w+: {N}(?:–{N})?", text):
        assert usual == sorted(usual)
        assert usual[-1] > 0
    if "usually none" in text:
        assert same_month.head(3).min() == 0
    if record := numbers(f"passes the record of {N}", text):
        assert record[0] == earlier.max() < now
    if ratio := numbers(rf"Cases are ([\d.,]+) times those of \w+ \d+ \({N}\)", text):
        assert ratio == [pytest.approx(now / same_month.iloc[0], rel=0.05), same_month.iloc[0]]
    years = counts.groupby(counts.index.year).sum()
    if so_far := numbers(f"This year has had {N} cases?, against {N}", text):
        assert so_far[0] == years.iloc[-1] > so_far[1]
    if "No earlier year had as many" in text:
        assert years.iloc[-1] > years.iloc[:-1].max()
    if last := re.search(r"The last case before was in (\w+ \d+)", text):
        assert earlier[earlier > 0].index[-1].strftime("%B %Y") == last[1]
    return usual


def check_verdict(verdict, counts, usual):
    now, earlier = counts.iloc[-1], counts.iloc[:-1]
    claims = {
        "and rising": now > earlier.iloc[-1],
        "but falling": now < earlier.iloc[-1],
        "on alert": " in " in verdict or not usual or now > usual[-1],
        "epidemic": " in " in verdict
        or bool(usual and now > usual[-1])
        or not counts.iloc[-13::-12].head(3).min(),
    }
    assert [claim for claim, true in claims.items() if claim in verdict and not true] == []


def check_month(panel, month):
    """Returns how many messages it checked."""
    facts = replace(assessed(panel, month), backlog=Backlog((), frozenset()))  # so that all is news
    known = facts.snapshot.panel
    counts = pd.DataFrame(known.cases, pd.MultiIndex.from_tuples(known.series), known.months)
    text = draft_of(facts, internal=True).text
    assert not re.search(r"\b(nan|inf|None)\b|(?m:^\d\. [a-z])", text)
    alerts = facts.alerts.set_index(["region", "disease"])
    checked, names = 0, {disease.casefold(): disease for _, disease in known.series}
    for subject, verdict, account in re.findall(r"(?m)^\d\. (.+?): (.+)\n(.+)", text):
        disease, _, region = (
            subject.partition(" in ") if subject.casefold() not in names else (subject, "", "")
        )
        rows = counts.xs(names[disease.casefold()], level=1)
        if rows.iloc[:, -85:].isna().any(axis=None):
            continue  # these sums are tested with late regions elsewhere
        whole, _, local = account.split(" On alert in ")[0].partition(f" {region}: ")
        about = rows.loc[region] if region else rows.sum(min_count=1)
        if local and not whole.startswith("Reported only"):
            check_account(whole, rows.sum(min_count=1))
        usual = check_account(local or whole, about)
        check_verdict(verdict, about, usual)
        if usual and (region or len(rows) == 1):
            stored = alerts.loc[region or rows.index[0], names[disease.casefold()]]
            assert [usual[0], usual[-1]] == [stored["usual_low"], stored["usual_high"]]
        checked += 1
    return checked


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 6))])
def test_every_claim_is_true_in_random_months(seed):
    random, tables = np.random.default_rng(seed), []
    for number, level in enumerate([0.05, 2, 40, 3000]):
        shared = np.cumsum(random.normal(0.02, 0.2, 110)) + random.uniform(0, 1.5) * np.sin(
            np.arange(110) / 1.91
        )
        for region in "ABC"[: 1 + 2 * (seed % 2 == 0)]:
            outbreaks = random.choice([1, 5], 110, p=[0.93, 0.07])
            counts = random.poisson(level * np.exp(shared) * outbreaks)
            tables.append(case_table(counts, region=region, disease=f"disease{number}"))
    panel = panel_from(pd.concat(tables))
    assert sum(check_month(panel, month) for month in panel.months[-90::3]) >= 4


@pytest.mark.slow
@pytest.mark.parametrize("name", ["china", "china_provinces", "vietnam", "brazil"])
def test_every_claim_is_true_in_real_months(shared, name):
    panel = panel_from(pd.read_csv(shared / f"benchmark/panels/{name}.csv"))
    assert sum(check_month(panel, month) for month in panel.months[-85::7]) >= 3
