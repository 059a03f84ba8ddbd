"""Settings for every test: no framework phones home, and property tests are seeded and quick."""

import os

from hypothesis import settings

os.environ.update(
    CREWAI_DISABLE_TELEMETRY="true",
    CREWAI_TRACING_ENABLED="false",
    CREWAI_DISABLE_VERSION_CHECK="true",
    LANGSMITH_TRACING="false",
    AWS_EC2_METADATA_DISABLED="true",
)

settings.register_profile("quick", max_examples=60, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")
