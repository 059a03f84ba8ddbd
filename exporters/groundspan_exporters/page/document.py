"""Joins the frame, the styles, the scripts and the data into one HTML document."""

import re
from base64 import b64encode
from collections.abc import Iterable, Mapping
from functools import cache
from graphlib import TopologicalSorter
from hashlib import sha256
from html import escape
from importlib.resources import files
from string import Template
from typing import Any

from groundspan_core.jsontext import portable_json
from groundspan_exporters.titles import CHECKS

_STYLES = (
    "theme",
    "frame",
    "parts",
    "overview",
    "problems",
    "list",
    "run",
    "conversation",
    "inspector",
    "marking",
    "content",
    "timeline",
    "sides",
)
_IMPORT = re.compile(r'^import \{[^}]*\} from "\./([\w-]+)\.js";\n', re.MULTILINE)
_EXPORT = re.compile(r"^export ", re.MULTILINE)


def live_page() -> bytes:
    """The page that reads the API of the server that sent it."""
    return document({"mode": "live"}, (), "The runs are also at api/runs, as JSON.")


def document(data: Mapping[str, Any], runs: Iterable[bytes], synopsis: str) -> bytes:
    """`runs` are JSON, which the page parses one at a time. `synopsis` shows where scripts can't run."""
    blocks = [
        _block(
            "id=data", embedded({**data, "checks": {name: about._asdict() for name, about in CHECKS.items()}})
        ),
        *(_block("data-run", run) for run in runs),
    ]
    head, _, tail = _asset("frame.html").partition("$data")
    parts = {
        "policy": content_policy(live=data["mode"] == "live"),
        "icon": b64encode(_asset("icon.svg").encode()).decode(),
        "style": _style(),
        "script": _script(),
        "synopsis": escape(synopsis),
    }
    before, after = (Template(text).substitute(parts).encode() for text in (head, tail))
    return b"".join([before, *blocks, after])


def embedded(value: Any) -> bytes:
    """JSON that can neither end its script element nor open a comment in it."""
    return portable_json(value).replace(b"<", b"\\u003c")


def content_policy(*, live: bool) -> str:
    """Only our own script and style apply, no string can become markup, and a file reaches no server."""
    rules = [
        "default-src 'none'",
        f"script-src {_digest(_script())}",
        f"style-src {_digest(_style())}",
        "img-src data:",
        "base-uri 'none'",
        "form-action 'none'",
        "require-trusted-types-for 'script'",
    ]
    return "; ".join([*rules, "connect-src 'self'"] if live else rules)


def _block(attribute: str, json: bytes) -> bytes:
    return b'<script type="application/json" %b>%b</script>\n' % (attribute.encode(), json)


def _digest(text: str) -> str:
    return f"'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'"


def _asset(name: str) -> str:
    return files("groundspan_exporters.page").joinpath(name).read_text(encoding="utf-8")


@cache
def _style() -> str:
    return "\n".join(_asset(f"styles/{name}.css") for name in _STYLES)


@cache
def _script() -> str:
    """The modules as one, each after those that it imports. So top-level names must differ across them."""
    sources: dict[str, str] = {}
    wanted = ["main"]
    for name in wanted:
        if name not in sources:
            sources[name] = _asset(f"scripts/{name}.js")
            wanted += _IMPORT.findall(sources[name])
    order = TopologicalSorter({name: _IMPORT.findall(text) for name, text in sources.items()}).static_order()
    return "\n".join(_EXPORT.sub("", _IMPORT.sub("", sources[name])) for name in order)
