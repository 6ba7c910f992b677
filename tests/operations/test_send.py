import email
import email.policy

from tests.support.mail import TEAM, attachment, mail_settings
from tests.support.programs import free_port
from tests.support.workspaces import QUICK_FORECAST, case_table, make_workspace, query, seasonal_counts


def ledger(casecast, folder):
    casecast("publish", "-w", folder)
    return sorted(query(folder, "select version, status from deliveries"))


def revised():
    counts = seasonal_counts()
    counts[-1] += 40
    return case_table(counts)


def test_each_recipient_gets_a_message_of_their_own_once(casecast, ready, inbox):
    casecast("send", "-w", ready)
    again = casecast("send", "-w", ready)

    assert inbox.recipients == list(TEAM)
    assert "3 recipient(s) had it already" in again.out
    (pdf,) = ready.glob("bulletins/2023-12/*.pdf")
    for recipient, message in inbox.received:
        assert message["To"] == recipient
        assert message["From"] == "Surveillance <bulletins@example.org>"
        assert "December 2023" in message["Subject"]
        assert attachment(message, "application/pdf") == pdf.read_bytes()
        assert b"Dengue" in attachment(message, "text/csv")
        assert all("Dengue" in message.get_body([kind]).get_content() for kind in ("plain", "html"))
    assert ledger(casecast, ready) == [(1, "sent")] * 3


def test_a_retry_after_half_the_mails_sends_only_the_rest(casecast, ready, inbox):
    inbox.capacity = 1
    assert "code 451" in casecast("send", "-w", ready, code=1).err
    inbox.capacity = None
    casecast("send", "-w", ready)

    assert inbox.recipients == list(TEAM)


def test_a_refused_recipient_stops_nobody_and_only_status_names_them(casecast, ready, inbox):
    inbox.refused = {TEAM[0]}
    outcome = casecast("send", "-w", ready, code=1)

    assert inbox.recipients == list(TEAM[1:])
    assert "@" not in outcome.text
    assert ledger(casecast, ready) == [(1, "failed"), (1, "sent"), (1, "sent")]
    assert f"The mail to {TEAM[0]} failed" in casecast("status", "-w", ready, code=1).err


def test_with_the_server_down_the_run_still_publishes_and_mails_later(casecast, issued, inbox):
    make_workspace(issued, settings=mail_settings(free_port()))
    assert "could not be reached" in casecast("run", "-w", issued, code=1).err
    assert query(issued, "select status from deliveries") == [("failed",)] * 3

    make_workspace(issued, settings=mail_settings(inbox.port))
    casecast("send", "-w", issued)
    assert inbox.recipients == list(TEAM)
    casecast("status", "-w", issued)


def test_a_mail_of_unknown_fate_is_sent_again_only_on_request(casecast, ready, inbox):
    inbox.hangs_up_on = {TEAM[1]}
    casecast("send", "-w", ready, code=1)
    inbox.hangs_up_on = set()
    assert "unknown whether 1 mail(s) left" in casecast("send", "-w", ready).err
    assert inbox.recipients == list(TEAM)
    assert f"casecast resend {TEAM[1]}" in casecast("status", "-w", ready, code=1).err

    casecast("resend", "stranger@example.org", "-w", ready, code=2)
    casecast("resend", TEAM[1], "-w", ready)
    assert inbox.recipients == [*TEAM, TEAM[1]]
    casecast("status", "-w", ready)


def test_an_address_is_one_recipient_in_any_letter_case(casecast, issued, inbox):
    for to in [TEAM[0], TEAM[0].title()], [TEAM[0].upper()]:
        casecast("send", "-w", make_workspace(issued, settings=mail_settings(inbox.port, to=to)))
    assert len(inbox.received) == 1


def test_a_correction_reaches_earlier_readers_only_on_request(casecast, issued, inbox):
    casecast("send", "-w", make_workspace(issued, settings=mail_settings(inbox.port, to=TEAM[:1])))
    make_workspace(issued, revised(), settings=mail_settings(inbox.port, to=TEAM[:2]))

    assert "--mail-correction" in casecast("run", "-w", issued, "--correct").out
    assert inbox.recipients == [TEAM[0], TEAM[1]]
    for _ in range(2):
        casecast("send", "-w", issued, "--mail-correction")
    assert inbox.recipients == [TEAM[0], TEAM[1], TEAM[0]]
    assert ledger(casecast, issued) == [(1, "sent"), (2, "sent"), (2, "sent")]


def test_an_old_bulletin_never_goes_out_as_new(casecast, ready, inbox):
    settings = mail_settings(inbox.port)
    make_workspace(ready, case_table([*seasonal_counts(), 90], last="2024-01"), settings=settings)
    casecast("ingest", "-w", ready)
    assert "not the newest" in casecast("send", "-w", ready, "--month", "2023-12").out
    assert "has not been issued" in casecast("send", "-w", ready).out
    assert not inbox.received

    casecast("run", "-w", ready)
    make_workspace(ready, forecast=f'dropped_rows = "withdraw"\n{QUICK_FORECAST}', settings=settings)
    casecast("ingest", "-w", ready)
    assert "the bulletin for 2024-01 has gone out" in casecast("send", "-w", ready).out
    assert ["January 2024" in message["Subject"] for _, message in inbox.received] == [True] * 3


def test_without_a_server_the_mail_is_a_file_and_counts_as_not_sent(casecast, issued):
    make_workspace(issued, settings=f'[[audiences]]\nname = "Province"\nto = {list(TEAM)}')
    outcome = casecast("send", "-w", issued)

    (path,) = issued.glob("bulletins/2023-12/*.eml")
    message = email.message_from_bytes(path.read_bytes(), policy=email.policy.default)
    assert f"not sent but written to {path}" in outcome.out
    assert message["To"] == ", ".join(TEAM)
    assert attachment(message, "application/pdf") == path.with_suffix(".pdf").read_bytes()
    assert ledger(casecast, issued) == []


def test_a_missing_bulletin_is_an_error(casecast, ready, inbox):
    next(ready.glob("bulletins/2023-12/*.pdf")).unlink()
    assert "casecast report" in casecast("send", "-w", ready, code=1).err
    assert not inbox.received


def test_a_bulletin_waits_for_approval_of_its_content(casecast, ready, inbox):
    casecast("approve", "-w", ready, code=2)
    approval = "needs_approval = true"
    make_workspace(ready, settings=mail_settings(inbox.port, to=TEAM[:1], audience=approval))
    assert "casecast approve" in casecast("send", "-w", ready).out
    assert ledger(casecast, ready) == [(1, "held")]
    assert not inbox.received

    casecast("approve", "-w", ready)
    assert inbox.recipients == [TEAM[0]]
    assert query(ready, "select status from deliveries") == [("sent",)]

    renamed = '[bulletin]\nplace = "Elsewhere"\n' + mail_settings(inbox.port, audience=approval)
    assert "held" in casecast("run", "-w", make_workspace(ready, settings=renamed)).out
    assert inbox.recipients == [TEAM[0]]
