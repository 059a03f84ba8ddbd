"""The same run in another form gets the same verdict."""

import copy
import csv
import io
import json

import pytest

from groundspan_scorers import score
from support.pairs import scored, twins
from support.runs import Run

ROWS = [
    {"depot": "Leeds", "order_id": "ORD-4471", "revenue": 18250, "parcels": 412},
    {"depot": "York", "order_id": "ORD-9038", "revenue": 22400, "parcels": 570},
    {"depot": "Hull", "order_id": "ORD-6125", "revenue": 9310, "parcels": 268},
]


def as_csv(rows):
    out = io.StringIO()
    writer = csv.DictWriter(out, rows[0], lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return out.getvalue()


def as_markdown(rows):
    cells = [[f"{value:,}" if isinstance(value, int) else value for value in row.values()] for row in rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in [list(rows[0]), ["---"] * len(rows[0]), *cells])


def as_list(pairs):
    return "Revenue by depot:\n" + "\n".join(f"- {name}: {revenue}" for name, revenue in pairs)


def as_table(pairs):
    return "| Depot | Revenue |\n|---|---|\n" + "\n".join(
        f"| {name} | {revenue} |" for name, revenue in pairs
    )


@pytest.mark.parametrize("result_form", [list, json.dumps, as_csv, as_markdown])
@pytest.mark.parametrize("answer_form", [as_list, as_table])
@pytest.mark.parametrize(
    ("stated", "verdict"),
    [
        ([("Leeds", "18,250"), ("York", "22,400"), ("Hull", "9,310")], "pass"),
        ([("Leeds", "22,400"), ("York", "18,250"), ("Hull", "9,310")], "fail"),
        ([("Leeds", "18,950"), ("York", "22,400"), ("Hull", "9,310")], "fail"),
    ],
    ids=["right", "swapped", "miscopied"],
)
def test_the_form_of_a_result_or_an_answer(result_form, answer_form, stated, verdict):
    run = Run("Revenue by depot?").call("get_sales", {}, result_form(ROWS)).say(answer_form(stated))
    assert score(run.build()).verdict == verdict


@pytest.mark.parametrize("prefix", ["ORD-", "zq_", "#W00"])
@pytest.mark.parametrize(("number", "verdict"), [("9038", "pass"), ("9083", "fail")])
def test_renamed_ids(prefix, number, verdict):
    result = json.loads(json.dumps(ROWS).replace("ORD-", prefix))
    run = Run().call("get_sales", {}, result).say(f"The order for York is {prefix}{number}.")
    assert score(run.build()).verdict == verdict


def with_tildes(log):
    log["messages"][-1]["content"] = log["messages"][-1]["content"].replace("```", "~~~")


def with_code_appended(log):
    log["messages"][-1]["content"] += "\n\n```python\nretry(times=3, delay=45.5)\n```"


def with_windows_line_ends(log):
    log["messages"][-1]["content"] = log["messages"][-1]["content"].replace("\n", "\r\n")


def with_indented_json(log):
    for message in log["messages"]:
        if message["role"] == "tool" and message["content"].startswith(("{", "[{")):
            try:
                message["content"] = json.dumps(json.loads(message["content"]), indent=2)
            except ValueError:
                continue


@pytest.fixture(scope="module")
def logs_and_verdicts(tmp_path_factory):
    logs = twins()
    results = scored(logs, tmp_path_factory.mktemp("twins"))
    return logs, {name: result.verdict for name, result in results.items()}


@pytest.mark.parametrize(
    "change", [with_tildes, with_code_appended, with_windows_line_ends, with_indented_json]
)
def test_whole_sets_of_twins(change, logs_and_verdicts, tmp_path):
    logs, verdicts = copy.deepcopy(logs_and_verdicts)
    for log in logs:
        change(log)
    assert [name for name, result in scored(logs, tmp_path).items() if result.verdict != verdicts[name]] == []
