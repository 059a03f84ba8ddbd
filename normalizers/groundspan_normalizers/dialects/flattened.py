"""Lists that were flattened into one attribute for each leaf, as in `llm.input_messages.10.message.role`."""

from typing import Any

_MAX_DEPTH = 12


def indexed(values: dict[str, Any], prefix: str) -> list[dict[str, Any]]:
    """The objects under a prefix that ends in a dot, in the order of their numbers."""
    tree: dict[str, Any] = {}
    for key, value in values.items():
        if key.startswith(prefix):
            *path, leaf = key[len(prefix) :].split(".", _MAX_DEPTH)
            node = tree
            for name in path:
                if not isinstance(node.get(name), dict):
                    node[name] = {}
                node = node[name]
            node.setdefault(leaf, value)
    entries = _listed({key: each for key, each in tree.items() if key.isdecimal()})
    return [entry for entry in entries if isinstance(entry, dict)]


def _listed(node: Any) -> Any:
    if not isinstance(node, dict):
        return node
    if all(key.isdecimal() for key in node):
        return [_listed(node[key]) for key in sorted(node, key=lambda key: (len(key), key))]
    return {key: _listed(each) for key, each in node.items()}
