"""Airflow as docker-compose.yml sets it up, with each service as a process on loopback."""

import email.policy
import json
import os
import shutil
import socket
import tempfile
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import requests

from tests.support.programs import CASECAST, ROOT, execute, free_port, program, running, wait_for

HTTP = requests.Session()
HTTP.trust_env = False  # no proxy for loopback


def environment(home, workspace):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("AIRFLOW")}
    return inherited | {
        "PATH": os.pathsep.join([str(Path(program("airflow")).parent), os.environ["PATH"]]),
        "AIRFLOW_HOME": str(home),
        "AIRFLOW__CORE__DAGS_FOLDER": str(ROOT / "dags"),
        "AIRFLOW__CORE__LOAD_EXAMPLES": "false",
        "CASECAST_COMMAND": str(CASECAST),
        "CASECAST_WORKSPACE": str(workspace),
    }


def compose_services(folder, **variables):
    """What Compose makes of the file, after the set-up that the docs give."""
    folder.mkdir(exist_ok=True)
    shutil.copy(ROOT / "docker-compose.yml", folder)
    execute(ROOT / "scripts" / "make-env.sh", "workspace", cwd=folder)
    command = program("docker-compose"), "--profile", "dask", "config", "--format", "json"
    return json.loads(execute(*command, cwd=folder, env=variables).stdout)["services"]


def listening(port):
    socket.create_connection(("127.0.0.1", port)).close()
    return True


@contextmanager
def postgres(log, password):
    user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
    with tempfile.TemporaryDirectory() as folder:
        shutil.chown(folder, user or os.geteuid())
        (Path(folder) / "password").write_text(password)
        port, as_user = free_port(), {"user": user, "cwd": folder}
        login = "--username=airflow", "--pwfile=password", "--auth=scram-sha-256"
        execute(program("initdb"), "--no-sync", "--encoding=UTF8", "--locale=C", *login, "data", **as_user)
        server = program("postgres"), "-D", "data", "-F", "-h", "127.0.0.1", "-p", port, "-k", ""
        client = "--host=127.0.0.1", f"--port={port}", "--username=airflow"
        with running(log, *server, **as_user):
            wait_for(lambda: not execute(program("pg_isready"), *client, code=None).returncode, "PostgreSQL")
            execute(program("createdb"), *client, "airflow", env=os.environ | {"PGPASSWORD": password})
            yield port


@dataclass
class Mailpit:
    port: int
    url: str

    def messages(self):
        return HTTP.get(f"{self.url}/messages").json()["messages"]

    def subjects(self, address):
        return sorted(m["Subject"] for m in self.messages() if m["To"][0]["Address"] == address)

    def latest(self, address):
        newest = next(m for m in self.messages() if m["To"][0]["Address"] == address)
        raw = HTTP.get(f"{self.url}/message/{newest['ID']}/raw").content
        return email.message_from_bytes(raw, policy=email.policy.default)

    def latest_text(self, address):
        return self.latest(address).get_body(["plain"]).get_content()


@contextmanager
def mailpit(folder):
    smtp, web = free_port(), free_port()
    addresses = f"--smtp=127.0.0.1:{smtp}", f"--listen=127.0.0.1:{web}", f"--database={folder / 'mailpit.db'}"
    offline = "--disable-version-check", "--smtp-disable-rdns"
    with running(folder / "mailpit.log", program("mailpit"), *addresses, *offline):
        wait_for(lambda: listening(smtp) and listening(web), "Mailpit")
        yield Mailpit(smtp, f"http://127.0.0.1:{web}/api/v1")


@dataclass
class Api:
    url: str
    token: str

    def __call__(self, method, path, **body):
        headers = {"Authorization": f"Bearer {self.token}"}
        response = HTTP.request(method, f"{self.url}/api/v2/{path}", json=body or None, headers=headers)
        assert response.ok, response.text
        return response.json()


@contextmanager
def airflow(folder, workspace):
    services = compose_services(folder / "compose")
    home, port = folder / "airflow", free_port()
    url = f"http://127.0.0.1:{port}"
    with ExitStack() as stack:
        # A proxy that refuses everything, which the services must therefore leave out.
        proxy = stack.enter_context(socket.socket())
        proxy.bind(("127.0.0.1", 0))
        password = services["postgres"]["environment"]["POSTGRES_PASSWORD"]
        database = stack.enter_context(postgres(folder / "postgres.log", password))

        def settings(name):
            local = {
                key: value.replace("@postgres:5432", f"@127.0.0.1:{database}")
                .replace("api-server:8080", f"api-server:{port}")
                .replace("api-server", "localhost")
                for key, value in services[name]["environment"].items()
            }
            local["http_proxy"] = f"http://127.0.0.1:{proxy.getsockname()[1]}"
            address = {"AIRFLOW__API__HOST": "127.0.0.1", "AIRFLOW__API__PORT": str(port)}
            return environment(home, workspace) | local | address

        execute(*services["migrate"]["command"], env=settings("migrate"))
        for name in "api-server", "scheduler", "dag-processor":
            stack.enter_context(
                running(folder / f"{name}.log", *services[name]["command"], env=settings(name))
            )
        wait_for(lambda: HTTP.get(f"{url}/api/v2/monitor/health").ok, "the API server")
        assert HTTP.get(f"{url}/api/v2/dags").status_code == 401
        passwords = json.loads((home / "simple_auth_manager_passwords.json.generated").read_text())
        login = HTTP.post(f"{url}/auth/token", json={"username": "admin", "password": passwords["admin"]})
        yield Api(url, login.json()["access_token"])
        for name in "scheduler", "dag-processor":
            execute(*services[name]["healthcheck"]["test"][1:], env=settings(name))
