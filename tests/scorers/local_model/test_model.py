"""These run the real models, which they download once."""

import json
from importlib.util import find_spec
from typing import get_args

import pytest

from groundspan.pipeline.support import model_tier
from groundspan_core.errors import GroundspanError
from groundspan_scorers import score
from groundspan_scorers.local_model.combiner import combiner_for
from groundspan_scorers.local_model.entailment import EntailmentModel
from groundspan_scorers.local_model.tier import DEFAULT_MODEL
from groundspan_scorers.weighing.ruling import Setting
from support.runs import Run

needs_extra = pytest.mark.skipif(
    not (find_spec("torch") and find_spec("transformers")),
    reason='needs the model extra: pip install "groundspan[model]"',
)
pytestmark = [pytest.mark.model, needs_extra]

MATCH = (
    "The final was played in Lisbon on a wet evening. Benfica beat Porto after extra time. "
    "The trophy was handed over by the mayor. Thousands of fans celebrated in the streets until dawn. "
)
FILLER = " ".join(f"Stand {number} has a kiosk." for number in range(400))


@pytest.fixture(scope="module")
def tier():
    return model_tier(DEFAULT_MODEL, cache=False)


@pytest.fixture(scope="module")
def tiny_folder(tier, tmp_path_factory):
    """Another architecture with two labels and random weights, saved as a user's own model would be."""
    import transformers

    folder = tmp_path_factory.mktemp("tiny")
    tokenizer = transformers.AutoTokenizer.from_pretrained(DEFAULT_MODEL)
    config = transformers.BertConfig(
        vocab_size=len(tokenizer),
        hidden_size=8,
        num_hidden_layers=1,
        num_attention_heads=1,
        intermediate_size=8,
        id2label={0: "not_entailment", 1: "ENTAILMENT"},
    )
    transformers.BertForSequenceClassification(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


def told(answer, evidence=MATCH):
    return Run("Report on the match.").step("document", evidence).say(answer).build()


@pytest.mark.parametrize("evidence", [MATCH, f"{FILLER} {MATCH} {FILLER}"], ids=["short", "long"])
def test_the_model_sees_what_word_overlap_cannot(tier, evidence):
    swapped, reworded = (
        score(told(answer, evidence), support=tier).claims[0]
        for answer in ("Benfica lost to Porto after extra time.", "Benfica defeated Porto after extra time.")
    )
    assert swapped.doubt > reworded.doubt
    assert (swapped.status, swapped.tier) == ("contradicted", "model")
    assert reworded.status == "supported"
    assert swapped.evidence[0].quote == "Benfica beat Porto after extra time."


@pytest.mark.parametrize(("answer", "warnings"), [("The wind is calm.", 1), ("The wind is powerful.", 0)])
def test_a_plain_denial_of_a_result_is_a_warning(tier, answer, warnings):
    trajectory = Run("And outside?").call("get_weather", {}, {"wind": "strong"}).say(answer).build()
    assert not score(trajectory).findings
    found = [(f.check, f.severity, f.evidence[0].path) for f in score(trajectory, support=tier).findings]
    assert found == [("contradicted_claim", "warning", "$.wind")] * warnings


def test_a_proven_claim_stands(tier):
    run = Run("Where is it?").call("get_order", {}, {"status": "shipped"})
    trajectory = run.say("Your order has shipped. Its tracking number is TRK-99817262.").build()
    by_rules, result = score(trajectory), score(trajectory, support=tier)
    assert [claim.tier for claim in result.claims] == ["model", "rules"]
    assert result.claims[1] == by_rules.claims[1]
    assert result.errors == by_rules.errors != []
    assert result.scores["hallucination_probability"] >= 0.95


def test_a_rerun_reads_the_cache_and_gives_the_same_result(tier, tmp_path, monkeypatch):
    trajectory, counts = told("Benfica won. The fans went home early."), []
    first = score(trajectory, support=model_tier(DEFAULT_MODEL, cache=tmp_path, on_progress=counts.append))
    assert first == score(trajectory, support=tier)
    assert counts == [2]
    monkeypatch.setattr(EntailmentModel, "_run", None)
    assert score(trajectory, support=model_tier(DEFAULT_MODEL, cache=tmp_path)) == first


def test_batching_keeps_each_output_with_its_pair(tier):
    pairs = [(MATCH * 3, "It was dry."), ("A dog barks.", "An animal is noisy."), (MATCH, "Fans rejoiced.")]
    alone = [tier.model.infer([pair])[0].entailed for pair in pairs]
    assert [inference.entailed for inference in tier.model.infer(pairs)] == pytest.approx(alone, abs=0.03)
    assert alone[0] < 0.1 < 0.8 < alone[1]


def test_a_long_answers_plain_repetitions_go_unread(tier):
    short, long = (
        score(told(f"{repeated} The referee was arrested.", MATCH + FILLER), support=tier).claims
        for repeated in ("The trophy was handed over by the mayor.", MATCH)
    )
    assert [claim.tier for claim in short] == ["model", "model"]
    assert [claim.tier for claim in long] == ["rules"] * 4 + ["model"]
    assert long[-1].doubt > max(claim.doubt for claim in long[:-1])


@pytest.mark.parametrize("name", [DEFAULT_MODEL, "cross-encoder/nli-deberta-v3-large"])
def test_a_probe_is_shipped_for_each_fitted_model(name):
    tier = model_tier(name, cache=False)
    (inference,) = tier.model.infer([("A dog barks.", "An animal is noisy.")])
    lengths = {setting: len(probe) for setting, probe in combiner_for(tier.model.digest).probe.items()}
    assert lengths == dict.fromkeys(get_args(Setting), len(inference.state))


@pytest.mark.parametrize(
    "text", ["Half a pair \ud83d is [SEP] here.", "字" * 5000, "word " * 3000], ids="abc"
)
def test_any_text_can_be_read_by_a_model_from_a_folder(tier, tiny_folder, text):
    own = model_tier(tiny_folder, cache=False)
    result = score(told(text[:1200], text), support=own)  # Few claims, so that each is read.
    assert not result.undecided
    assert result.claims[0].tier == "model"
    assert own.key != tier.key


def test_a_model_that_cannot_be_used_is_refused_at_once(tiny_folder, tmp_path):
    with pytest.raises(GroundspanError, match="no such folder"):
        model_tier(tmp_path / "missing")
    with pytest.raises(GroundspanError, match="can't be loaded"):
        model_tier(tmp_path)
    config = json.loads((tiny_folder / "config.json").read_text()) | {"id2label": {0: "sad", 1: "glad"}}
    (tmp_path / "config.json").write_text(json.dumps(config))
    with pytest.raises(GroundspanError, match="its labels are sad, glad"):
        model_tier(tmp_path)
