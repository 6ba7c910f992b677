"""Masking through the command: what is mailed month after month, and what the operator is told."""

import io
import json
import re
import tomllib

import numpy as np
import pandas as pd
import pytest

from tests.support.bulletins import pdf_text
from tests.support.districts import JULY, JUNE, MAY, MONTHS, READER, Department, text_of, usual
from tests.support.mail import attachment, mail_settings
from tests.support.workspaces import case_table, look_first, make_workspace

OPERATOR = "operator@example.org"
SENSITIVE = (
    *("Hep B", "Hépatite virale B", "Sexually-transmitted infections", "VHC", "Giang mai", "ВИЧ"),
    *("Síndrome de inmunodeficiencia adquirida", "乙型病毒性肝炎", "後天性免疫不全症候群"),
)


@pytest.fixture
def office(tmp_path, inbox, casecast):
    schedule = f'[schedule]\noperator = ["{OPERATOR}"]\n'
    return Department(tmp_path / "office", inbox, casecast, usual(Malaria=200), schedule)


def rows_of(office):
    return pd.read_csv(office.attached("text/csv"))


def notices(office):
    return [text_of(message) for to, message in office.inbox.received if to == OPERATOR]


def four_diseases():
    return pd.concat(case_table([3, 1, 2], disease=name) for name in ("Hep B", "Kala", "Measles", "Otros"))


@pytest.mark.slow
def test_one_case_is_not_mailed_with_its_district_under_any_name(office):
    names = *SENSITIVE, "Kala"
    office.counts = usual(Malaria=200, **dict.fromkeys(names, 0))
    office.settings += f"\n[signals]\nalso_watch = {json.dumps(names, ensure_ascii=False)}"
    office.run(MAY)
    office.counts.loc["Norwick", list(names), JUNE] = 1
    mail = office.run(JUNE, "--accept")
    assert ": an alert in June 2024." in mail
    assert not any(
        f"{name} in Norwick" in mail + pdf_text(office.attached("application/pdf")) for name in names
    )
    rows = rows_of(office).query("disease != 'Malaria'")
    assert set(rows.query("type == 'masked_signal'")["disease"]) == set(names)
    assert rows[["region", "cases"]].isna().all(axis=None)


@pytest.mark.slow
def test_the_operator_hears_once_of_each_new_name_and_can_unmask_it(office):
    office.counts = usual(Malaria=200, Kala=2, Otros=2)
    office.counts.loc[:, "Otros", :MAY] = np.nan
    office.inbox.refused = {OPERATOR}
    assert office.run(MAY)
    office.inbox.refused = set()
    office.run(MAY)
    office.run(MAY)
    office.run(JUNE, "--accept")
    first, second = notices(office)
    assert 'not_sensitive = ["Kala"]' in first
    assert 'not_sensitive = ["Otros"]' in second
    assert set(rows_of(office).query("type == 'observed'")["disease"]) == {"Malaria"}
    office.bulletin += '\nnot_sensitive = ["Kala"]'
    office.run(JULY)
    assert set(rows_of(office).query("type == 'observed'")["disease"]) == {"Kala", "Malaria"}
    assert len(notices(office)) == 2


def test_check_lists_what_is_masked_with_a_line_that_works(tmp_path, casecast):
    make_workspace(tmp_path, four_diseases(), settings='[bulletin]\nnot_sensitive = ["Otros"]')
    said = casecast("check", "-w", tmp_path).text
    assert "which are sensitive: Hep B." in said
    assert "which are not recognised: Kala." in said
    line = re.search("(?m)^not_sensitive = .*", said)[0]
    for settings in line, 'sensitive = ["Hep B"]':
        make_workspace(tmp_path, four_diseases(), settings=f"[bulletin]\n{settings}")
        assert "not recognised" not in casecast("check", "-w", tmp_path).text


