import stat

from tests.support.history import contents
from tests.support.mail import TEAM
from tests.support.programs import execute


def test_a_restored_workspace_has_everything_and_mails_nothing_again(casecast, ready, inbox, tmp_path):
    casecast("run", "-w", ready)
    casecast("backup", "-w", ready)
    casecast("backup", tmp_path / "safe", "-w", ready)
    (archive,) = (tmp_path / "safe").iterdir()
    assert stat.S_IMODE(archive.stat().st_mode) == 0o600

    restored = tmp_path / "restored"
    restored.mkdir()
    execute("tar", "-xzf", archive, "-C", restored)
    for command in "publish", "send", "status":
        casecast(command, "-w", restored)

    assert contents(restored) == contents(ready)
    assert inbox.recipients == list(TEAM)
    assert stat.S_IMODE((restored / "store").stat().st_mode) == 0o700
    assert not (restored / "store" / "backups").exists()


def test_backups_do_not_go_where_the_next_would_swallow_them(casecast, issued):
    casecast("backup", issued / "bulletins" / "old", "-w", issued, code=2)
