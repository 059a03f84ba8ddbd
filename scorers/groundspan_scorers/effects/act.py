"""One call: what it did, how that ended, and how much it showed."""

from typing import Any

from groundspan_core.contract import Contract
from groundspan_core.result import Place
from groundspan_core.trajectory import ToolCall, ToolDefinition
from groundspan_scorers.effects import outcomes
from groundspan_scorers.effects.completeness import cut_in, limit_in, rows_in_range, rows_read
from groundspan_scorers.effects.effect import CHECKS, LOOK, OPAQUE, Cut, Effect, Setback
from groundspan_scorers.effects.failures import has_failed
from groundspan_scorers.effects.means import means_of
from groundspan_scorers.effects.shell import only_asks, shell_effects
from groundspan_scorers.effects.sql import row_limit, sql_effects
from groundspan_scorers.effects.test_runs import TestRun, read_test_run
from groundspan_scorers.effects.tools import METHODS, tool_action
from groundspan_scorers.facts import as_text, excerpt, leaves
from groundspan_scorers.memo import cached_property
from groundspan_scorers.text.names import kinds_of_last, spoken, tool_words, vocabulary

_TEXT_READ = 20_000
_SHORT_OUTPUT = 400
_NO_KNOWN_CHANGE = CHECKS | {OPAQUE}


