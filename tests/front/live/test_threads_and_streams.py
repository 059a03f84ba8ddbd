"""Runs whose work leaves the caller's thread, or outlives its call."""

import asyncio
import contextvars
import copy
import inspect
import pickle
import threading
from multiprocessing.pool import ThreadPool

import pytest

import groundspan
from groundspan_adapters.recorder import ModelSpan, Visit, current_span, message, text_part


@groundspan.tool
def get_price(sku):
    return {"sku": sku, "price": 4312.77}


def one_run(work):
    with groundspan.capture() as runs:
        groundspan.observe(lambda question: (work(), "It costs $4,312.77.")[1])("What does K-1 cost?")
    return runs.trajectories[0], runs.results[0]


@pytest.mark.parametrize(
    "give",
    [
        lambda pool: pool.map(get_price, ["K-1"]),
        lambda pool: pool.starmap(get_price, [["K-1"]]),
        lambda pool: list(pool.imap_unordered(get_price, ["K-1"])),
        lambda pool: pool.apply_async(func=get_price, args=["K-1"]).get(),
    ],
)
def test_a_thread_pools_jobs_belong_to_the_run_that_gave_them(give):
    with ThreadPool(1) as pool:
        for _ in range(2):
            trajectory, result = one_run(lambda: give(pool))
            assert (len(trajectory.tool_calls), result.verdict, trajectory.gaps) == (1, "pass", [])


def test_a_call_in_a_daemon_thread_leaves_a_gap():
    def work():
        (thread := threading.Thread(target=get_price, args=["K-1"], daemon=True)).start()
        thread.join()

    trajectory, result = one_run(work)
    assert "daemon thread" in trajectory.gaps[0].message
    assert not result.errors


@groundspan.observe
def stream(question):
    yield "Hello"
    yield "."


class Bot:
    @groundspan.observe
    async def stream(self, question):
        yield "Hello."


def test_a_stream_keeps_the_labels_that_it_was_called_under():
    async def read(items):
        return [item async for item in items]

    with groundspan.capture() as runs:
        with groundspan.label(case="late", conversation_id="c1"):
            items, async_items = stream("Hi"), Bot().stream("Hi")
        assert (list(items), asyncio.run(read(async_items))) == (["Hello", "."], ["Hello."])
    assert [(run.labels, run.conversation_id) for run in runs.trajectories] == [({"case": "late"}, "c1")] * 2
    assert runs.trajectories[1].prompt == "Hi"


def test_an_observed_generator_function_still_is_one():
    assert inspect.isgeneratorfunction(stream) and inspect.isasyncgenfunction(Bot().stream)
    assert list(inspect.signature(Bot().stream).parameters) == ["question"]
    assert pickle.loads(pickle.dumps(stream)) is copy.deepcopy(stream) is stream


def test_a_label_inside_a_generator_survives_a_new_context_for_each_item():
    def body():
        with groundspan.label(case="inside"):
            yield from stream("Hi")

    with groundspan.capture() as runs:
        items = body()
        assert [contextvars.copy_context().run(next, items, None) for _ in range(3)] == ["Hello", ".", None]
    assert runs.results[0].labels == {"case": "inside"}


def test_a_client_that_disconnects_is_named_as_the_cause():
    @groundspan.observe
    def chat(question):
        request = ModelSpan(current_span(), "m", [message("user", text_part(question))], [])
        yield from Visit(request).call(lambda: (word for word in ("It", " costs")))

    with groundspan.capture() as runs:
        next(items := chat("What does it cost?"))
        items.close()
    assert runs.results[0].verdict == "unscored"
    assert runs.results[0].undecided == [
        "The model's reply was not read to its end, as when a client disconnects."
    ]
