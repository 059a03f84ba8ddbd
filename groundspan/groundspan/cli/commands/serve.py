"""`groundspan serve`."""

import os
from pathlib import Path
from typing import Annotated

import typer

from groundspan.cli.exits import PASSED
from groundspan.cli.options import CheckOption, ForwardOption, MaskStoreOption
from groundspan.cli.support_options import SupportOptions, with_support_options
from groundspan_core.errors import GroundspanError
from groundspan_core.text import saved_text

_MIB = 2**20
_DAY = 86_400


@with_support_options
def serve(
    store: Annotated[Path, typer.Option(metavar="DIR", help="Where spans and results are kept.")],
    contract: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The contract to score by. It is reloaded when edited."),
    ] = None,
    workers: Annotated[
        int,
        typer.Option(min=1, max=64, metavar="N", help="How many processes score. Up to one a core helps."),
    ] = 1,
    forward: ForwardOption = None,
    check: CheckOption = None,
    webhook: Annotated[
        str | None,
        typer.Option(
            metavar="URL",
            envvar="GROUNDSPAN_WEBHOOK",
            help="Post new problems and rising failure rates here, as Slack takes them.",
        ),
    ] = None,
    public_url: Annotated[
        str | None,
        typer.Option(metavar="URL", help="Where people reach this server, for the webhook's links."),
    ] = None,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="Any but loopback needs a token.")
    ] = "127.0.0.1",
    http_port: Annotated[
        int, typer.Option(min=0, max=65_535, metavar="N", help="0 picks a free one.")
    ] = 4318,
    grpc_port: Annotated[
        int, typer.Option(min=0, max=65_535, metavar="N", help="0 picks a free one.")
    ] = 4317,
    token_file: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Holds the bearer token. Or set GROUNDSPAN_TOKEN.")
    ] = None,
    no_auth: Annotated[bool, typer.Option("--no-auth", help="Allow any address without a token.")] = False,
    allow_host: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A Host or Origin to accept without a token.")
    ] = None,
    tls_cert: Annotated[Path | None, typer.Option(metavar="FILE", help="A PEM certificate chain.")] = None,
    tls_key: Annotated[Path | None, typer.Option(metavar="FILE", help="Its private key.")] = None,
    quiet_period: Annotated[
        float,
        typer.Option(min=0, metavar="SECONDS", help="Score a complete run this long after its last span."),
    ] = 2,
    run_timeout: Annotated[
        float, typer.Option(min=0, metavar="SECONDS", help="Score a run that has not ended this often.")
    ] = 300,
    mask_store: MaskStoreOption = False,
    keep_days: Annotated[
        float | None, typer.Option(min=0, max=36_500, metavar="DAYS", help="Delete older traces.")
    ] = None,
    keep_mib: Annotated[
        int | None, typer.Option(min=1, metavar="MIB", help="Delete the oldest traces past this size.")
    ] = None,
    max_request_mib: Annotated[
        int, typer.Option(min=1, max=512, metavar="MIB", help="The largest request, once decompressed.")
    ] = 64,
    max_backlog: Annotated[
        int, typer.Option(min=0, metavar="TRACES", help="Have senders retry while more are overdue.")
    ] = 200_000,
    *,
    support: SupportOptions,
) -> int:
    """Receive OTLP over HTTP and gRPC, and store, score and count each run."""
    from groundspan.server.settings import Scoring, Settings

    if keep_days == 0:
        raise typer.BadParameter(
            "0 would delete every trace; leave it out to keep all", param_hint="--keep-days"
        )
    scoring = Scoring(
        store=os.path.expanduser(store),  # noqa: PTH111 - unlike Path's, it never raises
        contract=None if contract is None else str(contract),
        support=support.support.value,
        support_options=support.for_tier,
        checks=tuple(map(str, check or ())),
        workers=workers,
        forward=forward,
        quiet=quiet_period,
        timeout=max(run_timeout, quiet_period),
        max_age=None if keep_days is None else keep_days * _DAY,
        max_bytes=None if keep_mib is None else keep_mib * _MIB,
    )
    settings = Settings(
        scoring=scoring,
        host=host.strip("[]"),
        http_port=http_port,
        grpc_port=grpc_port,
        token=_token(token_file),
        no_auth=no_auth,
        allowed_hosts=tuple(allow_host or ()),
        tls_cert=tls_cert,
        tls_key=tls_key,
        max_request_bytes=max_request_mib * _MIB,
        max_backlog=max_backlog,
        masks_records=mask_store,
        webhook=webhook or None,
        public_url=public_url,
    )

    from groundspan.server import run

    run.serve(settings)
    return PASSED


def _token(file: Path | None) -> str | None:
    """It is no option of its own, since other users can read a command line."""
    if file is None:
        return os.environ.get("GROUNDSPAN_TOKEN", "").strip() or None
    try:
        return saved_text(file.read_bytes(), "replace").strip()
    except OSError as error:
        raise GroundspanError(f"can't read the token in {file}: {error.strerror}") from None