@pytest.mark.parametrize(
    ("typed", "cleared"), [("3\n1\n", ["Kala"]), ("all\n", ["Kala", "Otros"]), ("\n", None), (None, None)]
)
def test_init_asks_once_in_a_terminal(tmp_path, casecast, monkeypatch, typed, cleared):
    keys = io.StringIO(typed)
    keys.isatty = lambda: typed is not None
    monkeypatch.setattr("sys.stdin", keys)
    four_diseases().to_csv(tmp_path / "cases.csv", index=False)
    said = casecast("init", tmp_path, "--cases", tmp_path / "cases.csv").text
    settings = tomllib.loads((tmp_path / "casecast.toml").read_text())
    assert settings.get("bulletin", {}).get("not_sensitive") == cleared
    assert ('not_sensitive = ["Kala", "Otros"]' in said) == (typed != "all\n")


@pytest.mark.slow
def test_a_merge_does_not_give_back_a_count_that_was_masked(office):
    office.counts = usual(Malaria=200, HIV=0)
    office.counts.loc["Kelby", "HIV"], office.counts.loc["Marlow", "HIV"] = 37, 2
    office.audience = 'regions = ["Kelby"]'
    office.run(MAY)
    assert "HIV Normal 37 " in pdf_text(office.attached("application/pdf"))
    office.settings += '[rename.regions]\n"Marlow" = "Kelby"\n'
    for month in JUNE, JULY:
        mail = office.run(month, "--accept")
        pdf = pdf_text(office.attached("application/pdf"))
        assert re.search(r"HIV [^\d]+ 37\+ ", pdf)
        assert not re.search(r"\b39\b", mail + pdf)
        assert rows_of(office).query("disease == 'HIV'")["cases"].max() == 37


@pytest.mark.slow
def test_a_province_that_is_off_for_malaria_is_not_doubled_and_hides_a_small_count(office):
    random = np.random.default_rng(0)
    counts = usual(Malaria=200, HIV=0).unstack("region")
    counts.loc["HIV"] = random.poisson([30, 15, 2], (len(MONTHS), 3))
    counts.loc[("HIV", JUNE)] = 30, 15, 2
    counts["Province"] = counts.sum(axis=1)
    counts.loc["Malaria", "Province"] = (counts.loc["Malaria", "Province"] * 1.02).astype(int).to_numpy()
    office.counts = counts.stack().rename("cases")
    office.run(MAY)
    office.run(JUNE)
    rows = rows_of(office).query("type == 'observed'").set_index(["disease", "region"])
    assert rows.loc["HIV", "cases"].to_dict() == {"Kelby": 30, "Marlow": 15, "Province": 45}
    assert rows.loc["Malaria"].query("summed")["cases"].sum() == counts.loc[("Malaria", JUNE)][:3].sum()


@pytest.mark.slow
def test_a_line_list_does_not_show_which_silent_district_had_a_case_of_hiv(tmp_path, inbox, casecast):
    def mailed(district):
        """Kelby and Marlow have no malaria after May."""
        lines = []
        for month in MONTHS[MONTHS <= JULY]:
            lines += [(month, "Norwick", "Malaria")] * 60 + [(month, "Norwick", "HIV")] * 9
            lines += [(month, name, "Malaria") for name in ("Kelby", "Marlow") if month <= MAY]
        lines += [(JUNE, district, "HIV")]
        table = pd.DataFrame(lines, columns=["month", "region", "disease"])
        folder, had = tmp_path / district, len(inbox.received)
        for month in JUNE, JULY:
            cases = table[table["month"] <= month].assign(date=lambda rows: rows.pop("month") + "-15")
            source = 'line_list = true\n[forecast]\nmodels = ["seasonal_naive"]\nworkers = 1\nhorizon = 1\n'
            settings = mail_settings(inbox.port, to=[READER])
            make_workspace(folder, cases, forecast=source, settings=settings)
            casecast("run", "-w", look_first(casecast, folder), "--accept")
        return [
            (
                text_of(mail),
                attachment(mail, "text/csv"),
                pdf_text(io.BytesIO(attachment(mail, "application/pdf"))),
            )
            for _, mail in inbox.received[had:]
        ]

    one = mailed("Kelby")
    assert "Late, and so not counted this month: Kelby and Marlow." in one[0][0]
    assert mailed("Marlow") == one
