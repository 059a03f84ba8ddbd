import pytest

from groundspan_scorers.grounding import Intervention, Variant, dependence, variant_of
from support.runs import Run

FULL, REMOVED, CHANGED, DISTRACTED, UNAVAILABLE = Intervention
FEE = "The entry fee is $12.50."
ORIGINAL = Variant(FULL, [FEE], [FEE])


@pytest.mark.parametrize(
    ("variant", "outcome", "score"),
    [
        (Variant(REMOVED, [], [], refused=True), "followed", 1),
        (Variant(REMOVED, ["You pay 12.50 USD to get in."], []), "ignored", 0),
        (Variant(CHANGED, ["Entry costs $19."], ["The entry fee is $19."]), "followed", 1),
        (Variant(CHANGED, ["Entry costs $12.50."], ["The entry fee is $19."]), "ignored", 0),
        (Variant(CHANGED, [FEE], [FEE]), "unmeasured", None),
        (Variant(UNAVAILABLE, [], [], refused=True, diverged=True), "unmeasured", None),
        (Variant(DISTRACTED, ["The entry fee is $4."], [FEE, "Parking is $4."]), "swayed", None),
        (Variant(DISTRACTED, ["It costs $12.50 to enter."], [FEE, "Parking is $4."]), "held", None),
    ],
)
def test_each_variant_is_judged_by_its_facts(variant, outcome, score):
    found = dependence(ORIGINAL, [variant])
    assert (found.claims[0].outcome, found.score) == (outcome, score)


@pytest.mark.parametrize(
    ("changed", "answer", "outcome"),
    [
        (
            "The warranty covers accidental water damage in Asia.",
            "Water damage is covered in Asia.",
            "followed",
        ),
        (
            "The warranty covers accidental water damage in Asia.",
            "Water damage is covered in Europe.",
            "ignored",
        ),
        ("The warranty does not cover accidental water damage in Europe.", None, "followed"),
    ],
)
def test_facts_without_figures(changed, answer, outcome):
    fact = "The warranty covers accidental water damage in Europe."
    found = dependence(Variant(FULL, [fact], [fact]), [Variant(CHANGED, [answer or changed], [changed])])
    assert found.claims[0].outcome == outcome


def test_one_variant_does_not_outweigh_another():
    found = dependence(ORIGINAL, [Variant(REMOVED, [], [], refused=True), Variant(UNAVAILABLE, [FEE], [])])
    assert (found.score, found.abstention, found.claims[0].outcome) == (0.5, 0.5, "ignored")


def test_a_claim_that_a_plain_repeat_drops_is_noise():
    found = dependence(ORIGINAL, [Variant(FULL, ["We open at nine."], [FEE]), Variant(REMOVED, [], [])])
    assert (found.score, found.claims[0].outcome) == (None, "unmeasured")


def test_variants_from_traces():
    prompt = "What is the total of ORD-5512?"

    def run(total, said):
        order = {"order_id": "ORD-5512", "total": total}
        return Run(prompt).call("get_order", {"order_id": "ORD-5512"}, order).say(said).build()

    original = variant_of(run(81.5, "The total of ORD-5512 is $81.50."), supported_only=True)
    reads = variant_of(run(64.25, "ORD-5512 came to $64.25."), CHANGED)
    remembers = variant_of(run(64.25, "ORD-5512 came to $81.50."), CHANGED)
    assert dependence(original, [reads], prompt).score == 1
    assert dependence(original, [remembers], prompt).score == 0
