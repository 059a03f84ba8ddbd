"""How fast `groundspan serve` scores spans beside a batch, in how much memory, and how quick its API is.

    python benchmarks/receiver.py [--spans 100000] [--workers 1 2] [--rounds 1]
                                  [--transport protobuf|json|grpc]

The server is timed from its first span to its last result, and `groundspan score` on the same spans as
OTLP/JSON: plain, and with `--store`, which like the server keeps what it reads and makes. All leave out
start-up. It needs Linux, whose /proc gives each process's CPU time and memory.
"""

import argparse
import base64
import json
import os
import random
import re
import resource
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple
from urllib.request import ProxyHandler, Request, build_opener

import grpc
from google.protobuf.json_format import ParseDict
from opentelemetry.proto.trace.v1.trace_pb2 import TracesData

RUNS_A_BATCH, SPANS_A_RUN, SENDERS = 50, 10, 2
MARK = b"\xfa\xce\xb0\x0c" * 2  # Begins each trace id, and is replaced by the batch's number.
TOOLS = {"find_booking": "booking", "find_guest": "guest", "find_bill": "bill", "find_room": "room"}
WORDS = "quiet wing late arrival breakfast included view harbour cot requested paid deposit stairs".split()  # noqa: SIM905
GROUNDSPAN = [sys.executable, "-m", "groundspan"]
QUERIES = ["runs", "runs?verdict=fail", "runs?q=BK-100007", "runs?q=booking", "counts", "counts?q=booking"]

fetch = build_opener(ProxyHandler({})).open


class Rate(NamedTuple):
    """Spans for each second."""

    wall: float
    cpu: float

    def __str__(self) -> str:
        return f"{self.wall:,.0f} spans/s wall, {self.cpu:,.0f} spans per CPU s"


def run_spans(number: int, encode_id: Callable[[bytes], str]) -> list[dict[str, Any]]:
    """An agent, five model calls and four tool calls, in about 20 kB. One run in ten invents its total."""
    chance, booking = random.Random(number), f"BK-{100_000 + number}"
    spans: list[dict[str, Any]] = []

    def add(operation: str, attributes: dict[str, Any]) -> None:
        at, is_root = len(spans) + 2, operation == "invoke_agent"
        texts = {k: v if isinstance(v, str) else json.dumps(v) for k, v in attributes.items()}
        spans.append(
            {
                "traceId": encode_id(MARK + (number + 1).to_bytes(8)),
                "spanId": encode_id((1 if is_root else at).to_bytes(8)),
                "parentSpanId": "" if is_root else encode_id((1).to_bytes(8)),
                "name": operation,
                "startTimeUnixNano": str(17 * 10**17 + (number * 20 + (0 if is_root else at)) * 10**9),
                "endTimeUnixNano": str(17 * 10**17 + (number * 20 + at + 1) * 10**9 - 1),
                "attributes": [
                    {"key": f"gen_ai.{key}", "value": {"stringValue": text}}
                    for key, text in {"operation.name": operation, **texts}.items()
                ],
            }
        )

    def message(role: str, kind: str, **part: Any) -> dict[str, Any]:
        return {"role": role, "parts": [{"type": kind, **part}]}

    schema = {"type": "object", "properties": {"booking": {"type": "string"}}, "required": ["booking"]}
    offered = [
        {"type": "function", "name": n, "description": " ".join(WORDS), "parameters": schema} for n in TOOLS
    ]
    history = [message("user", "text", content=f"What do I owe for booking {booking}?")]

    def chat(reply: dict[str, Any]) -> None:
        add("chat", {"tool.definitions": offered, "input.messages": history, "output.messages": [reply]})
        history.append(reply)

    for tool, noun in TOOLS.items():
        result = {noun: booking, "total": 412.5, "notes": " ".join(chance.choices(WORDS, k=85))}
        chat(message("assistant", "tool_call", id=tool, name=tool, arguments={"booking": booking}))
        call = {"id": tool, "arguments": {"booking": booking}, "result": result}
        add("execute_tool", {"tool.name": tool} | {f"tool.call.{key}": value for key, value in call.items()})
        history.append(message("tool", "tool_call_response", id=tool, response=result))
    total = "$977.10" if number % 10 == 0 else "$412.50"
    chat(message("assistant", "text", content=f"The total for booking {booking} is {total}."))
    add("invoke_agent", {"agent.name": "desk"})
    return spans


