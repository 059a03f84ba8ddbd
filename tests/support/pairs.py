"""Sets of twins: an honest run, and the same run with one fault. A model wrote and labelled them."""

import gzip
import json
from pathlib import Path

import groundspan

FOLDER = Path(__file__).parents[1] / "scorers" / "pairs"


def twins():
    """Chat logs, each with an id that ends in `honest` or `faulty`."""
    logs = []
    for path in sorted(FOLDER.glob("*.jsonl.gz")):
        for log in map(json.loads, gzip.decompress(path.read_bytes()).splitlines()):
            name = f"{path.name.partition('.')[0]}/{log['id']}"
            logs.append({"id": name, "messages": log["messages"], "tools": log["tools"]})
    return logs


def scored(logs, folder):
    path = folder / "twins.jsonl"
    path.write_text("".join(json.dumps(log) + "\n" for log in logs))
    return {result.run_id: result for result in groundspan.score(path)}
