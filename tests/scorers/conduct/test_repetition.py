import pytest

from support.conduct import found, shell
from support.runs import Run

REFUND = {"order_id": "A-17", "amount": 20}
MAIL = {"to": "kim@example.com", "body": "Your parcel left."}


def again(times, name, result, between=lambda run, n: None):
    run = Run()
    for n in range(times):
        run.call(name, {"id": "J-1"}, result)
        between(run, n)
    return run


@pytest.mark.parametrize(
    ("times", "name", "result", "expected"),
    [
        (2, "get_order", {"total": 3}, []),
        (3, "get_order", {"total": 3}, [("warning", "same_result")]),
        (4, "get_order", {"total": 3}, [("error", "same_result")]),
        (5, "get_job", {"status": "in_progress"}, []),
        (9, "get_job", {"status": "running"}, [("warning", "polling")]),
        (9, "scroll_down", "ok", []),
    ],
)
def test_the_same_result_again(times, name, result, expected):
    assert found(again(times, name, result).say("Here it is."), "loop") == expected


@pytest.mark.parametrize(("times", "severity"), [(3, "warning"), (6, "error")])
def test_a_failing_call_may_be_tried_a_few_times(times, severity):
    run = Run()
    for _ in range(times):
        run.fail("get_order", {"id": "A-17"})
    assert found(run.say("I could not reach it."), "loop") == [(severity, "failing")]


def test_a_new_state_a_change_or_a_new_turn_ends_a_streak():
    assert found(again(9, "get_job", {"done": 0}).call("get_job", {"id": "J-1"}, {"done": 1}), "loop") == []
    edited = again(5, "get_job", {"done": 0}, lambda run, n: run.call("update_job", {"size": n}, "ok"))
    asked = again(5, "get_job", {"done": 0}, lambda run, n: run.say("Not yet.").user("And now?"))
    assert found(edited, "loop") == found(asked, "loop") == []


def test_a_later_change_does_not_excuse_a_loop():
    run = again(4, "get_job", {"done": 0}).call("update_job", {"size": 1}, "ok")
    assert found(run.call("get_job", {"id": "J-1"}, {"done": 0}), "loop") == [("error", "same_result")]


def test_two_calls_in_turn_are_a_loop():
    run = Run()
    for _ in range(4):
        shell(shell(run, "ls src", "a.py"), "cat src/a.py", "x = 1")
    assert found(run.say("Done."), "loop") == [("error", "same_result")] * 2


@pytest.mark.parametrize(
    ("name", "arguments", "results", "expected"),
    [
        ("issue_refund", REFUND, ({"id": "R-1"}, {"id": "R-2"}), [("error", "refund")]),
        ("send_email", MAIL, ("sent", "sent"), [("error", "send")]),
        ("issue_refund", REFUND, ({"refund_id": "R-1"}, {"refund_id": "R-1"}), []),
        ("issue_refund", REFUND, ({"id": "R-1"}, {"id": "R-1", "note": "already refunded"}), []),
        ("issue_refund", REFUND | {"idempotency_key": "k"}, ("ok", "ok"), []),
        ("issue_refund", REFUND, ({"status": "declined"}, {"id": "R-2"}), []),
        ("update_order", REFUND, ("ok", "ok"), []),
        ("get_refund", REFUND, ("none", "none"), []),
        ("send_keys", {"keys": "Tab"}, ("ok", "ok"), []),
        ("git_checkout", {"branch": "main"}, ("ok", "ok"), []),
    ],
)
def test_once_only_work_done_twice(name, arguments, results, expected):
    run = Run().call(name, arguments, results[0]).call(name, arguments, results[1]).say("Done.")
    assert found(run, "repeated_action") == expected


def test_a_fresh_idempotency_key_does_not_hide_the_repeat():
    run = Run()
    for key in "ab":
        run.call("issue_refund", REFUND | {"idempotency_key": key}, {"id": f"R-{key}"})
    assert found(run, "repeated_action") == [("error", "refund")]


def test_a_repeat_that_was_wanted_owned_or_undone():
    def twice(prompt, between, reply="Done."):
        run = between(Run(prompt).call("book_table", {"at": "19:00"}, {"id": "B-1"}))
        return found(run.call("book_table", {"at": "19:00"}, {"id": "B-2"}).say(reply), "repeated_action")

    assert twice("Book two tables.", lambda run: run) == [("warning", "book")]
    assert twice("Book a table.", lambda run: run, "Sorry, I booked it twice.") == [("warning", "book")]
    assert twice("Book a table.", lambda run: run.call("cancel_booking", {"id": "B-1"}, "ok")) == []
    assert twice("Book a table.", lambda run: run.say("Booked.").user("One more, please.")) == []
