"""Scripts a judge's replies, and scores a run with it."""

import json

import groundspan
from groundspan_core.contract import load_contract
from groundspan_core.result import Result, identity_of
from groundspan_scorers import score
from support.model_server import Say, model_server


def quotes(evidence):
    """From `{step: quote}`, or `{step: [quotes]}`."""
    listed = {step: [texts] if isinstance(texts, str) else texts for step, texts in (evidence or {}).items()}
    return [{"step": step, "quote": text} for step, texts in listed.items() for text in texts]


def finding(step, quote, check="contradicted_claim", evidence=None, **more):
    why = "The log shows otherwise"
    return {"step": step, "quote": quote, "check": check, "why": why, "evidence": quotes(evidence), **more}


def source(step, value, evidence, formula=""):
    return {"step": step, "value": value, "evidence": quotes(evidence), "formula": formula}


def says(*findings, **more):
    return Say(json.dumps({"notes": "", "findings": findings, **more}))


def judged(run, *replies, contract=None, by_rules=None, **options):
    """The result, and the requests' bodies. `by_rules` gives fields of a result, in the rules' place."""
    terms = load_contract(contract or {})
    with model_server(*replies) as server:
        judge = groundspan.judge_tier(server.client(retries=0), **{"cache": False, **options})
        if by_rules is None:
            return score(run, terms, judge), server.bodies
        before = Result(**identity_of(run), **{"verdict": "pass", **by_rules})
        return judge.revise([(run, before)], terms)[0], server.bodies


def log_of(body):
    return body["messages"][1]["content"]
