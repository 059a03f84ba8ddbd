import json

import msgspec
import pytest
from hypothesis import given

from groundspan_core.jsontext import exact_json, json_line
from groundspan_core.result import Finding, Place
from groundspan_core.trajectory import ToolCall, Trajectory
from support.records import nested, values


@given(values)
def test_any_value_is_one_line_that_a_strict_parser_reads(value):
    line = json_line(value)
    msgspec.json.decode(line)
    assert len(line.decode().splitlines()) == 1


@given(values)
def test_exact_json_loses_nothing(value):
    assert ascii(json.loads(exact_json(value))) == ascii(value)


@pytest.mark.parametrize(
    ("value", "written"),
    [
        ("a\ud83d", "a\ufffd"),
        (float("nan"), None),
        (["\ud83d", float("inf"), 10**40], ["\ufffd", None, 10**40]),
        pytest.param(16**5000, "0x1" + "0" * 5000, id="too long to print"),
    ],
)
def test_what_json_cannot_hold(value, written):
    line = json_line(Trajectory(run_id="r", tool_calls=[ToolCall(name="t", result=value)]))
    assert json.loads(line)["tool_calls"][0]["result"] == written


def test_an_odd_value_does_not_change_the_shape_of_the_line():
    def line(quote):
        return json_line(Finding(check="c", severity="error", message="m", at=Place(0, quote=quote)))

    assert line("\ud83d") == line("\ufffd")


def test_terminal_controls_are_escaped_and_other_scripts_are_not():
    assert json_line("\x1b\x9b\u202e東京").decode() == '"\\u001b\\u009b\\u202e東京"\n'


def test_bottomless_nesting_is_cut():
    assert b"nested too deeply" in json_line(nested(20_000))
