"""Settings for every test: no framework phones home, and property tests are seeded and quick."""

import os

import pytest
from hypothesis import settings

os.environ.update(
    CREWAI_DISABLE_TELEMETRY="true",
    CREWAI_TRACING_ENABLED="false",
    CREWAI_DISABLE_VERSION_CHECK="true",
    LANGSMITH_TRACING="false",
    OPENAI_AGENTS_DISABLE_TRACING="1",
    AWS_EC2_METADATA_DISABLED="true",
)

settings.register_profile("quick", max_examples=60, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def observed_store(tmp_path, monkeypatch):
    """Observed runs go to the test's own store, and nowhere else."""
    for name in ("GROUNDSPAN_MODE", "GROUNDSPAN_ENDPOINT", "GROUNDSPAN_CAPTURE_CONTENT"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("GROUNDSPAN_STORE", str(tmp_path / "observed"))
    return tmp_path / "observed"
