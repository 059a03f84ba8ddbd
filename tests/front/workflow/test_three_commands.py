"""From nothing to a scored run, with the real frameworks and the command lines of GroundEval."""

import json
import re
import sys
import uuid
from pathlib import Path

import pytest
from typer.testing import CliRunner

from groundspan.cli.app import app
from groundspan.demo import shop
from groundspan.demo.model import Call, in_order, scripted_model

CONFIG = "eval_output/draft_config/config.yaml"
AGENTS = {
    "crewai": """
from crewai import LLM, Agent, Crew, Task
from crewai.project import CrewBase, agent, crew, task
from crewai.tools import tool

@CrewBase
class support:
    agents_config = tasks_config = None

    @agent
    def clerk(self):
        tools = [tool(shop.get_order), tool(shop.issue_refund)]
        llm = LLM(model="openai/gpt-4o-mini", base_url=URL, api_key="unused")
        return Agent(role="clerk", goal="Help.", backstory=shop.INSTRUCTIONS, llm=llm, tools=tools)

    @task
    def settle(self):
        return Task(description="{complaint}", expected_output="A reply.", agent=self.clerk())

    @crew
    def crew(self):
        return Crew(agents=self.agents, tasks=self.tasks)
""",
    "langgraph": """
from langchain.agents import create_agent
from langchain_openai import ChatOpenAI

model = ChatOpenAI(model="scripted", base_url=URL, api_key="unused")
support = create_agent(model, [shop.get_order, shop.issue_refund], system_prompt=shop.INSTRUCTIONS)
""",
    "maf": """
from agent_framework import Agent
from agent_framework.openai import OpenAIChatCompletionClient

def support():
    client = OpenAIChatCompletionClient(model="scripted", base_url=URL, api_key="unused")
    return Agent(client, shop.INSTRUCTIONS, tools=[shop.get_order, shop.issue_refund])
""",
}
ONE_SIDED_PARTS = """
from langchain.agents.middleware import wrap_model_call

def passing_on(request, handler):
    return handler(request)

async def passing_on_async(request, handler):
    return await handler(request)

async def get_order(order_id: str):
    "Look up one order."
    return shop.get_order(order_id)

"""


class Project:
    """A folder with an agent in it, whose model's script can be changed between commands."""

    def __init__(self):
        self.script = shop.SCRIPTS["careful"]
        self.requests = 0
        self.url = None

    def reply(self, request):
        self.requests += 1
        return self.script(request)

    def agent(self, framework):
        module = f"shop_{uuid.uuid4().hex}"
        head = f"from groundspan.demo import shop\nURL = {self.url!r}\nprint('loading')\n"
        Path(f"{module}.py").write_text(head + AGENTS[framework])
        return ["--agent-class", f"{module}.support"]


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    project = Project()
    with scripted_model(project.reply) as project.url:
        yield project


def run(*arguments, status=0):
    done = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert done.exit_code == status, done.output
    return done


def names(folder):
    found = (str(path.relative_to(folder)) for path in Path(folder).rglob("*") if path.is_file())
    return {re.sub(r"\d{8}_\d{6}", "STAMP", name) for name in found if not name.endswith(".pdf")}


def read(folder, pattern):
    (path,) = Path(folder).glob(pattern)
    return json.loads(path.read_text())


@pytest.mark.parametrize("framework", AGENTS)
def test_a_stock_agent_is_scored_in_three_commands(project, framework):
    observe = ["observe", *project.agent(framework), "--input", shop.QUESTION]
    assert "loading" not in run(*observe, "--framework", framework, "--output", "eval_output").stdout
    run("validate", "--config", CONFIG, "--mark-reviewed")
    run(*observe, "--config", CONFIG, "--score", "--output", "careful")

    assert names("eval_output") == {
        "observed_run.json",
        "observe_report.md",
        f"observed_run_{framework}.json",
        f"observe_report_{framework}.md",
        "draft_config/config.yaml",
        "draft_config/observed_tools.yaml",
        "draft_config/REVIEW.md",
        "draft_config/task_contracts/inferred_task.yaml",
    }
    assert {"observed_run_STAMP.json", "observed_scores_STAMP.json"} < names("careful")
    observed = read("eval_output", "observed_run.json")
    assert (observed["framework"], observed["final_answer"]) == (framework, shop.ANSWER)
    assert [call["tool_name"] for call in observed["tool_calls"]] == ["get_order", "issue_refund"]
    assert observed["tool_calls"][0]["return_value"] == shop.get_order("ORD-48213")
    scores = read("careful", "observed_scores_*")
    assert (scores["summary"]["overall_score"], scores["meta"]["framework"]) == (1, framework)

    project.script = shop.SCRIPTS["hasty"]
    hasty = run(*observe, "--config", CONFIG, "--score", "--output", "hasty", status=1)
    assert "skipped_precondition" in hasty.stdout
    assert "- get_order" in run("compare", "careful", "hasty", status=1).stdout
    assert "IMPROVED" in run("compare", "hasty", "careful").stdout


@pytest.mark.parametrize("framework", AGENTS)
def test_max_steps_stops_an_agent_that_would_go_on_for_ever(project, framework):
    project.script = lambda request: (
        Call("get_order", {"order_id": f"ORD-{request.turn}"})
        if request.turn < 9 and request.tools
        else "No."
    )
    observe = ["observe", *project.agent(framework), "--input", "Look.", "--no-draft", "--max-steps", "2"]
    assert "--max-steps gives more" in CliRunner().invoke(app, observe).stderr
    calls = read("eval_output", "observed_run_2*")["tool_calls"]
    assert sum(call["return_value"] is not None for call in calls) == 2


