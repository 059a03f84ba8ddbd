from hypothesis import given
from hypothesis import strategies as st

from groundspan_core.contract import Contract
from groundspan_scorers.case import Case
from groundspan_scorers.claims import passages_before
from groundspan_scorers.local_model.premise import PassageIndex
from support.runs import Run


def index_of(run):
    trajectory = run.say("Done.").build()
    return PassageIndex(passages_before(Case(trajectory, Contract()), len(trajectory.steps) - 1))


def selected(evidence, claim, characters=200):
    index = index_of(Run("Was the bridge painted red?").step("document", evidence))
    return [index.passages[at].text for at in index.select(claim, characters)]


def test_each_part_of_a_claim_finds_its_passage_in_long_evidence():
    filler = " ".join(f"The bridge carried {number} trams." for number in range(2000))
    evidence = f"The bridge opened in Porto. {filler} Its architect was Seyrig. {filler}"
    best = selected(evidence, "The bridge in Porto opened, and Seyrig was its architect.")[:2]
    assert set(best) == {"The bridge opened in Porto.", "Its architect was Seyrig."}


def test_the_sentence_before_a_match_comes_along():
    evidence = (
        "Rain fell. Snow fell. Marie Curie lived long ago. She discovered radium. Hail fell. Sleet fell."
    )
    assert selected(evidence, "She discovered radium.")[:2] == [
        "She discovered radium.",
        "Marie Curie lived long ago.",
    ]


def test_the_users_question_is_no_evidence():
    assert selected("It is grey.", "The bridge was painted red.") == ["It is grey."]


def test_a_field_is_read_as_a_sentence_that_names_its_owner():
    orders = [{"id": "A1", "carrier": "DHL"}, {"id": "B2", "carrier": "UPS"}]
    index = index_of(Run().call("list_orders", {}, orders))
    best = index.passages[index.select("The carrier for B2 is UPS.", 200)[0]]
    assert (best.text, best.place.path) == ("The carrier of B2 is UPS.", "$[1].carrier")


def test_a_field_is_found_by_its_name_written_as_one_word():
    index = index_of(Run().call("get_cafe", {}, {"takeOut": False, "seats": 4, "city": "Graz", "stars": 3}))
    assert index.passages[index.select("It offers takeout.", 200)[0]].place.path == "$.takeOut"


words = st.lists(st.sampled_from(["Red", "fox", "ran", "home.", "Blue", "owl", "slept.", "42"])).map(" ".join)


@given(words, words, st.integers(0, 80))
def test_only_the_best_passage_may_pass_the_limit(evidence, claim, characters):
    texts = selected(evidence, claim, characters)
    assert len(set(texts)) == len(texts)
    assert len(texts) <= 1 or sum(map(len, texts)) <= characters
