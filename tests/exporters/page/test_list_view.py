from playwright.sync_api import expect

from groundspan_exporters.page import comparison_page
from groundspan_scorers.comparing import ScoredRun, compare
from support.pages import report_of, scored
from support.runs import Run

HOUR = 3_600 * 10**9
NOON = 1_767_268_800 * 10**9


def order(number, stated, version="v1", asked=None):
    run = Run(f"Total of order {asked or number}?", run_id=f"run-{number}", name="clerk", version=version)
    run.build().start_ns = NOON + number * HOUR
    return scored(run.call("get_order", {}, {"total": 412.5}).say(f"The total is {stated}."))


def batch(size):
    """Every tenth run fails, and is of another version."""
    return [order(n, "$412.50") if n % 10 else order(n, "$977.10", "v2") for n in range(size)]


def test_failures_come_first_and_each_count_is_a_filter(show):
    tab = show(report_of(*batch(60)))
    status = tab.get_by_role("status")
    expect(tab.locator(".tile strong")).to_have_text(["60", "6", "0", "54"])
    expect(tab.locator(".row > .badge")).to_have_text(["Failed"] * 6 + ["Passed"] * 44)
    tab.get_by_role("button", name="Show more").click()
    expect(tab.locator(".row")).to_have_count(60)
    for control, runs in (("Passed", 54), ("Invented value", 6), ("clerk v1", 54), ("Jan 1, ", 2)):
        tab.locator(".overview").get_by_role("button", name=control).first.click()
        expect(status).to_contain_text(f"{runs} runs")
        tab.reload()
        expect(status).to_contain_text(f"{runs} runs")
        while tab.locator(".pill").count():
            tab.locator(".pill").first.click()
        expect(status).to_contain_text("60 runs")


def test_the_search_needs_every_word_in_any_case(show):
    tab = show(report_of(*batch(21)))
    tab.keyboard.press("/")
    tab.keyboard.type("RUN-20 977")
    expect(tab.locator(".prompt")).to_have_text(["Total of order 20?"])
    tab.keyboard.type(" kettle")
    expect(tab.locator(".list")).to_contain_text("No run matches")


def test_a_partial_file_says_so_and_still_counts_every_run(show):
    tab = show(report_of(*batch(200), most_runs=25))
    expect(tab.locator(".notice")).to_contain_text("holds 25 of 200 runs, with all the failures")
    expect(tab.locator(".tile strong")).to_have_text(["200", "20", "0", "180"])
    expect(tab.locator(".row > .badge")).to_have_text(["Failed"] * 20 + ["Passed"] * 5)


def test_a_link_to_a_run_that_is_not_there_says_so(show):
    expect(show(report_of(*batch(1)), "#/run/%E0gone").get_by_role("alert")).to_contain_text(
        "There is no run"
    )


def compared(old, new, **options):
    old, new = ([ScoredRun(*run) for run in side] for side in (old, new))
    return comparison_page(compare(old, new), old, new, names=("before", "after"), **options)


def test_two_batches_lead_to_a_pair_and_on_to_the_proof(show):
    tab = show(compared([order(n, "$412.50") for n in range(13)], batch(12)))
    expect(tab.locator("h1")).to_have_text("2 of 12 pairs regressed")
    expect(
        tab.locator("section", has_text="Scores").locator("tbody tr").first.locator("td").nth(2)
    ).to_have_text("0.83")
    expect(tab.locator("section", has_text="Only in old")).to_contain_text("Total of order 12?")
    tab.locator(".row").first.click()
    expect(tab.locator(".side .badge")).to_have_text(["Passed", "Failed"])
    tab.locator(".side .token", has_text="$977.10").click()
    expect(tab.locator(".inspector h2")).to_have_text("Wrong figure in the answer")
    tab.get_by_role("link", name="Comparison").click()
    expect(tab.locator("h1")).to_have_text("Regressed")


def test_two_runs_open_side_by_side_with_their_calls_lined_up(show):
    old = Run().call("get_order", {}, "ok").call("refund", {"speed": "slow"}, "ok").say("Done.")
    new = Run().call("refund", {"speed": "fast"}, "ok").say("Done.")
    tab = show(compared([scored(old)], [scored(new)]))
    expect(tab.locator(".call-kind")).to_have_text(["−removed", "≠changed"])
    expect(tab.locator(".value-change")).to_have_text("speed slow → fast")


def test_runs_that_share_an_id_are_kept_apart(show):
    twins = [order(1, "$412.50", asked="A"), order(1, "$977.10", asked="B")]
    tab = show(report_of(*twins))
    tab.locator(".row").last.click()
    expect(tab.locator("h1")).to_have_text("Passed")
    tab.goto("about:blank")
    show(compared([order(1, "$412.50", asked=name) for name in "AB"], twins[::-1]), "#/pair/0")
    expect(tab.locator(".side .badge")).to_have_text(["Passed", "Failed"])


def test_a_partial_comparison_keeps_the_regressions(show):
    tab = show(compared([order(n, "$412.50") for n in range(12)], batch(12), most_runs=4))
    expect(tab.locator(".notice")).to_contain_text("holds 2 of 12")
    expect(tab.locator(".shift")).to_have_text(["PassedFailed"] * 2)
