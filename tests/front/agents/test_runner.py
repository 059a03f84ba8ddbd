import asyncio
import sys
from pathlib import Path
from typing import TypedDict

import pytest

import groundspan
from groundspan.agents import AgentError, AgentRunner, Prompt, import_target, read_prompts
from groundspan_core.errors import GroundspanError


@groundspan.tool
def echo(text):
    return {"heard": text}


def plain(question):
    return echo(question)["heard"]


async def asynchronous(question: str):
    await asyncio.sleep(0)
    return plain(question)


def streaming(question="unasked"):
    yield plain(question)


async def streaming_async(question, /):
    yield plain(question)


def chatting(messages):
    return plain(messages[-1]["content"])


class Homemade:
    def run(self, request):
        return plain(request)


async def factory(verbose=False):
    return Homemade()


def builder():
    from langgraph.graph import START, StateGraph

    async def node(state):
        plain(state["question"])

    state = TypedDict("State", {"question": str, "notes": list})  # noqa: UP013
    return StateGraph(state).add_node("work", node).add_edge(START, "work")


def remembering(config):
    from langgraph.checkpoint.memory import InMemorySaver

    return builder().compile(checkpointer=InMemorySaver())


def flow():
    from crewai.flow import Flow, start
    from pydantic import BaseModel

    class State(BaseModel):
        complaint: str = ""

    class Desk(Flow[State]):
        @start()
        def work(self):
            return plain(self.state.complaint)

    return Desk


def workflow():
    from agent_framework import WorkflowBuilder, WorkflowContext, executor

    @executor(id="work")
    async def work(text: str, ctx: WorkflowContext[None, str]) -> None:
        await ctx.yield_output(plain(text))

    return WorkflowBuilder(start_executor=work)


def heard(target, *inputs):
    with AgentRunner(target, max_steps=5) as runner:
        runs = [runner.run(Prompt(given)) for given in inputs]
    assert [run.raised for run in runs] == [None] * len(runs)
    return [call.arguments["text"] for run in runs for call in run.trajectory.tool_calls]


@pytest.mark.parametrize(
    "target",
    [
        *(plain, asynchronous, streaming, streaming_async, chatting, groundspan.observe(plain)),
        *(Homemade, Homemade(), factory, builder, remembering, flow, workflow),
    ],
)
def test_every_kind_of_agent_gets_each_input(target):
    assert heard(target, "one", "two") == ["one", "two"]


def test_named_values_fill_a_functions_parameters():
    def agent(city, day):
        return plain(f"{city} {day}")

    assert heard(agent, {"day": "Monday", "city": "Oslo"}) == ["Oslo Monday"]
    for given, message in [("Oslo", "JSON object"), ({"town": "Oslo"}, "doesn't fit"), (None, "--input")]:
        with pytest.raises(AgentError, match=message):
            heard(agent, given)


def test_an_agent_that_needs_no_input_runs_once():
    calls = []

    def agent():
        calls.append(1)
        return plain("own")

    assert (heard(agent, None), calls) == (["own"], [1])
    with pytest.raises(AgentError, match="takes no input"):
        heard(agent, "lost")


def test_runs_share_one_event_loop():
    loops = set()

    async def agent(question):
        loops.add(asyncio.get_running_loop())

    heard(agent, "one", "two")
    assert len(loops) == 1


def test_an_exit_ends_only_the_run():
    def agent(question):
        plain(question)
        sys.exit(3)

    with AgentRunner(agent) as runner:
        run = runner.run(Prompt("hello", case="exit"))
    assert isinstance(run.raised, SystemExit)
    assert (len(run.trajectory.tool_calls), run.result.labels) == (1, {"case": "exit"})


