"""The ranked problems of some runs."""

import shlex
from datetime import UTC, datetime

from rich.text import Text

from groundspan_exporters.problems import Problem, Ranking
from groundspan_exporters.problems.significance import Slice
from groundspan_exporters.terminal.printer import MARKS, STYLES, Printer
from groundspan_exporters.text import counted, percent, short_id

_MOST_VALUES = 8
_BARS = "▁▂▃▄▅▆▇█"
_MOST_BARS = 28
_TREND_STYLES = {"new": "bold red", "rising": "bold red", "falling": "green", "gone": "green"}


class ProblemsView(Printer):
    def print(self, ranking: Ranking, shown: list[Problem], where: list[str]) -> None:
        """`shown` are those of the ranking's problems that get an entry. `where` are the input's paths."""
        for number, problem in enumerate(shown, 1):
            self._print_problem(number, problem, ranking)
        self._print_precision(ranking.precision)
        self._print_summary(ranking, shown)
        if shown:
            command = shlex.join(["groundspan", "show", short_id(shown[0].example.run_id), *where])
            self._print(self._text(f"See the proof: {command}", "dim"))

    def _print_problem(self, number: int, problem: Problem, ranking: Ranking) -> None:
        look = problem.severity if problem.severity in STYLES else "info"
        heading = [
            self._text(f"{number}. {MARKS[look]} {problem.title}", f"bold {STYLES[look]}"),
            self._text(f"{counted(problem.runs, 'run')}, {percent(problem.runs, ranking.runs)}", "bold"),
            self._text(_trend_words(problem), _TREND_STYLES.get(problem.trend or "", "dim")),
            self._text(self._sparkline(problem, ranking), "cyan"),
        ]
        self._print(Text("  ").join(filter(None, heading)), gap=number > 1)
        for part in problem.goes_with:
            others = _share(problem.runs - part.runs, ranking.runs - part.of)
            words = f"goes with {part.key}={part.value}: {_share(part.runs, part.of)}, against {others}"
            self._print(self._text(words, "yellow"), indent=3)
        self._print_slices(problem.by)
        self._print(self._text(f"{short_id(problem.example.run_id)}: {problem.example.message}"), indent=3)
        facts = [
            problem.problem,
            problem.first_ns
            and problem.last_ns
            and f"seen {_day(problem.first_ns)} to {_day(problem.last_ns)}",
            problem.milder and f"only warns in {problem.milder:,} more",
            problem.false_alarms and f"a false alarm in {counted(problem.false_alarms, 'run')}",
        ]
        self._print(self._text(" · ".join(str(fact) for fact in facts if fact), "dim"), indent=3)

    def _print_slices(self, slices: list[Slice]) -> None:
        for key in dict.fromkeys(part.key for part in slices):
            parts = sorted((part for part in slices if part.key == key), key=lambda part: -part.runs)
            for part in parts[:_MOST_VALUES]:
                self._print(self._text(f"{key}={part.value}  {_share(part.runs, part.of)}", "cyan"), indent=3)
            if rest := parts[_MOST_VALUES:]:
                runs = counted(sum(part.runs for part in rest), "run")
                self._print(self._text(f"{runs} with {len(rest):,} more values of {key}", "dim"), indent=3)

    def _sparkline(self, problem: Problem, ranking: Ranking) -> str:
        """The rate from the first run to the last."""
        if len(problem.by_time) < 2 or not any(problem.by_time) or self._console.options.ascii_only:
            return ""
        width = -(-len(problem.by_time) // _MOST_BARS)
        parts = (slice(start, start + width) for start in range(0, len(problem.by_time), width))
        rates = [sum(problem.by_time[part]) / sum(ranking.bucket_runs[part]) for part in parts]
        return "".join(_BARS[max(rate > 0, round(rate / max(rates) * (len(_BARS) - 1)))] for rate in rates)

    def _print_summary(self, ranking: Ranking, shown: list[Problem]) -> None:
        def among(severity: str, problems: list[Problem]) -> int:
            return sum(problem.severity == severity for problem in problems)

        errors = among("error", ranking.problems)
        parts = [
            counted(ranking.runs, "run"),
            counted(errors, "problem") if errors else "no run has an error",
        ]
        for severity, words in (("warning", "only warn"), ("false_alarm", "are marked as false alarms")):
            if count := among(severity, ranking.problems):
                parts.append(f"{count:,} more that {words}")
        if len(shown) < len(ranking.problems):
            parts.append("--all lists every one")
        self._print(self._text(" · ".join(parts), "bold"), gap=bool(shown or ranking.precision))


def _trend_words(problem: Problem) -> str:
    since = problem.first_ns if problem.trend == "new" else problem.trend_since_ns
    return f"{problem.trend} since {_day(since)}" if since else problem.trend or ""


def _share(runs: int, of: int) -> str:
    return f"{runs:,} of {of:,} ({percent(runs, of)})"


def _day(time_ns: int) -> str:
    return f"{datetime.fromtimestamp(time_ns // 10**9, UTC):%Y-%m-%d %H:%M}Z"
