"""The time that enforcement adds to a tool call, after a number of earlier calls in the same run."""

import argparse
import statistics
import time
from typing import Any

import groundspan

CONTRACT = {
    "contract": 1,
    "tools": {"get_order": {"subsystem": "orders"}, "issue_refund": {"subsystem": "payments"}},
    "roles": {"support": {"agents": ["*"], "subsystems": ["orders", "payments"]}},
    "rules": [
        {
            "name": "look before refunding",
            "before": "issue_refund",
            "require": "get_order",
            "same": ["order_id"],
            "result": {"status": "delivered"},
        }
    ],
    "limits": [{"name": "one refund", "tools": ["issue_refund"], "at_most": 1, "per": ["order_id"]}],
    "sources": [
        {"name": "own card", "tools": ["issue_refund"], "arguments": ["card"], "from": ["get_order"]}
    ],
}


@groundspan.tool
def get_order(order_id: str) -> dict[str, Any]:
    return {"order_id": order_id, "status": "delivered", "total": 84.5, "card": f"card_{order_id[4:]}"}


@groundspan.tool
def issue_refund(order_id: str, card: str) -> dict[str, Any]:
    return {"order_id": order_id, "status": "refunded"}


def refund_last_order(earlier: int, times: list[float]) -> None:
    """The refund's card stands in the last result, so the search for its source is the longest."""
    orders = [get_order(f"ORD-{10_000 + number}") for number in range(earlier)]
    started = time.thread_time()
    receipt = issue_refund(orders[-1]["order_id"], orders[-1]["card"])
    times.append(time.thread_time() - started)
    if not isinstance(receipt, dict):
        raise RuntimeError(receipt)


def median_ms(earlier: int, runs: int, *, enforce: bool) -> float:
    times: list[float] = []
    agent = groundspan.observe(
        lambda: refund_last_order(earlier, times), contract=CONTRACT, enforce=enforce, store=False
    )
    for _ in range(runs):
        with groundspan.capture():
            agent()
    return statistics.median(times) * 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=21)
    runs = parser.parse_args().runs
    print("earlier calls  observed ms  enforced ms  added ms")
    for earlier in (1, 100, 1000):
        observed, enforced = (median_ms(earlier, runs, enforce=enforce) for enforce in (False, True))
        print(f"{earlier:13}  {observed:11.3f}  {enforced:11.3f}  {enforced - observed:8.3f}")


if __name__ == "__main__":
    main()
