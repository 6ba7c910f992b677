import pytest
import trustme

from tests.support import history
from tests.support.mail import mail_settings
from tests.support.workspaces import make_workspace


@pytest.fixture
def ready(issued, inbox):
    """The same, with three recipients and a mail server."""
    return make_workspace(issued, settings=mail_settings(inbox.port))


@pytest.fixture
def authority(tmp_path, monkeypatch):
    """A certificate authority that the mail client trusts."""
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "authority.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))
    return authority


@pytest.fixture(autouse=True)
def no_login(monkeypatch):
    monkeypatch.delenv("CASECAST_SMTP_USER", raising=False)
    monkeypatch.delenv("CASECAST_SMTP_PASSWORD", raising=False)


@pytest.fixture(scope="session")
def with_history(tmp_path_factory):
    """To be read, not changed."""
    return history.build(tmp_path_factory.mktemp("history"))
