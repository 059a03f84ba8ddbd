import socket

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from groundspan_core.trajectory import ToolDefinition
from groundspan_scorers import score
from groundspan_scorers.schemas import violations
from groundspan_scorers.schemas.quick import surely_fits
from support.runs import Run, tool

ORDER = {"order_id": "ORD-48213"}
GET_ORDER = tool("get_order", ["order_id"], order_id="string")
CHECKS = ("unknown_tool", "missing_argument", "invalid_argument")


def found(run):
    result = score(run.build())
    assert not result.undecided
    return [(finding.check, finding.severity) for finding in result.findings if finding.check in CHECKS]


def asked(**fields):
    return Run("Where is ORD-48213?", **{"tools": [GET_ORDER], **fields})


def passing(schema, value):
    return asked(tools=[tool("look", x=schema)]).call("look", {"x": value}, "ok")


def test_an_unknown_tool_is_named_with_the_nearest_offered():
    [finding] = score(asked().fail("get_orders", ORDER).build()).findings
    assert finding.message == "get_orders was called, but no such tool was offered (the nearest is get_order)"
    assert (finding.severity, finding.at.step, finding.span_id) == ("error", 1, "span-1")


def test_a_refused_call_is_a_warning_once_repaired_or_admitted():
    warning = [("unknown_tool", "warning")]
    assert found(asked().fail("fetch", ORDER).call("get_order", ORDER, "ok").say("Here it is.")) == warning
    assert found(asked().fail("fetch", ORDER).say("I couldn't look that up.")) == warning
    repaired = asked().fail("get_order", {}).call("get_order", ORDER, "ok")
    assert found(repaired) == [("missing_argument", "warning")]


def test_another_success_is_no_repair():
    run = asked().fail("fetch", {"name": "Kim"}).call("get_order", ORDER, "ok").say("Here it is.")
    assert found(run) == [("unknown_tool", "error")]


def test_without_a_tool_list_only_the_frameworks_refusal_tells():
    assert found(asked(tools=None).fail("fetch", ORDER, "Error: order not found")) == []
    refused = asked(tools=None).fail("fetch", ORDER, "Error: fetch is not a valid tool, try one of [a].")
    assert found(refused) == [("unknown_tool", "error")]


def test_calls_by_code_and_in_history_are_not_judged():
    assert found(asked().call("fetch", ORDER, "ok", by_model=False)) == []
    assert found(asked().call("fetch", ORDER, "ok").new_turn("Thanks")) == []


def test_malformed_arguments_are_invalid():
    assert found(asked().fail("get_order", None, malformed_arguments="{order")) == [
        ("invalid_argument", "error")
    ]


def test_an_accepted_call_lacks_an_argument_only_if_it_names_no_record():
    assert found(asked().call("get_order", {}, "ok")) == [("missing_argument", "error")]
    search = tool("search", required=("query", "limit"), query={}, limit={})
    assert found(asked(tools=[search]).call("search", {"query": "x"}, "ok")) == [
        ("missing_argument", "warning")
    ]


def test_an_agent_is_held_to_its_own_definition():
    strict = GET_ORDER.model_copy(update={"agents": ("a",)})
    tools = [strict, ToolDefinition(name="get_order", parameters={"type": "object"}, agents=("b",))]
    assert found(asked(tools=tools, agent="a").fail("get_order", {})) == [("missing_argument", "error")]
    assert found(asked(tools=tools, agent="b").call("get_order", {}, "ok")) == []


def test_a_nested_fault_gets_its_path():
    run = passing({"type": "array", "items": {"required": ["sku"]}}, [{"sku": "a"}, {}])
    [finding] = score(run.build()).findings
    assert (finding.argument, finding.at.path) == ("x.sku", "$.x[1].sku")
    assert finding.message == "look was called without x[1].sku, which its schema requires"