@pytest.fixture
def package(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    Path("src/deskpack").mkdir(parents=True)
    Path("src/deskpack/helper.py").write_text("class Desk:\n    answer = 42\n")
    Path("src/deskpack/broken.py").write_text("\nimport no_such_library\n")
    yield
    for name in [name for name in sys.modules if name.partition(".")[0] in ("deskpack", "helper")]:
        del sys.modules[name]


@pytest.mark.parametrize(
    "path",
    ["deskpack.helper.Desk.answer", "deskpack.helper:Desk.answer", "src/deskpack/helper.py:Desk.answer"],
)
def test_paths(package, path):
    assert import_target(path) == 42


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("deskpack.helper.Dsek", "Did you mean Desk"),
        ("deskpak.helper.Desk", "no module deskpak"),
        ("deskpack.broken.agent", "broken.py:2: No module named 'no_such_library'"),
        ("deskpack", "names no agent"),
        ("src/deskpack/helper.py", "Name the agent in it"),
        ("deskpack.helper.Desk.answer", "can't be run"),
    ],
)
def test_paths_that_name_no_agent(package, path, message):
    with pytest.raises(AgentError, match=message):
        heard(path, "hello")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", 'Café, please\r\n\r\n{"case": "b", "input": "Two"}\r\n'),
        ("a.jsonl", '"Café, please"\n{"case": "b", "prompt": "Two"}'),
        ("a.json", '[\n"Café, please",\n{"case": "b", "input": "Two"}\n]'),
        ("a.yaml", "- Café, please\n- {case: b, input: Two}\n"),
        ("a.csv", 'case,input\r\n,"Café, please"\r\nb,Two\r\n'),
        ("a.csv", "case;input\n;Café, please\nb;Two\n"),
        ("a.csv", "sep=;\rCase; INPUT;\r; Café, please;\r   \r;;\rb; Two;\r"),
        ("a.csv", 'Our cases,\nOwner,Ada\n\ncase,input\n,"Café, please"\ncase,input\nb,Two\n'),
        ("a.csv", ',case,input\n0,,"Café, please"\n1,b,Two\n'),
        ("a.tsv", "case\tprompt\n\tCafé, please\nb\tTwo\n"),
    ],
)
def test_files_of_inputs(tmp_path, name, text, encoding):
    (tmp_path / name).write_bytes(text.encode(encoding))
    assert read_prompts(tmp_path / name) == [Prompt("Café, please"), Prompt("Two", "b")]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.jsonl", '"one"\n{"input": ', "a.jsonl:2: not valid JSON"),
        ("a.txt", "\n", "no inputs"),
        ("a.csv", "input\none, two\n", "a.csv:2: more cells"),
        ("a.csv", "Question\nhello, there\n", "a.csv:2: more cells"),
        ("a.csv", "city,day\n\nOslo\n", "a.csv:3: fewer cells"),
        ("a.csv", "Where is my order?\nCancel it.\n", "a.csv:1: .* Start with a header"),
        ("a.csv", "input,Input\na,b\n", "a.csv:1: two columns"),
        ("a.csv", 'input\n"one\ntwo\n', "a.csv:2: .* quotes"),
    ],
)
def test_bad_files_of_inputs(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(GroundspanError, match=message):
        read_prompts(tmp_path / name)


def test_a_table_of_named_values_may_have_a_title(tmp_path):
    (tmp_path / "a.csv").write_text("Trips,\nCity,Day\nOslo,Monday\n")
    assert read_prompts(tmp_path / "a.csv") == [Prompt({"City": "Oslo", "Day": "Monday"})]


def trip(city, travel_day):
    return plain(f"{city} on {travel_day}")


def test_names_may_be_written_as_in_a_header():
    assert heard(f"{__name__}:trip", {"City": "Oslo", "Travel day": "Monday"}) == ["Oslo on Monday"]
    assert heard(f"{__name__}:plain", {"Question": "Why?"}) == heard(f"{__name__}:plain", {"query": "Why?"})


def test_an_expected_answer_never_reaches_the_prompt():
    with pytest.raises(AgentError, match="no place for expected"):
        heard(f"{__name__}:plain", {"input": "Why?", "expected": "Because."})
