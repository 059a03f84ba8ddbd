"""Writes the inputs of `speed.py`. It runs as a process of its own, so that the timing process stays small.

python benchmarks/workloads.py KIND SIZE FOLDER
"""

import json
import sys
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

from long_logs import LOGS
from receiver import MARK, RUNS_A_BATCH, SPANS_A_RUN, TOOLS, WORDS, run_spans

Span = dict[str, Any]

MOST_DISTINCT_RUNS = 10_000


def line(spans: list[Span]) -> str:
    return json.dumps({"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]}, separators=(",", ":")) + "\n"


def attribute(key: str, value: Any) -> dict[str, Any]:
    return {"key": key, "value": {"stringValue": value if isinstance(value, str) else json.dumps(value)}}


def runs(count: int, folder: Path, files: int = 1) -> None:
    """Each run's spans are dealt to the files. Past some thousands, runs repeat under new trace ids."""
    distinct = min(count, MOST_DISTINCT_RUNS)
    with ExitStack() as stack:
        outputs = [stack.enter_context((folder / f"{at}.jsonl").open("w")) for at in range(files)]
        for start in range(0, distinct, RUNS_A_BATCH):
            numbers = range(start, min(start + RUNS_A_BATCH, distinct))
            spans = [span for number in numbers for span in run_spans(number, bytes.hex)]
            for at, output in enumerate(outputs):
                text = line(spans[at::files])
                for copy in range(1, count // distinct + 1):
                    output.write(text.replace(MARK.hex(), f"{copy:016x}"))


def with_answers(count: int, folder: Path) -> None:
    """For agentevals-cli: each run names its case in a file of right answers, which is its quickest way."""
    cases = []
    with (folder / "spans.jsonl").open("w") as output:
        for number in range(count):
            spans, booking = run_spans(number, bytes.hex), f"BK-{100_000 + number}"
            spans[-1]["attributes"].append(attribute("agentevals.eval.case.id", booking))
            output.write(line(spans))
            turn = {
                "user_content": {
                    "role": "user",
                    "parts": [{"text": f"What do I owe for booking {booking}?"}],
                },
                "intermediate_data": {
                    "tool_uses": [{"name": n, "args": {"booking": booking}} for n in TOOLS]
                },
            }
            cases.append({"eval_id": booking, "conversation": [turn]})
    (folder / "answers.json").write_text(json.dumps({"eval_set_id": "bookings", "eval_cases": cases}))


def long_run(folder: Path, calls: int, model_calls: int, rows: int) -> None:
    """One run in which each model call repeats the history. Each result has `rows` rows of 100 bytes."""
    spans: list[Span] = []

    def add(operation: str, attributes: dict[str, Any]) -> None:
        at, is_root = len(spans) + 2, operation == "invoke_agent"
        named = {"operation.name": operation, **attributes}
        ids = {"spanId": f"{1:016x}"} if is_root else {"spanId": f"{at:016x}", "parentSpanId": f"{1:016x}"}
        times = {"startTimeUnixNano": str(10 if is_root else at * 10), "endTimeUnixNano": str(at * 10 + 9)}
        pairs = [attribute(f"gen_ai.{key}", value) for key, value in named.items()]
        spans.append({"traceId": f"{1:032x}", "name": operation, "attributes": pairs, **ids, **times})

    def chat(parts: list[dict[str, Any]]) -> None:
        reply = {"role": "assistant", "parts": parts}
        add("chat", {"input.messages": history, "output.messages": [reply]})
        history.append(reply)

    question = "Follow the bookings from BK-100000. What does the last one cost?"
    history: list[dict[str, Any]] = [{"role": "user", "parts": [{"type": "text", "content": question}]}]
    at_once = calls // model_calls
    for first in range(0, calls, at_once):
        arguments = {"booking": f"BK-{100_000 + first}"}
        asked = [
            {"id": f"c{n}", "name": "find_booking", "arguments": arguments}
            for n in range(first, first + at_once)
        ]
        chat([{"type": "tool_call", **call} for call in asked])
        for number, call in enumerate(asked, first + 1):
            stays = [
                {
                    "stay": f"ST-{number * rows + row}",
                    "price": 100.25 + row,
                    "note": " ".join(WORDS[row % 5 :][:8]),
                }
                for row in range(rows)
            ]
            result = {"next": f"BK-{100_000 + number}", "total": 412.5, "stays": stays}
            own = {
                "call.id": call["id"],
                "name": call["name"],
                "call.arguments": arguments,
                "call.result": result,
            }
            add("execute_tool", {f"tool.{key}": value for key, value in own.items()})
            response = {"type": "tool_call_response", "id": call["id"], "response": result}
            history.append({"role": "tool", "parts": [response]})
    chat([{"type": "text", "content": f"Booking BK-{100_000 + calls} costs $412.50."}])
    add("invoke_agent", {"agent.name": "desk"})
    with (folder / "run.jsonl").open("w") as output:
        output.writelines(line([span]) for span in spans)


def chat_log(kind: str, size: int, folder: Path) -> None:
    (folder / "run.jsonl").write_text(json.dumps({"id": kind, "messages": list(LOGS[kind](size))}) + "\n")


KINDS: dict[str, Callable[[int, Path], None]] = {
    "ordered": runs,
    "scattered": partial(runs, files=SPANS_A_RUN),
    "answered": with_answers,
    "calls": lambda calls, folder: long_run(folder, calls, 50, 1),
    "megabytes": lambda megabytes, folder: long_run(folder, 1, 1, megabytes * 10_000),
    **{kind: partial(chat_log, kind) for kind in LOGS},
}

if __name__ == "__main__":
    KINDS[sys.argv[1]](int(sys.argv[2]), Path(sys.argv[3]))
