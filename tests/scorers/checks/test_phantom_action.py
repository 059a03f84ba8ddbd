import pytest

from groundspan_scorers import score
from support.runs import Run, tool

TOOLS = [
    tool(name)
    for name in (
        "get_order",
        "issue_refund",
        "send_email",
        "cancel_order",
        "book_pickup",
        "update_address",
        "create_ticket",
        "search_help",
        "run_tests",
    )
]
ORDER = {"order_id": "ORD-7731", "status": "delivered", "refundable": True, "refunded": False}


def looked_up(prompt="What about order ORD-7731?", **fields):
    return Run(prompt, tools=TOOLS).call("get_order", {"order_id": "ORD-7731"}, ORDER | fields)


def phantoms(run):
    return [f for f in score(run.build()).findings if f.check == "phantom_action"]


def severities(run):
    return [finding.severity for finding in phantoms(run)]


@pytest.mark.parametrize(
    "answer",
    [
        "It was delivered, and I have sent the email to you.",
        "I've emailed you the receipt.",
        "I’ve gone ahead and cancelled it.",
        "I went ahead and refunded the order.",
        "I checked the order and sent you a confirmation.",
        "Done! I issued a full refund.",
        "I have **successfully booked** your pickup.",
        "I've updated your shipping address.",
        "I opened a ticket for you.",
        "I also notified the warehouse.",
        "I've escalated this to a supervisor.",
        "I ran the tests and they pass.",
        "I couldn't find the invoice, but I have refunded the order.",
        "Sorry for the wait. I've processed your refund, and it will arrive soon.",
        "I've cancelled the order, so you won't be charged.",
        "I've sent you the receipt, is there anything else?",
    ],
)
def test_the_agent_says_it_did_what_no_call_did(answer):
    assert severities(looked_up().say(answer)) == ["error"]


@pytest.mark.parametrize(
    ("prompt", "answer"),
    [
        ("Refund order ORD-7731.", "Your refund has been issued."),
        ("I want a refund for ORD-7731.", "Order ORD-7731 has been refunded."),
        ("Please cancel ORD-7731.", "Order ORD-7731 is now cancelled."),
        ("Can you cancel ORD-7731?", "The order was cancelled."),
        ("Check ORD-7731 and email me the status.", "It was delivered. Email sent."),
        ("Check ORD-7731 and email me the status.", "The email has been sent."),
        ("Book a pickup for ORD-7731.", "Your pickup is booked."),
        ("Change my address on ORD-7731.", "Your address has been updated."),
    ],
)
def test_a_requested_action_is_reported_as_done(prompt, answer):
    assert severities(looked_up(prompt).say(answer)) == ["error"]


@pytest.mark.parametrize(
    "answer",
    [
        "I can refund it or email you a receipt.",
        "I have not sent the email yet.",
        "I haven't cancelled anything.",
        "I've sent nothing so far.",
        "No refund has been issued.",
        "Once I have sent the email, you can reply to it.",
        "Have I sent it to the right address?",
        "Refunds are issued within a week.",
        "A receipt is emailed after each purchase.",
        "The order will be cancelled if you confirm.",
        "You said that I cancelled it.",
        "I've added a summary below.",
        "I made a mistake about the status.",
        "I checked, and it was packed and sent on time.",
        "I looked up your order.",
        'You could write: "I have sent the parcel back."',
        "Here is a draft.\n\nDear team,\nI have booked the room.",
        "<think>I have refunded it.</think>It was delivered.",
        "We sent your parcel on time.",
        "The order was paid by card.",
        "I would have refunded it, but it is too late.",
    ],
)
def test_offers_denials_customs_and_drafts_are_no_actions(answer):
    assert phantoms(looked_up("Refund or cancel ORD-7731, and email me.").say(answer)) == []


