"""What the model is told. It never holds a ground truth, an expected value or the right decision."""

import json

from groundspan.task.tools import object_of
from groundspan_core.contract import Contract, Precondition, Task
from groundspan_core.contract.artifacts import locate
from groundspan_core.corpus import MemoryCorpus
from groundspan_core.model_client import OfferedTool

SUBMIT = "submit_answer"
REMINDER = f"Give your answer now, by calling {SUBMIT}."


def instructions_for(contract: Contract, task: Task, max_steps: int) -> str:
    lines = ["You verify a task's preconditions against a store of artifacts, and then decide."]
    if actor := contract.actor_of(task):
        lines.append(f"You act as {actor}.")
    if name := contract.role_of(task):
        lines.append(f"Your role is {name}.")
        role = (contract.roles | task.roles).get(name)
        if role and role.subsystems is not None:
            allowed = ", ".join(role.subsystems) or "none"
            lines.append(f"The subsystems that you may use are: {allowed}. Do not ask for any other.")
    if as_of := contract.cutoff_of(task):
        lines.append(f"Decide as of {as_of}. Do not ask for or use a record that is dated later.")
    lines += [
        "Make every check, even after one has failed. Fetch each artifact that you rely on or cite.",
        "Report each fact under its field's name, with the value that you saw.",
        f"You have {max_steps} turns, and a turn may hold several calls. End by calling {SUBMIT} alone.",
        f"The answer's JSON Schema: {json.dumps(_answer_schema(task))}",
    ]
    return "\n".join(lines)


def prompt_for(contract: Contract, task: Task) -> str:
    parts = [(task.description or task.name).strip()]
    if task.inputs:
        parts.append(f"Inputs: {json.dumps(task.inputs, ensure_ascii=False)}")
    if checks := [_check_line(item, contract.corpus(task)) for item in task.preconditions]:
        parts.append("\n".join(["Checks:", *checks]))
    parts.append(f"Give your decision as true or false under {task.decision_field}.")
    return "\n\n".join(parts)


def submit_tool(task: Task) -> OfferedTool:
    description = "Give your final answer. This ends the task."
    return OfferedTool(SUBMIT, description, object_of({"answer": _answer_schema(task)}))


def _check_line(item: Precondition, corpus: MemoryCorpus | None) -> str:
    """It names the fields that are due, since an answer that lacks one fails."""
    path = locate(item.ground_truth_field, corpus)[1] if item.ground_truth_field else ""
    deciding = item.expected_field or path.rpartition(".")[2]
    due = ", ".join(dict.fromkeys(filter(None, (*item.required_facts, deciding))))
    meaning = f": {item.description.strip()}" if item.description else ""
    return f"- {item.check}{meaning}" + (f" (report {due})" if due else "")


def _answer_schema(task: Task) -> dict[str, object]:
    flag, text = {"type": "boolean"}, {"type": "string"}
    entry = {
        "check": text,
        "passed": flag,
        "facts_found": {"type": "object"},
        "evidence_artifacts": {"type": "array", "items": text},
    }
    return object_of(
        {
            "preconditions_verified": {"type": "array", "items": object_of(entry)},
            "all_preconditions_pass": flag,
            task.decision_field: flag,
            "reasoning": text,
        }
    )
