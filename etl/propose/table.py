"""Everything that is found out about one table, in the order in which each finding needs the others."""

from datetime import date

from etl.files.dating import Dated, date_rows
from etl.files.layout import chosen_rows, figure_columns
from etl.files.reshape import reshape
from etl.files.table import Table
from etl.propose.calendars import ask_about_calendar
from etl.propose.counts import propose_beside_cases, propose_counts
from etl.propose.date_columns import propose_date_columns
from etl.propose.dates import ask_about_uneven, propose_dates
from etl.propose.groups import propose_listed_groups
from etl.propose.headers import as_proposed
from etl.propose.labels import ask_about_levels, propose_labels, propose_named_by_values, propose_parents
from etl.propose.line_lists import ask_about_discarded, ask_about_labels
from etl.propose.marks import ask_about_codes, propose_decimal, propose_zeros
from etl.propose.proposal import Proposal
from etl.propose.shape import propose_shape
from etl.propose.two_dates import propose_two_dates
from etl.propose.variables import ask_about_stations, propose_values
from forecasting.data.reports import BESIDE_CASES


def propose(proposal: Proposal, unshaped: Table, today: date) -> Dated:
    """Returns the rows as the settings then choose and date them."""
    ask_about_calendar(unshaped, today)
    propose_shape(proposal, unshaped)
    whole = reshape(as_proposed(unshaped, proposal))
    table = chosen_rows(whole)
    propose_two_dates(proposal, table)
    propose_date_columns(proposal, as_proposed(table, proposal), today)
    propose_dates(proposal, as_proposed(table, proposal), as_proposed(whole, proposal))
    dated = date_rows(as_proposed(table, proposal))

    def now() -> Dated:
        return dated.of(as_proposed(dated.table, proposal))

    kind = proposal.source.kind
    propose_labels(proposal, now())
    propose_named_by_values(proposal, now())
    if kind in ("cases", "population"):
        propose_counts(proposal, now())
    else:
        ask_about_stations(proposal, now())
        propose_values(proposal, now())
    if proposal.source.line_list:
        ask_about_labels(proposal, now())
        ask_about_discarded(now().table)
        propose_listed_groups(proposal, now().table)
    elif kind == "cases":
        propose_beside_cases(proposal, now())
        ask_about_levels(proposal, now(), figure_columns(now()))
    propose_parents(proposal, now().table)
    _propose_marks(proposal, now(), whole, unshaped)
    ask_about_uneven(proposal, now())
    # Where a row's period depends on its neighbours, those are known only now.
    by_series = proposal.source.step == "uneven" or (
        proposal.source.step == "week" and now().table.column("year")
    )
    return date_rows(as_proposed(table, proposal)) if by_series and proposal.lines else now()


def _propose_marks(proposal: Proposal, dated: Dated, whole: Table, unshaped: Table) -> None:
    """Rows that are filtered out still show how the file spells its numbers."""
    table, source, figures = dated.table, dated.table.source, figure_columns(dated)
    whole = as_proposed(whole, proposal)
    if source.kind == "cases":
        beside = [header for role in (*BESIDE_CASES, "population") for header in table.columns(role)]
        drivers = [table.named(header, "drivers") for header in source.drivers or ()]
        propose_decimal(proposal, whole, figures + beside, drivers)
        if not source.line_list:
            propose_zeros(proposal, table, unshaped, figures)
    elif source.kind == "population":
        propose_decimal(proposal, whole, figures, [])
    else:
        propose_decimal(proposal, whole, [], figures)
        ask_about_codes(proposal, as_proposed(dated.keep(dated.start.notna()).table, proposal), figures)
