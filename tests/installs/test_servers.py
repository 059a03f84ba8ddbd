"""Real servers, each stopped by SIGTERM straight after its last reply."""

import os
import socket
import subprocess
from contextlib import contextmanager
from http.client import HTTPConnection
from pathlib import Path

import pytest

import groundspan
from support.hosts import Host, succeeded
from support.serving import eventually

pytestmark = pytest.mark.soak

ORDERS = [f"ORD-{number}" for number in range(20001, 20013)]


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    host = Host(tmp_path_factory.mktemp("servers"))
    host.install("celery", "fastapi", "gunicorn", "uvicorn", "uvicorn-worker")
    host.install_groundspan()
    return host.python


@pytest.fixture(autouse=True)
def beside_the_app(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parent))


@contextmanager
def running(*command, **options):
    with subprocess.Popen(command, **options) as process:
        try:
            yield
            process.terminate()
            process.wait(120)
        finally:
            process.kill()


def served(store):
    return [result.verdict for result in groundspan.score(store) if result.labels == {"case": "served"}]


@pytest.mark.parametrize(
    "command",
    [
        "gunicorn app:wsgi --workers 2 --preload",
        "gunicorn app:wsgi --threads 4 --max-requests 5",
        "gunicorn app:asgi --workers 2 --preload --worker-class uvicorn_worker.UvicornWorker",
        "uvicorn app:asgi",
        "uvicorn app:asgi --workers 2",
    ],
)
def test_a_web_server_keeps_every_run(python, command, observed_store):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        number = listener.fileno()
        where = f"--bind fd://{number}" if command.startswith("gunicorn") else f"--fd {number}"
        environment = os.environ | {"WARM_UP": "1" if "--preload" in command else ""}
        with running(python, "-m", *command.split(), *where.split(), pass_fds=[number], env=environment):
            for order in ORDERS:
                connection = HTTPConnection(*listener.getsockname(), timeout=120)
                connection.request("GET", f"/{order}")
                assert connection.getresponse().read() == b"That order cost $84.50."
                connection.close()
    assert served(observed_store) == ["pass"] * len(ORDERS)


@pytest.mark.parametrize("options", ["--max-tasks-per-child 5", "--pool threads"])
def test_celery_keeps_every_run(python, options, observed_store, tmp_path):
    for name in ("queue", "done"):
        (tmp_path / name).mkdir()
    succeeded(python, "-c", f"import app\nfor order in {ORDERS}: app.job.delay(order)")
    with running(
        python, "-m", "celery", "--app", "app:celery", "worker", "--concurrency", "2", *options.split()
    ):
        eventually(lambda: len(list((tmp_path / "done").iterdir())) == len(ORDERS))
    assert served(observed_store) == ["pass"] * len(ORDERS)
