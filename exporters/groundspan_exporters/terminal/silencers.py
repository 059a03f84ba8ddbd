"""The contract lines that would silence one problem and leave its check in force."""

import json
import re

from groundspan_core.result import Finding

_BARE = re.compile(r"(?!(?:true|false|null)$)[a-z_][\w.-]*", re.IGNORECASE | re.ASCII)


def silencer(finding: Finding) -> str:
    """An entry for the contract's `ignore` list, on one line and in ASCII, so that it survives pasting."""
    fields = {"problem": finding.problem}
    if finding.value and not finding.tool:
        fields["pattern"] = f"^{re.escape(finding.value)}$".replace("\\ ", " ")
    fields["reason"] = "say why"
    return "- {" + ", ".join(f"{key}: {_scalar(value)}" for key, value in fields.items()) + "}"


def _scalar(text: str) -> str:
    if _BARE.fullmatch(text):
        return text
    if text.isascii() and text.isprintable():
        return "'" + text.replace("'", "''") + "'"
    return json.dumps(text).replace("\x7f", "\\u007f")
