"""Which PyTorch the install takes. Every index is a local one, with empty wheels."""

import os
import shutil
import socket
import sys
import threading
import zipfile
from contextlib import ExitStack
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.support.programs import ROOT, execute

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform != "linux", reason="CUDA comes on Linux")]

CPU_INDEX = "https://download.pytorch.org/whl/cpu"
WARNING = "brings CUDA"


def write_wheel(index, name, version, *needs):
    (index / name).mkdir(parents=True, exist_ok=True)
    metadata = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}"]
    metadata += [f"Requires-Dist: {need}" for need in needs]
    files = {"METADATA": "\n".join(metadata), "WHEEL": "Wheel-Version: 1.0\nTag: py3-none-any", "RECORD": ""}
    with zipfile.ZipFile(index / name / f"{name}-{version}-py3-none-any.whl", "w") as wheel:
        for file, text in files.items():
            wheel.writestr(f"{name}-{version}.dist-info/{file}", text)


@pytest.fixture
def index(tmp_path):
    """Serves these builds of torch, and a package that needs it."""
    with ExitStack() as stack:

        def serve(name, *builds):
            write_wheel(tmp_path / name, "service", "1", "torch")
            write_wheel(tmp_path / name, "cuda", "1")
            for build in builds:
                write_wheel(tmp_path / name, "torch", build, *([] if "+cpu" in build else ["cuda"]))
            handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / name)
            server = stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), handler))
            threading.Thread(target=server.serve_forever, args=[0.01]).start()
            stack.callback(server.shutdown)
            return f"http://127.0.0.1:{server.server_port}"

        yield serve


@pytest.fixture
def unreachable():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{closed.getsockname()[1]}"


@pytest.fixture
def install(tmp_path):
    """Runs a copy of the scripts in which `upstream` stands for PyTorch's index."""
    scripts, venv = shutil.copytree(ROOT / "scripts", tmp_path / "scripts"), tmp_path / "venv"
    (tmp_path / "constraints.txt").write_text("torch==2.1.0\n")
    original = (scripts / "install-torch.sh").read_text()
    assert original.count("://") == original.count(CPU_INDEX) == 1
    # Borrowing this environment's pip saves installing one for each test.
    execute(sys.executable, "-m", "venv", "--without-pip", venv)
    (venv / "bin/pip").write_text(f'#!/bin/sh\nexec "{sys.executable}" -m pip --python "{venv}" "$@"\n')
    (venv / "bin/pip").chmod(0o755)

    def run(mirror, upstream, code=0, **variables):
        (scripts / "install-torch.sh").write_text(original.replace(CPU_INDEX, upstream))
        pip = {"CONFIG_FILE": os.devnull, "INDEX_URL": mirror, "NO_CACHE_DIR": "1", "RETRIES": "0"}
        pip["DISABLE_PIP_VERSION_CHECK"] = "1"
        env = {"PATH": os.environ["PATH"], **{f"PIP_{name}": pip[name] for name in pip}, **variables}
        done = execute(scripts / "install-service.sh", venv, "service", env=env, code=code)
        return {path.stem for path in venv.glob("lib/*/site-packages/*.dist-info")}, done.stderr

    return run


def test_the_cpu_build_comes_from_pytorch_s_index_with_nothing_set(install, index, unreachable):
    mirror = index("mirror", "2.1.0", "2.2.0")
    for upstream in index("upstream", "2.1.0+cpu", "2.2.0+cpu"), unreachable:  # the second time needs none
        packages, said = install(mirror, upstream)
        assert packages == {"service-1", "torch-2.1.0+cpu"}
        assert WARNING not in said


def test_pip_s_own_sources_come_first(install, index, capsys):
    packages, _ = install(index("mirror", "2.1.0", "2.1.0+cpu"), index("upstream", "2.1.0+cpu") + "/upstream")
    assert packages == {"service-1", "torch-2.1.0+cpu"}
    requests = capsys.readouterr().err
    assert "GET /torch" in requests
    assert "upstream" not in requests


def test_with_a_mirror_alone_it_installs_and_says_that_cuda_comes(install, index, unreachable):
    packages, said = install(index("mirror", "2.1.0"), unreachable)
    assert packages == {"service-1", "torch-2.1.0", "cuda-1"}
    assert WARNING in said


def test_an_index_whose_files_cannot_be_reached_is_passed_over(install, index, unreachable, tmp_path):
    upstream = index("upstream")
    (tmp_path / "upstream/torch").mkdir()
    wheel = "torch-2.1.0+cpu-py3-none-any.whl"
    (tmp_path / "upstream/torch/index.html").write_text(f'<a href="{unreachable}/{wheel}">{wheel}</a>')
    packages, said = install(index("mirror", "2.1.0"), upstream)
    assert "torch-2.1.0" in packages
    assert WARNING in said


def test_pytorch_s_index_can_be_ruled_out(install, index):
    packages, said = install(index("mirror", "2.1.0"), index("upstream", "2.1.0+cpu"), TORCH_INDEX="none")
    assert "torch-2.1.0" in packages
    assert WARNING in said


def test_a_named_index_is_used_or_the_install_stops(install, index, unreachable):
    mirror = index("mirror", "2.1.0")
    assert install(mirror, unreachable, code=1, TORCH_INDEX=unreachable)[0] == set()
    packages, _ = install(mirror, unreachable, TORCH_INDEX=index("named", "2.1.0+cpu"))
    assert packages == {"service-1", "torch-2.1.0+cpu"}
