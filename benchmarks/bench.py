"""The means of `speed.py`: inputs, the peers' environment, and the cost of a command."""

import os
import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
BIN = Path(sys.executable).parent
PEERS = ("agentevals-cli==0.11.0", "figured==0.4.3")

Command = Sequence[object]

# Every program may keep its bytecode and buffer its output, and none may use the network.
_ENVIRONMENT = {
    **{name: value for name, value in os.environ.items() if not name.startswith(("PYTHON", "GROUNDSPAN_"))},
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "NO_GCE_CHECK": "true",
    "AWS_EC2_METADATA_DISABLED": "true",
    "LANGSMITH_TRACING": "false",
}


class Cost(NamedTuple):
    cpu: float
    """Seconds, with those of its child processes."""
    wall: float
    megabytes: float
    """The peak of its largest process."""
    output: Path


class Row(NamedTuple):
    what: str
    measured: str
    figure: float
    bound: float
    at_most: bool = True
    unit: str = "×"

    def __str__(self) -> str:
        holds = self.figure <= self.bound if self.at_most else self.figure >= self.bound
        figure = f"{self.figure:.{2 if self.figure < 10 else 0}f}{self.unit}"
        goal = f"{'≤' if self.at_most else '≥'} {self.bound:.3g}{self.unit}{'' if holds else ', missed'}"
        return f"| {self.what} | {self.measured} | **{figure}** | {goal} |"


@dataclass
class Bench:
    folder: Path
    peers_folder: Path
    runs: int
    rounds: int
    chat_logs: Path | None
    _costs: dict[tuple[str, ...], list[Cost]] = field(default_factory=dict)

    def workload(self, kind: str, size: int) -> Path:
        folder = self.folder / f"{kind}-{size}"
        if not folder.exists():
            folder.mkdir()
            subprocess.run([sys.executable, HERE / "workloads.py", kind, str(size), folder], check=True)
            os.sync()  # Writing it out later would slow whatever is being timed.
        return folder

    @cached_property
    def peers(self) -> Path:
        """The folder of their programs. They are installed on first use."""
        programs = self.peers_folder / "bin"
        if not programs.exists():
            subprocess.run(
                [BIN / "uv", "venv", "-q", "--python", sys.executable, self.peers_folder], check=True
            )
        subprocess.run(
            [
                BIN / "uv",
                "pip",
                "install",
                "-q",
                "--compile-bytecode",
                "--python",
                programs / "python",
                *PEERS,
            ],
            check=True,
        )
        return programs

    def costs(self, *commands: Command, rounds: int | None = None) -> list[Cost]:
        """The commands take turns until each has had its rounds, and each is given its best figures."""
        taken = [self._costs.setdefault(tuple(map(str, command)), []) for command in commands]
        for done in range(rounds or self.rounds):
            for command, costs in zip(commands, taken, strict=True):
                if len(costs) <= done:
                    costs.append(self.run(command))
        best = [[min(cost[at] for cost in costs) for at in range(3)] for costs in taken]
        return [Cost(*figures, costs[-1].output) for figures, costs in zip(best, taken, strict=True)]

    def run(self, command: Command) -> Cost:
        command = list(map(str, command))
        output = self.folder / f"output-{os.urandom(8).hex()}"
        messages = output.with_suffix(".messages")
        with output.open("wb") as out, messages.open("wb") as err:
            start = time.perf_counter()
            process = subprocess.Popen(command, stdout=out, stderr=err, env=_ENVIRONMENT, cwd=self.folder)
            _, status, usage = os.wait4(process.pid, 0)
            wall = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        said = messages.read_text(errors="replace")
        if process.returncode not in (0, 1) or "Traceback" in said:  # 1 means that a run failed.
            sys.exit(f"{' '.join(command)[:200]} ended with {process.returncode}:\n{said[-2000:]}")
        return Cost(usage.ru_utime + usage.ru_stime, wall, usage.ru_maxrss / 1e3, output)


def score(path: Path, *options: object, workers: int = 1) -> Command:
    given = ("--format", "jsonl", "--allow-unscored", "--workers", workers)
    return [BIN / "groundspan", "score", path, *given, *options]
