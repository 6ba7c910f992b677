"""Whether rows have both the date of an event and that of its report, and which column is which."""

from itertools import product

import pandas as pd

from etl.files.periods import parse_period
from etl.files.profile import spelt_out
from etl.files.questions import Answer
from etl.files.table import Table
from etl.propose.headers import usual
from etl.propose.proposal import ROWS_SEEN, Proposal
from etl.vocabulary import mentions, rank

_LEAST_FILLED, _LEAST_IN_ORDER = 0.5, 0.9
_LEAST_COUNT, _FEWEST_PAIRS, _NEVER_FALLING = 5, 10, 0.8


def propose_two_dates(proposal: Proposal, table: Table) -> None:
    """Counting by the event moves cases between months, so a list gets both dates only when it is set up."""
    if table.source.kind != "cases" or table.stacked or not proposal.lacks("columns.reported"):
        return
    if not (proposal.setting_up or (proposal.first and table.counted and not table.personal)):
        return
    rows = table.cells.iloc[:: max(len(table.cells) // ROWS_SEEN, 1)]
    headers = [h for h in table.headers if rank(h, "date") is not None or mentions(h, "event")]
    headers = [header for header in headers if not mentions(header, "other_date")]
    reports = [header for header in headers if mentions(header, "report") and not mentions(header, "event")]
    events = [header for header in headers if mentions(header, "event")]
    events.sort(key=lambda header: not mentions(header, "onset"))
    events += [
        h for h in usual(table, "date") if h in headers and h not in events + reports and _plain_date(h)
    ]
    if chosen := table.column("date"):
        events = [chosen] if chosen not in reports else []
    for event, report in product(events, reports):
        if _follows(rows[event], rows[report]) and _tells_delays(table, event, report, proposal.setting_up):
            proposal.take("columns.date", event)
            proposal.take("columns.reported", report)
            if table.counted and proposal.lacks("cumulative") and _stands_as_of(table, event, report):
                dated = {"columns.date": event, "columns.reported": report}
                answers = [
                    Answer(dated | {"cumulative": True}, "each row is the whole count as known on that date"),
                    Answer(
                        dated | {"cumulative": False},
                        "each row has the cases that were reported on that date",
                    ),
                ]
                raise table.question(
                    f"a period has a row for each {report!r}, and these seldom fall.", answers
                )
            return


def _plain_date(header: str) -> bool:
    """Not that of some other event, such as a discharge."""
    return rank(header, "date") != rank("discharge date", "date")


def _starts(cells: pd.Series, order: str) -> pd.DataFrame:
    texts = spelt_out(cells)
    periods = texts.map({text: parse_period(text, order) for text in texts.unique()})
    return pd.DataFrame([period or (None, None) for period in periods], columns=["start", "step"])


def _follows(events: pd.Series, reports: pd.Series) -> bool:
    """Most rows have both dates, and the report comes later, though not always by the same time."""
    for order in "dmy", "mdy":
        event, report = _starts(events, order), _starts(reports, order)
        delays = (pd.to_datetime(report["start"]) - pd.to_datetime(event["start"])).dt.days.dropna()
        # A case's week or month of report, beside its exact date, is mostly that date again.
        same_step = report["step"].eq("day").any() or not event["step"].eq("day").any()
        if (
            same_step
            and len(delays) >= _LEAST_FILLED * len(events)
            and delays.ge(0).mean() >= _LEAST_IN_ORDER
        ):
            return bool(delays.max() > 0)
    return False


def _key(table: Table, event: str) -> list[str]:
    labels = (table.columns(role) or usual(table, role)[:1] for role in ("region", "disease"))
    return [*(header for headers in labels for header in headers), event]


def _tells_delays(table: Table, event: str, report: str, setting_up: bool) -> bool:
    """A table with one row for each period, and the day on which that was published, does not."""
    if setting_up and mentions(event, "event"):
        return True
    if mentions(event, "month") and table.personal:
        return False
    key = _key(table, event)
    return bool(table.cells[[*key, report]].drop_duplicates().duplicated(key).any())


def _stands_as_of(table: Table, event: str, report: str) -> bool:
    """A period's rows repeat its count as it grew. Additions are mostly less than what came first."""
    if not (headers := table.columns("cases") or usual(table, "cases") or usual(table, "value")):
        return False
    key = _key(table, event)
    rows = table.cells[key].assign(
        _count=pd.to_numeric(table.cells[headers[0]], errors="coerce"),
        _day=pd.to_datetime(
            _starts(table.cells[report], table.source.date_order or "dmy")["start"]
        ).to_numpy(),
    )
    rows = rows.drop_duplicates([*key, "_day"], keep=False).sort_values("_day")
    before = rows.groupby(key)["_count"].shift()
    held = (rows["_count"] >= 0.9 * before)[before >= _LEAST_COUNT]
    return len(held) >= _FEWEST_PAIRS and bool(held.mean() >= _NEVER_FALLING)
