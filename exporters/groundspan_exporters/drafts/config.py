"""A draft as YAML, laid out to be read and edited."""

import json
import re
from collections.abc import Iterator
from typing import Any

from groundspan_core.draft import Draft, DraftTerm
from groundspan_exporters.text import counted

_PLAIN = re.compile(r"[A-Za-z_$](?:[A-Za-z0-9_. -]*[A-Za-z0-9_])?")
_NOT_TEXT = {"true", "false", "null", "yes", "no", "on", "off"}
_WIDTH = 110
_SECTION_NOTES = {
    "tools": "Subsystems are guessed from the tools' names.",
    "roles": "What each agent may use.",
    "rules": "What must come before an action or the answer.",
    "limits": "How often a tool may be called.",
    "required_agents": "Who must take part.",
    "required_handoffs": "Who must pass the work to whom.",
    "tasks": "The checks that the answer reports, each with the tool that supplied its facts.",
}


def config_yaml(draft: Draft) -> str:
    lines = [
        f"# Drafted from {counted(draft.runs, 'run')} in {draft.mode} mode. REVIEW.md has the evidence.",
        "# It says what the agent did, which may not be what it should do.",
    ]
    for key, value in draft.contract().items():
        if key not in _SECTION_NOTES:
            lines += _pair(key, value, "")
            continue
        lines += ["", f"# {_SECTION_NOTES[key]}", f"{key}:"]
        if isinstance(value, dict):
            lines += (line for name, entry in value.items() for line in _pair(name, entry, "  "))
        else:
            lines += (line for term in draft.terms if term.section == key for line in _term(term))
    return "\n".join(lines) + "\n"


def tools_yaml(draft: Draft) -> str:
    lines = [
        f"# The tools in {counted(draft.runs, 'run')}. This is for reading: no command uses it.",
        "tools:",
    ]
    for tool in draft.tools:
        lines.append(f"  {_flow(tool.name)}:")
        for key, value in vars(tool).items():
            if key != "name" and (value or key == "calls"):
                lines += _pair(key, sorted(value) if isinstance(value, set) else value, "    ")
    return "\n".join(lines) + "\n"


def support(term: DraftTerm) -> str:
    return f"held in {term.held:,} of {counted(term.occasions, term.unit)}"


def _term(term: DraftTerm) -> Iterator[str]:
    if term.section in ("rules", "tasks"):
        first, *rest = (line for key, value in term.entry.items() for line in _pair(key, value, "    "))
    else:
        first, rest = _flow(term.entry), []
    yield f"  - {first.lstrip()}{f'  # {support(term)}' if rest or term.exceptions else ''}"
    yield from rest


def _pair(key: str, value: Any, indent: str) -> Iterator[str]:
    """On one line where that fits."""
    lead = f"{indent}{_flow(key)}:"
    line = f"{lead} {_flow(value)}"
    if len(line) <= _WIDTH or not isinstance(value, dict | list):
        yield line
    elif isinstance(value, list):
        yield from (lead, *(f"{indent}  - {_flow(item)}" for item in value))
    else:
        yield from (
            lead,
            *(line for name, item in value.items() for line in _pair(name, item, f"{indent}  ")),
        )


def _flow(value: Any) -> str:
    if isinstance(value, dict):
        return f"{{{', '.join(f'{_flow(key)}: {_flow(item)}' for key, item in value.items())}}}"
    if isinstance(value, list):
        return f"[{', '.join(map(_flow, value))}]"
    if isinstance(value, str) and _PLAIN.fullmatch(value) and value.lower() not in _NOT_TEXT:
        return value
    return json.dumps(value, ensure_ascii=not str(value).isprintable())
