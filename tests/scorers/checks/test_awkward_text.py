"""Text that is odd, but that tools do print and agents do write."""

import pytest

from groundspan_scorers import score
from groundspan_scorers.text.gist import gist_of
from support.runs import Run


@pytest.mark.parametrize("above", ["\n", "\n\n\n", "\n  \n"])
@pytest.mark.parametrize(
    ("summary", "verdict"), [("3 passing (9ms)", "pass"), ("2 passing\n  1 failing", "fail")]
)
def test_a_test_summary_is_read_under_any_blank_lines(above, summary, verdict):
    run = Run("Run the tests.").call(
        "bash", {"command": "npm test"}, f"  cart\n    adds up{above}  {summary}\n"
    )
    assert score(run.say("All 3 tests pass.").build()).verdict == verdict


def test_a_table_is_read_though_its_first_line_is_broken():
    table = "ite\rm,price\nlamp,20.5\ndesk,64.25"
    result = score(Run().call("list_items", {}, table).say("The desk costs $64.25.").build())
    assert (result.verdict, [value.how for value in result.values]) == ("pass", ["reformatted"])


@pytest.mark.parametrize("page", ["Notice. ", "Hinweis für Gäste. "])
def test_a_quotation_is_found_where_one_word_ends_and_the_next_begins_in_s(page):
    words = "this service is suspended as storms sweep in"
    run = Run().call("read_page", {}, f"{page}Today {words}.").say(f'The notice says "{words}".')
    result = score(run.build())
    assert (result.verdict, [value.how for value in result.values]) == ("pass", ["copied"])


def test_a_number_word_in_an_old_script_is_a_number():
    assert gist_of("ſix days").values == gist_of("six days").values


@pytest.mark.parametrize("answer", ["```\nx = 1\n```", "---", "$$x$$", "| a | b |\n|---|---|"])
@pytest.mark.parametrize("name", ["issue_refund", "get_order"])
def test_an_answer_with_no_sentence_is_warned_of_a_failure(name, answer):
    result = score(Run().fail(name, {}).say(answer).build())
    assert result.verdict == "pass"
    assert [(each.check, each.severity) for each in result.findings] == [("hidden_failure", "warning")]
