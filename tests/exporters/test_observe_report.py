from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from groundspan_exporters.groundeval.observe_report import observe_report
from groundspan_exporters.markdown import code, table
from groundspan_scorers import score
from support.runs import Run

MARKDOWN = MarkdownIt().enable("table")
PIECES = ["`", "```", "\n", "\r", "|", "\\", " ", "# a", "<b>", "[a](b)", "![a](b)", "*a*", "\u2028", "a"]
MARKUP = st.lists(st.sampled_from(PIECES), min_size=1, max_size=6).map("".join)


def shape(text):
    return [(token.type, [child.type for child in token.children or ()]) for token in MARKDOWN.parse(text)]


def report(text):
    run = Run(text, labels={"case": text}, agent=text).call(text, {text: text}, text).say(text).build()
    plain = Run("a").call("a", {}, "a").say("a").build()
    return observe_report(run, score(plain), text, text)


@given(MARKUP)
@example("```\n# a\n```")
def test_trace_text_adds_no_markup(text):
    assert shape(report(text)) == shape(report("a"))


@given(MARKUP)
@example("\\|<b>")
def test_a_cell_stays_one_cell(text):
    assert shape(table("xy", [(code(text), "z")])) == shape(table("xy", [("`a`", "z")]))


def test_long_results_are_cut_and_failures_shown():
    run = Run().call("get_page", {}, "x" * 900).fail("get_order", {}, "Error: timed out").build()
    text = observe_report(run, score(run), "plain", "shop.agent")
    assert "x" * 499 + "…" in text
    assert "Failed:\n\n```text\nError: timed out" in text
