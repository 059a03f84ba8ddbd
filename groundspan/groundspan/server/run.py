"""A server's life: claim the store, listen, and drain when told to stop."""

import signal
import socket
import sqlite3
import ssl
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from types import FrameType

import uvicorn
from filelock import FileLock, Timeout

from groundspan.pipeline.index import INDEX_FOLDER, prepare_index
from groundspan.server import otlp_grpc
from groundspan.server.alerts import Alerts
from groundspan.server.app import build_app
from groundspan.server.intake import Intake
from groundspan.server.messages import log, show_messages
from groundspan.server.settings import Settings, address
from groundspan.server.supervisor import Supervisor
from groundspan_core.errors import GroundspanError, StoreError
from groundspan_core.store import Store
from groundspan_exporters.webhook import check_url

_GRACE_SECONDS = 4
_KEEP_ALIVE_SECONDS = 120  # Longer than senders keep an idle connection, so that it never closes under them.


def serve(settings: Settings) -> None:
    """Run until SIGTERM or SIGINT. A mistake in the set-up raises GroundspanError at once."""
    show_messages()
    _check(settings)
    store = Store(settings.scoring.store, create=True)
    with _claimed(store), _listen(settings) as listener:
        intake = Intake(store, settings.max_request_bytes, settings.masks_records)
        supervisor = Supervisor(settings, store, intake)
        grpc_server, grpc_port = otlp_grpc.listen(settings, intake)
        http_server = uvicorn.Server(
            uvicorn.Config(
                build_app(settings, store, intake, supervisor),
                lifespan="off",
                ws="none",
                log_config=None,
                access_log=False,
                server_header=False,
                proxy_headers=False,
                timeout_keep_alive=_KEEP_ALIVE_SECONDS,
                timeout_graceful_shutdown=_GRACE_SECONDS,
                ssl_certfile=settings.tls_cert,
                ssl_keyfile=settings.tls_key,
            )
        )

        def stop(_number: int, _frame: FrameType | None) -> None:
            http_server.should_exit = True

        # Uvicorn has its own handlers while it runs, and then passes the signal on to these.
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, stop)
        scheme = "https" if settings.tls_cert else "http"
        alerting = _alerting(settings, store, scheme, listener.getsockname()[1])
        try:
            supervisor.start()
        except sqlite3.Error as error:
            raise StoreError(f"can't write the index of {store.path}: {error}") from error
        try:
            grpc_server.start()
            places = address(settings.host, listener.getsockname()[1]), address(settings.host, grpc_port)
            log.info("receiving at %s://%s and, over gRPC, %s, into %s", scheme, *places, store.path)
            with alerting:
                http_server.run([listener])
        finally:
            signal.signal(signal.SIGINT, signal.default_int_handler)
            log.info("stopping, once the complete runs are scored")
            grpc_server.stop(_GRACE_SECONDS).wait()
            supervisor.stop()


def _alerting(settings: Settings, store: Store, scheme: str, port: int) -> AbstractContextManager[None]:
    if settings.webhook is None:
        return nullcontext()
    host = socket.gethostname() if settings.host in ("", "0.0.0.0", "::") else settings.host
    return Alerts(
        store, settings.webhook, settings.public_url or f"{scheme}://{address(host, port)}"
    ).watching()


def _check(settings: Settings) -> None:
    for option, url in (("--webhook", settings.webhook), ("--public-url", settings.public_url)):
        if url is not None:
            check_url(url, option)
    if settings.scoring.checks:
        from groundspan_core.contract.code import with_check_files

        with_check_files(None, settings.scoring.checks)
    if settings.scoring.contract is not None:
        from groundspan_core.contract import load_contract

        load_contract(settings.scoring.contract)
    if settings.scoring.support != "rules":
        from groundspan.pipeline.support import load_support

        load_support(settings.scoring.support, **settings.scoring.support_options)
    if settings.scoring.support == "model" and settings.scoring.workers > 1:
        log.warning("--support model scores in one process, whatever --workers says")
    if settings.scoring.forward is not None:
        from groundspan_exporters.forwarding import check_endpoint

        check_endpoint(settings.scoring.forward)
    if settings.tls_cert:
        try:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(settings.tls_cert, settings.tls_key, password="")
        except OSError as error:
            raise GroundspanError(
                f"{settings.tls_cert} and {settings.tls_key} must be a certificate and its unencrypted key, "
                f"in PEM form: {error.strerror}"
            ) from None


@contextmanager
def _claimed(store: Store) -> Iterator[None]:
    """The system frees the lock when its process dies, however that happens."""
    lock = FileLock(store.path / INDEX_FOLDER / "server.lock")
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise StoreError(
            f"another `groundspan serve` is using {store.path}; a store takes one at a time"
        ) from None
    try:
        prepare_index(store.path)
        yield
    finally:
        lock.release()


def _listen(settings: Settings) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        listener = socket.create_server((settings.host, settings.http_port), family=family)
    except OSError as error:
        place = address(settings.host, settings.http_port)
        raise GroundspanError(
            f"can't listen for HTTP on {place}: {error.strerror}. Choose another with --host or --http-port."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or a reply's body waits 40 ms
    return listener
