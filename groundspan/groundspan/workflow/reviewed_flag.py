"""Marks a contract as reviewed, changing only the words that say so."""

import json
from collections.abc import Iterator
from pathlib import Path

from ruamel.yaml import YAML
from ruamel.yaml.nodes import MappingNode, Node

from groundspan.workflow.files import write_bytes


def mark_reviewed(path: Path) -> None:
    """The file must be a valid contract. Its comments, layout, encoding and line ends stay as they are."""
    data = path.read_bytes()
    encoding = json.detect_encoding(data)
    text = data.decode(encoding)
    # JSON may be indented with tabs, which YAML refuses.
    is_json = text.lstrip().startswith("{")
    root = YAML(typ="base", pure=True).compose(text.replace("\t", " ") if is_json else text)
    for start, end, words in sorted(_edits(root, text), reverse=True):
        text = text[:start] + words + text[end:]
    write_bytes(path, text.encode(encoding))


def _edits(root: Node, text: str) -> Iterator[tuple[int, int, str]]:
    own = _values(root)
    groundeval = _values(own["groundeval"]) if "groundeval" in own else {}
    if status := groundeval.get("config_status"):
        quote = getattr(status, "style", None) or ""
        yield status.start_mark.index, status.end_mark.index, f"{quote}reviewed{quote}"
    flags = [values["reviewed"] for values in (own, groundeval) if "reviewed" in values]
    yield from ((flag.start_mark.index, flag.end_mark.index, "true") for flag in flags)
    if not (status or flags):
        first = root.value[0][0].start_mark
        line_end = "\r\n" if "\r\n" in text else "\n"
        is_flow = getattr(root, "flow_style", False)
        words = '"reviewed": true, ' if is_flow else f"reviewed: true{line_end}{' ' * first.column}"
        yield first.index, first.index, words


def _values(node: Node) -> dict[str, Node]:
    pairs = node.value if isinstance(node, MappingNode) else ()
    return {key.value: value for key, value in pairs if value.value != ""}
