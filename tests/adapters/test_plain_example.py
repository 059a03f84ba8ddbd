import os
import subprocess
import sys
from pathlib import Path

import groundspan
from groundspan.demo.model import Call, in_order, scripted_model

EXAMPLE = Path(__file__).parents[2] / "examples" / "plain_agent.py"


def test_the_example_runs_and_passes(observed_store):
    script = in_order(Call("get_order", {"order_id": "ORD-48213"}), "It arrived on March 4, 2026.")
    with scripted_model(script) as url:
        environment = {**os.environ, "OPENAI_BASE_URL": url, "OPENAI_API_KEY": "none"}
        printed = subprocess.check_output([sys.executable, EXAMPLE], env=environment, text=True)
    assert printed == "It arrived on March 4, 2026.\n"
    assert [result.verdict for result in groundspan.score(observed_store)] == ["pass"]
