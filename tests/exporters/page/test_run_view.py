import pytest
from playwright.sync_api import expect

from groundspan.demo.shop import CONTRACT
from groundspan_core.probe import Change, Probe, ProbedClaim, ProbeRun
from groundspan_core.trajectory import Handoff
from support.pages import report_of, scored
from support.runs import Run

ORDER = {
    "order_id": "ORD-48213",
    "status": "delivered",
    "items": [{"name": f"part {n}", "unit price": 10.25 + 3 * n} for n in range(40)],
    "total": 1234.5,
}
RUN = "#/run/run-1"


def looked_up(result=ORDER, **fields):
    return Run("What of ORD-48213?", **fields).call("get_order", {"order_id": "ORD-48213"}, result)


def value(tab, text, within=".answer"):
    return tab.locator(f"{within} .token", has_text=text)


def test_a_value_lights_its_exact_field_also_where_that_was_folded(show):
    tab = show(report_of(scored(looked_up().say("😀😀 One costs $100.25. The total is $1,234.50."))), RUN)
    tab.keyboard.press("Escape")
    expect(tab.locator("#step-2")).not_to_contain_text("100.25")
    expect(tab.locator(".answer .token")).to_have_text(["$100.25", "$1,234.50"])
    value(tab, "$100.25").click()
    for place in (".inspector", "#step-2"):
        expect(tab.locator(f"{place} .field.lit > *")).to_have_text(["unit price", "100.25"])
    expect(tab.locator(".inspector .path")).to_have_text('$.items[30]["unit price"]')
    expect(tab.locator(".timeline .lit")).to_have_text("get_order")

    value(tab, "$1,234.50").click()
    tab.reload()
    expect(tab.locator(".conversation mark")).to_have_text(["1234.5"])
    tab.locator(".inspector .jump").click()
    expect(tab.locator("#step-2 mark")).to_be_in_viewport()


def test_an_argument_lights_the_words_that_it_came_from(show):
    tab = show(report_of(scored(looked_up().say("Done."))), RUN)
    value(tab, "ORD-48213", "#step-1").click()
    expect(tab.locator("#step-0 mark")).to_have_text("ORD-48213")


def test_a_long_identifier_keeps_every_digit(show):
    tab = show(report_of(scored(looked_up({"parcel": 9007199254740993123}).say("Done."))), RUN)
    expect(tab.locator("#step-2")).to_contain_text("9007199254740993123")


def test_an_invented_value_opens_on_the_nearest_thing_seen(show):
    tab = show(report_of(scored(looked_up({"total": 1234.5}).say("The total is $1,324.50."))), RUN)
    expect(tab.locator("h1")).to_have_text("Failed: wrong figure in the answer")
    expect(tab.locator(".inspector .at-fault mark")).to_have_text("$1,324.50")
    value(tab, "$1,324.50").click()
    expect(tab.locator(".inspector h3")).to_have_text("The nearest thing that the agent saw")
    expect(tab.locator(".inspector .source mark")).to_have_text("1234.5")


def test_a_claim_and_its_citation_lead_to_the_passage(show):
    passage = "Refunds reach the card within five business days."
    text = f"{'Opening hours vary by branch. ' * 60}{passage} Parking is free."
    run = Run("When is my refund due?").step("document", text, source="kb-17")
    tab = show(report_of(scored(run.say(f"{passage[:-1]} [kb-17]. Gift cards never expire [kb-92]."))), RUN)
    tab.get_by_role("button", name="Claim: supported").first.click()
    expect(tab.locator("#step-1 mark")).to_have_text(passage)
    value(tab, "kb-17").click()
    expect(tab.locator(".inspector figcaption strong")).to_have_text("Document kb-17")
    value(tab, "kb-92").click()
    expect(tab.locator(".inspector h2")).to_have_text("Cites what was never retrieved")


def test_a_skipped_check_is_a_missing_step_before_the_action(show):
    run = Run("Refund ORD-48213.").call("issue_refund", {"order_id": "ORD-48213"}, {"ok": True}).say("Done.")
    tab = show(report_of(scored(run, CONTRACT)), RUN)
    expect(tab.locator(".timeline .event")).to_have_text(
        ["asks", "get_ordermissing", "issue_refund", "answer"]
    )
    expect(tab.locator(".entry.missing")).to_contain_text("Missing step: get_order")
    expect(tab.locator(".entry.missing + .entry")).to_contain_text("Call to issue_refund")


