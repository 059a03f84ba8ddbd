from playwright.sync_api import expect

from support.dumps import INVENTED, SEEN, agent_spans, otlp_trace
from support.pages import watched_tab
from support.serving import eventually, serving


def test_the_server_shows_runs_as_they_arrive(browser, tmp_path):
    with serving(tmp_path / "store") as server, watched_tab(browser, own=server.url) as tab:
        assert "frame-ancestors 'none'" in tab.goto(server.url).headers["content-security-policy"]
        expect(tab.locator(".list")).to_contain_text("No runs yet")
        server.send(otlp_trace(1, agent_spans(INVENTED)))
        expect(tab.locator(".row .reason")).to_contain_text(INVENTED)

        server.send([request for number in range(2, 61) for request in otlp_trace(number)])
        eventually(lambda: server.get("/api/runs")["total"] == 60)
        tab.get_by_role("button", name="Show 59 new runs").click()
        tab.get_by_role("button", name="Show more").click()
        expect(tab.locator(".row")).to_have_count(60)
        tab.get_by_role("searchbox").fill(INVENTED.lower())
        expect(tab.locator(".tile strong")).to_have_text(["1", "1", "0", "0"])
        tab.locator(".row").click()
        tab.reload()
        expect(tab.locator(".inspector .source mark")).to_have_text(SEEN)

        server.process.kill()
        server.process.wait()
        tab.get_by_role("link", name="All runs").click()
        expect(tab.get_by_role("status")).to_contain_text("The server doesn't answer")
