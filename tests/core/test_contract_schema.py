"""The published schema is current, and agrees with the loader. Run this file to write it again."""

import json
import re
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator
from ruamel.yaml import YAML

from groundspan_core.contract import Contract, validate_contract
from groundspan_core.contract.schema import contract_schema

ROOT = Path(__file__).parents[2]
PUBLISHED = ROOT / "docs" / "schemas" / "contract-1.json"
PAGES = "".join((ROOT / "docs" / page).read_text() for page in ("contracts.md", "tasks.md"))
RETAIL = ROOT / "examples" / "retail_contract.yaml"
EXAMPLES = [
    *re.findall(r"```yaml\n(.*?)```", PAGES, re.DOTALL),
    RETAIL.read_text(),
    "tools: {a: , b: {dated_by: when}}\nrules:\nknown_values: 7",
    "task_contracts: [{name: a, task_description: b, required_handoffs: [{from_executor_id: a, to: b}]}]",
]


def test_the_published_schema_is_current():
    Draft202012Validator.check_schema(contract_schema())
    assert json.loads(PUBLISHED.read_bytes()) == contract_schema(), f"run: python {__file__}"


@pytest.mark.parametrize("text", EXAMPLES, ids=lambda text: text[:20])
def test_every_documented_example_suits_the_schema_and_the_model(text):
    given = YAML(typ="safe").load(text)
    Draft202012Validator(contract_schema()).validate(given)
    contract = Contract.model_validate(given)
    assert Contract.model_validate(contract.model_dump(mode="json")).digest == contract.digest


@pytest.mark.parametrize(
    "given",
    [
        {"rule": []},
        {"rules": [{"name": "a", "require": "b"}]},
        {"limits": [{"name": "a", "tools": "b", "at_most": -1}]},
        {"required_handoffs": [{"from": "a"}]},
        {"task_contracts": [{"name": "a", "preconditions": [{"check": "b", "expected": 1}]}]},
    ],
)
def test_both_refuse_a_mistake(given):
    assert not Draft202012Validator(contract_schema()).is_valid(given)
    assert validate_contract(given).errors


def test_the_retail_example_is_short_and_clean():
    validation = validate_contract(RETAIL)
    assert (validation.errors, validation.warnings) == ([], [])
    assert len(RETAIL.read_text().splitlines()) < 60


if __name__ == "__main__":
    PUBLISHED.write_text(json.dumps(contract_schema(), indent=2) + "\n")
