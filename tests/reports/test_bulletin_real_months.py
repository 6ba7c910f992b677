import pandas as pd
import pytest

from tests.support.bulletins import pdf_pages
from tests.support.workspaces import make_workspace

MONTHS = {
    ("china_national.csv", "China", "2026-04"): [
        "1,188,844",
        "without 10 series",
        "572 cases and 21 deaths in April, after 38 and 3 in March. With only 4 months",
        "That is 4.1 times the 143,986",
        "84 this year, against 46",
    ],
    ("china_national.csv", "China", "2019-09"): [
        "8,036 cases in September, after 3,311 in August",
        "1 case and 1 death in September. It is the first since December 2017",
        "30,810 this year, against 2,877",
    ],
    ("china_provinces_all.csv.gz", "Liaoning", "2020-02"): [
        "Hepatitis A: highest month on record",
        "724 cases in February",
        "Reporting may be disrupted",
        "Tuberculosis: 1,415, against 2,096 a year before",
    ],
}


@pytest.mark.slow
@pytest.mark.parametrize(("name", "region", "month"), MONTHS)
def test_page_one_carries_what_a_reader_needs_first(casecast, shared, tmp_path, name, region, month):
    cases = pd.read_csv(shared / "data" / name)
    folder = make_workspace(tmp_path, cases[cases["region"] == region], settings="[bulletin]\npanels = 0")
    casecast("run", "-w", folder, "--month", month)
    (pdf,) = folder.glob(f"bulletins/{month}/*.pdf")
    page = pdf_pages(pdf)[0]
    assert [fact for fact in MONTHS[name, region, month] if fact not in page] == []
