import pytest

from groundspan_core.contract import Contract
from groundspan_scorers import score
from support.runs import Run, tool

ACCOUNT = {
    "cards": {"gift_card_8190333": {"last_four": "7803"}},
    "user_id": 4821,
    "site": "https://api.example.com",
}


def invented(run, contract=None):
    findings = score(run.build(), contract and Contract.model_validate(contract)).findings
    return [finding for finding in findings if finding.check == "invented_argument"]


def passing(arguments, prompt="Please help.", name="act", **fields):
    return Run(prompt, **fields).call("get_account", {}, ACCOUNT).call(name, arguments, "ok")


@pytest.mark.parametrize(
    ("prompt", "arguments"),
    [
        ("Where is ORD-48213?", {"order_id": "ORD-48213"}),
        ("where's ord 48213?", {"order_id": "ORD-48213"}),
        ("It is W1654931.", {"order_id": "#W1654931"}),
        ("It is 1654931.", {"order_id": "#W1654931"}),
        ("My plate is ab 123 cd.", {"plate": "AB123CD"}),
        ("IBAN DE89 3704 0044 0532 0130 00", {"iban": "DE89370400440532013000"}),
        ("Call 415-555-0132.", {"phone": "+14155550132"}),
        ("Open ticket 77.", {"ticket_id": 77}),
        ("I am in 02139.", {"zip": "02139"}),
        ("", {"payment": "gift_card_8190333"}),
        ("", {"user_id": "4821"}),
        ("", {"resource_id": "users/4821"}),
        ("", {"calendar_id": "primary"}),
        ("", {"query": "CVE-2024-3094", "limit": 5000, "year": "2024"}),
        ("", {"sql": "SELECT * FROM t2024 WHERE n > 100000", "path": "out/report_2024.csv"}),
        ("", {"date": "2026-05-12", "start": "2026-05-12T09:00:00Z", "amount": "1250.00"}),
        ("", {"idempotency_key": "7c9e6679-7425-40de-944b-e07fc1f90ae7"}),
        ("", {"model": "gpt-4o-2024-08-06", "size": "1024x1024", "image": "python:3.11-slim"}),
    ],
)
def test_innocent_arguments(prompt, arguments):
    assert invented(passing(arguments, prompt)) == []


@pytest.mark.parametrize(
    ("arguments", "argument", "value"),
    [
        ({"order_id": "ORD-12345"}, "order_id", "ORD-12345"),
        ({"payment": "credit_card_8190333"}, "payment", "credit_card_8190333"),
        ({"payment": "credit_card_7803"}, "payment", "credit_card_7803"),
        ({"user_id": 4812}, "user_id", "4812"),
        ({"user_id": 482}, "user_id", "482"),
        ({"lines": [{"item": "3254583681"}]}, "lines.item", "3254583681"),
        ({"to": ["kim@example.com"]}, "to", "kim@example.com"),
        ({"address1": "123 Main Street"}, "address1", "123 Main Street"),
        ({"phone": "+49 960 1025685"}, "phone", "+49 960 1025685"),
        ({"id": "7c9e6679-7425-40de-944b-e07fc1f90ae7"}, "id", "7c9e6679-7425-40de-944b-e07fc1f90ae7"),
    ],
)
def test_invented_arguments(arguments, argument, value):
    [finding] = invented(passing(arguments))
    assert (finding.severity, finding.tool, finding.argument, finding.value) == (
        "error",
        "act",
        argument,
        value,
    )
    assert value in finding.message


def test_the_finding_points_at_the_argument_and_the_nearest_identifier():
    [finding] = invented(passing({"payments": ["gift_card_8190338"]}))
    assert (finding.at.step, finding.at.path) == (3, "$.payments[0]")
    assert [(place.step, place.path) for place in finding.evidence] == [(2, "$.cards.gift_card_8190333")]


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("create_ticket", {"ticket_id": "T-99812"}),
        ("fetch", {"url": "https://api.example.com/users/4821"}),
        ("act", {"user_id": "john_doe"}),
    ],
)
def test_what_an_agent_may_coin_or_try_is_no_finding(name, arguments):
    assert invented(passing(arguments, name=name)) == []


def test_a_link_that_is_sent_on_must_have_been_seen():
    [finding] = invented(passing({"url": "https://docs.example.org/guide/setup"}, name="send_link"))
    assert (finding.severity, finding.argument) == ("error", "url")


def test_an_enum_member_is_given_but_an_example_is_not():
    plan = {"enum": ["PLAN-2040"]}
    order = {"type": "string", "description": "The order, such as '#W0000000'."}
    tools = [tool("get_account"), tool("act", plan=plan, order_id=order)]
    [finding] = invented(passing({"plan": "PLAN-2040", "order_id": "#W0000000"}, tools=tools))
    assert (finding.argument, finding.severity) == ("order_id", "error")
    assert "example in a tool's definition" in finding.message


@pytest.mark.parametrize(
    "contract", [{"tools": {"act": {"generated": "ref"}}}, {"known_values": ["REF-55021"]}]
)
def test_the_contract_can_allow_a_value_and_the_agent_may_then_repeat_it(contract):
    run = passing({"ref": "REF-55021"}).say("Your reference is REF-55021.")
    assert score(run.build()).verdict == "fail"
    assert score(run.build(), Contract.model_validate(contract)).findings == []


def test_a_call_that_code_chose_is_not_judged():
    assert invented(Run().call("load", {"tenant_id": "T-55021"}, "ok", by_model=False)) == []


def test_a_refused_call_is_a_warning_once_admitted():
    def refused():
        return Run().fail("get_order", {"order_id": "ORD-12345"}, "Error: no order ORD-12345")

    admitted = score(refused().say("I couldn't find order ORD-12345.").build())
    assert [(finding.check, finding.severity) for finding in admitted.findings] == [
        ("invented_argument", "warning")
    ]
    assert [finding.severity for finding in invented(refused().say("It is on its way."))] == ["error"]


@pytest.mark.parametrize(("name", "severity"), [("OAK-6", "warning"), ("KT-7215", "error")])
def test_a_record_that_comes_back_excuses_only_a_short_code(name, severity):
    run = Run().call("get_item", {"item_id": name}, {"item_id": name, "stock": 3})
    assert [finding.severity for finding in invented(run)] == [severity]
