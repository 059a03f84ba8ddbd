import random
import subprocess
import sys
import time
from collections import Counter

import pytest

from groundspan_core.store import Store

BATCH = 200
WRITER = f"""
import os, sys
from groundspan_core.span import Span
from groundspan_core.store import Store
store = Store(sys.argv[1], create=True)
while True:
    trace_id = os.urandom(16).hex()
    store.add_records(Span(trace_id, str(n), name=os.urandom(500).hex()) for n in range({BATCH}))
    print(trace_id, flush=True)
"""


@pytest.mark.soak
def test_a_killed_writer_keeps_what_it_confirmed_and_leaves_no_half_batch(tmp_path):
    delays = random.Random(0)
    confirmed = set()
    for _ in range(10):
        with subprocess.Popen([sys.executable, "-c", WRITER, tmp_path], stdout=subprocess.PIPE) as writer:
            first = writer.stdout.readline()
            time.sleep(delays.uniform(0, 0.05))
            writer.kill()
            confirmed.update((first + writer.stdout.read()).decode().split())
    stored = Counter(span.trace_id for span in Store(tmp_path).records())
    assert len(confirmed) >= 10
    assert confirmed <= stored.keys()
    assert set(stored.values()) == {BATCH}
