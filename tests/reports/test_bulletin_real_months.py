import json
import re

import pandas as pd
import pytest

from tests.support.bulletins import pdf_pages
from tests.support.workspaces import QUICK_FORECAST, make_workspace

# What page one must carry, the first of them as its first message.
MONTHS = {
    ("data/china_national.csv", "China", "2026-04"): [
        "SFTS is far above recent months, and rising",
        "April had 572 cases (21 deaths), up from 38 in March. With only 4 months",
        "Mar 2026 38 3 deaths",
        "596,122 cases",
        "Apr 2025 143,986 now 4.1 times that",
        "Rabies (84 cases, against 46 by this time last year)",
    ],
    ("data/china_national.csv", "China", "2019-09"): [
        "Dengue is epidemic, and rising",
        "September had 8,036 cases",
        "Aug 2019 3,311",
        "Plague: 1 case and 1 death",
        "the first since December 2017",
        "Rubella (30,810 cases, against 2,877 by this time last year)",
    ],
    ("data/china_provinces_all.csv.gz", "Liaoning", "2020-02"): [
        "Reporting may be disrupted",
        "It also weakens the forecasts",
        "Hepatitis A is on alert, and rising",
        "February had 724 cases",
        "the most in any month",
        "Tuberculosis: 1,415, against 2,096 a year before",
    ],
    ("benchmark/panels/vietnam.csv", None, "2017-06"): [
        "Dengue is ",
        "the most for any June since counts began in 2008",
        "June had 13,048 cases",
    ],
    ("benchmark/panels/vietnam.csv", None, "2017-07"): [
        "Dengue is epidemic overall, and rising. Worst hit: Ha Noi",
        "the most in any month",
        "July had 24,583 cases",
        "Ha Noi had the most cases (8,435)",
    ],
}


def check_page_one(folder, month, facts):
    (pdf,) = folder.glob(f"bulletins/{month}/*.pdf")
    page = pdf_pages(pdf)[0].replace(" ", "")
    assert [fact for fact in facts if fact.replace(" ", "") not in page] == []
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
        "Influenza is epidemic",
        "the most for any November since counts began in 2012",
        "November had 629,375 cases",
        "now 12 times that",
        "Cholera: ",
    ]
    check_page_one(tmp_path, "2025-11", facts)
    page = pdf_pages(next(tmp_path.glob("bulletins/*/*.pdf")))[0]
    assert len(re.findall(r"(?:Pertussis|Fifth disease)[^.]*?but falling; a record year", page)) == 2
