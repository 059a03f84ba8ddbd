"""Measures each speed goal as a ratio, side by side, and prints a table for docs/figures.md.

    make bench
    make bench BENCH="--quick --only parsing workers"

It needs Linux, and 10 GB of room in TMPDIR.
"""

import argparse
import filecmp
import json
import platform
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from bench import BIN, HERE, Bench, Command, Cost, Row, score

# The least that a plain reader does: decode each line, and each attribute that holds JSON text.
PARSE = """
import json, pathlib, sys
for path in pathlib.Path(sys.argv[1]).iterdir():
    for request in map(json.loads, path.open("rb")):
        for span in request["resourceSpans"][0]["scopeSpans"][0]["spans"]:
            for pair in span["attributes"]:
                if (text := pair["value"]["stringValue"]).startswith(("[", "{")):
                    json.loads(text)
"""
FIGURED = """
import json, pathlib, sys
from figured.agents import AgentPolicy, check_run
policy = AgentPolicy.build(check_text=True, ignore=["think.*", "planning_tool.*"])
for path in pathlib.Path(sys.argv[1]).glob("*.jsonl"):
    for run in map(json.loads, path.open("rb")):
        check_run(run["messages"], policy, tools=run.get("tools"))
"""


def check_verdicts(cost: Cost, runs: int) -> None:
    """One run in ten of the workload invents a total."""
    with cost.output.open("rb") as lines:
        verdicts = [json.loads(line)["verdict"] for line in lines]
    assert (verdicts.count("fail"), verdicts.count("pass")) == (runs // 10, runs - runs // 10)


def check_same(one: Cost, other: Cost) -> None:
    assert filecmp.cmp(one.output, other.output, shallow=False)


def agentevals(bench: Bench, runs: int) -> Command:
    folder = bench.workload("answered", runs)
    options = ["-e", folder / "answers.json", "-m", "tool_trajectory_avg_score", "-o", "json"]
    return [bench.peers / "agentevals", "run", folder / "spans.jsonl", *options]


def parsing(bench: Bench) -> Iterator[Row]:
    dump, few = bench.workload("ordered", bench.runs), bench.runs // 10
    floor, ours = bench.costs([sys.executable, "-c", PARSE, dump], score(dump))
    check_verdicts(ours, bench.runs)
    yield Row(
        "CPU of `score`, against parsing with `json`",
        f"{ours.cpu:.1f} s, {floor.cpu:.1f} s",
        ours.cpu / floor.cpu,
        2,
    )
    one, many = bench.costs(agentevals(bench, 1), agentevals(bench, few))
    assert many.output.read_text().count('"PASSED"') >= few
    rate, theirs = bench.runs / ours.cpu, (few - 1) / (many.cpu - one.cpu)
    yield Row(
        "Runs a CPU second, against agentevals-cli", f"{rate:,.0f}, {theirs:,.0f}", rate / theirs, 8, False
    )


def store(bench: Bench) -> Iterator[Row]:
    dump, kept = bench.workload("ordered", bench.runs), bench.folder / "store"
    first, again = (bench.run(score(dump, "--store", kept)) for _ in range(2))
    plain, stored = bench.costs(score(dump), score(kept))
    check_same(plain, stored)
    check_same(plain, again)
    yield Row(
        "CPU on a store, against its JSON",
        f"{stored.cpu:.1f} s, {plain.cpu:.1f} s",
        stored.cpu / plain.cpu,
        1,
    )
    yield Row(
        "CPU of a repeated `--store` batch, against the first",
        f"{again.cpu:.1f} s, {first.cpu:.1f} s",
        again.cpu / first.cpu,
        1,
    )


def real_runs(bench: Bench) -> Iterator[Row]:
    if bench.chat_logs is None:
        print("real_runs needs --chat-logs", file=sys.stderr)
        return
    (single := bench.folder / "one-log").mkdir()
    with min(bench.chat_logs.glob("*.jsonl")).open("rb") as logs:
        (single / "log.jsonl").write_bytes(logs.readline())
    peer = [bench.peers / "python", "-c", FIGURED]
    start, ours, peer_start, theirs = bench.costs(
        score(single), score(bench.chat_logs), [*peer, single], [*peer, bench.chat_logs]
    )
    runs = ours.output.read_bytes().count(b"\n") - 1
    rate, peer_rate = runs / (ours.cpu - start.cpu), runs / (theirs.cpu - peer_start.cpu)
    yield Row(
        "Real runs a CPU second, against figured",
        f"{rate:,.0f}, {peer_rate:,.0f}",
        rate / peer_rate,
        2,
        False,
    )


def workers(bench: Bench) -> Iterator[Row]:
    for kind, words in (("ordered", "one file"), ("scattered", "scattered spans")):
        dump = bench.workload(kind, bench.runs)
        one, two = bench.costs(score(dump), score(dump, workers=2))
        check_same(one, two)
        yield Row(
            f"Speed of two workers, against one: {words}",
            f"{two.wall:.1f} s, {one.wall:.1f} s",
            one.wall / two.wall,
            1.7,
            False,
        )


def growth(bench: Bench) -> Iterator[Row]:
    small, large = bench.costs(*(score(bench.workload("ordered", n)) for n in (bench.runs // 10, bench.runs)))
    yield Row("CPU of ten times the runs", f"{large.cpu:.1f} s, {small.cpu:.1f} s", large.cpu / small.cpu, 12)


def memory(bench: Bench) -> Iterator[Row]:
    kinds, runs = ("ordered", "scattered"), bench.runs * 10
    smaller = bench.costs(*(score(bench.workload(kind, bench.runs)) for kind in kinds))
    with ThreadPoolExecutor() as both:  # Running at once costs them no memory.
        larger = list(both.map(lambda kind: bench.run(score(bench.workload(kind, runs))), kinds))
    for kind, small, large in zip(kinds, smaller, larger, strict=True):
        check_verdicts(large, runs)
        sizes = f"{large.megabytes:.0f} MB, {small.megabytes:.0f} MB"
        yield Row(
            f"Peak memory at {runs * 10:,} spans, {kind}", "one worker", large.megabytes, 400, unit=" MB"
        )
        yield Row(f"Memory of ten times the runs, {kind}", sizes, large.megabytes / small.megabytes, 2)


def long_run(bench: Bench) -> Iterator[Row]:
    idle = score(bench.workload("ordered", 1))
    for kind, size, words in (
        ("calls", 5000, "5,000 calls, against 500"),
        ("megabytes", 20, "a 20 MB result, against 2 MB"),
    ):
        start, small, large = bench.costs(idle, *(score(bench.workload(kind, n)) for n in (size // 10, size)))
        assert json.loads(large.output.read_bytes())["verdict"] == "pass"
        short, long = small.cpu - start.cpu, large.cpu - start.cpu
        yield Row(f"CPU of one run with {words}", f"{long:.2f} s, {short:.2f} s", long / short, 15)


def long_logs(bench: Bench) -> Iterator[Row]:
    idle = score(bench.workload("turns", 1))
    for kind, size, words, verdict in (
        ("rows", 200_000, "200,000 rows in a result", "pass"),
        ("log_lines", 300_000, "a 20 MB server log", "pass"),
        ("turns", 2000, "2,000 turns", "pass"),
        ("failed_calls", 5000, "5,000 failed calls", "fail"),
        ("findings", 2000, "2,000 wrong replies", "fail"),
        ("coding", 1000, "a coding agent's log of 20 MB", "pass"),
    ):
        start, small, large = bench.costs(idle, *(score(bench.workload(kind, n)) for n in (size // 10, size)))
        assert json.loads(large.output.read_bytes())["verdict"] == verdict
        short, long = small.cpu - start.cpu, large.cpu - start.cpu
        # Below a tenth of a second, what is left after start-up is noise.
        yield Row(
            f"CPU of {words}, against a tenth", f"{long:.2f} s, {short:.2f} s", long / max(short, 0.1), 15
        )


def large_results(bench: Bench) -> Iterator[Row]:
    idle, numbers, rows = bench.costs(
        *(score(bench.workload(*each)) for each in (("turns", 1), ("numbers", 500_000), ("rows", 200_000)))
    )
    added = numbers.megabytes - idle.megabytes
    yield Row("CPU of a result of 2 MB of numbers", "with start-up", numbers.cpu, 1, unit=" s")
    yield Row("Memory that it adds, against its size", f"{added:.0f} MB, 2 MB", added / 2, 20)
    yield Row("CPU of a 10 MB CSV result", "with start-up", rows.cpu, 3, unit=" s")
    yield Row("Its peak memory", "with start-up", rows.megabytes, 250, unit=" MB")


def decorator(bench: Bench) -> Iterator[Row]:
    commands = [
        [sys.executable, HERE / "overhead.py", way, 200] for way in ("bare", "groundspan", "openinference")
    ]
    rounds = [[float(bench.run(each).output.read_text()) for each in commands] for _ in range(bench.rounds)]
    bare, ours, theirs = map(min, zip(*rounds, strict=True))
    added = f"{ours - bare:.2f} ms, {theirs - bare:.2f} ms"
    yield Row(
        "What the decorator adds to a run, against OpenInference", added, (ours - bare) / (theirs - bare), 0.5
    )


def start_up(bench: Bench) -> Iterator[Row]:
    peer_help, peer_run, *ours = bench.costs(
        [bench.peers / "agentevals", "--help"],
        agentevals(bench, 1),
        [sys.executable, "-c", "import groundspan"],
        [BIN / "groundspan", "--help"],
        [BIN / "groundspan", "score", bench.workload("answered", 1) / "spans.jsonl"],
        rounds=bench.rounds + 2,
    )
    words = [
        "`import groundspan`, against agentevals-cli's `--help`",
        "`--help`, against its `--help`",
        "one run, against its one run",
    ]
    for what, own, peer, bound in zip(
        words, ours, (peer_help, peer_help, peer_run), (1 / 3, 1 / 3, 0.5), strict=True
    ):
        yield Row(f"CPU of {what}", f"{own.cpu:.2f} s, {peer.cpu:.2f} s", own.cpu / peer.cpu, bound)


BENCHMARKS = {
    each.__name__: each
    for each in (
        start_up,
        parsing,
        store,
        real_runs,
        workers,
        long_run,
        long_logs,
        large_results,
        decorator,
        growth,
        memory,
    )
}
OTHERS = {"receiver": ["--spans", "50000"], "enforcement": []}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--quick", action="store_true", help="a tenth of the runs")
    parser.add_argument("--only", nargs="+", choices=[*BENCHMARKS, *OTHERS], default=[*BENCHMARKS, *OTHERS])
    parser.add_argument("--rounds", type=int, default=1, help="how often to time each command")
    parser.add_argument(
        "--chat-logs", type=Path, metavar="FOLDER", help="real runs, as OpenAI chat logs in .jsonl files"
    )
    parser.add_argument("--peers", type=Path, default=HERE.parent / ".venv-peers", metavar="FOLDER")
    options = parser.parse_args()

    runs = 1000 if options.quick else 10_000
    print(f"{runs:,} runs, CPython {platform.python_version()}, {platform.machine()}\n")
    print("| what | measured | figure | goal |\n|---|---|---|---|", flush=True)
    with tempfile.TemporaryDirectory(prefix="groundspan-bench-") as folder:
        logs = options.chat_logs and options.chat_logs.resolve()
        bench = Bench(Path(folder), options.peers.resolve(), runs, options.rounds, logs)
        for name in options.only:
            for row in BENCHMARKS[name](bench) if name in BENCHMARKS else ():
                print(row, flush=True)
    for name in filter(OTHERS.__contains__, options.only):
        print(f"\n{name}:", flush=True)
        subprocess.run([sys.executable, HERE / f"{name}.py", *OTHERS[name]], check=True)


if __name__ == "__main__":
    main()
