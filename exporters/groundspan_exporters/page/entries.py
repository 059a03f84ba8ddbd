"""A run as the page holds it: in full, and as a row of the list. Both follow the server's API."""

from collections import Counter
from typing import Any, Final

from groundspan_core.jsontext import portable_json
from groundspan_core.probe import Probe, is_variant
from groundspan_core.result import Result
from groundspan_core.trajectory import Trajectory
from groundspan_exporters.page.census import sums_of
from groundspan_exporters.page.document import embedded
from groundspan_exporters.search import result_words, run_words
from groundspan_exporters.titles import titles_of

MOST_RUNS: Final = 2_000
MOST_BYTES: Final = 20 * 2**20
"""Of runs in one file, which then still fits in a mail."""

_SHOWN_CHARACTERS = 200


def full_entry(trajectory: Trajectory | None, result: Result, probe: Probe | None = None) -> bytes:
    """The tools' schemas are left out: the page doesn't show them, and they often outweigh the run."""
    shown = trajectory and {
        **vars(trajectory),
        "tools": trajectory.tools and [{"name": tool.name} for tool in trajectory.tools],
    }
    return embedded({"result": result, "trajectory": shown, "probe": probe, "titles": titles_of(result)})


def list_entry(trajectory: Trajectory | None, result: Result, probe: Probe | None) -> dict[str, Any]:
    prompt, answer = (trajectory.prompt, trajectory.final_answer) if trajectory else (None, None)
    counts = Counter((f.check, f.severity, f.problem, f.mark.kind if f.mark else "") for f in result.findings)
    reason = next((finding.message for finding in result.errors), next(iter(result.undecided), None))
    calls = [
        (call.name, portable_json(call.arguments).decode(), portable_json(call.result).decode())
        for call in (trajectory.tool_calls if trajectory else ())
    ]
    titles = titles_of(result)
    return {
        "run_id": result.run_id,
        "conversation_id": result.conversation_id,
        "agent": result.name,
        "version": result.version,
        "models": result.models,
        "labels": result.labels,
        "sums": sums_of(result),
        "verdict": result.verdict,
        "score": result.scores.get("overall_score"),
        "time_ns": result.start_ns,
        "prompt": prompt and prompt[:_SHOWN_CHARACTERS],
        "answer": answer and answer[:_SHOWN_CHARACTERS],
        "reason": reason and reason[:_SHOWN_CHARACTERS],
        "findings": [
            {
                "check": check,
                "severity": severity,
                "problem": problem,
                "title": titles[problem],
                "mark": mark,
                "count": count,
            }
            for (check, severity, problem, mark), count in sorted(counts.items())
        ],
        "probe": probe and probe.verdict,
        "is_variant": is_variant(result.labels),
        "words": result_words(result) + run_words(prompt, answer, calls),
    }
