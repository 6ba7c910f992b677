"""Real months, and what a reader must learn of them first."""

import pandas as pd
import pytest

from tests.support.alerts import alerts_of, panel_from, ranking, signals_of


@pytest.fixture(scope="module")
def china(shared):
    return panel_from(pd.read_csv(shared / "data/china_national.csv"))


@pytest.fixture(scope="module")
def new_south_wales(shared):
    return panel_from(pd.read_csv(shared / "data/new_south_wales.csv").rename(columns={"state": "region"}))


def test_a_new_deadly_disease_and_influenza_come_first_and_rabies_has_a_high_year(china):
    assert ranking(china, "2026-04")[:2] == ["SFTS", "Influenza"]
    assert alerts_of(china, "2026-04").set_index("disease").at["Rabies", "high_year"]


def test_dengue_leads_with_plague_and_rubella_among_the_first_five(china):
    order = ranking(china, "2019-09")
    assert order[0] == "Dengue"
    assert "Plague" in order[:3]
    assert "Rubella" in order[:5]


def test_a_rising_epidemic_is_one_episode(china):
    rows = pd.concat(alerts_of(china, f"2019-0{month}").query("disease == 'Dengue'") for month in (7, 8, 9))
    assert set(rows["episode"]) == {"growing"}
    assert rows["episode_start"].nunique() == 1


def test_a_record_amid_a_collapse_of_reporting(shared):
    table = pd.read_csv(shared / "data/china_provinces_all.csv.gz")
    panel = panel_from(table[table["region"] == "Liaoning"])
    assert ranking(panel, "2020-02")[0] == "Hepatitis A"
    falls = {
        str(month): set(
            signals_of(panel, month).query("method == 'disruption' and status == 'new'")["disease"]
        )
        for month in pd.period_range("2017-01", "2020-02", freq="M")
    }
    assert "Tuberculosis" in falls.pop("2020-02")
    assert not any(falls.values())


def test_pertussis_and_mpox_lead_and_a_newly_notifiable_disease_does_not(new_south_wales):
    assert ranking(new_south_wales, "2024-08")[:2] == ["Pertussis", "Mpox"]
    rsv = alerts_of(new_south_wales, "2024-08").set_index("disease").loc["Respiratory syncytial virus (RSV)"]
    assert (rsv.level, rsv.step, str(rsv.usual_since.date())) == ("normal", "began", "2022-05-01")
    assert rsv[["usual", "rank"]].isna().all()


def test_seven_cases_of_measles_are_among_the_first_three(new_south_wales):
    assert {"Cryptosporidiosis", "Measles"} <= set(ranking(new_south_wales, "2024-02")[:3])
