"""A run as the page holds it: in full, and as a row of the list. Both follow the server's API."""

from collections import Counter
from typing import Any, Final

from groundspan_core.probe import Probe, is_variant
from groundspan_core.result import Result
from groundspan_core.trajectory import Trajectory
from groundspan_exporters.page.document import embedded

MOST_RUNS: Final = 2_000
MOST_BYTES: Final = 20 * 2**20
"""Of runs in one file, which then still fits in a mail."""

_SHOWN_CHARACTERS = 200
_SEARCHED_CHARACTERS = 1_000


def full_entry(trajectory: Trajectory | None, result: Result, probe: Probe | None = None) -> bytes:
    """The tools' schemas are left out: the page doesn't show them, and they often outweigh the run."""
    shown = trajectory and {
        **vars(trajectory),
        "tools": trajectory.tools and [{"name": tool.name} for tool in trajectory.tools],
    }
    return embedded({"result": result, "trajectory": shown, "probe": probe})


def list_entry(trajectory: Trajectory | None, result: Result, probe: Probe | None) -> dict[str, Any]:
    prompt, answer = (trajectory.prompt, trajectory.final_answer) if trajectory else (None, None)
    counts = Counter((finding.check, finding.severity) for finding in result.findings)
    reason = next((finding.message for finding in result.errors), next(iter(result.undecided), None))
    searched = (
        *(result.run_id, result.trace_id, result.conversation_id, result.name, result.version),
        prompt,
        answer,
        " ".join(f"{key}={value}" for key, value in result.labels.items()),
        " ".join(dict.fromkeys(call.name for call in trajectory.tool_calls)) if trajectory else None,
        " ".join(f"{finding.check} {finding.message}" for finding in result.findings),
    )
    return {
        "run_id": result.run_id,
        "conversation_id": result.conversation_id,
        "agent": result.name,
        "version": result.version,
        "verdict": result.verdict,
        "score": result.scores.get("overall_score"),
        "time_ns": result.start_ns,
        "prompt": prompt and prompt[:_SHOWN_CHARACTERS],
        "answer": answer and answer[:_SHOWN_CHARACTERS],
        "reason": reason and reason[:_SHOWN_CHARACTERS],
        "findings": [
            {"check": check, "severity": severity, "count": count}
            for (check, severity), count in sorted(counts.items())
        ],
        "probe": probe and probe.verdict,
        "is_variant": is_variant(result.labels),
        "words": "\n".join(text[:_SEARCHED_CHARACTERS] for text in searched if text),
    }
