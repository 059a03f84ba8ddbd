"""Tokens, cookies, TLS and the addresses that need them."""

import ssl
import subprocess
from contextlib import closing
from http.client import HTTPSConnection

import grpc
import pytest

from groundspan.server.settings import Scoring, Settings
from groundspan_core.errors import GroundspanError
from groundspan_exporters.backends.otlp_logs import sender
from groundspan_exporters.backends.replies import Postponed, Taken
from support.serving import JSON, serving

TOKEN = "open-sesame"
BEARER = {"Authorization": f"Bearer {TOKEN}"}
FORM = {"Content-Type": "application/x-www-form-urlencoded"}
TRACES = "/opentelemetry.proto.collector.trace.v1.TraceService/Export"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    token_file = tmp_path_factory.mktemp("secret") / "token"
    token_file.write_bytes(f"\ufeff{TOKEN}\r\n".encode())
    with serving(tmp_path_factory.mktemp("store"), "--token-file", token_file) as running:
        yield running


@pytest.mark.parametrize("path", ["/", "/api/runs", "/api/counts", "/metrics"])
def test_the_token_guards_all_but_health(server, path):
    assert server.request(path).status == 401
    assert server.request(path, headers={"Authorization": "Bearer öpen"}).status == 401
    assert server.request(path, headers=BEARER | {"Host": "any.example"}).status == 200
    assert server.request("/healthz").status == 200


def test_the_token_guards_both_transports(server):
    assert server.request("/v1/traces", b"{}", JSON).status == 401
    assert server.request("/v1/traces", b"{}", JSON | BEARER).status == 200
    with grpc.insecure_channel(server.grpc) as channel:
        export = channel.unary_unary(TRACES)
        assert export(b"", metadata=[("authorization", f"bearer {TOKEN}")]) == b""
        with pytest.raises(grpc.RpcError) as refused:
            export(b"")
    assert refused.value.code() is grpc.StatusCode.UNAUTHENTICATED


@pytest.mark.parametrize(
    ("path", "body", "location"),
    [
        (f"/api/runs?token={TOKEN}&verdict=fail", None, "/api/runs?verdict=fail"),
        (f"//elsewhere.example/?token={TOKEN}", None, "/elsewhere.example/"),
        ("/", f"token={TOKEN}", "/"),
    ],
)
def test_a_browser_trades_the_token_for_a_cookie_that_only_reads(server, path, body, location):
    response = server.request(path, body, FORM if body else {})
    assert (response.status, response.getheader("Location")) == (303, location)
    cookie = response.getheader("Set-Cookie")
    assert "HttpOnly" in cookie and TOKEN not in cookie
    held = {"Cookie": cookie.partition(";")[0]}
    assert server.request("/api/runs", headers=held).status == 200
    assert server.request("/v1/traces", b"{}", JSON | held).status == 401
    assert server.request("/api/runs", headers={"Cookie": held["Cookie"] + "0"}).status == 401


def test_a_browser_without_the_token_is_asked_for_it(server):
    for response in (
        server.request("/", headers={"Accept": "text/html"}),
        server.request("/", "token=no", FORM),
    ):
        assert (response.status, response.getheader("Set-Cookie")) == (401, None)
        assert b'name="token"' in response.body


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "192.0.2.1", "traces.example"])
def test_another_address_needs_a_token_or_a_waiver(host):
    scoring = Scoring(store="store")
    with pytest.raises(GroundspanError, match="--no-auth"):
        Settings(scoring=scoring, host=host)
    with pytest.raises(GroundspanError, match="not empty"):
        Settings(scoring=scoring, host=host, token="")
    assert Settings(scoring=scoring, host=host, token=TOKEN) != Settings(
        scoring=scoring, host=host, no_auth=True
    )


def test_tls_covers_both_transports_and_named_hosts_are_let_in(tmp_path, monkeypatch):
    cert, key = tmp_path / "cert.pem", tmp_path / "key.pem"
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(
        ["openssl", *request.split(), "-out", cert, "-keyout", key], check=True, capture_output=True
    )
    options = ["--tls-cert", cert, "--tls-key", key, "--allow-host", "Traces.example"]
    with serving(tmp_path / "store", *options) as server:
        context = ssl.create_default_context(cafile=cert)
        with closing(HTTPSConnection("127.0.0.1", server.port, context=context)) as connection:
            named = {"Host": "traces.example:443", "Origin": "https://traces.example"}
            connection.request("POST", "/v1/traces", b"{}", JSON | named)
            assert connection.getresponse().status == 200
        with grpc.secure_channel(server.grpc, grpc.ssl_channel_credentials(cert.read_bytes())) as channel:
            assert channel.unary_unary(TRACES)(b"", timeout=60) == b""
        for protocol, place in (("http/protobuf", f"127.0.0.1:{server.port}"), ("grpc", server.grpc)):
            monkeypatch.setenv("OTEL_EXPORTER_OTLP_PROTOCOL", protocol)
            monkeypatch.delenv("OTEL_EXPORTER_OTLP_CERTIFICATE", raising=False)
            assert isinstance(sender(f"https://{place}")([]), Postponed)
            monkeypatch.setenv("OTEL_EXPORTER_OTLP_CERTIFICATE", str(cert))
            assert sender(f"https://{place}")([]) == Taken()
