"""groundspan installed beside what a host already has. These download packages, and take minutes."""

import tomllib

import pytest
from packaging.requirements import Requirement

from groundspan_adapters.registry import BUILT_IN
from support.hosts import ROOT, Host, succeeded

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
EXTRAS = {name: name.replace("_", "-") for name in BUILT_IN}

# Each with the scenarios that the release, or our driver on it, can't play even without groundspan.
_TEXT_ONLY = {"parallel", "concurrency", "retrieval", "responses_api"}
_TEAMS = " agent-framework-orchestrations>=1.0.0b0"
RECORDED = [
    ("crewai", "crewai==1.6.1", _TEXT_ONLY),
    ("crewai", "crewai==1.9.3", {"parallel", "streaming", "retrieval", "responses_api"}),
    ("crewai", "crewai==1.11.1", {"retrieval", "responses_api"}),
    ("crewai", "crewai==1.14.7", {"responses_api"}),
    ("crewai", "crewai==1.15.1", {"responses_api"}),
    ("langgraph", "langgraph==0.6.11 langchain-openai==0.3.35", set()),
    ("langgraph", "langgraph==1.0.10 langgraph-prebuilt==1.0.8 langchain-openai", set()),
    ("maf", "agent-framework-core==1.0.1 agent-framework-openai==1.0.1" + _TEAMS, set()),
    ("maf", "agent-framework-core==1.10.0 agent-framework-openai==1.10.0" + _TEAMS, set()),
    ("maf", "agent-framework-core==1.20.0 agent-framework-openai" + _TEAMS, set()),
    ("openai_agents", "openai-agents==0.30.0", set()),
]
DECLINED = [
    ("crewai", "crewai==0.203.2"),
    ("llamaindex", "llama-index-core==0.12.52"),
    ("openai_agents", "openai-agents==0.4.2 openai==2.8.1"),
    ("pydantic_ai", "pydantic-ai-slim==1.107.12"),
]
# Each extra at its lower bounds: what else that needs, and what it can't do.
OLDEST = {
    "crewai": ("", _TEXT_ONLY),
    "langgraph": ("", set()),
    "llamaindex": ("", {"two_turns", "responses_api"}),
    "maf": ("", set()),
    "openai_agents": ("openai<2.35", set()),
    "pydantic_ai": ("", set()),
}
WITHOUT_FRAMEWORKS = [
    "tests/core",
    "tests/exporters/test_diagram.py",
    "tests/exporters/test_forwarding.py",
    "tests/exporters/test_parquet.py",
    "tests/front/cli/test_ci.py",
    "tests/front/cli/test_masking.py",
    "tests/front/cli/test_show.py",
    "tests/front/live/test_delivery.py",
    "tests/front/live/test_threads_and_streams.py",
    "tests/front/server",
    "tests/normalizers/formats",
    "tests/released/test_stored_files.py",
]
NEED_THE_NEWEST = [
    "_schema.py",  # Each release of pydantic words the published schemas a little differently,
    "test_a_mistake_gets_one_line",  # and ruamel.yaml its complaint of deep nesting.
    "test_logs_of_spans_are_kept",  # These two build a log record with a field of opentelemetry-proto 1.35.
    "test_logs_are_stored_from_both_transports",
    "test_langchains_three_forms",
]


@pytest.fixture
def host(tmp_path, monkeypatch):
    for name in ("CREWAI_TESTING", "LITELLM_LOCAL_MODEL_COST_MAP"):
        monkeypatch.setenv(name, "True")
    monkeypatch.setenv("ANONYMIZED_TELEMETRY", "False")
    monkeypatch.setenv("CREWAI_STORAGE_DIR", str(tmp_path / "crewai"))
    return Host(tmp_path)


@pytest.mark.parametrize("framework", BUILT_IN)
def test_an_extra_begins_where_its_adapter_does(framework):
    bounds = {
        each.name: str(each.specifier)
        for each in map(Requirement, PROJECT["optional-dependencies"][EXTRAS[framework]])
    }
    assert bounds[BUILT_IN[framework].distribution] == f">={BUILT_IN[framework].oldest}"


@pytest.mark.soak
@pytest.mark.parametrize(
    ("framework", "pins", "lacked"), RECORDED, ids=[row[1].split()[0] for row in RECORDED]
)
def test_a_host_keeps_its_versions_and_is_recorded(host, framework, pins, lacked):
    host.install(*pins.split())
    host.install_groundspan()
    host.conforms(framework, lacked)


@pytest.mark.soak
@pytest.mark.parametrize(("framework", "pins"), DECLINED, ids=[row[0] for row in DECLINED])
def test_an_older_host_is_declined_without_harm(host, framework, pins):
    host.install(*pins.split())
    host.install_groundspan()
    program = f"""import groundspan
agent = groundspan.observe(lambda question: "It costs $5.", store=False)
import {BUILT_IN[framework].triggers[0]}
with groundspan.capture() as runs:
    agent("What does it cost?")
print(runs.results[0].verdict)"""
    done = succeeded(host.python, "-c", program, cwd=host.folder)
    assert done.stderr.count("too old") == 1
    assert done.stdout.splitlines()[-1] == "unscored"


@pytest.mark.soak
@pytest.mark.parametrize("framework", BUILT_IN)
def test_an_extra_works_at_its_lower_bounds(host, framework):
    pins, lacked = OLDEST[framework]
    requirements = PROJECT["optional-dependencies"][EXTRAS[framework]]
    host.install("--resolution", "lowest-direct", *requirements)
    if pins:
        host.install(*pins.split())
    host.install_groundspan()
    host.conforms(framework, lacked)


@pytest.mark.soak
def test_the_base_works_at_its_lower_bounds(host):
    tools = ["pytest>=8.3", "hypothesis>=6.130", "duckdb>=1.2", "markdown-it-py>=3", "pypdfium2>=5"]
    tools += PROJECT["optional-dependencies"]["cjk"]
    host.install("--resolution", "lowest-direct", *PROJECT["dependencies"], *tools)
    host.install_groundspan()
    chosen = ["-m", "not soak", "-k", f"not ({' or '.join(NEED_THE_NEWEST)})", *WITHOUT_FRAMEWORKS]
    succeeded(host.python, "-m", "pytest", "-q", "--tb=short", "-p", "no:cacheprovider", *chosen, cwd=ROOT)
