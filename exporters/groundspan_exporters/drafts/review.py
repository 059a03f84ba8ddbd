"""`REVIEW.md`: each of a draft's terms in words, with its evidence and its exceptions."""

import shlex
from collections import Counter
from collections.abc import Iterator
from typing import Any

from groundspan_core.draft import Draft, DraftTerm
from groundspan_core.result import Finding
from groundspan_core.text import clipped
from groundspan_exporters.drafts.config import support
from groundspan_exporters.markdown import block, code
from groundspan_exporters.text import counted
from groundspan_exporters.values import json_text

_MOST_EXCEPTIONS = 20
_FEW = 5


def review_markdown(draft: Draft, config_path: str) -> str:
    terms = [line for term in draft.terms for line in _term(term, draft.runs)]
    parts = [
        "# Review this draft",
        f"`config.yaml` was drafted from {counted(draft.runs, 'run')} in {draft.mode} mode. Keep a term if "
        "breaking it would be a fault, and delete it if it is only a habit. An exception is either a fault "
        "in that run, or a sign that the term is too strict.",
        "## What was inferred",
        "\n".join(terms) or "Nothing held often enough. Draft from more runs, or in a bolder `--draft-mode`.",
        "## What runs can't show",
        "\n".join(_questions(draft)),
        *_other_errors(draft),
        "## When you are done",
        block(f"groundspan validate --config {shlex.quote(config_path)} --mark-reviewed", "sh"),
    ]
    return "\n\n".join(parts) + "\n"


def _term(term: DraftTerm, runs: int) -> Iterator[str]:
    evidence = "" if term.section == "roles" else f" It {support(term)}."
    if evidence and term.occasions < _FEW <= runs:
        evidence += " That is little to go on."
    yield f"- [ ] {_meaning(term)}{evidence}"
    yield from (
        f"  - Exception in {_located(*exception)}" for exception in term.exceptions[:_MOST_EXCEPTIONS]
    )
    if (more := len(term.exceptions) - _MOST_EXCEPTIONS) > 0:
        yield f"  - And {more:,} more. `groundspan score --contract` lists them all."


def _located(run_id: str, finding: Finding) -> str:
    # The rule stands just above its exceptions.
    message = finding.message.removesuffix(f', against "{finding.rule}"').partition(f'; "{finding.rule}"')[0]
    return f"{code(run_id)}: {code(clipped(message, 240))}"


def _names(names: Any, joint: str = "or") -> str:
    *most, last = map(code, [names] if isinstance(names, str) else names)
    return f"{', '.join(most)} {joint} {last}" if most else last


def _meaning(term: DraftTerm) -> str:
    entry = term.entry
    match term.section:
        case "rules":
            return _rule(entry)
        case "roles":
            who = "The agent" if entry["agents"] == ["*"] else _names(entry["agents"])
            uses = f"only {_names(entry['subsystems'], 'and')}" if entry["subsystems"] else "no subsystem"
            denied = f", and may not call {_names(entry['deny'])}" if "deny" in entry else ""
            return f"{who} may use {uses}{denied}."
        case "limits":
            return f"{_names(entry['tools'])} may succeed once for each {_names(entry['per'])}."
        case "required_agents":
            return f"{code(entry)} must take part."
        case "required_handoffs":
            return f"{code(entry['from'])} must hand over to {code(entry['to'])}."
        case _:
            checks = (
                f"{code(item['check'])} needs {_names(item['required_facts'], 'and')} "
                f"from {code(item['required_tool'])}"
                for item in entry["preconditions"]
            )
            return (
                f"In the answer, {'; '.join(checks)}. Give each its `expected_value` to judge the decision."
            )


def _rule(entry: dict[str, Any]) -> str:
    action = "the answer" if entry["before"] == "answer" else _names(entry["before"])
    if "confirm" in entry:
        return f"The user must reply to the agent **before** {action}."
    sentence = f"{_names(entry['require'])} must succeed"
    if same := [name if isinstance(name, str) else next(iter(name)) for name in entry.get("same", ())]:
        sentence += f" for the same {_names(same, 'and')}"
    if conditions := [f"{path}: {json_text(value)}" for path, value in entry.get("result", {}).items()]:
        sentence += f" and return {_names(conditions, 'and')}"
    return f"{sentence} **before** {action}."


def _questions(draft: Draft) -> Iterator[str]:
    befores = [term.entry["before"] for term in draft.terms if "require" in _as_rule(term)]
    guarded = {name for before in befores for name in ([before] if isinstance(before, str) else before)}
    if unguarded := [tool.name for tool in draft.tools if tool.kind == "action" and tool.name not in guarded]:
        yield f"- [ ] No rule guards {_names(unguarded)}. Should one?"
    if unused := [tool.name for tool in draft.tools if not tool.calls]:
        yield f"- [ ] No run called {_names(unused)}. Add to a role's `deny` what the agent must never call."
    if draft.unscored:
        yield f"- [ ] {counted(draft.unscored, 'run')} could not be judged. `groundspan score` says why."
    yield "- [ ] Is there a check that the agent should make, and never did? Add a rule for it."
    yield "- [ ] Is there a cutoff time (`as_of`), or an argument that only the user may supply (`sources`)?"


def _as_rule(term: DraftTerm) -> Any:
    return term.entry if term.section == "rules" else ()


def _other_errors(draft: Draft) -> Iterator[str]:
    if not draft.other_errors:
        return
    counts = Counter(finding.check for _, finding in draft.other_errors)
    examples = {finding.check: (run, finding) for run, finding in reversed(draft.other_errors)}
    yield "## Faults that need no contract"
    yield "These fail their runs under any contract. Mend the agent, or silence them under `ignore`."
    yield "\n".join(
        f"- {code(check)}, {counted(count, 'time')}, as in {_located(*examples[check])}"
        for check, count in counts.most_common()
    )
