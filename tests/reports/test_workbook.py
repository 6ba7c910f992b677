import io

import openpyxl
import pandas as pd
import pytest

from reports.outputs.workbook import _titles
from reports.wording.language import Words
from tests.support.bulletins import MONTH, alert, draft_of, forecast, make_facts, steady


def sheets_of(draft):
    return pd.read_excel(io.BytesIO(draft.workbook), sheet_name=None, header=2, engine="openpyxl")


def test_b9_each_kind_of_row_has_a_sheet_in_the_audiences_language():
    tables = [steady("Flu", 900).assign(population=1e5), steady("Flu", region="Hills", last="2023-08")]
    facts = make_facts(*tables, alerts=[alert("Flu")], forecasts=forecast("Flu", [500, 400, 300]))
    sheets = sheets_of(draft_of(facts, language="es", settings={"names": {"es": {"Flu": "Gripe"}}}))
    assert list(sheets) == ["Este mes", "Pronósticos"]
    month = sheets["Este mes"].set_index("Lugar")
    columns = ["Enfermedad", "Mes", "Casos", "Por 100.000", "Nivel"]
    assert list(month.loc["North", columns]) == ["Gripe", MONTH.start_time, 900, 900, "En alerta"]
    assert month.at["Hills", "Nota"] == "Con retraso"
    assert pd.isna(month.at["Hills", "Casos"])
    assert list(sheets["Pronósticos"]["Previsto"]) == [500, 400, 300]


def test_a_name_stays_text():
    names = ["=1+1", "+cmd", "-2", "@SUM(A1)", "{=A1}", "https://example.org", "007", "a\x0bb"]
    draft = draft_of(make_facts(*(steady("X", region=name) for name in names)), place="=A1")
    sheet = openpyxl.load_workbook(io.BytesIO(draft.workbook)).active
    cells = sheet["B"][3:]
    assert {cell.value for cell in cells} >= {*names[:-1], "=A1"}
    assert {(cell.data_type, cell.hyperlink) for cell in cells} == {("s", None)}


def test_a_masked_count_is_in_no_cell():
    def draft(small, **audience):
        return draft_of(
            make_facts(steady("HIV", small, level=40), steady("HIV", level=40, region="South")), **audience
        )

    assert draft(1).workbook == draft(3).workbook
    assert "North" not in set(sheets_of(draft(3))["This month"]["Place"])
    assert 3 in set(sheets_of(draft(3, internal=True))["This month"]["Cases"])


@pytest.mark.parametrize("language", ["en", "es", "fr", "pt", "zh"])
def test_every_sheet_has_a_name_that_excel_takes(language):
    names = list(_titles(Words(language)).values())
    assert len(names) == 8
    assert all(len(name) <= 31 and not set(name) & set("[]:*?/\\") for name in names)
