import json
import re

import pandas as pd
import pytest

from tests.support.bulletins import pdf_pages
from tests.support.workspaces import QUICK_FORECAST, make_workspace

# What page one must carry, the first of them as its first message.
MONTHS = {
    ("data/china_national.csv", "China", "2026-04"): [
        "SFTS:",
        "572 cases and 21 deaths in April, up from 38 and 3 in March. With only 4 months",
        "596,122 cases",
        "Cases are 4.1 times those of April 2025 (143,986)",
        "Rabies (84 cases this year, against 46)",
    ],
    ("data/china_national.csv", "China", "2019-09"): [
        "Dengue:",
        "8,036 cases in September, up from 3,311 in August",
        "1 case and 1 death in September",
        "The last case before was in December 2017",
        "Rubella (30,810 cases this year, against 2,877)",
    ],
    ("data/china_provinces_all.csv.gz", "Liaoning", "2020-02"): [
        "Reporting may be disrupted",
        "Hepatitis A: on alert, and rising",
        "This passes the record",
        "724 cases in February",
        "Tuberculosis: 1,415, against 2,096 a year before",
    ],
    ("benchmark/panels/vietnam.csv", None, "2017-06"): [
        "Dengue: ",
        "It is the highest June in 10 years",
        "13,048 cases in June",
    ],
    ("benchmark/panels/vietnam.csv", None, "2017-07"): [
        "Dengue: epidemic, and rising",
        "This passes the record",
        "24,583 cases in July",
        "of 63 regions, led by Ha Noi (8,435",
    ],
}


def check_page_one(folder, month, facts):
    (pdf,) = folder.glob(f"bulletins/{month}/*.pdf")
    page = pdf_pages(pdf)[0]
    assert [fact for fact in [*facts, "Last month’s forecasts"] if fact not in page] == []
    first = re.search(r"(?m)^1\. (.*)", written_bulletin_text(folder))[1]
    assert first.startswith(facts[0])


def written_bulletin_text(folder):
    (record,) = folder.glob("store/bulletins/*.json")
    return json.loads(record.read_text())["text"]


@pytest.mark.slow
@pytest.mark.parametrize(("name", "region", "month"), MONTHS)
def test_page_one_carries_what_a_reader_needs_first(casecast, shared, tmp_path, name, region, month):
    cases = pd.read_csv(shared / name).filter(["region", "disease", "month", "cases", "deaths"])
    cases = cases[cases["region"] == region] if region else cases
    folder = make_workspace(tmp_path, cases, settings="[bulletin]\npanels = 0")
    casecast("run", "-w", folder, "--month", month)
    check_page_one(folder, month, MONTHS[name, region, month])


@pytest.mark.slow
def test_japans_worst_november_for_influenza_comes_first(casecast, shared, tmp_path):
    casecast("init", tmp_path, "--cases", shared / "data/japan_weekly.csv.gz")
    with (tmp_path / "casecast.toml").open("a") as settings:
        settings.write(f"{QUICK_FORECAST}[bulletin]\npanels = 0")
    casecast("run", "-w", tmp_path, "--month", "2025-11")
    facts = [
        "Influenza: epidemic",
        "highest November in 14 years",
        "629,375 cases in November",
        "12 times those of November 2024",
        "Cholera: every case matters",
    ]
    check_page_one(tmp_path, "2025-11", facts)
    page = pdf_pages(next(tmp_path.glob("bulletins/*/*.pdf")))[0]
    assert len(re.findall(r"(?:Pertussis|Fifth disease)[^.]*?but falling; a record year", page)) == 2
