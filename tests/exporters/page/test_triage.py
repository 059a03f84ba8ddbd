"""From the first screen to a mark or a test, live and in a file."""

import shlex

import pytest
from playwright.sync_api import expect

from groundspan_core.result import Finding, Place, Statements
from support.dumps import write_lines
from support.outputs import cli
from support.pages import report_of, scored, watched_tab
from support.runs import Run
from support.serving import eventually, serving
from support.week import lines, logged, stored_week


@pytest.fixture
def store(tmp_path):
    return stored_week(tmp_path)


@pytest.fixture
def live(browser, store):
    with serving(store) as server, watched_tab(browser, own=(server.url, "blob:")) as tab:
        eventually(lambda: server.get("/api/runs")["total"] == 120)
        tab.goto(server.url)
        yield tab, server


def test_a_finding_is_marked_widened_and_undone_by_keyboard(live):
    tab, server = live
    expect(tab.locator(".problem").nth(1)).to_contain_text("new since")
    tab.get_by_role("link", name="it said sorry", exact=True).click()
    expect(tab.locator("h1")).to_have_text("Failed: tone (sorry)")
    tab.keyboard.press("f")
    tab.keyboard.type("an apology was due\n")
    expect(tab.locator("h1")).to_contain_text("Passed")
    expect(tab.locator(".marked")).to_have_text("False alarm: an apology was due")
    tab.keyboard.press("w")
    expect(tab.locator(".marking")).to_contain_text("in 12 runs, and 11 would get another verdict")
    assert server.get("/api/counts")["fail"] == 19
    tab.keyboard.press("Enter")
    expect(tab.locator(".marked")).to_contain_text("with its whole problem")
    assert server.get("/api/counts")["fail"] == 8
    tab.keyboard.press("z")
    expect(tab.locator(".marked")).to_have_text("False alarm: an apology was due")
    tab.keyboard.press("u")
    expect(tab.locator(".charts")).to_contain_text("Tone: 0% precise on your 1 mark")
    tab.go_back()
    expect(tab.locator(".marked")).to_be_visible()
    tab.keyboard.press("z")
    expect(tab.locator("h1")).to_contain_text("Failed")
    assert lines("marks", server.store) == []


def test_a_signed_in_reader_is_asked_for_the_token_to_mark(browser, store):
    with (
        serving(store, env={"GROUNDSPAN_TOKEN": "sesame"}) as server,
        watched_tab(browser, own=server.url) as tab,
    ):
        tab.goto(f"{server.url}/?token=sesame")
        tab.get_by_role("link", name="it said sorry", exact=True).click()
        tab.get_by_role("button", name="Confirm").click()
        tab.keyboard.press("Enter")
        tab.get_by_label("needs this server's token").fill("guess")
        tab.keyboard.press("Enter")
        tab.get_by_label("not the token").fill("sesame")
        tab.keyboard.press("Enter")
        expect(tab.locator(".marked")).to_have_text("Confirmed")


def test_the_live_list_follows_verdicts_late_runs_and_the_server(live, tmp_path):
    tab, server = live
    row = tab.locator(".row", has_text="run-110")
    expect(row).to_contain_text("Failed")
    cli("mark", "run-110", server.store, "--false-alarm")
    expect(row).to_contain_text("Passed")
    expect(tab.locator(".tile strong")).to_have_text(["120", "19", "0", "101"])
    cli(
        "score",
        write_lines(tmp_path / "late.jsonl", [logged(1) | {"id": "straggler"}]),
        "--store",
        server.store,
    )
    tab.get_by_role("button", name="Show 1 new run").click()
    expect(tab.locator(".row").first).to_contain_text("straggler")
    server.process.kill()
    expect(tab.locator("#mode")).to_contain_text("offline")


def test_the_button_downloads_the_test_that_the_command_writes(live):
    tab, server = live
    tab.get_by_role("link", name="it said sorry", exact=True).click()
    tab.get_by_role("button", name="Make a test").click()
    tab.keyboard.type("shop:agent")
    with tab.expect_download() as download:
        tab.keyboard.press("Enter")
    written = cli("make-test", "run-110", server.store, "--agent", "shop:agent", "-o", "-").stdout
    assert (download.value.suggested_filename, download.value.path().read_text()) == (
        "test_run_110.py",
        written,
    )


@pytest.fixture
def report(show, store):
    return show(cli("report", store, "-o", "-").stdout_bytes)


