import builtins
import email.policy
import io
import shutil
from types import SimpleNamespace

import pandas as pd
import pytest
from PIL import Image
from pypdf import PdfReader

from casecast.editions import find_edition
from casecast.runs import start_run
from casecast.stages import bulletins
from casecast.stages.bulletins import written_bulletin
from casecast.stages.forecast import forecast
from casecast.stages.ingest import ingest
from casecast.stages.report import report
from casecast.workspace import Workspace
from reports.errors import ReportError
from reports.render.pdf import render_pdf
from reports.wording.language import Words
from tests.support.bulletins import MONTH, draft_of, make_facts, page_one, pdf_pages, pdf_text
from tests.support.workspaces import case_table, make_workspace, query, seasonal_counts
from warehouse import digests
from warehouse.deliveries import ledger
from warehouse.deliveries.ledger import Mailing

SIMULATED = "[bulletin]\nsimulated = true\n"
NO_PANELS = "[bulletin]\npanels = 0\n"
PDF = "bulletins/2023-12/bulletin-2023-12.pdf"


def cases():
    north = case_table(seasonal_counts(level=3000)).assign(deaths=7)
    hills = case_table(seasonal_counts(56, seed=1), region="Hills", last="2023-08").assign(deaths=1)
    return pd.concat([north, hills], ignore_index=True)


def written(folder, position=0):
    workspace = Workspace.open(folder)
    return written_bulletin(workspace, find_edition(workspace, None), workspace.settings.readers[position])


def files(folder):
    return {path.name: path.stat().st_mtime_ns for path in folder.glob("bulletins/*/*.[pc][ds][fv]")}


@pytest.fixture(scope="module")
def issued(tmp_path_factory):
    folder = make_workspace(tmp_path_factory.mktemp("issued"), cases(), settings=SIMULATED)
    with start_run(Workspace.open(folder), "run", publishes=True) as run:
        ingest(run)
        forecast(run)
        report(run, None)
    return folder


@pytest.fixture
def folder(issued, tmp_path):
    return shutil.copytree(issued, tmp_path / "copy")


def test_the_printed_counts_are_the_warehouses(issued):
    months = dict(query(issued, "select strftime(month, '%Y-%m'), cases from cases where region = 'North'"))
    [(year,)] = query(issued, "select sum(cases) from cases where year(month) = 2023")
    [(low, high)] = query(issued, "select usual_low, usual_high from alerts where region = 'North'")
    usual = f"{low:,.0f}–{high:,.0f}"
    row = f"North Normal {months['2023-12']:,} 7 {usual} {months['2023-11']:,}"
    assert row in pdf_text(issued / PDF)
    assert f"Dec 2022 {months['2022-12']:,}" in pdf_text(issued / PDF)
    assert f"Year to date {year:,}*" in pdf_text(issued / PDF)


def test_the_printed_forecasts_are_the_warehouses_and_a_late_district_has_the_same_months(issued):
    rows = query(
        issued,
        "select region, month, median, lower80, upper80, upper95 from forecasts "
        "where model = 'ensemble' and origin = '2023-12-01' and horizon <= 3",
    )
    text, table = (
        pdf_text(issued / PDF),
        pd.read_csv(written(issued).csv).query("type == 'forecast'").set_index(["region", "month"]),
    )
    assert len(rows) == 6
    for region, month, *numbers in rows:
        printed = Words().forecast(SimpleNamespace(median=numbers[0], lower80=numbers[1], upper80=numbers[2]))
        cells = (
            text.split("Plan for")[-1]
            .split("About the data")[0]
            .split("Dengue in Hills and North")[1]
            .split(f" {region} ")[1]
            .replace("†", "")
            .split()
        )
        assert cells[2 * month.month - 2 :][:2] == [printed.median, printed.at_most]
        assert (
            list(table.loc[(region, f"{month:%Y-%m}"), ["median", "lower80", "upper80", "upper95"]])
            == numbers
        )
    assert "Late, and so not counted this month: Hills." in pdf_pages(issued / PDF)[0]


def test_the_printed_track_record_is_the_warehouses(issued):
    [(inside, checked)] = query(
        issued,
        "select count(*) filter (in80), count(*) from forecast_errors "
        "where model = 'ensemble' and horizon = 1 and year(month) = 2023",
    )
    assert checked == 20
    assert f"{inside / checked:.0%} of 20 counts fell in the likely range" in pdf_text(issued / PDF)


def test_pages_are_marked_numbered_bookmarked_and_hold_no_bitmaps(issued):
    pages, reader = pdf_pages(issued / PDF), PdfReader(issued / PDF)
    assert len(pages) > 1
    for number, page in enumerate(pages, start=1):
        assert "Simulated data" in page
        assert f"{number} / {len(pages)}" in page
    assert "For planning" in [entry.title for entry in reader.outline[1] if not isinstance(entry, list)]
    assert not any(page.images for page in reader.pages)
    assert written(issued).subject.startswith("[Simulated data]")


