"""Uses the installed package as a stranger would. `make wheel-test` runs it in a bare environment."""

import json
import socket
import subprocess
import sys
import tempfile
import time
from importlib.resources import files
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

COMMAND = str(Path(sys.executable).with_name("groundspan"))
AGENT = """
import groundspan

@groundspan.observe(endpoint="{endpoint}")
def answer(question):
    groundspan.tool(lambda: {{"total": 84.5}}, name="get_order")()
    return "It cost $97.20."

answer("What did it cost?")
"""


def run(folder, *command, status=0):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=600)
    assert done.returncode == status, f"{command} exited with {done.returncode}:\n{done.stderr}"
    return done.stdout


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return str(listener.getsockname()[1])


def wait_for(url, text):
    deadline = time.monotonic() + 120
    while time.monotonic() < deadline:
        try:
            with build_opener(ProxyHandler({})).open(url) as response:
                if text in response.read().decode():
                    return
        except OSError:
            pass
        time.sleep(0.2)
    raise AssertionError(f"{url} never showed {text!r}")


def main(folder):
    assert "site-packages" in str(files("groundspan")), "this must run against an installed wheel"
    assert files("groundspan").joinpath("py.typed").is_file()

    assert "skipped_precondition" in run(folder, COMMAND, "demo")
    run(folder, COMMAND, "report", ".groundspan", "-o", "page.html", status=1)
    assert "ORD-48213" in Path(folder, "page.html").read_text(encoding="utf-8")
    run(folder, COMMAND, "show", "last", "-o", "run.pdf")
    assert Path(folder, "run.pdf").read_bytes().startswith(b"%PDF")
    run(folder, COMMAND, "task", "--demo")

    port = free_port()
    address = f"http://127.0.0.1:{port}"
    serve = [COMMAND, "serve", "--store", "received", "--http-port", port, "--grpc-port", free_port()]
    with subprocess.Popen(serve, cwd=folder, stderr=subprocess.DEVNULL) as server:
        try:
            wait_for(f"{address}/healthz", "ok")
            run(folder, sys.executable, "-c", AGENT.format(endpoint=address))
            wait_for(f"{address}/api/runs", "invented_value")
            wait_for(address, "<html")
        finally:
            server.terminate()
    result = json.loads(run(folder, COMMAND, "score", "received", "--format", "jsonl", status=1))
    assert [finding["check"] for finding in result["findings"]] == ["invented_value"]
    print("The installed package works.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(scratch)
