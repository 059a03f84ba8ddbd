"""Alerts as a message that Slack's incoming webhooks take."""

from collections.abc import Sequence
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from groundspan_core.errors import GroundspanError
from groundspan_core.secrets import mask
from groundspan_core.text import clipped
from groundspan_exporters.text import inert

_MOST_SHOWN = 10
_LONGEST_TEXT = 300
_TIMEOUT_SECONDS = 10
# A zero-width space keeps a mention, or a name that looks like a host, from becoming one.
_ESCAPES = str.maketrans(
    {"&": "&amp;", "<": "&lt;", ">": "&gt;", "@": "@\u200b", ".": ".\u200b", ":": ":\u200b"}
)


class Alert(NamedTuple):
    headline: str
    detail: str
    link: str
    """Our own, with all that comes from a trace percent-encoded."""


def check_url(url: str, option: str) -> None:
    """The message leaves the URL out, since a webhook's is a secret."""
    try:
        parts = urlsplit(url)
        is_valid = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        is_valid = False
    if not is_valid:
        raise GroundspanError(f"{option} must be an http:// or https:// URL")


def message_of(alerts: Sequence[Alert]) -> dict[str, Any]:
    """Trace text stands in plain-text blocks. Only the headlines are also in `text`, which a phone shows."""
    blocks: list[dict[str, Any]] = []
    lines = []
    for headline, detail, link in alerts[:_MOST_SHOWN]:
        plain = {"type": "plain_text", "text": f"{_shown(headline)}\n{_shown(detail)}", "emoji": False}
        button = {"type": "mrkdwn", "text": f"<{link.replace('&', '&amp;')}|See the runs>", "verbatim": True}
        blocks += [{"type": "section", "text": plain}, {"type": "context", "elements": [button]}]
        lines.append(f"{_shown(headline).translate(_ESCAPES)} {link.replace('&', '&amp;')}")
    if len(alerts) > _MOST_SHOWN:
        lines.append(f"and {len(alerts) - _MOST_SHOWN:,} more")
        blocks.append({"type": "section", "text": {"type": "plain_text", "text": lines[-1]}})
    return {"text": "\n".join(lines), "blocks": blocks, "mrkdwn": False, "unfurl_links": False}


def post(url: str, alerts: Sequence[Alert]) -> None:
    """Raises GroundspanError unless the webhook took them."""
    import requests

    try:
        reply = requests.post(url, json=message_of(alerts), timeout=_TIMEOUT_SECONDS, allow_redirects=False)
    except requests.RequestException as error:
        raise GroundspanError(f"the webhook can't be reached: {type(error).__name__}") from None
    if not 200 <= reply.status_code < 300:
        raise GroundspanError(f"the webhook answered {reply.status_code}")


def _shown(text: str) -> str:
    return inert(clipped(mask(text), _LONGEST_TEXT))
