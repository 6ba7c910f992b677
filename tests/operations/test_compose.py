import re
import shutil

import pytest

from tests.support.airflow import compose_services
from tests.support.programs import ROOT, execute, program

pytestmark = pytest.mark.slow


def test_services_are_watched_not_root_and_reachable_from_this_machine_only(tmp_path):
    services = compose_services(tmp_path)

    assert re.findall(r"^USER (\w+)", (ROOT / "Dockerfile").read_text(), re.M) == ["casecast"]
    assert {port["host_ip"] for service in services.values() for port in service.get("ports", [])} == {
        "127.0.0.1"
    }
    for name, service in services.items():
        assert "healthcheck" in service or name == "migrate"
        user = service["build"]["args"]["WORKSPACE_UID"] if "build" in service else service["user"]
        assert user not in ("0", "root")


def test_no_secret_has_a_default(tmp_path):
    first, second = (compose_services(tmp_path / name)["api-server"]["environment"] for name in "ab")
    secrets = [name for name in first if re.search("SECRET|KEY|CONN", name)]
    assert len(secrets) == 4
    assert all(first[name] != second[name] for name in secrets)
    execute(ROOT / "scripts" / "make-env.sh", "workspace", "other", cwd=tmp_path / "a", code=1)

    shutil.copy(ROOT / "docker-compose.yml", tmp_path)
    assert "make-env.sh" in execute(program("docker-compose"), "config", cwd=tmp_path, code=1).stderr
