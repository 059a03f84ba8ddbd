"""The published schema is current. Run this file to write it again."""

import json
from pathlib import Path

import jsonschema
import pytest

from groundspan_core.jsontext import json_line
from groundspan_core.trajectory import SCHEMA_VERSION, Step, ToolCall, Trajectory

PUBLISHED = Path(__file__).parents[2] / "docs" / "schemas" / f"trajectory-{SCHEMA_VERSION}.json"


def current_schema():
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **Trajectory.model_json_schema()}


def test_the_published_schema_is_current():
    assert json.loads(PUBLISHED.read_bytes()) == current_schema(), f"run: python {__file__}"


def test_the_schema_accepts_a_printed_line_and_refuses_a_wrong_one():
    run = Trajectory(run_id="r", tool_calls=[ToolCall(name="t")], steps=[Step(kind="call", call=0)])
    schema, line = json.loads(PUBLISHED.read_bytes()), json.loads(json_line(run))
    jsonschema.validate(line, schema)
    assert Trajectory.model_validate(line) == run
    line["steps"][0]["kind"] = "dream"
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(line, schema)


if __name__ == "__main__":
    PUBLISHED.write_text(json.dumps(current_schema(), indent=2) + "\n")
