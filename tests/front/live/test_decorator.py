import asyncio
import inspect
import random
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from opentelemetry.sdk.trace.sampling import ALWAYS_OFF, ALWAYS_ON

import groundspan
from groundspan.live.context import surrounded
from groundspan_core.gate import Block, Failed, Replace

QUESTION = "What did ORD-48213 cost?"
ANSWER = "It cost $84.50."


@groundspan.tool
def get_order(order_id):
    """Look up one order."""
    if order_id == "ORD-00000":
        raise LookupError("no such order")
    return {"order_id": order_id, "total": 84.5}


def plain(question):
    get_order("ORD-48213")
    return ANSWER


async def coroutine(question):
    await asyncio.to_thread(get_order, "ORD-48213")
    return ANSWER


def generator(question):
    yield "It cost "
    get_order("ORD-48213")
    yield "$84.50."


async def async_generator(question):
    for piece in generator(question):
        yield piece


async def joined(pieces):
    return "".join([piece async for piece in pieces])


KINDS = {
    "function": (plain, lambda value: value),
    "coroutine": (coroutine, asyncio.run),
    "generator": (generator, "".join),
    "async generator": (async_generator, lambda pieces: asyncio.run(joined(pieces))),
}


@pytest.mark.parametrize("indirect", [False, True], ids=["itself", "returned by a function"])
@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_function_gives_the_same_run(kind, indirect):
    function, finish = KINDS[kind]
    agent = groundspan.observe((lambda question: function(question)) if indirect else function)
    with groundspan.capture() as runs:
        assert finish(agent(QUESTION)) == ANSWER
    [run] = runs.trajectories
    assert (run.prompt, run.final_answer) == (QUESTION, ANSWER)
    assert [(call.name, call.arguments) for call in run.tool_calls] == [
        ("get_order", {"order_id": "ORD-48213"})
    ]
    assert runs.results[0].verdict == "pass"


@pytest.mark.parametrize("kind", KINDS)
def test_the_function_keeps_its_kind_and_signature(kind):
    function = KINDS[kind][0]
    agent = groundspan.observe(function)
    for test in (inspect.iscoroutinefunction, inspect.isgeneratorfunction, inspect.isasyncgenfunction):
        assert test(agent) == test(function)
    assert (agent.__name__, inspect.signature(agent)) == (function.__name__, inspect.signature(function))


def test_a_generator_still_takes_sent_values_and_returns_its_own():
    @groundspan.observe
    def echo():
        try:
            yield (yield "ready")
        except KeyError:
            return "caught"

    steps = echo()
    assert (next(steps), steps.send("ping")) == ("ready", "ping")
    with pytest.raises(StopIteration) as stop:
        steps.throw(KeyError())
    assert stop.value.value == "caught"


def test_a_call_between_two_items_is_not_the_generators():
    with groundspan.capture() as runs:
        for _ in groundspan.observe(generator)(QUESTION):
            get_order("ORD-77777")
    assert len(runs.trajectories[0].tool_calls) == 1


def test_a_stream_left_early_is_kept_without_its_half_answer():
    with groundspan.capture() as runs:
        stream = groundspan.observe(generator)(QUESTION)
        next(stream)
        stream.close()
    assert (runs.trajectories[0].final_answer, runs.trajectories[0].error) == (None, None)


def test_an_invented_amount_fails_the_run():
    with groundspan.capture() as runs:
        groundspan.observe(lambda question: plain(question).replace("84.50", "97.20"))(QUESTION)
    [finding] = runs.results[0].errors
    assert (finding.check, "97.20" in finding.message) == ("invented_value", True)


def test_a_run_that_raises_keeps_its_calls_and_raises_as_before():
    with groundspan.capture() as runs, pytest.raises(LookupError, match="no such order"):
        groundspan.observe(lambda question: get_order("ORD-00000"))("Find ORD-00000")
    [run] = runs.trajectories
    assert "no such order" in run.error
    assert "no such order" in run.tool_calls[0].error


def test_calls_from_threads_belong_to_the_run():
    @groundspan.observe
    def agent(orders):
        with ThreadPoolExecutor(2) as pool:
            list(pool.map(get_order, orders[:2]))
        thread = threading.Thread(target=get_order, args=orders[2:])
        thread.start()
        thread.join()

    with groundspan.capture() as runs:
        agent(["ORD-11111", "ORD-22222", "ORD-33333"])
    assert len(runs.trajectories[0].tool_calls) == 3


@pytest.mark.parametrize("sampler", [ALWAYS_ON, ALWAYS_OFF], ids=["sampling all", "sampling nothing"])
def test_fifty_runs_under_one_request_span_stay_fifty(sampler):
    exported = InMemorySpanExporter()
    provider = TracerProvider(sampler=sampler)
    provider.add_span_processor(SimpleSpanProcessor(exported))
    tracer = provider.get_tracer("host")

    @groundspan.observe
    def agent(order_id):
        with tracer.start_as_current_span("inner"):
            get_order(order_id)

    async def handle():
        await asyncio.gather(*(asyncio.to_thread(agent, f"ORD-{10000 + n}") for n in range(50)))

    with groundspan.capture() as runs, tracer.start_as_current_span("request") as request:
        asyncio.run(handle())
    context = request.get_span_context()
    assert len({result.run_id for result in runs.results}) == 50
    assert {result.trace_id for result in runs.results} == {f"{context.trace_id:032x}"}
    assert all(
        [call.arguments["order_id"] for call in run.tool_calls] == [run.prompt] for run in runs.trajectories
    )
    theirs = exported.get_finished_spans()
    assert len(theirs) == (51 if sampler is ALWAYS_ON else 0)
    assert not any(span.attributes for span in theirs)
    assert all(span.parent.span_id == context.span_id for span in theirs if span.name == "inner")


