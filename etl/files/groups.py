"""The age group and sex of a table's rows."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from etl.files.dating import leaving_out
from etl.files.figures import is_missing
from etl.files.questions import Answer
from etl.files.table import Table
from etl.groups import ALL, age_names, overlap, sex_names
from etl.vocabulary import means
from forecasting.data.ages import ages_in, unit_of
from forecasting.data.hierarchy import FEWEST_IN_A_SUM, WHOLE
from forecasting.data.names import UNKNOWN, listed
from forecasting.data.reports import key_numbers

_HOW_AGES_READ = "Ages are written like 37, 6 months, 15-24, <1 or 65+"


def with_groups(table: Table, rows: pd.DataFrame, together: list[str]) -> pd.DataFrame:
    """`rows` point at the table's. Those that agree in the columns `together` must not overlap in age."""
    places = table.cells.index.get_indexer(rows.index)
    rows = rows.assign(age_group=_ages(table)[places], sex=_sexes(table)[places])
    if pairs := overlap(rows, together):
        raise _overlap(table, rows, pairs)
    return rows


def written_ages(table: Table, header: str) -> tuple[np.ndarray, list[str]]:
    """Each row's place among the column's distinct ages, which have their units; blank if missing."""
    column = table.profile[header]
    texts = ["" if is_missing(table, text) else text for text in column.values.tolist()]
    if not (unit := table.column("age_unit")):
        return column.codes, texts
    units = table.profile[unit]
    codes, pairs = pd.factorize(column.codes * len(units.values) + units.codes)
    both = ((texts[pair // len(units.values)], units.values[pair % len(units.values)]) for pair in pairs)
    return codes, [f"{age} {unit}" if age and unit_of(unit) else "" for age, unit in both]


def _ages(table: Table) -> pd.api.extensions.ExtensionArray:
    source, header = table.source, table.column("age")
    if not header:
        return _named(np.zeros(len(table.cells), int), [""], {"": ""})
    codes, texts = written_ages(table, header)
    # People are counted by whatever groups the cases have, so their single ages stay apart.
    singly = source.kind == "population"
    names = age_names(texts, source.age_groups, unit_of(source.ages_in) or 1, singly=singly)
    if _none_read(table, header, names):
        units = ", and their units like years, months or days" if table.column("age_unit") else ""
        raise table.error(f"no cell of column {header!r} is an age. {_HOW_AGES_READ}{units}.")
    _note_unread(table, header, codes, texts, names)
    return _named(codes, texts, names)


def _sexes(table: Table) -> pd.api.extensions.ExtensionArray:
    source, header = table.source, table.column("sex")
    if not header:
        return _named(np.zeros(len(table.cells), int), [""], {"": ""})
    column = table.profile[header]
    texts = column.values.tolist()
    names = sex_names(texts, source.female, source.male)
    if _none_read(table, header, names):  # codes differ from one country to the next
        first, *others = sorted(column.commonest.index[:2])
        pairs = [(first, others[0]), (others[0], first)] if others and column.size <= 5 else []
        answers = [Answer({"female": [f], "male": [m]}, f"{f!r} is female and {m!r} male") for f, m in pairs]
        raise table.question(
            f"it is not clear which sexes column {header!r} has.",
            answers,
            None,
            "Or set `female` and `male`.",
        )
    _note_unread(table, header, column.codes, texts, names)
    return _named(column.codes, texts, names)


def _named(codes: np.ndarray, texts: list[str], names: Mapping[str, str]) -> pd.api.extensions.ExtensionArray:
    return pd.array([names[text] for text in texts], "str").take(codes)


def is_unread(table: Table, text: str, name: str) -> bool:
    return name == UNKNOWN and not (is_missing(table, text) or means(text, "unknown"))


def _none_read(table: Table, header: str, names: Mapping[str, str]) -> bool:
    """Some cells say something, and none is understood."""
    filled = table.profile[header].commonest.index
    return set(names.values()) == {UNKNOWN} and any(is_unread(table, text, UNKNOWN) for text in filled)


def _note_unread(
    table: Table, header: str, codes: np.ndarray, texts: list[str], names: Mapping[str, str]
) -> None:
    if unread := [n for n, text in enumerate(texts) if is_unread(table, text, names[text])]:
        shown = "" if table.personal else f" ({listed((repr(texts[n][:40]) for n in unread), 3)})"
        table.note(
            f"{np.isin(codes, unread).sum():,} row(s) have a value in column {header!r} that is not "
            f"understood{shown}. They count as {UNKNOWN}."
        )


def _overlap(table: Table, rows: pd.DataFrame, pairs: list[tuple[str, str]]) -> Exception:
    header, (one, other) = str(table.column("age")), pairs[0]
    wide = {
        name
        for pair in pairs
        for name, part in (pair, pair[::-1])
        if (ages := ages_in(name)) and (within := ages_in(part)) and ages.holds(within)
    }
    texts = table.cells[header][rows.index[rows["age_group"].isin(wide)].unique()].unique().tolist()
    repeated = bool(texts) and not table.source.line_list and "age" not in table.made
    return table.question(
        f"the age groups {one!r} and {other!r} overlap.",
        [leaving_out(table, header, texts, f"{listed(map(repr, texts))} only sum up others")] * repeated,
        rows.index[rows["age_group"].eq(other).argmax()],
        f"Leave one out with `{'ignore' if 'age' in table.made else 'exclude'}`, or choose `age_groups` "
        "that cut through none.",
    )


def refuse_hidden_totals(table: Table, rows: pd.DataFrame, key: list[str], figure: str) -> None:
    """Rows of no known age or sex that hold as many as the others are their total under an unknown name."""
    for column, role, other in ("age_group", "age", "sex"), ("sex", "sex", "age_group"):
        if not (header := table.column(role)) or not (unknown := rows[column].eq(UNKNOWN)).any():
            continue
        periods = key_numbers(rows, [*key, other])
        figures, texts = rows[figure].fillna(0).to_numpy(), table.cells[header][rows.index].to_numpy()
        known = np.bincount(periods, figures * ~rows[column].isin([UNKNOWN, ALL]).to_numpy())
        for text in (one for one in pd.unique(texts[unknown.to_numpy()]) if not means(one, "unknown")):
            own = np.bincount(periods, figures * (texts == text))
            if own.sum() >= FEWEST_IN_A_SUM and np.abs(own - known).sum() <= 2 * (1 - WHOLE) * own.sum():
                raise table.question(
                    f"the rows with {text!r} in column {header!r} have as many as all the others.",
                    [leaving_out(table, header, [text], "they are totals")],
                    rows.index[(texts == text).argmax()],
                    f"If their {role} is not known, write {UNKNOWN} there.",
                )