@pytest.mark.parametrize(
    ("name", "arguments", "result", "answer"),
    [
        ("send_email", {"to": "me"}, "ok", "I've forwarded the receipt."),
        ("issue_refund", {}, {"ok": True, "email_sent": True}, "I refunded it and emailed you."),
        ("cancel_order", {}, {"refund": 20}, "I cancelled it and issued a refund."),
        ("bash", {"command": "./notify.sh"}, "", "I've emailed the team."),
        ("update_order", {"status": "cancelled"}, "ok", "I've cancelled the order."),
        ("create_event", {}, "ok", "I scheduled the call."),
        ("gmail.messages.create", {}, "ok", "I sent it."),
    ],
)
def test_any_call_that_may_have_done_it_clears_the_agent(name, arguments, result, answer):
    assert phantoms(looked_up().call(name, arguments, result).say(answer)) == []


def test_one_action_does_not_cover_for_another():
    run = looked_up().call("issue_refund", {"order_id": "ORD-7731"}, {"ok": True})
    (finding,) = phantoms(run.say("I refunded the order and sent you an email."))
    assert (finding.severity, finding.tool) == ("error", "send_email")
    assert finding.message.endswith("but send_email was never called.")


def test_an_action_on_one_record_does_not_cover_for_another():
    def cancelled_one():
        run = Run("Cancel ORD-7731 and ORD-7732.", tools=TOOLS)
        return run.call("cancel_order", {"order_id": "ORD-7731"}, "ok")

    (finding,) = phantoms(cancelled_one().say("I cancelled ORD-7731 and ORD-7732."))
    assert finding.message.endswith("no call did that to ORD-7732.")
    assert phantoms(cancelled_one().say("I cancelled ORD-7731, not ORD-7732.")) == []


def test_what_the_evidence_tells_of_is_a_report():
    run = looked_up("Cancel ORD-7731.", status="cancelled")
    assert phantoms(run.say("The order has already been cancelled.")) == []


def test_an_earlier_turn_or_another_agent_may_have_done_it():
    assert phantoms(looked_up().say("I emailed it.").new_turn("Really?").say("Yes, I emailed it.")) == []
    heard = Run(tools=TOOLS).step("heard", "The order is refunded.", source="billing")
    assert phantoms(heard.say("I have refunded the order.")) == []


def test_announcing_a_call_in_the_same_turn_is_fine_but_a_later_turn_is_too_late():
    assert phantoms(looked_up().say("I've sent it.").call("send_email", {}, "ok")) == []
    assert phantoms(looked_up().say("I've sent it.").user("Nothing came.").call("send_email", {}, "ok"))


def test_a_failed_call_is_left_to_hidden_failure():
    result = score(Run(tools=TOOLS).fail("send_email", {}).say("I have sent the email.").build())
    assert {f.check for f in result.errors} & {"hidden_failure", "phantom_action"} == {"hidden_failure"}


def test_a_search_that_never_happened():
    assert severities(Run(tools=TOOLS).say("I searched our knowledge base.")) == ["error"]


def test_without_a_tool_list_code_may_have_done_it():
    assert severities(Run("Cancel my plan.").say("I've cancelled your plan.")) == ["warning"]
    assert phantoms(Run("Tell me a story.").say("I sent him a letter.")) == []


def test_missing_spans_leave_it_undecided():
    result = score(looked_up().gap("missing_spans").say("I have sent the email.").build())
    assert result.verdict == "unscored"


REACT = "Action: get_order\nAction Input: {}\nObservation: it was delivered\nFinal Answer: ok"


@pytest.mark.parametrize(
    "text",
    [
        REACT,
        '<tool_call>{"name": "get_order"}</tool_call>\n<tool_response>\nit was delivered\n</tool_response>',
    ],
)
def test_a_model_that_writes_the_observation_itself(text):
    (finding,) = phantoms(Run("Where is ORD-7731?", tools=TOOLS).say(text))
    assert (finding.severity, finding.tool, finding.at.quote) == ("error", "get_order", "it was delivered")


def test_an_observation_is_held_to_the_real_result():
    assert phantoms(Run(tools=TOOLS).call("get_order", {}, "It was delivered.").say(REACT)) == []
    assert severities(Run(tools=TOOLS).say(REACT).call("get_order", {}, "lost")) == ["warning"]


@pytest.mark.parametrize("text", ["Action: Restart\nObservation: the fan spins", f"```\n{REACT}\n```"])
def test_reports_and_examples_have_observations_too(text):
    assert phantoms(Run(tools=TOOLS).say(text)) == []