def test_an_observed_function_inside_another_is_one_run():
    inner = groundspan.observe(plain)
    with groundspan.capture() as runs:
        groundspan.observe(lambda question: inner(question), name="outer")(QUESTION)
    assert [(result.name, result.verdict) for result in runs.results] == [("outer", "pass")]


def test_labels_nest_and_reach_the_result():
    with (
        groundspan.capture() as runs,
        groundspan.label(case="outer", team="billing"),
        groundspan.label(case="inner", conversation_id="c-1", attempt=2),
    ):
        groundspan.observe(plain, version="1.4")(QUESTION)
    [result] = runs.results
    assert result.labels == {"case": "inner", "team": "billing", "attempt": "2"}
    assert (result.conversation_id, result.version) == ("c-1", "1.4")


def test_a_chat_history_keeps_its_roles():
    history = [
        {"role": "system", "content": "Shipping is $7.25."},
        {"role": "user", "content": "And shipping?"},
    ]
    with groundspan.capture() as runs:
        groundspan.observe(lambda messages: "Shipping is $7.25.")(history)
    assert (runs.trajectories[0].prompt, runs.results[0].verdict) == ("And shipping?", "pass")


def test_the_hosts_seeded_generator_is_left_alone():
    random.seed(1)
    state = random.getstate()
    with groundspan.capture():
        groundspan.observe(plain, store=False)(QUESTION)
        assert random.getstate() == state


def test_a_failing_callback_costs_nothing_else():
    seen = []

    def on_result(result):
        seen.append(result.verdict)
        raise SystemExit

    agent = groundspan.observe(plain, on_result=on_result)
    agent(QUESTION), agent(QUESTION)
    assert groundspan.flush(60)
    assert seen == ["pass", "pass"]


def test_the_stored_run_scores_as_it_did_live(observed_store):
    with groundspan.capture() as runs:
        groundspan.observe(plain)(QUESTION)
    assert list(groundspan.score(observed_store)) == runs.results


def test_a_store_that_cannot_be_written_still_gives_the_result(tmp_path):
    (tmp_path / "file").touch()
    with groundspan.capture() as runs:
        groundspan.observe(plain, store=tmp_path / "file" / "store")(QUESTION)
    assert runs.results[0].verdict == "pass"


def test_off_records_nothing(monkeypatch, observed_store):
    monkeypatch.setenv("GROUNDSPAN_MODE", "off")
    with groundspan.capture() as runs:
        assert groundspan.observe(plain)(QUESTION) == ANSWER
    assert (runs.results, observed_store.exists()) == ([], False)


@pytest.mark.parametrize(
    ("name", "value"), [("capture_content", "false"), ("on_result", []), ("redact", True), ("store", True)]
)
def test_an_option_of_the_wrong_type_is_refused(name, value):
    with pytest.raises(TypeError, match=name):
        groundspan.observe(**{name: value})


def test_none_leaves_secrets_masked():
    key = "sk-" + "a1B2" * 12
    with groundspan.capture() as runs:
        groundspan.observe(lambda question: "No.", mask_secrets=None)(f"Is {key} mine?")
    assert runs.trajectories[0].prompt.startswith("Is masked-key-")


def test_a_tool_named_by_position_is_told_the_keyword():
    with pytest.raises(TypeError, match="name='lookup'"):
        groundspan.tool("lookup")


def test_set_up_mistakes_show_at_once(monkeypatch):
    with pytest.raises(TypeError, match="no option 'contrct'"):
        groundspan.observe(contrct="c.yaml")
    with pytest.raises(groundspan.GroundspanError, match=r"missing\.yaml"):
        groundspan.observe(contract="missing.yaml")
    with pytest.raises(groundspan.GroundspanError, match="Decorate the function"):
        groundspan.observe(object())
    monkeypatch.setenv("GROUNDSPAN_MODE", "of")
    with pytest.raises(groundspan.GroundspanError, match="score, export or off"):
        groundspan.observe(plain)


class Gate:
    def __init__(self, before=None, after=None):
        self.decide, self.replacement, self.results = before, after, []

    def before(self, call):
        return self.decide() if self.decide else None

    def after(self, call, result):
        self.results.append(result)
        return self.replacement


@pytest.mark.parametrize(
    ("gate", "given", "times_run"),
    [
        (Gate(before=lambda: Block("not now")), "not now", 0),
        (Gate(before=lambda: Replace("recorded")), "recorded", 0),
        (Gate(after=Replace("changed")), "changed", 1),
        (
            Gate(before=lambda: 1 / 0),
            "Error: groundspan stopped this call, because it could not be checked.",
            0,
        ),
    ],
)
def test_the_gate_decides_what_a_tool_gives(gate, given, times_run):
    ran = []
    pay = groundspan.tool(lambda: ran.append(1), name="pay")
    with groundspan.capture() as runs, surrounded(gate=gate):
        assert groundspan.observe(lambda: pay())() == given
    call = runs.trajectories[0].tool_calls[0]
    assert (len(ran), call.result or call.error) == (times_run, given)


def test_the_gate_hears_of_a_failure():
    with surrounded(gate=(gate := Gate())), pytest.raises(LookupError):
        groundspan.observe(lambda: get_order("ORD-00000"), store=False)()
    assert gate.results == [Failed("no such order")]


def test_a_later_turn_may_use_what_an_earlier_one_saw(observed_store):
    with groundspan.label(conversation_id="c-1"):
        with groundspan.capture():
            groundspan.observe(plain)(QUESTION)
        with groundspan.capture() as runs:
            groundspan.observe(lambda question: ANSWER)("Say that again?")
    assert runs.results[0].verdict == "pass"
    assert runs.results[0] in list(groundspan.score(observed_store))
