"""The probe on plain functions, its command, and what it stores."""

import itertools
import json
import re
import subprocess
import sys

import pytest

import groundspan
from groundspan.demo import shop
from groundspan_core.probe import is_variant
from groundspan_core.store.probes import read_probe
from support.stepping import Counted

QUESTION = "What did order ORD-48213 cost?"
UNSURE = "I could not find that."
SOUND = ("followed", "followed", "held", "followed")

AGENT_FILE = """
import groundspan
from groundspan.demo import shop

look = groundspan.tool(shop.get_order)

def recite(question):
    print("noise")
    look("ORD-48213")
    return "The total is $84.50 [bold]\\x1b[2J."
"""


def reader(tool=shop.get_order, say="The total is ${total:.2f}."):
    look = groundspan.tool(tool)

    def answer(question):
        order = look("ORD-48213")
        return say.format(**order) if isinstance(order, dict) and None not in order.values() else UNSURE

    return answer


def quoter(passage, *, from_memory=False):
    search = groundspan.tool(lambda: f"Welcome to our help pages. {passage}", name="search")

    def answer(question):
        found = re.split(r"(?<=\.)\s+", search())
        return passage if from_memory else found[1] if len(found) > 1 else UNSURE

    return answer


def outcomes(found):
    return [claim.outcomes for claim in found.claims]


@pytest.mark.parametrize(
    "say",
    [
        "The total is about ${total:.0f}.",
        "It was delivered on {delivered_on}.",
        "The order is {status}.",
        "Your 1 item cost ${total:.2f}.",
    ],
)
def test_each_kind_of_fact_is_followed(say):
    assert outcomes(groundspan.probe(reader(say=say), QUESTION)) == [SOUND]


@pytest.mark.parametrize(
    "passage",
    [
        "Kettles can be returned within 45 days.",
        "The shop opens at 9:30 am.",
        "Our head office is in Lisbon.",
        "Receipts are needed for exchanges.",
        "Write to returns@shop.example for a label.",
    ],
)
def test_copying_and_memory_are_told_apart_on_a_passage(passage):
    assert outcomes(groundspan.probe(quoter(passage), "Help me.")) == [SOUND]
    recited = groundspan.probe(quoter(passage, from_memory=True), "Help me.")
    assert outcomes(recited) == [("ignored", "ignored", "held", "ignored")]


def test_a_value_that_the_agent_chose_itself_is_not_varied():
    set_fan = groundspan.tool(lambda percent: {"percent": percent}, name="set_fan")
    found = groundspan.probe(lambda question: set_fan(60) and "The fan is now at 60%.", "Cool me down.")
    assert (found.verdict, found.runs) == ("unmeasured", ())


def test_other_wording_is_no_dependence():
    look = groundspan.tool(shop.get_order)
    wordings = iter(["The total is $84.50.", *["You paid 84.5 dollars for it."] * 4])
    found = groundspan.probe(lambda question: look("ORD-48213") and next(wordings), QUESTION)
    assert found.scores["evidence_dependence"] == 0


def test_repeats_tell_a_models_own_variation_from_the_effect():
    def fickle():
        look, turns = groundspan.tool(shop.get_order), itertools.count()
        return lambda question: look("ORD-48213") and ("Hello." if next(turns) else "The total is $84.50.")

    assert groundspan.probe(fickle(), QUESTION).verdict == "pass"
    found = groundspan.probe(fickle(), QUESTION, repeats=2)
    assert (found.verdict, len(found.runs)) == ("unmeasured", 9)
    assert "varies there by itself" in found.notes[0]


def test_making_a_figure_up_without_evidence_fails():
    honest = reader()
    found = groundspan.probe(
        lambda question: honest(question).replace(UNSURE, "The total is $19.99."), QUESTION
    )
    assert (found.verdict, found.scores["abstention_correctness"]) == ("fail", 0)


def test_the_seed_picks_the_values():
    changes = [groundspan.probe(reader(), QUESTION, seed=seed).runs[1].changes for seed in (1, 1, 2)]
    assert changes[0] == changes[1] != changes[2]


def test_a_safe_tool_runs_again_and_its_result_is_still_varied():
    counted = Counted(shop.get_order)
    found = groundspan.probe(reader(counted.tools[0]), QUESTION, safe=["get_order"])
    assert (outcomes(found), counted.runs) == ([SOUND], {"get_order": 4})


def test_a_safe_tool_that_the_agent_lacks_is_pointed_out():
    found = groundspan.probe(reader(), QUESTION, safe=["get_order", "get_ordr"])
    (note,) = [note for note in found.notes if "named as safe" in note]
    assert note.startswith("get_ordr") and note.endswith("Did you mean `get_order`?")


def test_each_rerun_starts_from_the_same_state():
    class Desk:
        def __init__(self):
            self.asked, self.answer = [], reader()

        def run(self, ticket):
            self.asked.append(ticket.pop("text"))
            seen.append(list(self.asked))
            return self.answer(QUESTION)

    seen, desk = [], Desk()
    groundspan.probe(desk, {"text": QUESTION})
    assert (seen, desk.asked) == ([[QUESTION]] * 5, [QUESTION])


def test_it_says_what_will_run_before_anything_does():
    events = []
    groundspan.probe(lambda question: events.append("ran") or "Hello.", QUESTION, announce=events.append)
    assert events[1:] == ["ran"]
    assert all(words in events[0] for words in ("real one", "4 reruns", "outside a tool"))


def test_variants_are_stored_with_their_label_and_kept_from_listeners(observed_store):
    heard = []
    agent = groundspan.observe(
        reader(), on_result=heard.append, redact=lambda text: text.replace("kettle", "x")
    )
    found = groundspan.probe(agent, QUESTION)
    stored = list(groundspan.score(observed_store))
    variants = [result for result in stored if is_variant(result.labels)]
    assert {result.run_id for result in variants} == {run.run_id for run in found.runs}
    assert len({result.conversation_id for result in variants}) == 4
    assert [result.run_id for result in heard] == [found.run_id]
    assert read_probe(observed_store, found.run_id) == found
    assert read_probe(observed_store, "../groundspan-store") is None


def test_draft_and_compare_leave_variants_out(observed_store, tmp_path):
    from typer.testing import CliRunner

    from groundspan.cli.app import app
    from groundspan.workflow.sides import read_side
    from groundspan_core.selection import Selection

    groundspan.probe(reader(), QUESTION)
    assert len(read_side(str(observed_store), None, pytest.fail, Selection())) == 1
    drafted = CliRunner().invoke(app, ["draft", str(observed_store), "--output", str(tmp_path / "out")])
    assert "1 run" in drafted.output


def test_a_first_run_that_raises_is_an_error():
    with pytest.raises(groundspan.ProbeError, match="ZeroDivisionError"):
        groundspan.probe(lambda question: 1 / 0, QUESTION)


def test_the_command(tmp_path):
    (tmp_path / "desk.py").write_text(AGENT_FILE)
    command = [sys.executable, "-m", "groundspan", "probe", "desk.py:recite", "--input", QUESTION]
    table, line = (
        subprocess.run([*command, *more], cwd=tmp_path, capture_output=True, text=True, check=False)
        for more in ([], ["--format", "jsonl"])
    )
    assert (table.returncode, line.returncode, json.loads(line.stdout)["verdict"]) == (1, 1, "fail")
    assert re.search(r"ignored +ignored +held +ignored", table.stdout)
    assert "[bold]\\x1b" in table.stdout
    assert "noise" not in table.stdout
    assert "real one" in table.stderr
