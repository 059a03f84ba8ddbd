"""The contract lines that would silence one problem and leave its check in force."""

import json
import re
from glob import escape as escape_wildcards

from groundspan_core.result import Finding

_BARE = re.compile(r"(?!(?:true|false|null)$)[a-z_][\w.-]*", re.IGNORECASE | re.ASCII)


def silencer(finding: Finding) -> str:
    """An entry for the contract's `ignore` list, on one line and in ASCII, so that it survives pasting."""
    fields = {"check": finding.check}
    if finding.tool:
        fields["tool"] = escape_wildcards(finding.tool)
    if finding.argument:
        fields["argument"] = escape_wildcards(finding.argument)
    if finding.rule and not finding.value:
        fields["pattern"] = re.escape(f'"{finding.rule}"').replace("\\ ", " ")
    elif finding.value and not finding.tool:
        fields["pattern"] = f"^{re.escape(finding.value)}$".replace("\\ ", " ")
    fields["reason"] = "say why"
    return "- {" + ", ".join(f"{key}: {_scalar(value)}" for key, value in fields.items()) + "}"


def _scalar(text: str) -> str:
    if _BARE.fullmatch(text):
        return text
    if text.isascii() and text.isprintable():
        return "'" + text.replace("'", "''") + "'"
    return json.dumps(text).replace("\x7f", "\\u007f")