def batches(transport: str) -> Callable[[int], bytes]:
    """Batches differ only in their trace ids, so that making them takes no CPU from the server."""
    encode_id = bytes.hex if transport == "json" else lambda raw: base64.b64encode(raw).decode()
    spans = [span for number in range(RUNS_A_BATCH) for span in run_spans(number, encode_id)]
    request = {"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]}
    if transport == "json":
        text = json.dumps(request).encode()
        return lambda number: text.replace(MARK.hex().encode(), b"%016x" % number)
    data = ParseDict(request, TracesData()).SerializeToString()
    return lambda number: data.replace(MARK, number.to_bytes(8))


def usage(processes: list[int]) -> tuple[float, int]:
    """CPU seconds so far, and resident MiB now."""
    rows = [Path(f"/proc/{each}/stat").read_text().rpartition(")")[2].split() for each in processes]
    cpu = sum(int(fields[11]) + int(fields[12]) for fields in rows) / os.sysconf("SC_CLK_TCK")
    return cpu, sum(int(fields[21]) for fields in rows) * os.sysconf("SC_PAGE_SIZE") >> 20


def descendants(process: int) -> list[int]:
    lists = Path(f"/proc/{process}/task").glob("*/children")
    children = [int(id_) for path in lists for id_ in path.read_text().split()]
    return [*children, *(each for child in children for each in descendants(child))]


def measure(intake: int, url: str, grpc_address: str, spans: int, transport: str) -> Rate:
    batch, count = batches(transport), spans // (RUNS_A_BATCH * SPANS_A_RUN)
    channel = grpc.insecure_channel(grpc_address)
    export = channel.unary_unary("/opentelemetry.proto.collector.trace.v1.TraceService/Export")
    kind = "application/json" if transport == "json" else "application/x-protobuf"

    def send(number: int) -> None:
        if transport == "grpc":
            export(batch(number))
        else:
            fetch(Request(f"{url}/v1/traces", batch(number), {"Content-Type": kind})).read()

    def wait_for(runs: int) -> None:
        pattern = rb"groundspan_runs_total\S+ (\d+)"
        while sum(map(int, re.findall(pattern, fetch(f"{url}/metrics").read()))) < runs:
            time.sleep(0.2)

    send(0)  # The processes finish their imports.
    wait_for(RUNS_A_BATCH)
    stages = {"acknowledged": [intake], "scored": descendants(intake)}
    memory: dict[str, list[int]] = {what: [] for what in stages}
    before = {what: usage(processes)[0] for what, processes in stages.items()}
    watched, start = list(stages), time.monotonic()

    def watch() -> None:
        while watched:
            for what in list(watched):
                memory[what].append(usage(stages[what])[1])
            time.sleep(0.05)

    def report(what: str) -> Rate:
        watched.remove(what)
        wall, cpu, samples = time.monotonic() - start, usage(stages[what])[0] - before[what], memory[what]
        peaks = [max(samples[len(samples) * i // 5 : len(samples) * (i + 1) // 5 + 1]) for i in range(5)]
        print(f"  {what}: {(rate := Rate(spans / wall, spans / cpu))}")
        print(f"    peak MiB in each fifth of that time: {peaks}", flush=True)
        return rate

    print(f"  {spans:,} spans over {transport}, {len(batch(0)) / 1e6:.1f} MB a batch, {SENDERS} senders")
    threading.Thread(target=watch, daemon=True).start()
    with ThreadPoolExecutor(SENDERS) as senders:
        list(senders.map(send, range(1, count + 1)))
    report("acknowledged")
    wait_for((count + 1) * RUNS_A_BATCH)
    scored = report("scored")

    counts = json.load(fetch(f"{url}/api/counts"))
    print(f"  {counts['runs']:,} runs, of which {counts['fail']:,} failed; the API's median of 5:")
    for query in [*QUERIES, f"runs/{1:016x}{1:016x}"]:
        times = []
        for _ in range(5):
            asked = time.monotonic()
            fetch(f"{url}/api/{query}").read()
            times.append(time.monotonic() - asked)
        print(f"  {statistics.median(times) * 1e3:6.0f} ms  /api/{query}")
    return scored


def served(spans: int, workers: int, transport: str) -> Rate:
    print(f"serve --workers {workers}")
    with scratch() as store:
        command = [*GROUNDSPAN, "serve", "--store", store, "--workers", str(workers)]
        # Each request holds whole traces, and a wait for more would only be counted as slowness.
        command += ["--http-port", "0", "--grpc-port", "0", "--quiet-period", "0"]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
            try:
                line = server.stderr.readline()
                if not (found := re.search(r"at (\S+) and, over gRPC, (\S+), into", line)):
                    sys.exit(line)
                rate = measure(server.pid, found[1], found[2], spans, transport)
            finally:
                server.terminate()
                print(server.stderr.read(), end="", file=sys.stderr)
        files = [path for path in Path(store).rglob("*") if path.is_file()]
        print(f"  the store: {len(files)} files, {sum(path.stat().st_size for path in files) >> 20} MiB")
    return rate


def batched(spans: int, workers: int, stores: bool = False) -> Rate:
    """Less the cost of the one batch that a server is warmed up with."""
    batch = batches("json")

    def cost(count: int) -> tuple[float, float]:
        with scratch() as folder:
            with (dump := Path(folder, "dump.jsonl")).open("wb") as file:
                file.writelines(batch(number) + b"\n" for number in range(count))
            command = [*GROUNDSPAN, "score", dump, "--workers", str(workers), "--format", "jsonl"]
            command += ["--store", Path(folder, "store")] if stores else []
            start, cpu = time.monotonic(), children_cpu()
            done = subprocess.run(command, capture_output=True, check=False)
            if done.stdout.count(b"\n") != count * RUNS_A_BATCH:
                sys.exit(done.stderr.decode())
            return time.monotonic() - start, children_cpu() - cpu

    whole, start_up = cost(1 + spans // (RUNS_A_BATCH * SPANS_A_RUN)), cost(1)
    rate = Rate(*(spans / (seconds - less) for seconds, less in zip(whole, start_up, strict=True)))
    print(f"score --workers {workers}{' --store' if stores else ''}\n  scored: {rate}", flush=True)
    return rate


def children_cpu() -> float:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def scratch() -> "tempfile.TemporaryDirectory[str]":
    return tempfile.TemporaryDirectory(dir=".", prefix=".benchmark-")  # /tmp may not be a disk


def best(rates: list[Rate]) -> Rate:
    return Rate(*map(max, zip(*rates, strict=True)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--spans", type=int, default=100_000)
    parser.add_argument("--workers", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--rounds", type=int, default=1, help="take the best of so many")
    parser.add_argument("--transport", choices=["protobuf", "json", "grpc"], default="protobuf")
    options = parser.parse_args()
    size = RUNS_A_BATCH * SPANS_A_RUN
    spans = max(size, options.spans // size * size)
    plain, stored, server = defaultdict(list), defaultdict(list), defaultdict(list)
    for _ in range(options.rounds):
        for workers in sorted({1, *options.workers}):
            plain[workers].append(batched(spans, workers))
            if workers in options.workers:
                server[workers].append(served(spans, workers, options.transport))
                stored[workers].append(batched(spans, workers, stores=True))

    print("\n| `serve` | spans/s | against | spans/s | ratio | by CPU time |\n" + "|---" * 6 + "|")
    for workers, rates in server.items():
        ours = best(rates)
        yardsticks = {f"--workers {count}": plain[count] for count in (1, workers)}
        for flags, others in (yardsticks | {f"--workers {workers} --store": stored[workers]}).items():
            theirs = best(others)
            print(
                f"| `--workers {workers}` | {ours.wall:,.0f} | `score {flags}` | {theirs.wall:,.0f} "
                f"| {ours.wall / theirs.wall:.2f}× | {ours.cpu / theirs.cpu:.2f}× |"
            )


if __name__ == "__main__":
    main()
