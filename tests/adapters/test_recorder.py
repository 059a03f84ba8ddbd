"""What the recorder offers an adapter, on a framework of a few lines."""

import asyncio
import copy
import gc
import io
import sys
from contextlib import asynccontextmanager
from dataclasses import dataclass
from decimal import Decimal

import pytest

import groundspan
from groundspan_adapters import recorder, registry
from groundspan_adapters.recorder import (
    ModelSpan,
    NodeSpan,
    Recording,
    Visit,
    current_span,
    message,
    text_part,
)
from groundspan_core.gate import Replace


def run_of(function):
    with groundspan.capture() as runs:
        groundspan.observe(function)()
    (run,), (result,) = runs.trajectories, runs.results
    return run, result


class Handle:
    pass


@dataclass
class Stream:
    source: str

    def __aiter__(self): ...


@dataclass
class Reply:
    text: str


@pytest.mark.parametrize("value", [Handle(), [Handle()], Stream("model"), iter([1]), io.StringIO("x"), print])
def test_an_opaque_value_is_no_answer(value):
    assert run_of(lambda: value)[0].final_answer is None


@pytest.mark.parametrize(
    ("value", "answer"),
    [(Reply("Hi"), '{"text":"Hi"}'), ({"n": 1}, '{"n":1}'), (Decimal("1.5"), "1.5"), (3, "3")],
)
def test_data_is_an_answer(value, answer):
    assert run_of(lambda: value)[0].final_answer == answer


@pytest.mark.parametrize("resumes", [False, True])
def test_a_pause_can_be_undone(resumes):
    def agent():
        NodeSpan(current_span(), "review").pause()
        if resumes:
            current_span().recording.resume()

    assert run_of(agent)[0].paused is not resumes


@pytest.mark.parametrize("declares", [False, True])
def test_after_a_declared_gap_a_value_is_not_called_invented(declares):
    def agent():
        span = ModelSpan(current_span(), "scripted", [message("user", text_part("What did it cost?"))], [])
        if declares:
            span.gap("missing_spans", "the memory is out of sight", "share it")
        span.finish([message("assistant", text_part("Order ORD-48213 cost $84.50."))])

    run, result = run_of(agent)
    gaps = [(gap.kind, gap.message, gap.remedy) for gap in run.gaps]
    assert gaps == ([("missing_spans", "the memory is out of sight", "share it")] if declares else [])
    assert ("invented_value" in [finding.check for finding in result.findings]) is not declares


def test_recording_can_be_suspended():
    @groundspan.tool
    def look(key):
        return key

    def agent():
        with recorder.unrecorded():
            look("hidden")
        look("seen")

    assert [call.arguments for call in run_of(agent)[0].tool_calls] == [{"key": "seen"}]


def test_a_patch_reaches_later_subclasses_and_only_observed_calls():
    class Base:
        def work(self, task, *rest, urgent=False):
            return "base"

    seen = []
    recorder.patch(Base, "work", lambda _, named: seen.append(named) or Replace("ours"), overrides=True)

    class Later(Base):
        def work(self, job):
            return "later"

    assert (Later().work(0), seen) == ("later", [])
    run, _ = run_of(lambda: f"{Base().work(1, 2, urgent=True)} {Later().work(3)}")
    assert (run.final_answer, seen) == ("ours ours", [{"task": 1, "*": (2,), "urgent": True}, {"job": 3}])


@pytest.mark.parametrize("captures_content", [True, False])
@pytest.mark.parametrize(("given", "recorded"), [(None, "stop"), ("length", "length")])
def test_a_model_span_says_why_it_finished(captures_content, given, recorded):
    run = recorder.AgentSpan(Recording(lambda _: None, captures_content=captures_content), "agent")
    call = ModelSpan(run, "small", [], None)
    call.finish([message("assistant", text_part("Done."))], finish_reason=given)
    assert call.span.attributes["gen_ai.response.finish_reasons"] == [recorded]


def test_a_failing_adapter_changes_no_result(caplog):
    class Tools:
        def work(self):
            return "done"

    recorder.patch(Tools, "work", lambda *_: Visit(NodeSpan(current_span(), "work"), lambda _: 1 / 0))
    assert run_of(lambda: Tools().work())[0].final_answer == "done"
    assert "ZeroDivisionError" in caplog.text


def test_a_patched_context_manager_can_still_suppress_an_exception():
    class Session:
        @asynccontextmanager
        async def opened(self):
            try:
                yield "value"
            except KeyError:
                return

    async def agent():
        async with Session().opened():
            names.append(current_span().span.name)
            raise KeyError
        names.append(current_span().span.name)

    names = []
    recorder.patch_context(Session, "opened", lambda *_: Visit(NodeSpan(current_span(), "s"), names.append))
    asyncio.run(groundspan.observe(agent)())
    assert names == ["node s", "value", "invoke_agent agent"]


def test_work_that_is_dropped_unstarted_lets_go_of_the_run(recwarn):
    async def work(): ...

    gc.collect()  # Earlier tests' garbage may warn.
    recwarn.clear()
    recording = Recording(lambda _: None)
    pending = Visit(recorder.AgentSpan(recording, "agent"), holds_run=True).call(work)
    pending.close()
    assert not recording.is_over
    del pending
    gc.collect()
    assert recording.is_over
    assert not recwarn.list


def test_a_mark_holds_on_a_frozen_object_and_its_copies():
    @dataclass(frozen=True)
    class Frozen:
        name: str

    marked = Frozen("a")
    assert not recorder.mark("other", Frozen, print)
    assert recorder.mark(marked, Frozen, lambda name, *_, **__: f"run of {name}")
    assert (recorder.is_watched(marked), recorder.is_watched(Frozen("b"))) == (True, False)
    assert recorder.open_agent(copy.deepcopy(marked), "a", [], framework="f") == "run of a"


def test_any_of_several_triggers_installs_an_adapter_once(tmp_path, monkeypatch):
    modules = {
        "toy_a": "",
        "toy_b": "",
        "toy_adapter": "import toy_a\nruns = []\ndef install(): runs.append(1)",
    }
    for name, source in modules.items():
        (tmp_path / f"{name}.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    toy = registry.Framework(("toy_a", "toy_b"), "toy_adapter")
    monkeypatch.setattr(registry, "frameworks", lambda: {"toy": toy})
    monkeypatch.setattr(registry, "_installed", {})
    registry.install_adapters.__wrapped__()
    assert registry.hooked() == []
    __import__("toy_b")
    assert (registry.hooked(), sys.modules["toy_adapter"].runs) == (["toy"], [1])


def test_housekeeping_methods_of_either_kind_are_left_out():
    class Planner:
        def plan(self):
            return current_span()

        async def plan_async(self):
            await asyncio.sleep(0)
            return current_span()

    recorder.leave_unrecorded(Planner, "plan")
    recorder.leave_unrecorded(Planner, "plan_async")
    seen = []
    run_of(lambda: seen.extend([Planner().plan(), asyncio.run(Planner().plan_async()), current_span()]))
    assert [span is not None for span in seen] == [False, False, True]


def test_only_a_gate_that_listens_is_told(caplog):
    heard = []

    class Deaf:
        def before(self, call): ...

        def after(self, call, result): ...

    class Listening(Deaf):
        def hear(self, news):
            heard.append(news.kind)

    for gate in (None, Deaf(), Listening()):
        run = recorder.AgentSpan(Recording(lambda _: None), "agent")
        run.gate = gate
        run.finish("Done.")
    assert (heard, caplog.messages) == (["answer"], [])
