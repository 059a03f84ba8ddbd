"""The decorator in real processes: forks, signals, pools, and several workers on one store."""

import signal
import subprocess
import sys

import pytest

import groundspan
from groundspan_core.store import Store

PROGRAM = """
import multiprocessing, os, signal, sys, threading, time
import groundspan

@groundspan.tool
def get_order(order_id):
    return {"order_id": order_id, "total": 84.5, "payment_id": "PAY-77120"}

@groundspan.tool
def issue_refund(payment_id):
    return {"status": "issued"}

@groundspan.observe
def agent(number):
    get_order(f"ORD-{number}")
    return "That order cost $84.50."

def many(count):
    for number in range(count):
        agent(1000 + number)
"""


def host(code, *args):
    command = [sys.executable, "-c", PROGRAM + code, *args]
    return subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)


def verdicts(store):
    return [result.verdict for result in groundspan.score(store)]


def test_a_child_forked_while_the_first_run_is_scored_keeps_its_own(observed_store):
    done = host("""
agent(999)
time.sleep(0.05)
child = multiprocessing.get_context("fork").Process(target=many, args=[5])
child.start()
child.join()
""")
    assert (done.stderr, verdicts(observed_store)) == ("", ["pass"] * 6)


OWN_HANDLER = (
    "def stop(*_):\n    print('stopping', flush=True)\n    {}\nsignal.signal(signal.SIGTERM, stop)\n"
)


@pytest.mark.parametrize(
    ("before", "status", "said"),
    [
        ("", -signal.SIGTERM, ""),
        (OWN_HANDLER.format("sys.exit(7)"), 7, "stopping\n"),
        (OWN_HANDLER.format("os._exit(8)"), 8, "stopping\n"),
        ("signal.signal(signal.SIGTERM, signal.SIG_IGN)\n", 0, "survived\n"),
    ],
    ids=["default", "a handler that exits", "a handler that leaves at once", "ignored"],
)
def test_sigterm_keeps_the_runs_and_the_hosts_own_ending(before, status, said, observed_store):
    done = host(before + "many(10)\nos.kill(os.getpid(), signal.SIGTERM)\ntime.sleep(0.1)\nprint('survived')")
    assert (done.returncode, done.stdout, done.stderr) == (status, said, "")
    assert len(verdicts(observed_store)) == 10


def test_a_run_that_ends_during_a_graceful_stop_is_kept(observed_store):
    done = host(
        OWN_HANDLER.format("pass")
        + """
agent(999)
os.kill(os.getpid(), signal.SIGTERM)
agent(2)
signal.signal(signal.SIGTERM, signal.SIG_DFL)
signal.raise_signal(signal.SIGTERM)
"""
    )
    assert (done.returncode, len(verdicts(observed_store))) == (-signal.SIGTERM, 2)


def test_a_run_that_sigterm_cuts_short_is_unscored(observed_store):
    host("groundspan.observe(lambda question: os.kill(os.getpid(), signal.SIGTERM) or time.sleep(60))('Hi')")
    [result] = groundspan.score(observed_store)
    assert (result.verdict, "process ended" in result.undecided[0]) == ("unscored", True)


def test_workers_that_a_pool_ends_keep_their_runs(observed_store):
    done = host(
        "with multiprocessing.get_context('fork').Pool(2) as pool:\n    pool.map(agent, range(1000, 1008))"
    )
    assert (done.stderr, verdicts(observed_store)) == ("", ["pass"] * 8)


def test_an_exit_that_gives_up_says_how_many_runs_it_left(monkeypatch):
    monkeypatch.setenv("GROUNDSPAN_EXIT_WAIT", "0")
    done = host("groundspan.observe(lambda q: 'Hello.', on_result=lambda _: time.sleep(600))('Hi')")
    assert "1 of all runs were not scored and stored" in done.stderr


RULE = {"name": "look first", "before": "issue_refund", "require": "get_order"}
CHAT = f"""
@groundspan.observe(contract={{"contract": 1, "rules": [{RULE}]}}, enforce=sys.argv[3] == "enforce")
def chat(question):
    if "ORD" in question:
        get_order("ORD-48213")
        return "I found that order."
    refund = issue_refund("PAY-77120")
    return "I refunded $84.50." if isinstance(refund, dict) else "That was refused."

with groundspan.capture() as runs, groundspan.label(conversation_id=sys.argv[1]):
    print(chat(sys.argv[2]))
print(runs.results[0].verdict)
"""


def test_a_turn_is_judged_with_those_that_another_process_served():
    host(CHAT, "ana", "Find ORD-48213", "score")
    assert host(CHAT, "ana", "Refund it", "score").stdout == "I refunded $84.50.\npass\n"
    assert host(CHAT, "ben", "Refund it", "score").stdout == "I refunded $84.50.\nfail\n"


def test_a_contract_is_enforced_with_the_turns_that_another_process_served():
    host(CHAT, "ana", "Find ORD-48213", "enforce")
    assert host(CHAT, "ana", "Refund it", "enforce").stdout.startswith("I refunded")
    assert host(CHAT, "ben", "Refund it", "enforce").stdout.startswith("That was refused")


def test_tools_called_in_another_process_leave_a_gap_and_no_false_alarm(observed_store):
    host("""
@groundspan.observe
def spread(question):
    with multiprocessing.get_context("fork").Pool(1) as pool:
        pool.map(get_order, ["ORD-1"])
    return "It was paid with PAY-77120."
spread("How was ORD-1 paid?")
""")
    [(trajectory, _)] = Store(observed_store).trajectories()
    assert "another process" in trajectory.gaps[0].message
    assert "fail" not in verdicts(observed_store)


def test_a_process_that_is_killed_after_a_flush_has_lost_nothing(observed_store):
    done = host("many(3)\nassert groundspan.flush(60)\nos.kill(os.getpid(), signal.SIGKILL)")
    assert (done.returncode, verdicts(observed_store)) == (-signal.SIGKILL, ["pass"] * 3)