def test_agents_have_lanes_with_their_handoffs_errors_and_gaps(show):
    run = Run(agent="desk", handoffs=[Handoff(source="desk", target="workshop", step=5)])
    run.parallel(("find_customer", {}, "Marta"), ("find_bike", {}, "red")).as_agent("workshop")
    run.fail("get_ticket", {}).gap("missing_spans").say("Sorry, that failed.")
    tab = show(report_of(scored(run)), RUN)
    expect(tab.locator(".lane")).to_have_text(["User", "desk", "workshop"])
    stops = ["asks", "find_customerfind_bike", "handoff", "get_ticketfailed", "gap", "answer"]
    expect(tab.locator(".stop")).to_have_text(stops)
    rows = tab.locator(".stop").evaluate_all("stops => stops.map(stop => stop.style.gridRow)")
    assert rows == ["1 / 2", "2 / 3", "2 / 4", "3 / 4", "1 / 4", "3 / 4"]
    expect(tab.locator(".gap-note")).to_contain_text("Spans are missing. Export every span.")


def test_a_result_without_its_run_still_shows_its_findings(show):
    _, result = scored(looked_up({"total": 1234.5}).say("The total is $1,324.50."))
    tab = show(report_of((None, result)), RUN)
    expect(tab.locator(".notice")).to_contain_text("without its steps")
    expect(tab.locator(".inspector .source")).to_contain_text("1234.5")


def test_a_probe_shows_its_variants_which_are_neither_listed_nor_counted(show):
    labels = {"probe.variant": "supporting-document-changed", "probe.of": "run-1"}
    answer = "The total is $1,234.50."
    rerun = ProbeRun(
        variant=labels["probe.variant"], run_id="v", answer=answer, changes=(Change("1234.5", "77"),)
    )
    claim = ProbedClaim(text=answer, outcome="ignored", outcomes=("ignored",))
    probe = Probe(run_id="run-1", verdict="fail", claims=(claim,), runs=(rerun,))
    variant = looked_up({"total": 77}, run_id="v", labels=labels).say(answer)
    tab = show(report_of((*scored(looked_up().say(answer)), probe), scored(variant)))
    expect(tab.locator(".tile strong")).to_have_text(["1", "0", "0", "1"])
    expect(tab.locator(".row")).to_contain_text("Doesn't follow its evidence")
    tab.locator(".row").click()
    expect(tab.locator(".variant")).to_contain_text("1234.5 → 77")
    expect(tab.locator(".outcomes td")).to_have_text([answer, "Ignored"])
    tab.locator(".variant a").click()
    tab.get_by_role("link", name="See the real run").click()
    expect(tab.locator("h1")).to_have_text("Passed its checks, but failed the probe")


def test_the_keyboard_alone_reaches_the_proof_and_leads_back(show):
    runs = [looked_up({"total": 1234.5}, run_id=name).say("It is $1,324.50.") for name in ("a/b c?", "other")]
    tab = show(report_of(*map(scored, runs)))
    tab.keyboard.press("j")
    tab.keyboard.press("Enter")
    expect(tab.locator(".facts code")).to_have_text("a/b c?")
    tab.keyboard.press("Escape")
    expect(tab.locator("mark")).to_have_count(0)
    for key in ("j", "Escape", "Tab", "Tab", "Enter"):  # The first Tab stops on the turning point.
        tab.keyboard.press(key)
    expect(value(tab, "$1,324.50")).to_be_focused()
    expect(tab.locator("#step-2 mark")).to_have_text("1234.5")
    tab.keyboard.press("]")
    expect(tab.locator(".facts code")).to_have_text("other")
    tab.keyboard.press("u")
    expect(tab.locator(".row").last).to_be_focused()


@pytest.mark.parametrize("address", ["", RUN])
def test_a_narrow_screen_needs_no_sideways_scrolling(show, address):
    run = looked_up(name="n" * 300).call("t" * 300, {"k" * 300: "v" * 300}, "r" * 300).say("It is $1,234.50.")
    tab = show(report_of(scored(run)), address)
    tab.set_viewport_size({"width": 340, "height": 640})
    assert tab.evaluate("document.documentElement.scrollWidth") == 340
    if address:
        value(tab, "$1,234.50").click()
        expect(tab.locator(".inspector mark")).to_be_in_viewport()


def test_the_colours_follow_the_system_until_they_are_switched(show):
    tab = show(report_of(scored(looked_up())))

    def lightness():
        return int(tab.evaluate(r"getComputedStyle(document.body).backgroundColor.match(/\d+/)[0]"))

    assert lightness() > 200
    tab.emulate_media(color_scheme="dark")
    assert lightness() < 50
    tab.get_by_role("button", name="light and dark").click()
    assert lightness() > 200