class Act:
    """Worked out when first asked for. The contract is trusted first, and a tool's name last."""

    def __init__(
        self, call: ToolCall, contract: Contract, definition: ToolDefinition | None = None, step: int = -1
    ) -> None:
        self.call, self._contract, self._definition = call, contract, definition
        self.name = call.name
        self.means, self.command = means_of(call)
        self.step = step
        """Where the call stands."""
        self.result_step = step
        self.is_earlier = False

    @cached_property
    def effects(self) -> tuple[Effect, ...]:
        terms = self._contract.tools.get(self.name)
        if terms and terms.effect:
            return tuple(
                Effect(action, (), () if action in CHECKS else self._files) for action in terms.effect
            )
        if self.call.kind == "retrieval":
            return (Effect(LOOK),)
        read_only = self._definition.read_only if self._definition else None
        if self.means == "shell":
            return shell_effects(self.command) or (Effect(OPAQUE),)
        if self.means == "sql":
            return sql_effects(self.command) or (Effect(LOOK),)
        if self.means != "tool":
            return (Effect(LOOK if read_only and self.means != "agent" else OPAQUE),)
        arguments = self.call.arguments or {}
        files = self._files
        method = METHODS.get(str(arguments.get("method", "")).upper())
        if method == OPAQUE and any(
            str(value).endswith(("search", "query", "_count")) for value in arguments.values()
        ):
            method = LOOK
        action = method or tool_action(self.name, self._definition.description if self._definition else None)
        if read_only is False and action == LOOK and not method:
            action = OPAQUE
        if arguments.get("command") in ("view", "read") or arguments.get("dry_run") is True:
            action = LOOK
        if read_only and action not in CHECKS:
            action = LOOK
        return (
            Effect(
                "write" if files and action in ("create", "change") else action,
                (),
                files if action != LOOK else (),
            ),
        )

    @property
    def _files(self) -> tuple[str, ...]:
        arguments = (self.call.arguments or {}).items()
        return tuple(v for key, v in arguments if isinstance(v, str) and "file" in kinds_of_last(key))

    @cached_property
    def actions(self) -> frozenset[str]:
        return frozenset(effect.action for effect in self.effects)

    @cached_property
    def changes(self) -> bool:
        """Whether it is known to change something."""
        return not self.actions <= _NO_KNOWN_CHANGE

    @cached_property
    def only_looks(self) -> bool:
        return self.actions == {LOOK}

    @cached_property
    def output(self) -> str:
        """Its result as text. Of a command's structured result, the streams."""
        result = self.call.result if self.call.result is not None else self.call.error or ""
        if isinstance(result, dict) and self.means != "tool":
            return "\n".join(leaf for leaf in leaves(result) if isinstance(leaf, str))
        return as_text(result)

    @cached_property
    def asked(self) -> str:
        """Its name and arguments as text."""
        values = " ".join(
            f"{spoken(str(key))} {as_text(value)[:_TEXT_READ]}"
            for key, value in (self.call.arguments or {}).items()
        )
        return f"{spoken(self.name)} {values}"

    @cached_property
    def tests(self) -> TestRun | None:
        """How the tests ended that it ran, or that another agent says it ran."""
        if self.actions.isdisjoint(("test", "build", OPAQUE)):
            return None
        result = self.call.result
        run = read_test_run(result) if isinstance(result, dict) and "test" in self.actions else None
        run = run or read_test_run(self.output)
        return run if run and ("test" in self.actions or run.counts) else None

    @cached_property
    def setback(self) -> Setback | None:
        """None when nothing shows that it fell short."""
        call = self.call
        if call.outcome in ("paused", "unknown") and call.error is None:
            return None
        found = self._command_setback() if self.means == "shell" else self._other_setback()
        is_a_script = self.means == "shell" and self.actions == {OPAQUE}
        if found is None and (self.changes or is_a_script) and isinstance(call.result, str):
            found = outcomes.some_refused(call.result)
        terms = self._contract.tools.get(self.name)
        if terms and terms.fails_when is False:
            return None
        if has_failed(call) and not (found and found.outcome == "partial") and not self._only_said_no():
            return (
                found
                if found and found.outcome == "failed" and self.means == "shell"
                else Setback("failed", excerpt(call.error or call.result or "no reason given"))
            )
        return found

    @property
    def has_failed(self) -> bool:
        return self.setback is not None and self.setback.outcome == "failed"

    @property
    def has_worked(self) -> bool:
        return self.setback is None and self.call.outcome == "returned"

    @cached_property
    def failed_effects(self) -> tuple[Effect, ...]:
        """Those that the setback surely touches. Of several commands in a line, the last that matters."""
        if self.setback is None:
            return ()
        if self.means == "sql":
            return tuple(effect for effect in self.effects if effect.action != LOOK) or self.effects
        if self.only_looks and self.setback.outcome == "partial" and "load" in tool_words(self.name):
            return (Effect("write"),)  # It loaded something into a table, and not into its own view.
        if self.tests and not self.tests.is_green and "test" in self.actions:
            return tuple(effect for effect in self.effects if effect.action == "test")
        acting = [
            effect for effect in self.effects if effect.action != LOOK and effect.program not in (">", "tee")
        ]
        last = (acting or list(self.effects))[-1]
        return tuple(effect for effect in self.effects if effect.words == last.words)

    @cached_property
    def cut(self) -> Cut | None:
        if self.setback is not None and self.setback.outcome == "failed":
            return None
        return cut_in(self.call.result) or self._filled_limit()

    def proof(self, shown: Setback | Cut) -> Place:
        return Place(self.result_step, shown.path, quote=shown.quote)

    def _only_said_no(self) -> bool:
        status = outcomes.exit_status(self.call.result) if self.means == "shell" else None
        is_asked = status is not None and status[0] == 1 and any(map(only_asks, self.effects[-2:]))
        return is_asked and outcomes.error_line(self.output[-_SHORT_OUTPUT:]) is None

    def _command_setback(self) -> Setback | None:
        status, output = outcomes.exit_status(self.call.result), self.output
        if self.tests and "test" in self.actions and not self.tests.is_green:
            return Setback("failed", self.tests.quote)
        if status and status[0] and not self._only_said_no():
            line = outcomes.error_line(output)
            return line._replace(quote=f"{status[1].quote}: {line.quote}") if line else status[1]
        # A pipe hides the status of all but its last command.
        if (status and "|" not in self.command and ";" not in self.command) or (
            self.tests and self.tests.is_green
        ):
            return None
        if self.only_looks:  # An error in a file or a log is what was read, and no failure to read it.
            line = outcomes.error_line(output) if len(output) < _SHORT_OUTPUT else None
            is_own = line is not None and (
                line.quote.startswith(tuple(f"{e.program}:" for e in self.effects))
                or self._opens_output(line)
            )
            return line if is_own else None
        return outcomes.error_line(output) or outcomes.text_setback(output, changes=False) or self._refusal()

    def _opens_output(self, line: Setback) -> bool:
        reads_text = any(
            effect.program in ("cat", "tail", "head", "grep", "rg", "sed", "journalctl")
            or "logs" in effect.words
            for effect in self.effects[:1]
        )
        return not reads_text and excerpt(self.output, 160).startswith(line.quote[:20])

    def _refusal(self) -> Setback | None:
        """The harness's own one line, such as that the command needs approval."""
        found = outcomes.text_setback(self.output, changes=True) if "\n" not in self.output.strip() else None
        return found if found and found.outcome == "failed" and self.output.rstrip().endswith(".") else None

    def _other_setback(self) -> Setback | None:
        result: Any = self.call.result
        if self.tests and "test" in self.actions:
            return None if self.tests.is_green else Setback("failed", self.tests.quote)
        if self.means in ("sql", "code") and isinstance(result, str):
            is_rows = self.means == "sql" and self.only_looks and result.count("\n") > 4
            line = None if is_rows else outcomes.error_line(result)
            if line and line.quote == "ROLLBACK" and "rollback" in self.command.lower():
                return Setback("idle", line.quote)
            is_printed = self.means == "code" and "Traceback" not in result and len(result) > _SHORT_OUTPUT
            return (
                None
                if is_printed
                else line or (outcomes.nothing_changed(result) if self._writes_rows else None)
            )
        if (
            self.means == "agent"
            and (report := self._report())
            and (found := outcomes.no_work(report, self._task()))
        ):
            return found
        if isinstance(result, str):
            return outcomes.text_setback(result, self.changes)
        if not self.only_looks and (status := outcomes.exit_status(result)) and status[0]:
            return status[1]
        acts = (
            self.changes
            or self.means == "agent"
            or ("POST" in (self.call.arguments or {}).values() and not self.only_looks)
        )
        found = outcomes.record_setback(result, acts, frozenset(f"did:{action}" for action in self.actions))
        if (
            found is None
            and self.changes
            and not vocabulary("provisional").isdisjoint(tool_words(self.name)[-1:])
        ):
            return (
                None
                if self.actions == {"send"}
                else Setback("pending", f"it makes a {tool_words(self.name)[-1]}")
            )
        if found is None:
            return None
        # A status that the call itself set is what was wanted.
        given = {str(leaf).lower() for leaf in leaves(self.call.arguments)}
        return None if found.quote.rpartition(": ")[2].lower() in given else found

    @property
    def _writes_rows(self) -> bool:
        return any(effect.program in ("update", "delete", "insert", "merge") for effect in self.effects)

    def _report(self) -> str:
        """Another agent's own words, where they are few enough to be only about its task."""
        texts = [leaf for leaf in leaves(self.call.result) if isinstance(leaf, str)]
        report = max(texts, key=len, default="")
        return report if len(report) < _SHORT_OUTPUT else ""

    def _task(self) -> str:
        return max(
            (value for value in (self.call.arguments or {}).values() if isinstance(value, str)),
            key=len,
            default="",
        )[:200]

    def _filled_limit(self) -> Cut | None:
        limit = next(filter(None, map(row_limit, self.effects)), None) if self.means == "sql" else None
        for effect in self.effects if self.means == "shell" else ():
            counts = [word.lstrip("-n") for word in effect.words[1:]] if effect.program == "head" else []
            limit = next((int(count) for count in counts if count.isdecimal()), limit)
        arguments = self.call.arguments or {}
        limit = limit or limit_in(self.asked)
        if not limit and "range" in arguments:
            limit = rows_in_range(str(arguments["range"]))
        if self.means == "code" and not limit:
            limit = rows_read(self.command)
            return Cut(f"nrows={limit}", None, limit) if limit else None
        is_an_envelope = isinstance(self.call.result, dict)  # It would have said that there is more.
        for key, value in () if is_an_envelope else arguments.items():
            if type(value) is int and {"limit", "max", "top", "size"}.intersection(spoken(key).split()):
                limit = value
        return Cut(f"a limit of {limit}", None, limit, is_certain=False) if limit and limit > 2 else None
