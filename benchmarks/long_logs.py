"""Chat logs of one run each, which grow in one direction. `workloads.py` writes them."""

import json
import random
from collections.abc import Callable, Iterator
from typing import Any

Messages = Iterator[dict[str, Any]]


def user(text: str) -> dict[str, Any]:
    return {"role": "user", "content": text}


def agent(text: str) -> dict[str, Any]:
    return {"role": "assistant", "content": text}


def call(number: object, name: str, arguments: dict[str, Any], result: object, aside: str = "") -> Messages:
    function = {"name": name, "arguments": json.dumps(arguments)}
    yield agent(aside) | {"tool_calls": [{"id": f"c{number}", "type": "function", "function": function}]}
    content = result if isinstance(result, str) else json.dumps(result)
    yield {"role": "tool", "tool_call_id": f"c{number}", "content": content}


def price(number: int) -> float:
    return 100.25 + number * 7 % 9000


def rows(count: int) -> Messages:
    """One CSV result, at about 50 bytes a row. The answer quotes a row in its middle."""
    lines = (
        f"ST-{100_000 + n},2026-03-{n % 28 + 1:02},harbour wing,{n % 9 + 1},{price(n)},paid"
        for n in range(count)
    )
    yield user("What did the stay in the middle of the list cost?")
    yield from call(0, "export_stays", {}, "\n".join(["stay,arrival,wing,nights,price,status", *lines]))
    yield agent(f"Stay ST-{100_000 + count // 2} cost ${price(count // 2):,.2f}.")


def numbers(count: int) -> Messages:
    """One result of bare numbers, at 4 bytes each."""
    chance = random.Random(0)
    yield user("Read the meter.")
    yield from call(0, "read_meter", {}, " ".join(str(chance.randint(100, 999)) for _ in range(count)))
    yield agent("The readings are around 550.")


def log_lines(count: int) -> Messages:
    """One server log, at about 70 bytes a line."""
    lines = (
        f"2026-03-04T10:{n // 60 % 60:02}:{n % 60:02}Z INFO request req-{n:07} answered 200 in {n % 900} ms"
        for n in range(count)
    )
    yield user("How long did the last request take?")
    yield from call(0, "read_log", {}, "\n".join(lines))
    yield agent(f"Request req-{count - 1:07} took {(count - 1) % 900} ms.")


def turns(count: int, surcharge: float = 0) -> Messages:
    for n in range(count):
        booking = f"BK-{100_000 + n}"
        yield user(f"Please cancel booking {booking}. What do I get back?")
        result = {
            "booking": booking,
            "status": "cancelled",
            "refund": price(n),
            "due": f"2026-03-{n % 28 + 1:02}",
        }
        yield from call(n, "cancel_booking", {"booking": booking}, result)
        yield agent(
            f"I cancelled {booking}. Your refund is ${price(n) + surcharge:,.2f}, due on {result['due']}."
        )


def failed_calls(count: int) -> Messages:
    bookings = [f"BK-{100_000 + n}" for n in range(count)]
    yield user(f"Cancel {', '.join(bookings)}.")
    for n, booking in enumerate(bookings):
        yield from call(n, "cancel_booking", {"booking": booking}, {"error": f"{booking} is locked"})
    yield agent("I have cancelled all of the bookings.")


def findings(count: int) -> Messages:
    """Each turn gives a wrong refund."""
    return turns(count, surcharge=31.4)


def coding(rounds: int) -> Messages:
    """A coding agent reads, edits and tests, in rounds of about 20 kB, and reports after every tenth."""
    for n in range(rounds):
        if n % 10 == 0:
            yield user(f"The totals in billing/part_{n}.py are off. Fix them and run the tests.")
        path = f"billing/part_{n}.py"
        source = "".join(
            f"def total_{n}_{f}(items, rate={f % 19}):\n"
            f'    """Add up the items of ledger {f}, and round the sum to cents."""\n'
            f"    return round(sum(item.price for item in items) * (1 + rate / 100), 2)\n\n"
            for f in range(80)
        )
        yield from call(f"r{n}", "Read", {"file_path": path}, source, f"Let me look at `{path}`.")
        edit = {"file_path": path, "old_string": "rate=0", "new_string": "rate=1"}
        yield from call(
            f"e{n}", "Edit", edit, f"The file {path} has been updated.", "The default rate is wrong."
        )
        passes = "".join(f"tests/test_part_{n}.py::test_total_{t} PASSED [{t:3}%]\n" for t in range(80))
        command = {"command": f"python -m pytest -v tests/test_part_{n}.py"}
        yield from call(f"t{n}", "Bash", command, f"{passes}===== 80 passed in 1.{n % 90 + 10}s =====")
        if n % 10 == 9 or n == rounds - 1:
            yield agent(f"I fixed the default rate in `{path}` and ran its tests. All 80 tests pass.")


LOGS: dict[str, Callable[[int], Messages]] = {
    each.__name__: each for each in (rows, numbers, log_lines, turns, failed_calls, findings, coding)
}
