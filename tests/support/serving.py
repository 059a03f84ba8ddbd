"""`groundspan serve` in a process of its own, and a client for it."""

import json
import os
import re
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from tempfile import NamedTemporaryFile

SERVE = [sys.executable, "-m", "groundspan", "serve", "--http-port", "0", "--grpc-port", "0"]
JSON = {"Content-Type": "application/json"}


def eventually(probe, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := probe()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return found


def one_request(requests):
    return json.dumps({"resourceSpans": [part for each in requests for part in each["resourceSpans"]]})


@dataclass
class Server:
    process: subprocess.Popen
    store: Path
    log: Path
    port: int = 0
    grpc: str = ""

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    def request(self, path, body=None, headers=None):
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=60)) as connection:
            connection.request("GET" if body is None else "POST", path, body, headers or {})
            response = connection.getresponse()
            response.body = response.read()
            return response

    def send(self, requests):
        return self.request("/v1/traces", one_request(requests), JSON).status

    def get(self, path):
        return json.loads(self.request(path).body)

    def result(self, number):
        return self.get(f"/api/runs/{number:032x}").get("result")

    def metrics(self):
        lines = self.request("/metrics").body.decode().splitlines()
        return {name: float(value) for name, value in (s.rsplit(" ", 1) for s in lines if s[0] != "#")}


@contextmanager
def serving(store, *options, env=None, **popen):
    """Leaving the block kills the server."""
    command = [*SERVE, "--store", store, "--quiet-period", "0.1", *options]
    with NamedTemporaryFile() as log:
        process = subprocess.Popen(command, stderr=log, env=os.environ | (env or {}), **popen)
        server = Server(process, Path(store), Path(log.name))

        def announced():
            assert process.poll() is None, server.log.read_text()
            return re.search(r"at \S+:(\d+) and, over gRPC, (\S+), into", server.log.read_text())

        try:
            port, server.grpc = eventually(announced).groups()
            server.port = int(port)
            yield server
        finally:
            process.kill()
            process.wait()
