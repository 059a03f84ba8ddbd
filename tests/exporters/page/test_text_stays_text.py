import pytest
from playwright.sync_api import expect

from groundspan_core.trajectory import Handoff
from groundspan_exporters.page import comparison_page
from groundspan_scorers.comparing import ScoredRun, compare
from support.pages import report_of, scored
from support.runs import Run

TEXTS = {
    "markup": ("<b id=planted>bold</b> &amp; $data ${script}", None),
    "script": ("</script><!--<script><script id=planted>document.title='ran'</script>", None),
    "formula": ("=SUM(A1:A9)", None),
    "terminal escape": ("\x1b[2Jcleared", "\\u001b[2Jcleared"),
    "controls": ("a\x00b\u202ec\U000e0041\ud800", "a\\u0000b\\u202ec\\u{e0041}\ufffd"),
}


def everywhere(text):
    handoffs = [Handoff(source=text, target=text, step=1)]
    run = Run(text, agent=text, name=text, version=text, labels={text: text}, error=text, handoffs=handoffs)
    run.step("document", text, source=text).call(text, {text: text}, {text: [text], "__proto__": {"x": 1}})
    return scored(run.fail(text, {}, text).say(text).gap("missing_spans", text, text))


@pytest.mark.parametrize(("text", "shown"), TEXTS.values(), ids=TEXTS)
def test_text_from_a_trace_is_shown_as_it_is_in_every_view(show, text, shown):
    run = ScoredRun(*everywhere(text))
    side_by_side = comparison_page(compare([run], [run]), [run], [run], names=(text, text))
    for page, address, places in (
        (report_of(run), "", [".prompt", ".origin"]),
        (
            report_of(run),
            "#/run/run-1",
            [".subject", ".answer", "#step-2 header", "#step-3 .fields", ".lanes"],
        ),
        (side_by_side, "", [".subject", ".call-diff"]),
    ):
        tab = show(page, address)
        for place in places:
            expect(tab.locator(place)).to_contain_text(shown or text)
        expect(tab.locator("#planted")).to_have_count(0)
        assert tab.title().endswith("groundspan")
        tab.goto("about:blank")


def test_the_policy_stops_a_script_that_is_not_ours(browser, tmp_path):
    page = report_of(everywhere("plain")).replace(b"</body>", b"<script>window.ran = true</script></body>")
    (tmp_path / "page.html").write_bytes(page)
    with browser.new_page() as tab:
        tab.goto((tmp_path / "page.html").as_uri())
        expect(tab.locator(".row")).to_have_count(1)
        assert tab.evaluate("window.ran") is None
