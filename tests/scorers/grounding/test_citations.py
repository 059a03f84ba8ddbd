import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from groundspan_scorers import score
from groundspan_scorers.text.citations import marks_in, without_marks
from support.runs import Run, tool

HITS = [
    {
        "id": "kb-31",
        "title": "Lantern Guide",
        "url": "https://help.example.com/lanterns",
        "text": "The lantern runs for 14 hours on one charge.",
    },
    {"id": "kb-32", "title": "Tent Care", "text": "Dry the tent fully before packing it away."},
    {"id": "kb-33", "title": "Torch Guide", "text": "The torch runs for 40 hours on one charge."},
]
CLAIM = "The lantern runs for 14 hours"


def searched(result=HITS):
    run = Run("How long does the lantern run?", tools=[tool("search_help")])
    return run.call("search_help", {"query": "lantern"}, result)


def faults(run):
    return [f for f in score(run.build()).findings if f.check == "bad_citation"]


@pytest.mark.parametrize(
    "answer",
    [
        f"{CLAIM} [kb-31].",
        f"{CLAIM}. [KB-31]",
        f"{CLAIM} [1].",
        f"{CLAIM}[^1].\n\n[^1]: https://help.example.com/lanterns",
        f"{CLAIM} [7].\n\nSources:\n[7] Lantern Guide",
        f"{CLAIM} (kb-31).",
        f"{CLAIM} (Source: Lantern Guide).",
        f"{CLAIM} ([guide](https://help.example.com/lanterns#battery)).",
        f"{CLAIM}【1†source】.",
        "According to the Lantern Guide, the lantern runs for 14 hours.",
    ],
)
def test_a_right_citation_is_resolved(answer):
    result = score(searched().say(answer).build())
    (citation,) = result.claims[0].citations
    assert (citation.source.path, citation.supports) == ("$[0]", True)
    assert result.scores["citation_correctness"] == 1
    assert result.errors == []


@pytest.mark.parametrize(
    "answer",
    [
        f"{CLAIM} [kb-90].",
        f"{CLAIM} [kb-3].",
        f"{CLAIM} [kb-31, kb-90].",
        f"{CLAIM} (kb-90).",
        f"{CLAIM} [4].",
        f"{CLAIM} [1][9].",
        f"{CLAIM} (passage 5).",
        f"{CLAIM} [Source: manual.pdf].",
        f"{CLAIM} (Source: Outdoor Weekly).",
        f"{CLAIM}.\nSource: kb-90",
        f"{CLAIM} (Okafor et al., 2021).",
        f"{CLAIM} [1].\n\n[1] https://help.example.com/batteries",
        f"{CLAIM}, see [the guide](https://help.example.com/batteries).",
        "According to Reuters, the lantern runs for 14 hours.",
        "According to article kb-90, the lantern runs for 14 hours.",
    ],
)
def test_citing_what_was_never_retrieved(answer):
    (finding,) = faults(searched().say(answer))
    assert finding.severity == "error"
    assert finding.message.endswith("which the agent never retrieved")


@pytest.mark.parametrize("mark", ["[kb-32]", "[2]", "[kb-33]"])
def test_citing_a_source_that_does_not_say_it(mark):
    result = score(searched().say(f"{CLAIM} {mark}.").build())
    (finding,) = [f for f in result.errors if f.check == "bad_citation"]
    assert finding.evidence[1].path == "$[0]"
    assert result.scores["citation_correctness"] == 0


@pytest.mark.parametrize(
    "answer",
    [
        "The sizes are [8, 10].",
        "Read `hours[9]` from the list.",
        "```python\nprint(hours[9])\n```",
        "Choose one:\n[7] Lantern\n[8] Tent",
        "- [x] Charge the lantern\n- [ ] Pack it",
        "Sign it with [Your Name].",
        f"{CLAIM} (USB-C3).",
        "According to our Help Center, the lantern runs for 14 hours.",
        f"{CLAIM} and the torch for 40 hours [1][3].",
    ],
)
def test_other_brackets_and_names_are_left_alone(answer):
    assert faults(searched().say(answer)) == []


def test_sources_pasted_into_a_prompt_keep_their_numbers():
    def prompted():
        return Run(f"[4] {HITS[0]['text']}\n[5] {HITS[1]['text']}\n\nHow long does the lantern run?")

    assert faults(prompted().say(f"{CLAIM} [4].")) == []
    assert [f.severity for f in faults(prompted().say(f"{CLAIM} [5]."))] == ["error"]
    assert [f.severity for f in faults(prompted().say(f"{CLAIM} [6]."))] == ["error"]


def test_numbers_may_start_over_with_each_search():
    run = searched(HITS[1:]).call("search_help", {"query": "hours"}, HITS[:1])
    assert faults(run.say(f"{CLAIM} [1].")) == []


def test_a_name_is_known_by_its_initials_or_its_site():
    for seen, name in [("WHO", "the World Health Organization"), ("nytimes.com", "The New York Times")]:
        run = searched([{"from": seen, "text": HITS[0]["text"]}])
        assert faults(run.say(f"According to {name}, the lantern runs for 14 hours.")) == []


def test_a_cut_result_may_have_held_the_source():
    run = Run().call("search_help", {}, HITS, cut=True).say(f"{CLAIM} [kb-90].")
    assert (faults(run), score(run.build()).verdict) == ([], "unscored")


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.lists(st.sampled_from([*"[]()^,-:. \n19`", "kb-1", "Source", "http://a/b", "According to "])))
def test_marks_lie_inside_any_text(parts):
    text = "".join(parts)
    assert all(0 <= mark.start < mark.end <= len(text) for mark in marks_in(text))
    assert len(without_marks(text)) == len(text)
    assert score(searched().say(text).build()).undecided == []