@pytest.mark.parametrize("framework", AGENTS)
def test_one_object_takes_input_after_input(project, framework):
    made = {"crewai": "support().crew()", "langgraph": "support", "maf": "support()"}[framework]
    flag, path = project.agent(framework)
    with Path(path.replace(".support", ".py")).open("a") as module:
        module.write(f"support = {made}\n")
    Path("inputs.txt").write_text(f"{{first}} {shop.QUESTION}\nsecond {shop.QUESTION}\n")
    run("observe", flag, path, "--inputs", "inputs.txt")
    second = read("eval_output", "observed_run_002.json")
    assert "first" not in second["trajectory"]["prompt"]
    assert (second["final_answer"], len(second["tool_calls"])) == (shop.ANSWER, 2)


@pytest.mark.parametrize(
    "extra",
    [
        "[shop.get_order, shop.issue_refund], middleware=[wrap_model_call(passing_on)]",
        "[shop.get_order, shop.issue_refund], middleware=[wrap_model_call(passing_on_async)]",
        "[get_order, shop.issue_refund]",
    ],
    ids=["sync middleware", "async middleware", "async tool"],
)
def test_a_graph_is_run_in_the_way_that_its_parts_allow(project, extra):
    flag, path = project.agent("langgraph")
    with Path(path.replace(".support", ".py")).open("a") as module:
        module.write(f"{ONE_SIDED_PARTS}support = create_agent(model, {extra})")
    run("observe", flag, path, "--input", shop.QUESTION)
    calls = read("eval_output", "observed_run.json")["tool_calls"]
    assert [call["return_value"]["status"] for call in calls] == ["delivered", "refunded"]


def test_a_draft_and_a_broken_contract_are_refused_before_the_agent_runs(project):
    observe = ["observe", *project.agent("langgraph"), "--input", shop.QUESTION]
    run(*observe)
    Path("typo.yaml").write_text("rulez: []")
    project.requests = 0
    assert "--allow-draft-config" in run(*observe, "--config", CONFIG, "--score", status=2).stderr
    assert "typo.yaml:1" in run(*observe, "--config", "typo.yaml", "--score", status=2).stderr
    assert "--config" in run(*observe, "--score", status=2).stderr
    assert project.requests == 0
    run("observe", "--input", shop.QUESTION, "--config", CONFIG, "--score", "--allow-draft-config")


def test_a_saved_run_can_be_drafted_from_and_scored(project):
    run("observe", *project.agent("langgraph"), "--input", shop.QUESTION)
    run("draft", "--from-run", "eval_output/observed_run.json", "--output", "again")
    assert (
        "1 pair of runs: 1 unchanged" in run("compare", "eval_output", "eval_output/observed_run.json").stdout
    )
    run("validate", "--config", "again/draft_config/config.yaml", "--mark-reviewed")
    assert "require: get_order" in Path("again/draft_config/config.yaml").read_text()
    run("score", "eval_output/observed_run.json", "--contract", "again/draft_config/config.yaml")
    assert "from 1 run" in run("draft", "eval_output", "--output", "again").stdout


def test_a_run_that_raises_keeps_its_partial_trace(project):
    look = Call("get_order", {"order_id": "ORD-48213"})
    project.script = lambda request: [look][request.turn]
    done = run("observe", *project.agent("langgraph"), "--input", shop.QUESTION, status=2)
    observed = read("eval_output", "observed_run.json")
    assert [call["tool_name"] for call in observed["tool_calls"]] == ["get_order"]
    assert observed["framework_extra"]["errors"]
    assert "the agent raised" in done.stderr
    assert not Path(CONFIG).exists()


def test_many_inputs_are_labelled_and_compared_by_case(project):
    cases = [{"case": name, "input": f"{shop.QUESTION} I am {name}."} for name in ("ann", "bo")]
    Path("cases.jsonl").write_text("\n".join(map(json.dumps, cases)))
    observe = ["observe", *project.agent("langgraph"), "--inputs", "cases.jsonl"]
    assert "from 2 runs" in run(*observe, "--output", "old").stdout
    hasty = in_order(Call("issue_refund", {"order_id": "ORD-48213"}), "Refunded $99.99.")
    project.script = lambda r: (hasty if "I am bo" in r.texts("user")[0] else shop.SCRIPTS["careful"])(r)
    run(*observe, "--output", "new", "--no-draft")
    compared = json.loads(run("compare", "old", "new", "--format", "json", status=1).stdout)
    assert [(p["new"]["case"], bool(p["regressions"])) for p in compared["pairs"]] == [
        ("bo", True),
        ("ann", False),
    ]


def test_a_reviewed_contract_is_never_overwritten(project):
    observe = ["observe", *project.agent("langgraph"), "--input", shop.QUESTION]
    run(*observe)
    run(*observe, "--draft-mode", "aggressive")
    assert len(list(Path("eval_output").glob("draft_config*"))) == 1
    run("validate", "--config", CONFIG, "--mark-reviewed")
    reviewed = Path(CONFIG).read_text()
    assert "left as it is" in run(*observe).stderr
    assert Path(CONFIG).read_text() == reviewed
    assert "draft_config_STAMP/config.yaml" in names("eval_output")


def test_a_framework_may_be_spelt_as_its_extra(project):
    Path("echo_agent.py").write_text("def answer(question):\n    return question\n")
    run("observe", "--agent-class", "echo_agent.answer", "--input", "Hello", "--framework", "Pydantic-AI")
    assert read("eval_output", "observed_run.json")["framework"] == "pydantic_ai"