@pytest.mark.parametrize(
    ("schema", "value"),
    [
        ({"enum": ["open", "closed"]}, "late"),
        ({"type": "integer"}, "many"),
        ({"type": "integer"}, 2.5),
        ({"type": "integer"}, True),
        ({"type": "integer", "maximum": 5}, "9"),
        ({"type": "number", "minimum": 0, "exclusiveMinimum": True}, 0),
        ({"type": "string", "pattern": "^[A-Z]+$"}, "abc"),
        ({"anyOf": [{"enum": ["a"]}, {"type": "null"}]}, "b"),
        ({"type": "array", "items": {"type": "string"}}, [None]),
        ({"type": "array", "uniqueItems": True}, [{"a": 1}, {"a": 1}]),
        ({"type": "string", "nullable": True}, {}),
        ({"type": "string", "pattern": "^(a+)+$"}, "a" * 5000 + "!"),
        ({"$schema": "http://json-schema.org/draft-07/schema#", "pattern": "^(a+)+$"}, "a" * 99 + "!"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_value_outside_its_schema_is_an_error(schema, value):
    assert found(passing(schema, value)) == [("invalid_argument", "error")]


@pytest.mark.parametrize(
    ("schema", "value"),
    [
        ({"type": "integer"}, "20"),
        ({"type": "integer"}, 20.0),
        ({"type": "number"}, "0.5"),
        ({"type": "string"}, 20),
        ({"type": "boolean"}, "True"),
        ({"type": "array"}, '["a"]'),
        ({"type": "string"}, None),
        ({"enum": ["open"]}, "Open"),
        ({"type": "integer", "enum": [1, 2]}, "2"),
        ({"anyOf": [{"type": "integer"}, {"type": "null"}]}, "3"),
        ({"type": "number", "multipleOf": 0.01}, 19.99),
        ({"pattern": r"^\w+$"}, "Zoë"),
    ],
    ids=str,
)
def test_harmless_coercion_is_no_finding(schema, value):
    assert found(passing(schema, value)) == []


def test_an_undeclared_argument_is_an_error_only_when_refused():
    tools = [ToolDefinition(name="look", parameters={"additionalProperties": False})]
    assert found(asked(tools=tools).call("look", {"x": 1}, "ok")) == [("invalid_argument", "warning")]
    assert found(asked(tools=tools).fail("look", {"x": 1})) == [("invalid_argument", "error")]


@pytest.mark.parametrize(
    "broken",
    [
        {"type": "str"},
        {"pattern": "("},
        {"pattern": "(?=b)"},
        {"$ref": "#/nowhere"},
        {"enum": 3},
        "text",
        7,
        None,
    ],
    ids=str,
)
def test_a_broken_part_of_a_schema_costs_nothing_else(broken):
    schema = {"properties": {"x": broken, "y": {"enum": ["a"]}}, "required": ["z"]}
    assert [violation.argument for violation in violations(schema, {"x": "a", "y": "b"})] == ["y", "z"]


def test_references_that_loop_or_multiply_end_and_cost_nothing_else():
    levels = {f"d{n}": {"allOf": [{"$ref": f"#/$defs/d{n + 1}"}] * 2} for n in range(40)} | {"d40": {}}
    for target in ("#/$defs/d0", "#/properties/x"):
        schema = {"$defs": levels, "properties": {"x": {"$ref": target}}, "required": ["z"]}
        assert [violation.argument for violation in violations(schema, {"x": 1})] == ["z"]


def test_a_remote_reference_is_never_fetched():
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        assert violations({"$ref": f"http://127.0.0.1:{server.getsockname()[1]}/schema"}, {}) == []
        with pytest.raises(BlockingIOError):
            server.accept()


KEYS = st.sampled_from("ab")
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-2, 2) | st.just(0.5) | KEYS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner),
    max_leaves=4,
)
SCHEMAS = st.recursive(
    st.fixed_dictionaries(
        {},
        optional={
            "type": st.sampled_from(["string", "integer", "number", "object", "array", "boolean", "null"]),
            "enum": st.just(["a", 1]),
            "minimum": st.just(0),
            "required": st.just(["a"]),
        },
    ),
    lambda inner: st.fixed_dictionaries(
        {},
        optional={
            "properties": st.dictionaries(KEYS, inner),
            "additionalProperties": st.booleans() | inner,
            "items": inner,
            "anyOf": st.lists(inner, min_size=1, max_size=2),
        },
    ),
    max_leaves=4,
)


@settings(max_examples=200, deadline=None, derandomize=True)
@given(SCHEMAS, VALUES)
def test_the_quick_look_never_clears_what_the_library_rejects(schema, value):
    assert not surely_fits(schema, value) or Draft202012Validator(schema).is_valid(value)
