"""Where a table of drivers has its values, and which of them are amounts that add up over a month."""

import numpy as np
import pandas as pd

from etl.files.dating import Dated
from etl.files.layout import free_figures, free_headers, series_columns, unnamed_roles
from etl.files.questions import Answer, QuestionError
from etl.files.records import stated_statistic
from etl.propose.counts import restates_the_row
from etl.propose.headers import usual
from etl.propose.proposal import MOST_OFFERED, Proposal
from etl.vocabulary import has_role, is_a_level, kind_of, mentions, names_stations, statistic_of
from forecasting.data.names import listed

_UNEVEN = 0.6  # the median as a share of the mean, at most


def propose_values(proposal: Proposal, dated: Dated) -> None:
    table, source, unnamed = dated.table, dated.table.source, unnamed_roles(dated.table)
    _propose_unit_and_name(proposal, dated)
    if source.across or table.column("value"):
        return
    every = series_columns(dated, free_figures(dated), "region")
    figures = [header for header in every if not _is_bookkeeping(dated, header)] or every
    bookkeeping = [header for header in every if header not in figures]
    others = {"ignore": [*source.ignore, *bookkeeping]} if bookkeeping else {}
    values = usual(table, "value") if proposal.lacks("columns.value") else []
    if values and (
        "variable" not in unnamed or figures == values[:1] or (values[0] in figures and _is_long(dated))
    ):
        proposal.take("columns.value", values[0])
    elif len(figures) == 1 and "variable" not in unnamed:
        proposal.take("columns.value", figures[0])
    elif figures and unnamed == ["region"] and source.variable:
        proposal.take("across", "region")
    elif figures and "variable" not in unnamed:
        answers = [Answer({"columns.value": h}, f"{h!r} holds the values") for h in figures[:MOST_OFFERED]]
        if "region" in unnamed:
            regions = Answer({"across": "region"} | others, "each column of numbers is a region")
            answers.insert(0 if len(figures) > MOST_OFFERED else len(answers), regions)
        raise table.question("no header shows where the values are.", answers)
    elif figures or source.drivers:
        known = source.drivers or source.kind == "search" or any(map(_names_a_variable, figures))
        known = known or proposal.has_loaded(figures)
        if len(figures) > 1 and "region" in unnamed and not known:
            answers = [
                Answer({"across": role} | others, f"each is a {role}") for role in ("variable", "region")
            ]
            raise table.question(f"what are the columns {listed(map(repr, figures))}?", answers)
        proposal.take("across", "variable")
        if proposal.setting_up:
            proposal.set(others)


def _propose_unit_and_name(proposal: Proposal, dated: Dated) -> None:
    table = dated.table
    if units := usual(table, "unit"):
        proposal.take("columns.unit", units[0])
    if "value" in table.made and "variable" in unnamed_roles(table) and proposal.first:
        texts = [h for h in free_headers(dated) if not has_role(h) and table.profile[h].holds == "text"]
        if len(texts) == 1 and table.profile[texts[0]].size == 1:
            proposal.take("columns.variable", texts[0])


def _names_a_variable(header: str) -> bool:
    return kind_of(header) != "other" or is_a_level(header)


def _is_long(dated: Dated) -> bool:
    return not dated.texts.is_unique


def _is_bookkeeping(dated: Dated, header: str) -> bool:
    """It never changes within a place, or it numbers or dates the rows."""
    table, start = dated.table, dated.start.dt
    if mentions(header, "quality") or kind_of(header) != "other":
        return mentions(header, "quality")
    constant = (
        len(table.cells) > 12 and table.profile.follows(header, table.profile.groups(table.naming)) == 1
    )
    of_the_date = any((table.profile[header].numbers == part).all() for part in (start.month, start.day))
    return (
        constant
        or (of_the_date and len(table.cells) > 3)
        or mentions(header, "position")
        or restates_the_row(dated, header)
    )


def ask_about_stations(proposal: Proposal, dated: Dated) -> None:
    """A station is seldom named like a region of the cases."""
    table, regions = dated.table, dated.table.columns("region")
    if proposal.setting_up and proposal.lines.get("columns.region") and names_stations(regions[0]):
        lines = {"columns.region": "", "average_over": [*table.source.average_over, regions[0]]}
        answers = [
            Answer(lines, "their mean serves every region"),
            Answer({"columns.region": regions[0]}, "each station stands for a region of its own"),
        ]
        if table.profile[regions[0]].size == 1:
            proposal.set({"columns.region": ""})
            return
        raise table.question(
            f"column {regions[0]!r} names {table.profile[regions[0]].size:,} stations.", answers
        )


def propose_statistics(proposal: Proposal, name: str, drivers: pd.DataFrame) -> None:
    """A variable that has been loaded keeps its statistic."""
    source = proposal.source
    finer = drivers[~drivers["step"].isin(["month", "quarter", "year"])]
    by_variable = finer.groupby("variable", sort=False)
    values = by_variable["value"]
    # Rain is mostly little or nothing, and sometimes much.
    evenness = (values.median() / values.mean().replace(0, np.nan)).fillna(1)
    like_rain = evenness.between(0, _UNEVEN) & values.min().ge(-1)  # which some write for a trace
    # No other amount is negative, and a concentration or an index of searches is none.
    may_be = (values.min().ge(0) | like_rain) & ~by_variable["kind"].first().isin(["pollutant", "search"])
    renamed = {one: source.rename.get(one, one) for one in may_be.index[may_be]}
    unknown = [
        one
        for one, new in renamed.items()
        if not (stated_statistic(one, source) or statistic_of(one) == "sum" or new in proposal.loaded)
        # An abbreviation needs values that fit: RH is humidity to most, and rain to some.
        and not (is_a_level(one) and not (len(one) <= 3 and like_rain[one]))
    ]
    if not unknown:
        return
    evenness = evenness[unknown].sort_values(kind="stable")
    uneven = tuple(evenness.index[like_rain[evenness.index]])
    choices = [uneven, *((one,) for one in evenness.index[:MOST_OFFERED]), (), tuple(unknown)]
    answers = [
        Answer(
            {"statistics": source.statistics | {one: "sum" if one in summed else "mean" for one in unknown}},
            f"{listed(summed)} {'is' if len(summed) == 1 else 'are'} added up"
            if summed
            else "all are averaged",
        )
        for summed in {frozenset(one): one for one in choices}.values()
    ]
    raise QuestionError(
        f"{name}: which of {listed(unknown, 12)} add up over a month, as rain does? The others are averaged."
        if unknown[1:]
        else f"{name}: does {unknown[0]!r} add up over a month, as rain does?",
        answers,
        "Any other mix can be written in the same way." if unknown[2:] else "",
    )