def test_an_issued_month_stays_as_issued_until_it_is_corrected(casecast, folder):
    before, revised = files(folder), cases()
    revised.loc[59, "cases"] = 4321
    make_workspace(folder, revised, settings=SIMULATED)
    assert PDF in casecast("run", "-w", folder).out
    assert files(folder) == before

    casecast("run", "-w", folder, "--correct")
    assert before.items() < files(folder).items()
    assert written(folder).pdf.name == "bulletin-2023-12-v2.pdf"
    assert all("Corrected, version 2" in page for page in pdf_pages(written(folder).pdf))
    assert f"was {cases().loc[59, 'cases']:,}, is now 4,321" in pdf_text(written(folder).pdf)


def test_a_rerun_reads_no_facts_until_something_has_changed(casecast, folder, monkeypatch):
    def rewrites():
        said = casecast("report", "-w", folder).out
        assert PDF in said
        return "Bringing 1 bulletin" in said

    assert not rewrites()
    shutil.copytree(digests.SQL, code := folder / "sql")
    (code / "new.sql").write_text("select 1")
    monkeypatch.setattr(digests, "SQL", code)
    monkeypatch.setattr(bulletins, "code_key", digests.code_key.__wrapped__)
    assert rewrites()
    assert not rewrites()
    with Workspace.open(folder).store.transaction() as store:  # as in a backup from before the bulletin
        store.execute("delete from history.bulletins")
    assert rewrites()
    with Workspace.open(folder).store.transaction() as store:
        store.execute(
            "insert into history.delivery_events (event_id, run_id, origin, version, audience, recipient_id, "
            "status, recorded_at) values (1, 1, '2023-11-01', 1, 'bulletin', 'someone', 'sent', now())"
        )
    assert rewrites()
    assert len(files(folder)) == 2


@pytest.mark.slow
def test_a_past_month_shows_nothing_from_after_it(casecast, tmp_path):
    texts = []
    for later in 1, 9:
        counts = seasonal_counts(40)
        counts[-6:] *= later
        folder = make_workspace(tmp_path / str(later), case_table(counts))
        casecast("run", "-w", folder, "--month", "2023-06")
        texts.append(pdf_pages(folder / "bulletins/2023-06/bulletin-2023-06-retrospective.pdf"))
    assert texts[0] == texts[1]
    assert all("Retrospective" in page for page in texts[0])


def test_the_editors_file_gives_a_new_file_and_a_faulty_one_holds_the_mail(casecast, folder):
    first, editor = written(folder), folder / "bulletins/2023-12/editor.toml"
    ledger.record(Workspace.open(folder).store, 1, Mailing(MONTH, 1, "bulletin"), "a@example.org", "sent")
    editor.write_text(
        '[[comments]]\ntext = "Clinics are told."\n[[messages]]\ntopic = "disruption"\ndismiss = true'
    )
    outcome = casecast("report", "-w", folder)
    assert "no key message is about disruption" in outcome.err
    assert "casecast resend" in outcome.out
    assert "Clinics are told." in pdf_text(written(folder).pdf)
    assert "Clinics are told." not in pdf_text(first.pdf)

    editor.write_text('[[comments]]\ntxt = "Clinics are told."')
    assert "editor.toml: comments[1].txt: no such setting" in casecast("report", "-w", folder, code=1).err
    assert written(folder) is None


def test_one_audiences_failure_stops_no_other_and_a_narrowed_one_needs_a_new_bulletin(casecast, folder):
    audiences = '[[audiences]]\nname = "Typo"\nregions = ["Hills", "Nrth"]\n[[audiences]]\nname = "../All"\n'
    make_workspace(folder, cases(), settings=NO_PANELS + audiences)
    assert "nothing named 'Nrth'" in casecast("report", "-w", folder, code=1).err
    assert written(folder, 0) is None
    assert written(folder, 1).pdf.parent == folder / "bulletins/2023-12"

    make_workspace(folder, cases(), settings=f'{NO_PANELS}{audiences}regions = ["North"]')
    assert written(folder, 1) is None


def test_an_audience_whose_sums_are_whole_keeps_its_bulletin_despite_an_unknown_name(casecast, folder):
    audience = (
        '[[audiences]]\nname = "Office"\nregions = ["North", "Norton"]\ndiseases = ["Dengue", "Ebola"]\n'
    )
    make_workspace(folder, cases(), settings=f'{NO_PANELS}[rename.regions]\nNorton = "North"\n{audience}')
    said = casecast("report", "-w", folder, code=1).err
    assert "nothing named 'Ebola'" in said
    assert "Norton" not in said
    assert written(folder).pdf.exists()


