"""How a server is set up."""

from pathlib import Path
from typing import Any

from msgspec import Struct, field

from groundspan_core.addresses import is_loopback
from groundspan_core.errors import GroundspanError
from groundspan_core.result import Tier


class Scoring(Struct, frozen=True, kw_only=True):
    """All that the scoring process is told. Times are in seconds."""

    store: str
    contract: str | None = None
    support: Tier = "rules"
    support_options: dict[str, Any] = field(default_factory=dict)
    """The arguments of `model_tier` or `judge_tier`."""
    checks: tuple[str, ...] = ()
    workers: int = 1
    forward: str | None = None
    quiet: float = 2
    timeout: float = 300
    max_age: float | None = None
    max_bytes: int | None = None


class Settings(Struct, frozen=True, kw_only=True):
    scoring: Scoring
    host: str = "127.0.0.1"
    http_port: int = 4318
    grpc_port: int = 4317
    token: str | None = None
    no_auth: bool = False
    allowed_hosts: tuple[str, ...] = ()
    tls_cert: Path | None = None
    tls_key: Path | None = None
    max_request_bytes: int = 64 << 20
    max_backlog: int = 200_000
    masks_records: bool = False
    webhook: str | None = None
    public_url: str | None = None

    def __post_init__(self) -> None:
        if self.token is not None and not (self.token and all("!" <= each <= "~" for each in self.token)):
            raise GroundspanError("the token must be printable ASCII without spaces, and not empty")
        if not (self.token or self.no_auth or is_loopback(self.host)):
            raise GroundspanError(
                f"anyone who can reach {self.host or 'this machine'} could read and write traces. "
                "Set GROUNDSPAN_TOKEN or --token-file, or accept that with --no-auth."
            )
        if (self.tls_cert is None) != (self.tls_key is None):
            raise GroundspanError("TLS needs both --tls-cert and --tls-key")


def address(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
