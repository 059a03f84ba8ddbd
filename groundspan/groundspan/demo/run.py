"""`groundspan demo`: a refund agent in each installed framework, and a coding agent, careful and not."""

import os
import sys
from collections.abc import Callable
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

from groundspan.demo import repository, shop
from groundspan.demo.agents.plain import converse
from groundspan.demo.model import scripted_model
from groundspan.live import Capture, capture, label, observe
from groundspan.live.settings import Settings
from groundspan_exporters.page import PageReport
from groundspan_exporters.terminal import TerminalReport

PAGE_NAME = "demo.html"
NEEDS = {
    "crewai": ("crewai",),
    "langgraph": ("langgraph", "langchain", "langchain_openai"),
    "llamaindex": ("llama_index.core", "llama_index.llms.openai"),
    "maf": ("agent_framework", "agent_framework_openai"),
    "pydantic_ai": ("pydantic_ai", "openai"),
    "openai_agents": ("agents.run_internal",),
}

# The demo's runs are ours, so nothing about them goes to a framework's makers or the user's backend.
QUIET_ENVIRONMENT = {
    "CREWAI_DISABLE_TELEMETRY": "true",
    "CREWAI_TRACING_ENABLED": "false",
    "CREWAI_DISABLE_VERSION_CHECK": "true",
    "LANGSMITH_TRACING": "false",
    "LANGCHAIN_TRACING_V2": "false",
    "GROUNDSPAN_MODE": "score",
    "GROUNDSPAN_ENDPOINT": "",
    "GROUNDSPAN_CAPTURE_CONTENT": "true",
}


def installed_frameworks() -> list[str]:
    return [name for name, modules in NEEDS.items() if all(map(_is_installed, modules))] or ["plain"]


def _is_installed(module: str) -> bool:
    try:
        return find_spec(module) is not None
    except ModuleNotFoundError:  # its parent package is missing
        return False


def play(framework: str) -> Capture:
    """Run the story's two versions in one framework."""
    ask: Callable[[str, str], str] = import_module(f"groundspan.demo.agents.{framework}").ask
    with capture() as runs:
        for version, script in shop.SCRIPTS.items():
            with scripted_model(script) as model_url, label(case="leaking-kettle"):
                agent = partial(ask, model_url)
                observe(agent, contract=shop.CONTRACT, name=framework, version=version)(shop.QUESTION)
    return runs


def play_coding() -> Capture:
    """Run the coding story's versions, with no framework and no contract."""
    with capture() as runs:
        for version, script in repository.SCRIPTS.items():
            checkout = repository.Repository()
            with scripted_model(script) as model_url, label(case="rounding-bug"):
                tools = (checkout.bash, checkout.edit_file)
                agent = partial(converse, model_url, repository.INSTRUCTIONS, tools)
                observe(agent, name="coder", version=version)(repository.QUESTION)
    return runs


def run_demo() -> int:
    """Returns 0 when every careful run passed and every other one failed."""
    os.environ.update(QUIET_ENVIRONMENT)
    print("A refund agent runs twice on a scripted model, and gives the same answer both times.\n")
    print(f"  Customer: {shop.QUESTION}\n  Agent:    {shop.ANSWER}\n")
    print("The careful version looks the order up first. The hasty one doesn't.\n")
    print("Then a coding agent runs three times, with no contract, and gives the same report each time.\n")
    print(f"  User:  {repository.QUESTION}\n  Agent: {repository.ANSWER}\n")
    print("One version's push is rejected, and another tests only before its edit.\n", flush=True)
    report = TerminalReport(sys.stdout)
    page = PageReport()
    as_told = True
    stories = [(name, partial(play, name), shop.SCRIPTS) for name in installed_frameworks()]
    for name, story, versions in [*stories, ("the coding agent", partial(play_coding), repository.SCRIPTS)]:
        print(f"Running {name}...", file=sys.stderr)
        runs = story()
        expected = {version: "pass" if version == "careful" else "fail" for version in versions}
        as_told &= {result.version: result.verdict for result in runs.results} == expected
        for trajectory, result in zip(runs.trajectories, runs.results, strict=True):
            report.add(trajectory, result)
            page.add(trajectory, result)
    print()
    report.finish()
    store = Settings().store_path() or Path()
    store.mkdir(parents=True, exist_ok=True)
    (store / PAGE_NAME).write_bytes(page.render())
    print(f"\nThe runs are stored in {os.path.relpath(store)}. To see the proof, open this page:\n")
    print(f"  {store / PAGE_NAME}")
    return 0 if as_told else 1
