"""A batch with some of everything in it, and the command as a user runs it."""

import gzip
import json
import random
import subprocess
import sys

from support.dumps import INVENTED, SEEN, agent_spans, chat_log, otlp_trace, write_lines

CONTRACT = {"contract": 1, "rules": [{"name": "sign in", "before": "get_order", "require": "sign_in"}]}
COMMAND = [sys.executable, "-m", "groundspan"]


def traces(numbers):
    """A request for each span. Every tenth run is faulty, and every third is a turn of a conversation."""
    requests = []
    for number in numbers:
        spans = agent_spans(INVENTED if number % 10 == 0 else SEEN)
        if number % 3 == 0:
            spans[0][1]["gen_ai.conversation.id"] = f"talk {number % 17}"
        for request in otlp_trace(number, spans):
            [span] = request["resourceSpans"][0]["scopeSpans"][0]["spans"]
            for key in ("startTimeUnixNano", "endTimeUnixNano"):
                span[key] = str(int(span[key]) + number * 10_000)
            requests.append(request)
    return requests


def mixed_dump(folder, runs=400):
    """Spans scattered over a large file and a compressed one, chat logs, broken lines and a stray file."""
    lines = [json.dumps(request) for request in traces(range(1, runs + 1))]
    random.Random(0).shuffle(lines)
    lines[-50:-50] = ["", '{"resourceSpans": [{"scopeSp']
    write_lines(folder / "chats.jsonl", [chat_log("a"), chat_log("b", INVENTED)])
    (folder / "large.jsonl").write_text("\n".join(lines[40:]))
    (folder / "packed.jsonl.gz").write_bytes(gzip.compress("\n".join(lines[:40]).encode()))
    (folder / "README.md").write_text("# Notes\n")
    return folder


def command(*arguments, **options):
    """The exit status, the output and the messages."""
    done = subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, check=False, **options)
    return done.returncode, done.stdout, done.stderr.decode()
