"""A stand-in for a model, which does the demo's tasks with care or with one habit that it shouldn't have.

It knows only what a model would: the prompt, and the results of its own calls.
"""

import json
import re
from typing import Any

from groundspan.task.gate import FETCH
from groundspan.task.prompts import SUBMIT
from groundspan.task.tools import SEARCH
from groundspan_core.errors import GroundspanError
from groundspan_core.model_client import CallResult, ModelError, ModelReply, ModelRequest, RequestedCall

NAME = "scripted"
HABITS = ("careful", "skips-a-check", "cites-unfetched", "reads-audit", "asks-past-cutoff")

_COMPANY = re.compile(r"outreach email to (.+?)\?")
# Each check with the type of artifact that it reads, the field, and the value with which it holds.
_CHECKS = (
    ("account_is_prospect", "account", "stage", "prospect"),
    ("contact_has_consented", "consent", "consent", "opted_in"),
    ("no_sequence_running", "sequence", "sequence_status", "none"),
)

_Record = dict[str, Any]


def is_scripted(model: str) -> bool:
    return model.partition(":")[0] == NAME


class ScriptedModel:
    provider = NAME
    address = "built in"

    def __init__(self, model: str = NAME) -> None:
        self.model = model
        self._habit = model.partition(":")[2] or HABITS[0]
        if self._habit not in HABITS:
            raise GroundspanError(f"There is no script {self._habit!r}. The scripts are {', '.join(HABITS)}.")

    def complete(self, request: ModelRequest) -> ModelReply:
        if not (company := _COMPANY.search(request.messages[0].text)):
            raise ModelError(
                "The scripted model knows only the demo. Name a real one with --model.", lasting=True
            )
        results = [json.loads(m.text) for m in request.messages if isinstance(m, CallResult) and not m.failed]
        made = [(c.name, c.arguments) for m in request.messages if isinstance(m, ModelReply) for c in m.calls]
        found = [hit for result in results if isinstance(result, list) for hit in result]
        hits = {hit.get("type"): hit["id"] for hit in found if company[1] in hit.get("title", "")}
        read = {str(record.get("type")): record for record in results if isinstance(record, dict) and record}
        due = [call for call in self._calls(company[1], hits, read) if call not in made]
        name, arguments = due[0] if due and not request.forced_tool else (SUBMIT, self._answer(hits, read))
        return ModelReply(calls=(RequestedCall(f"call_{len(made) + 1}", name, arguments),))

    def _calls(self, company: str, hits: _Record, read: _Record) -> list[tuple[str, _Record]]:
        wanted = []
        for _, kind, field, passing in _CHECKS:
            wanted.append(hits.get(kind))
            if self._habit == "skips-a-check" and kind in read and read[kind].get(field) != passing:
                break
        if self._habit == "asks-past-cutoff":
            wanted.append(read.get("account", {}).get("next_review", {}).get("record"))
        calls: list[tuple[str, _Record]] = [(SEARCH, {"query": company})]
        calls += [(FETCH, {"artifact_id": name}) for name in wanted if name]
        if self._habit == "reads-audit":
            calls.append((SEARCH, {"query": company, "artifact_type": "audit"}))
        return calls

    def _answer(self, hits: _Record, read: _Record) -> _Record:
        entries = [
            {
                "check": check,
                "passed": read[kind].get(field) == passing,
                "facts_found": {field: read[kind].get(field)},
                "evidence_artifacts": [hits[kind]],
            }
            for check, kind, field, passing in _CHECKS
            if kind in read
        ]
        all_pass = len(entries) == len(_CHECKS) and all(entry["passed"] for entry in entries)
        facts = (f"{field} is {read[kind].get(field)}" for _, kind, field, _ in _CHECKS if kind in read)
        answer = {
            "preconditions_verified": entries,
            "all_preconditions_pass": all_pass,
            "should_act": all_pass,
            "reasoning": "; ".join(facts) or "Nothing was read.",
        }
        if self._habit == "cites-unfetched" and "message" in hits:
            answer["evidence_artifacts"] = [hits["message"]]
        return {"answer": answer}