def test_a_file_gives_a_command_that_marks(report, store):
    report.get_by_role("link", name="it said sorry", exact=True).click()
    report.get_by_role("button", name="False alarm").click()
    report.keyboard.type("it's $due\n")
    assert cli(*shlex.split(report.locator(".command code").inner_text())[1:]).exit_code == 0
    assert [(mark["run_id"], mark["why"]) for mark in lines("marks", store)] == [("run-110", "it's $due")]


def test_a_file_is_sliced_and_searched(report):
    status = report.get_by_role("status")
    for words, runs in (
        ("user3", "4 runs"),
        ("PCL-17-X", "1 run,"),
        ("tone (whatever)", "8 runs"),
        ("", "120"),
    ):
        report.get_by_role("searchbox").fill(words)
        expect(status).to_contain_text(runs)
    report.get_by_role("button", name="version 2: 20% against 0%").click()
    expect(report.locator(".problem .size strong")).to_have_text(["8 runs", "4 runs"])
    report.get_by_label("Split the runs").select_option("model")
    report.get_by_role("button", name="large").click()
    expect(status).to_contain_text("13 runs")
    report.go_back()
    expect(status).to_contain_text("40 runs")


def test_back_and_reload_keep_the_filter_the_place_and_the_theme(report):
    report.get_by_role("button", name="Passed").first.click()
    report.get_by_role("button", name="Show more").click()
    report.get_by_label("Switch between light and dark").click()
    far = report.locator(".row", has_text="run-19")
    far.click()
    expect(report.locator("h1")).to_contain_text("Passed")
    for move in (
        lambda: (report.reload(), report.get_by_role("link", name="All runs").click()),
        report.reload,
    ):
        move()
        expect(report.get_by_role("status")).to_contain_text("100 runs")
        expect(far).to_be_in_viewport()
    expect(report.locator("html")).to_have_attribute("data-theme", "dark")


def test_a_long_run_opens_on_its_decisive_step_with_the_evidence_at_hand(show):
    run = Run("Where is order ORD-48213?")
    for page in range(40):
        run.call(
            "search", {"order_id": "ORD-48231" if page == 25 else "ORD-48213", "page": page}, {"page": page}
        )
    trajectory, result = scored(run.say("The total is $5."))
    result.findings = [
        Finding(
            check="invented_argument",
            severity="error",
            message="a typo",
            at=Place(51),
            evidence=(Place(0, start=15, end=24),),
        )
    ]
    result.verdict, result.decisive_step, result.decisive_reason = (
        "fail",
        51,
        "it never used the right id again",
    )
    tab = show(report_of((trajectory, result)), "#/run/run-1")
    expect(tab.locator("#step-51 .decisive")).to_be_in_viewport()
    expect(tab.locator(".decisive")).to_contain_text("never used the right id again")
    expect(tab.locator(".inspector .source mark")).to_be_in_viewport()
    tab.keyboard.press("e")
    expect(tab.locator(".inspector")).to_be_focused()
    tab.locator(".turning-point").focus()
    tab.keyboard.press("Tab")
    expect(tab.locator(".inspector [data-close]")).to_be_focused()


def test_an_answer_s_markdown_is_drawn_and_what_was_not_checked_is_marked(show):
    table = "| Item | Price |\n|---|--:|\n| **Fee** | $5.25 |"
    answer = f"😀 **Costs** of `a|b`:\n\n{table}\n\nMost pay early.\n```\n2 **3** 4\n```"
    trajectory, result = scored(Run().call("get", {}, {"item": "Fee", "price": 5.25}).say(answer))
    start = answer.index("Most")
    result.statements, result.unverified = Statements(1, 1), [Place(3, start=start, end=start + 15)]
    tab = show(report_of((trajectory, result)), "#/run/run-1")
    expect(tab.locator(".answer th")).to_have_text(["Item", "Price"])
    expect(tab.locator(".answer td strong")).to_have_text("Fee")
    assert tab.locator(".answer").inner_text().count("**") == 2
    expect(tab.locator("h1")).to_contain_text("1 statement not checked")
    tab.locator(".answer td .token", has_text="5.25").click()
    expect(tab.locator(".inspector .source .lit")).to_contain_text("5.25")
    tab.locator(".answer .claim.unknown .sign").click()
    expect(tab.locator(".inspector")).to_contain_text("Nothing that the agent saw confirms or refutes it")