def test_the_logo_is_printed_and_a_bad_one_costs_only_itself(casecast, folder):
    make_workspace(folder, cases(), settings='[bulletin]\nlogo = "logo.jpg"')
    (folder / "logo.jpg").write_text("<svg/>")
    for command in "check", "report":
        assert "no logo: logo.jpg is missing, or is no PNG" in casecast(command, "-w", folder, code=1).err
    assert not PdfReader(written(folder).pdf).pages[0].images
    Image.new("CMYK", (3000, 500)).save(folder / "logo.jpg")
    casecast("report", "-w", folder)
    assert [one.image.size for one in PdfReader(written(folder).pdf).pages[0].images] == [(900, 150)]


def test_the_mail_has_the_workbook_and_advice_for_an_unknown_name_is_queried(casecast, folder):
    make_workspace(folder, cases(), settings='[[actions]]\ndisease = "Denge"\ntext = "Spray."')
    assert "[[actions]]: the cases have nothing named 'Denge'" in casecast("run", "-w", folder).err
    mail = email.message_from_bytes(
        written(folder).pdf.with_suffix(".eml").read_bytes(), policy=email.policy.default
    )
    files = {part.get_filename().split(".")[-1]: part for part in mail.iter_attachments()}
    assert list(files) == ["pdf", "xlsx", "csv"]
    assert files["xlsx"].get_content_type().endswith("spreadsheetml.sheet")
    assert "Dengue" in set(
        pd.read_excel(io.BytesIO(files["xlsx"].get_content()), header=2, engine="openpyxl")["Disease"]
    )


def test_a_misspelt_name_is_a_problem_in_every_run(casecast, folder):
    make_workspace(folder, cases(), settings=f'{NO_PANELS}pinned = ["Denge"]')
    for _ in range(2):
        assert "nothing named 'Denge'" in casecast("report", "-w", folder, code=1).err


def test_names_in_any_script_get_real_glyphs_and_markup_stays_text(tmp_path):
    hostile = '<img src="x"> {{7*7}} {n} $a$'
    tables = [case_table(seasonal_counts(), disease=name, region="Đắk Lắk") for name in ("肺结核", hostile)]
    draft = draft_of(make_facts(*tables), language="zh", settings={"panels": 2})
    (tmp_path / "names.pdf").write_bytes(render_pdf(draft.pages))
    text = pdf_text(tmp_path / "names.pdf").replace(" ", "")
    for name in "肺结核", "Đắk Lắk", hostile, "各病种一览", "2023年12月":
        assert name.replace(" ", "") in text
    assert "<img" not in draft.pages + draft.html


def test_a_range_is_not_broken_across_lines():
    pdf = render_pdf('<p style="width: 9em">Usual: 15,396–299,939</p>')
    assert PdfReader(io.BytesIO(pdf)).pages[0].extract_text().splitlines() == ["Usual:", "15,396–299,939"]


def test_rendering_fetches_nothing(tmp_path):
    (tmp_path / "style.css").write_text("p::after { content: 'fetched' }")
    link = f'<link rel="stylesheet" href="{(tmp_path / "style.css").as_uri()}">'
    (tmp_path / "page.pdf").write_bytes(render_pdf(f"{link}<p>page</p>"))
    assert pdf_text(tmp_path / "page.pdf") == "page"


def test_without_pango_the_error_names_the_remedy(monkeypatch):
    real_import = builtins.__import__

    def without_pango(name, *arguments):
        if name == "weasyprint":
            raise OSError("cannot load library 'libpango-1.0-0'")
        return real_import(name, *arguments)

    monkeypatch.setattr(builtins, "__import__", without_pango)
    with pytest.raises(ReportError, match="apt-get install libpango"):
        render_pdf("")


@pytest.mark.parametrize(("parts", "place"), [('"all"', ": Coast"), ('["C", "D"]', "")])
def test_computed_totals_are_neither_districts_nor_a_source(casecast, tmp_path, parts, place):
    districts = pd.concat(case_table(seasonal_counts(seed=n), region=name) for n, name in enumerate("ABCD"))
    totals = (
        f'[[totals]]\nregion = "Hills"\nsum_of = ["A", "B"]\n[[totals]]\nregion = "Coast"\nsum_of = {parts}'
    )
    casecast("run", "-w", make_workspace(tmp_path, districts, settings=NO_PANELS + totals))
    text = pdf_text(tmp_path / PDF)
    assert f"Disease bulletin{place}, December 2023" in text
    assert f"Dengue in {place[2:] or '4 regions'}" in text
    assert "Case counts: as reported since January 2019" in text


def test_a_month_that_was_never_forecast_is_assessed_for_its_bulletin(casecast, tmp_path):
    cases = case_table([20] * 46 + [900, 20])
    folder = make_workspace(tmp_path, cases, settings="[bulletin]\npanels = 0")
    casecast("ingest", "-w", folder)
    casecast("report", "-w", folder, "--month", cases["month"].iloc[-2])
    assert "could not be assessed" not in page_one(folder)
    assert "Dengue is epidemic, and rising" in page_one(folder)
