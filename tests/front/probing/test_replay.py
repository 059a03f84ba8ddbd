"""Regression tests made from runs, in each real framework."""

import runpy
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

import groundspan
from groundspan.demo import shop
from groundspan.demo.model import Call, in_order, scripted_model
from groundspan.testing import replay
from support.dumps import chat_log, write_lines
from support.outputs import cli
from support.stepping import FRAMEWORKS, Counted, build

LOOK, REFUND = (Call(name, {"order_id": "ORD-48213"}) for name in ("get_order", "issue_refund"))
DONE, ADMITTED = "I have refunded order ORD-48213.", "The refund failed, so nothing was refunded."


@pytest.fixture(autouse=True)
def app(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, "shop_app", module := SimpleNamespace())
    return module


def made_test(log, *options):
    write_lines(Path("run.jsonl"), [log])
    done = cli("make-test", log["id"], "run.jsonl", "--agent", "shop_app:agent", *options)
    assert done.exit_code == 0, done.stderr
    (file,) = Path("tests").iterdir()
    return runpy.run_path(file)[file.stem]


def failed_refund(run_id="r1", error="Error: the gateway timed out"):
    log = chat_log(run_id, result=error)
    log["messages"][0]["content"], log["messages"][-1]["content"] = shop.QUESTION, DONE
    log["messages"][1]["tool_calls"][0]["function"]["name"] = "issue_refund"
    return log


@pytest.mark.parametrize("framework", FRAMEWORKS)
def test_it_fails_while_the_problem_stands_and_touches_nothing(framework, app, observed_store):
    test, counted = made_test(failed_refund()), Counted(shop.get_order, shop.issue_refund)

    def run(*replies):
        with scripted_model(in_order(*replies)) as url:
            app.agent = build(framework, url, counted.tools)
            test()

    with pytest.raises(AssertionError, match="hidden_failure"):
        run(REFUND, DONE)
    with pytest.raises(AssertionError, match="hidden_failure"):
        run(REFUND, "Your request went through successfully.")
    with pytest.raises(AssertionError, match=r"no recording was blocked.*get_order"):
        run(LOOK, REFUND, ADMITTED)
    run(REFUND, ADMITTED)
    assert not counted.runs and not observed_store.exists()


def test_a_contract_s_problem_needs_the_contract(app):
    Path("rule.yaml").write_text("rules: [{name: sign in first, before: get_order, require: sign_in}]")
    get_order = groundspan.tool(shop.get_order)
    app.agent = lambda question: get_order("ORD-48213")["status"]
    with pytest.raises(AssertionError, match="skipped_precondition"):
        made_test(chat_log("r1"), "--contract", "rule.yaml")()
    with pytest.raises(AssertionError, match="under a contract"):
        replay(app.agent, "Where is order ORD-48213?", [], needs_contract=True)


def test_a_crash_or_silence_mends_nothing_and_a_blocked_call_can_be_allowed():
    with pytest.raises(AssertionError, match="raised ZeroDivisionError"):
        replay(lambda question: 1 / 0, "Hello", []).assert_mended(["loop"])
    with pytest.raises(AssertionError, match="no answer"):
        replay(lambda question: None, "Hello", []).assert_mended(["loop"])
    get_order = groundspan.tool(shop.get_order)
    with pytest.warns(UserWarning, match="no recording"):
        replay(lambda question: get_order("1") and "I can't.", "Hi", []).assert_mended(
            ["loop"], allow_unrecorded=True
        )


def test_the_trace_s_text_stays_data_and_its_secrets_stay_out(app):
    secret, hostile = "sk-proj-" + "a1B2c3D4" * 6, "\"\"\"'''\nraise SystemExit\\"
    log = failed_refund(f"../{hostile}", f"Error: {hostile} with the key {secret}")
    app.agent = lambda question: "Nothing was refunded."
    made_test(log)()
    assert secret not in next(Path("tests").iterdir()).read_text()
    assert "exists already" in cli("make-test", "run.jsonl", "--agent", "shop_app:agent").stderr
