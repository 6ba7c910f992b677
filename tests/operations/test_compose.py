import re
import shutil

import pytest

from tests.support.airflow import compose_services
from tests.support.programs import ROOT, execute, program

pytestmark = pytest.mark.slow

DOCKERFILE = (ROOT / "Dockerfile").read_text()


def test_services_are_watched_not_root_and_reachable_from_this_machine_only(tmp_path):
    services = compose_services(tmp_path)
    owner = services["migrate"]["build"]["args"]["WORKSPACE_UID"]

    assert re.findall(r"^USER (\w+)", DOCKERFILE, re.M) == ["casecast"]
    assert {port["host_ip"] for service in services.values() for port in service.get("ports", [])} == {
        "127.0.0.1"
    }
    for name, service in services.items():
        assert "healthcheck" in service or name == "migrate"
        user = owner if service["image"] == "casecast" else service["user"]
        assert user not in ("0", "root")


def test_one_image_is_built_with_the_extras_and_never_pulled(tmp_path):
    services = compose_services(tmp_path, EXTRAS="chronos")

    (built,) = (service for service in services.values() if "build" in service)
    assert built["build"]["args"]["EXTRAS"] == "chronos"
    assert set(built["build"]["args"]) == set(re.findall(r"^ARG (\w+)", DOCKERFILE, re.M))
    ours = [service for name, service in services.items() if name not in ("postgres", "mailpit")]
    assert {(service["image"], service["pull_policy"]) for service in ours} == {(built["image"], "never")}


def test_the_operator_s_exceptions_from_the_proxy_are_kept(tmp_path):
    variables = compose_services(tmp_path, no_proxy="dhis.example.org")["scheduler"]["environment"]
    assert variables["NO_PROXY"] == variables["no_proxy"] == "api-server,127.0.0.1,dhis.example.org"


def test_no_secret_has_a_default(tmp_path):
    first, second = (compose_services(tmp_path / name)["api-server"]["environment"] for name in "ab")
    secrets = [name for name in first if re.search("SECRET|KEY|CONN", name)]
    assert len(secrets) == 4
    assert all(first[name] != second[name] for name in secrets)
    execute(ROOT / "scripts" / "make-env.sh", "workspace", cwd=tmp_path / "a", code=1)

    shutil.copy(ROOT / "docker-compose.yml", tmp_path)
    assert "make-env.sh" in execute(program("docker-compose"), "config", cwd=tmp_path, code=1).stderr
